import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pictures import agreement, pair, sketch

from linework.imaging import orientation
from linework.imaging.lines.firming import even_pen, firmed

PEN = {"pen_width": 1.0, "pen_darkness": 0.9}


def test_only_an_even_pen_is_firmed():
    even, shaded, solid = (
        255 - np.asarray(each) for each in (sketch(2), pair(0, wash=True)[1], sketch(2, solids=True))
    )
    assert (
        even_pen([even, even[:200, :150]], 1).keys() == PEN.keys()
        and even_pen([shaded], 1) == even_pen([solid], 1) == {}
    )
    assert firmed(shaded, {}) is shaded


def dashes(seed, levels):
    """A level row of dashes, and two specks."""
    rng, ink = np.random.default_rng(seed), np.zeros((160, 160), np.uint8)
    for start in range(25, 135, 14):
        cv2.line(ink, (start, 80), (start + 9, 80), int(rng.integers(*levels)), 1)
    ink[40, 80] = ink[115, 60:63] = 120
    return cv2.GaussianBlur(ink, (0, 0), 0.7)


@given(st.integers(0, 999), st.floats(0, 180))
def test_faint_dashes_become_one_full_stroke_and_specks_go(seed, angle):
    ink = cv2.warpAffine(dashes(seed, (170, 200)) * 2, cv2.getRotationMatrix2D((80, 80), angle, 1), (160, 160)) // 3 * 2
    stroke = firmed(ink, PEN | {"pen_width": 1.5})
    assert cv2.connectedComponents((stroke > 90).view(np.uint8))[0] == 2 and stroke.max() > 200
    assert not stroke[cv2.dilate((stroke > 90).view(np.uint8), np.ones((17, 17), np.uint8)) == 0].any()


@given(st.integers(0, 999), st.floats(0, 180))
def test_a_hairlines_dashes_join_without_thin_places(seed, angle):
    ink = cv2.warpAffine(dashes(seed, (225, 255)), cv2.getRotationMatrix2D((80, 80), angle, 1), (160, 160))
    stroke = firmed(ink, PEN)
    level = cv2.warpAffine(stroke, cv2.getRotationMatrix2D((80, 80), -angle, 1), (160, 160))
    assert level[77:84, 35:125].sum(axis=0).min() > 160 and stroke.max() > 180 > ink.max()
    assert not stroke[cv2.dilate((stroke > 60).view(np.uint8), np.ones((17, 17), np.uint8)) == 0].any()


def test_sure_marks_keep_their_shape():
    lines = np.asarray(pair(1)[1])
    assert agreement(255 - firmed(255 - lines, {"pen_width": 2, "pen_darkness": 1}), lines, 0) > 0.97


@given(st.floats(0, np.pi))
def test_strands_follow_the_grain_of_a_photo(angle):
    y, x = np.indices((128, 128))
    grain = (30 + 6 * np.sin((y * np.cos(angle) - x * np.sin(angle)) / 3)).astype(np.uint8)
    for plane in cv2.split(orientation.with_strands(np.dstack([grain] * 3))[..., 4:].astype(np.float32)):
        together, along = (
            each[64, 64] for each in orientation.orientation_field(orientation.structure_tensor(plane, 15))
        )
        assert together > 0.7 and abs(np.sin(along - angle)) < 0.15
