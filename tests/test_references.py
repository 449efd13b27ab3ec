import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import ball_stroke, ink_of, scene, sketch
from PIL import Image, ImageOps

import linework
from linework.imaging.resizing import size_of
from linework.style.reference import Reference


def layer(colour, drawing):
    image = Image.new("RGBA", drawing.size, colour)
    image.putalpha(ImageOps.invert(drawing))
    return image


def phone_photo(drawing, table=False):
    y, x = np.indices(drawing.size[::-1]) / drawing.width
    light = (0.45 + 0.3 * x + 0.1 * np.sin(4 * y))[..., None] * (1, 0.95, 0.85)
    photo = np.asarray(drawing)[..., None] * light + np.random.default_rng(0).normal(0, 3, (*x.shape, 3))
    if table:
        photo[:12] = photo[-12:] = photo[:, :12] = photo[:, -12:] = 25
    return Image.fromarray(photo.clip(0, 255).astype(np.uint8))


VARIANTS = {
    "white on black": ImageOps.invert,
    "black layer": lambda drawing: layer("black", drawing),
    "white layer": lambda drawing: layer("white", drawing),
    "blue pencil": lambda drawing: ImageOps.colorize(drawing, (70, 130, 230), "white"),
    "pale blue pencil": lambda drawing: ImageOps.colorize(drawing, (164, 221, 237), "white"),
    "cream paper": lambda drawing: ImageOps.colorize(drawing, "black", (238, 226, 196)),
    "phone photo": phone_photo,
    "phone photo on a table": lambda drawing: phone_photo(drawing, table=True),
}


@pytest.mark.parametrize("solids", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_style_of_black_on_white(variant, solids):
    if solids and variant == "pale blue pencil":
        pytest.skip("a pale solid is a flat colour")
    plain = sketch(solids=solids)
    wanted, drawn = (ink_of(linework.extract(scene(), each)) for each in (plain, VARIANTS[variant](plain)))
    assert np.abs(wanted - drawn).sum() < 0.12 * wanted.sum()
    assert not drawn[:20].any()


def test_mostly_solid_black_is_not_taken_for_white_lines():
    drawing = np.array(sketch())
    drawing[:, :176] = 0
    assert np.array_equal(Reference.read(drawing).ink, np.where(drawing > 251, 0, 255 - drawing))


@pytest.mark.parametrize(
    "page",
    [
        Image.new("L", (300, 200), 255),
        Image.new("L", (300, 200), 0),
        Image.new("L", (1, 1), 255),
        Image.new("RGBA", (50, 50)),
        phone_photo(Image.new("L", (300, 300), 255)),
    ],
)
def test_a_blank_page_is_named(page):
    with pytest.raises(linework.LineworkError, match="blank"):
        linework.Style.from_reference(page)


def test_a_painting_is_named(command):
    scene().save("painting.png")
    code, lines = command("extract", "painting.png", "-r", "painting.png")
    assert code == 1 and len(lines) == 1 and "painting.png" in lines[0] and "colour painting" in lines[0]


def test_several_references_are_averaged():
    drawing = linework.extract(scene(480), [sketch(2), sketch(8)])
    assert ball_stroke(drawing)[0] == pytest.approx(4, rel=0.2)


@given(st.floats(2, 10), st.integers(0, 150))
def test_width_and_darkness_are_measured(width, ink):
    measures = Reference.read(sketch(width, ink)).measures
    assert measures.width == pytest.approx(width, rel=0.12)
    assert measures.darkness == pytest.approx(1 - ink / 255, abs=0.02)
    assert measures.solids == 0


def test_hairlines_on_a_large_scan_are_measured():
    scan = cv2.circle(np.full((5000, 5000), 255, np.uint8), (2500, 2500), 2000, 0, 2)
    assert Reference.read(scan).measures.width == pytest.approx(2.7, abs=0.7)


@given(st.floats(1 / 30, 30))
def test_one_pen_within_2x_and_in_proportion_from_4x(ratio):
    reference = Reference.read(sketch())
    factor, beyond = (reference.width_for(320 * r, False) / reference.measures.width for r in (ratio, ratio * 1.01))
    assert 1 - 1e-9 <= beyond / factor < 1.04
    if 0.5 <= ratio <= 2:
        assert factor == pytest.approx(1)
    elif not 0.25 < ratio < 4:
        assert factor == pytest.approx(ratio)


def test_a_strip_is_sized_by_its_width():
    assert size_of((20000, 800)) == size_of((1600, 800))
