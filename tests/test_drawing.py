import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import agreement, ball_stroke, ink_of, patch, scene, sketch
from PIL import Image, ImageDraw

import linework
from linework.style.style import BUILT_IN


def test_it_answers_in_kind(extractor, tmp_path):
    scene().save(tmp_path / "a.png")
    array = extractor(np.asarray(scene()))
    assert (array.shape, array.dtype) == ((320, 320), np.uint8)
    for source in (scene(), tmp_path / "a.png", str(tmp_path / "a.png")):
        drawing = linework.extract(source)
        assert isinstance(drawing, Image.Image) and np.array_equal(drawing, array)


@pytest.mark.parametrize("size", [(1024, 576), (641, 479), (63, 65), (8000, 40), (2501, 1703)])
def test_the_drawing_has_the_pictures_size_and_lies_on_it(extractor, size):
    picture, x = Image.new("RGB", size, (240, 200, 150)), size[0] * 3 // 4
    ImageDraw.Draw(picture).rectangle((x - 1, 0, x + 1, size[1]), "black")
    ink = ink_of(extractor(picture))
    assert ink.shape == size[::-1]
    assert np.average(np.arange(size[0]), weights=ink.sum(0)) == pytest.approx(x, abs=0.8)


@given(st.integers(1, 70), st.integers(1, 70), st.floats(0.25, 60))
def test_any_small_size_and_pen_works(height, width, line_px):
    picture = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    assert linework.extract(picture, line_px=line_px).shape == (height, width)


@pytest.mark.parametrize("level", [0, 12, 128, 255])
@pytest.mark.parametrize("side", [1, 300])
def test_a_flat_picture_is_bare_paper(extractor, level, side):
    assert (extractor(np.full((side, side, 3), level, np.uint8)) == 255).all()


@pytest.mark.parametrize("height", [512, 4096])
def test_close_lines_in_a_large_picture_stay_apart(height):
    picture = np.full((height, 4096, 3), 245, np.uint8)
    for x in range(1800, 2280, 12):
        picture[100:-100, x : x + 2] = 20
    row = linework.extract(picture, style="fine")[height // 2] < 170
    assert np.count_nonzero(row[1:] & ~row[:-1]) == 40


def test_a_large_picture_gives_the_same_drawing_with_crisp_edges(extractor):
    small, large = extractor(scene(512)), extractor(scene(4096))
    assert agreement(small, large.reduce(8)) > 0.95
    row = ink_of(large)[round(0.45 * 4096), 2400:2700]  # across the box's left side
    assert row.max() > 0.9
    assert np.count_nonzero((row > 0.1) & (row < 0.9 * row.max())) <= 2 * 3


def test_a_faint_shape_on_a_dark_field_is_outlined_and_the_field_is_blank(extractor):
    picture = cv2.circle(np.full((512, 512, 3), 10, np.uint8), (256, 256), 120, (22, 22, 24), -1, cv2.LINE_AA)
    ring = cv2.circle(np.full((512, 512), 255, np.uint8), (256, 256), 120, 0, 2)
    drawing = extractor(picture)
    assert agreement(drawing, ring, 3) > 0.97
    assert (drawing[cv2.erode(ring, np.ones((15, 15), np.uint8)) > 0] == 255).all()


@pytest.mark.parametrize("style", ["ink", "pencil"])
def test_tiles_leave_no_seam(style):
    ramp = np.linspace(60, 250, 900).astype(np.uint8)
    picture = cv2.line(np.tile(ramp[None, :, None], (700, 1, 3)), (0, 20), (899, 680), (20, 20, 20), 2, cv2.LINE_AA)
    whole, *tiled = (linework.extract(picture, style=style, tile=tile).astype(int) for tile in (2000, 200, 368))
    assert (whole < 200).any(axis=0).mean() > 0.99
    assert all(np.abs(each - whole).max() <= 2 for each in tiled)


@pytest.mark.parametrize("outline", [0.012, 0.016, 0.02, 0.03])
def test_a_thick_outline_gives_one_closed_stroke(outline):
    drawing = linework.extract(np.asarray(scene(512, outline)), style="fine")
    paper = (drawing[:310, :300] > 200).view(np.uint8)
    assert cv2.connectedComponents(paper, connectivity=4)[0] - 1 == 2  # inside the ball, and outside


def test_black_locks_are_not_taken_for_heavy_outlines():
    picture, rings = np.full((512, 512, 3), 240, np.uint8), np.full((512, 512), 255, np.uint8)
    for radius in range(8, 130, 8):
        for image, colour in ((picture, (150, 110, 110)), (rings, 0)):
            cv2.circle(image, (256, 150), radius, colour, 1, cv2.LINE_AA)
    for x in range(100, 420, 40):
        cv2.ellipse(picture, (x, 400), (14, 80), 0, -90, 90, (12, 12, 16), 14, cv2.LINE_AA)
    assert agreement(linework.extract(picture, style="fine")[:300], rings[:300]) > 0.95


@pytest.mark.parametrize(("width", "ink"), [(2, 0), (3.5, 110), (6, 0), (10, 0)])
def test_the_reference_decides_width_and_darkness(width, ink):
    drawing = linework.extract(scene(480), sketch(width, ink))
    assert ball_stroke(drawing) == pytest.approx((width, 1 - ink / 255), rel=0.2)


def test_solid_blacks_come_only_from_a_reference_that_has_them():
    assert patch(linework.extract(scene(), sketch(solids=True))).min() > 0.95
    assert patch(linework.extract(scene(), sketch())).max() == 0


def test_fill_overrides_the_style():
    assert patch(linework.extract(scene(), style="manga", fill=0)).max() == 0
    assert patch(linework.extract(scene(), style="fine", fill=1)).min() > 0.95


def test_width_and_line_px_set_the_weight():
    plain = ball_stroke(linework.extract(scene(800)))[0]
    assert ball_stroke(linework.extract(scene(800), width=2))[0] == pytest.approx(2 * plain, rel=0.2)
    for side in (250, 800, 2400):
        assert ball_stroke(linework.extract(scene(side), line_px=4))[0] == pytest.approx(4, rel=0.2)


def test_backgrounds_hold_the_same_ink():
    white, black, clear = (
        linework.extract(np.asarray(scene()), background=b) for b in ("white", "black", "transparent")
    )
    assert np.array_equal(black, 255 - white) and np.array_equal(clear[..., 3], black) and not clear[..., :3].any()


def test_the_built_in_styles_differ():
    inks = [ink_of(linework.extract(scene(640), style=name)) for name in BUILT_IN]
    assert len(inks) >= 6
    for index, one in enumerate(inks):
        assert all(np.abs(one - other).sum() > 0.15 * np.maximum(one, other).sum() for other in inks[:index])


@pytest.mark.parametrize(
    "options", [{"width": 0}, {"detail": 2}, {"fill": float("nan")}, {"background": "red"}, {"device": "tpu"}]
)
def test_a_bad_control_is_named(options):
    with pytest.raises(linework.LineworkError, match=next(iter(options))):
        linework.Extractor(**options)


def test_a_grainy_reference_gives_grainy_strokes():
    smooth = np.asarray(sketch(4, 110))
    grainy = 255 - (255 - smooth) * np.random.default_rng(0).uniform(0.45, 1.55, smooth.shape)
    spreads = []
    for reference in (smooth, grainy.astype(np.uint8)):
        side = ink_of(linework.extract(scene(480), reference))[130:300, 290:310].sum(axis=1)  # the box's left side
        spreads.append(side.std() / side.mean())
    assert spreads[1] > 2 * spreads[0]
