"""The labels of studio portraits, and the props that they are given."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import agreement

from linework.training.synthesis import strokes
from linework.training.synthesis.photos import props, staging
from linework.training.synthesis.photos.mouths import smile
from linework.training.synthesis.sheet import Sheet, to_bytes

SEEDS = st.integers(0, 10**6)
SKIN, LIP, TEETH = (215, 165, 140), (190, 100, 105), (235, 230, 220)


@pytest.fixture(scope="module")
def portrait():
    figure, irises, hair = np.zeros((3, 320, 320), np.uint8)
    cv2.circle(figure, (160, 150), 70, 255, -1)
    cv2.rectangle(figure, (40, 225), (280, 320), 255, -1)
    for x in (135, 185):
        cv2.circle(irises, (x, 140), 5, 255, -1)
    hair[:105] = figure[:105]
    picture = np.full((320, 320, 3), 205, np.uint8)
    picture[figure > 0], picture[hair > 0] = SKIN, (70, 50, 35)
    turn = np.linspace(0, 2 * np.pi, 90)
    outline = strokes.along((160, 150) + 70 * np.column_stack([np.cos(turn), np.sin(turn)]), 2, 1, 0)
    return Sheet(picture, outline, to_bytes(strokes.inked(outline, figure.shape)), irises, figure, ~hair, hair)


@given(SEEDS)
def test_strokes_stay_on_their_ink_when_a_sheet_is_bent(portrait, seed):
    shift = cv2.resize(np.random.default_rng(seed).uniform(-12, 12, (4, 4, 2)).astype(np.float32), (320, 320))
    bent = portrait.bent(shift)
    assert agreement(~bent.ink, ~to_bytes(strokes.inked(bent.strokes, (320, 320))), 1) == 1


@pytest.mark.parametrize("prop", [props.with_hat, props.with_glasses, props.with_collar, props.with_loose_hair])
@given(seed=SEEDS)
def test_a_props_outline_is_labelled(portrait, prop, seed):
    head = props.Head.of(portrait)
    assert (head.centre, head.across) == (160 + 140j, 50)
    dressed = prop(np.random.default_rng(seed), portrait, head)
    added = cv2.morphologyEx(dressed.figure, cv2.MORPH_GRADIENT, None) & ~cv2.dilate(
        portrait.figure, None, iterations=3
    )
    labelled = cv2.dilate(strokes.probability_map(dressed.strokes, (320, 320))[0], None, iterations=4) > 128
    assert np.sum((added > 128) & ~labelled) <= 0.02 * np.sum(added > 128)


@given(SEEDS)
def test_a_posed_sitter_has_ink_on_its_strokes(portrait, seed):
    posed = staging.posed(np.random.default_rng(seed), portrait)
    sure = strokes.within(posed.strokes[posed.strokes[:, strokes.RANK] < 0.2], (320, 320), -1)
    assert len(sure) and (strokes.under(sure, posed.ink) > 60).all()


@pytest.mark.parametrize("opening", [0, 6, 12])
def test_a_smile_has_one_inner_line_when_shut_and_two_when_open(opening):
    t, photo = np.linspace(0, 1, 7), np.full((140, 160, 3), SKIN, np.uint8)

    def arc(sag, t=t):
        return np.column_stack([45 + 70 * t, 60 + sag * (1 - (2 * t - 1) ** 2)])

    fine = np.linspace(0, 1, 50)
    for top, bottom, colour in ((-5, 13 + opening, LIP), (3, 3 + opening, TEETH)):
        cv2.fillPoly(photo, [np.rint(np.vstack([arc(top, fine), arc(bottom, fine)[::-1]])).astype(np.int32)], colour)
    cv2.polylines(photo, [np.rint(arc(sag, fine)).astype(np.int32) for sag in (3, 3 + opening)], False, (70, 30, 30))
    marks = np.zeros((189, 2), np.float32)
    marks[87:94], marks[94:99], marks[99:104], marks[104:109] = arc(-9), arc(0)[1:-1], arc(0)[1:-1], arc(12)[1:-1]
    outer, inner = smile(photo, marks, marks)
    expected = [55, 73 + opening, 63, 63 + opening][: 3 + bool(opening)]
    assert [path[20, 1] for path in outer + inner] == pytest.approx(expected, abs=1.6)
