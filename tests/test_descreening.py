import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import shaded_sketch
from screened import grey_page, printed, rgb

from linework.evaluation.metrics import line_f1, page
from linework.imaging.tones.descreening import descreened, has_screentone
from linework.imaging.tones.lattices import find_screens
from linework.style.reference import Reference

PITCHES, ANGLES = st.floats(4, 14), st.floats(0, 90)


@settings(max_examples=12)
@given(PITCHES, ANGLES)
def test_a_screen_is_found_at_its_pitch_and_angle(pitch, degrees):
    (lattice,) = find_screens(printed(grey_page(), pitch, degrees))
    assert (lattice.step / (pitch * np.exp(1j * np.radians(degrees)))) ** 4 == pytest.approx(1, abs=0.06)


@settings(max_examples=4)
@given(pitch=PITCHES, degrees=ANGLES)
def test_a_toned_page_gets_the_lines_of_the_same_page_in_flat_greys(extractor, pitch, degrees):
    assert line_f1(page(extractor(printed(grey_page(), pitch, degrees))), page(extractor(grey_page()))) > 0.9


def test_tones_come_back_as_their_greys_and_the_rest_is_untouched():
    grey = np.full((300, 600), 255, np.uint8)
    grey[40:260, 40:260] = 170
    cv2.putText(grey, "Hello", (380, 150), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 2)
    toned = printed(grey, 8)
    flat = descreened(rgb(toned))[..., 0]
    assert abs(flat[70:230, 70:230] - toned[70:230, 70:230].mean()).mean() < 3
    assert np.array_equal(flat[:, 330:], toned[:, 330:])


def test_two_screens_on_one_page_both_go():
    grey = np.full((260, 260), 180, np.uint8)
    flat = descreened(rgb(np.hstack([printed(grey, 6), printed(grey, 11, 15)])))
    assert flat[30:-30, 30:220].std() < 5 and flat[30:-30, 300:-30].std() < 5


def test_a_colour_halftone_gives_its_colours():
    photo = skimage.data.astronaut()
    halftone = np.dstack([printed(photo[..., plate], 5, degrees) for plate, degrees in enumerate((15, 75, 0))])
    before, after = (cv2.absdiff(each, photo).mean() for each in (halftone, descreened(halftone)))
    assert after < 0.35 * before


def _ruled_hatching():
    y, x = np.indices((300, 300))
    return np.where(((x + y) % 12 < 2) | ((x - y) % 12 < 2), np.uint8(0), np.uint8(255))


def _dithered_sprite():
    blocks = np.indices((70, 70)).sum(axis=0) % 2 * 255
    return np.kron(np.where(grey_page(70) < 200, 255, blocks), np.ones((4, 4))).astype(np.uint8)


def _woven_cloth():
    y, x = np.indices((300, 300))
    return (120 + 22 * np.sin(x) + 22 * np.sin(y)).astype(np.uint8)


@pytest.mark.parametrize(
    "make",
    [
        skimage.data.astronaut,
        skimage.data.brick,
        skimage.data.page,
        skimage.data.checkerboard,
        lambda: shaded_sketch(45, 135).convert("L"),
        _ruled_hatching,
        _dithered_sprite,
        _woven_cloth,
    ],
)
def test_a_picture_without_a_screen_is_returned_as_it_is(make):
    picture = np.asarray(make())
    picture = rgb(picture) if picture.ndim == 2 else picture
    assert descreened(picture) is picture


@given(st.integers(1, 140), st.integers(1, 140))
def test_any_size_is_taken(height, width):
    assert descreened(rgb(printed(np.full((height, width), 170, np.uint8), 6))).shape == (height, width, 3)


def test_a_screentoned_reference_has_the_pen_of_its_lines():
    lines = np.where(grey_page() > 0, np.uint8(255), np.uint8(0))
    toned, plain = (Reference.read(printed(each, 9)) for each in (grey_page(), lines))
    assert has_screentone(toned.ink) and not has_screentone(plain.ink) and toned.shading is None
    assert (toned.measures.width, toned.density) == pytest.approx((plain.measures.width, plain.density), rel=0.15)
