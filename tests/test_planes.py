"""Properties of the steps between the networks."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linework.imaging.inking.filling import filled, solids
from linework.imaging.lines import ridges
from linework.imaging.resizing import restored, working_zoom
from linework.imaging.texture import paper_texture
from linework.runtime.inputs import THICKEST
from linework.runtime.tiling import GRID, tiled


@given(st.integers(1, 200), st.integers(1, 200), st.integers(GRID, 120))
def test_tiling_equals_one_pass(height, width, tile):
    image = np.random.default_rng(0).integers(256, size=(height, width), dtype=np.uint8)

    def network(windows, top, left):
        return (cv2.dilate(windows[0], np.ones((21, 21), np.uint8)) ^ paper_texture(top, left, windows[0].shape))[None]

    assert np.array_equal(tiled(network, [image], tile, GRID)[0], network([image], 0, 0)[0])


@given(st.integers(1, 13000), st.integers(1, 13000), st.floats(0.25, 500))
def test_the_working_scale_suits_the_pen_and_is_bounded(height, width, stroke):
    zoom = working_zoom((height, width), stroke)
    assert 0 < stroke * zoom <= THICKEST + 1e-9
    assert height * width * zoom**2 <= max(height * width, 4.001e6)


@given(st.floats(2, 8), st.integers(60, 255))
def test_enlarging_keeps_a_strokes_width_and_tone(zoom, tone):
    ink = np.zeros((30, 30), np.uint8)
    ink[:, 13:16] = tone
    row = restored(ink, (round(30 * zoom),) * 2)[20]
    assert row.max() == tone and row.sum() / tone == pytest.approx(3 * zoom, abs=1.1)


def test_a_faint_crest_is_kept_only_as_part_of_a_sure_stroke():
    probability = np.zeros((60, 200), np.float32)
    probability[15], probability[15, 80:110], probability[45, 80:110] = 520, 190, 190
    centre_lines = ridges.trace_ridges(cv2.GaussianBlur(probability, (0, 0), 0.9).astype(np.uint8))
    assert (centre_lines[15] > 60).all() and not centre_lines[30:].any()


def test_a_doubtful_solid_is_filled_whole():
    probabilities = np.zeros((80, 80), np.uint8)
    probabilities[20:60, 20:60], probabilities[30:45, 30:45] = 220, 100
    solid = solids(probabilities, np.zeros_like(probabilities))
    assert (solid[22:58, 22:58] == 255).all() and not solid[:18].any()


@pytest.mark.parametrize(("beside", "is_filled"), [((12, 12, 14), True), ((62, 46, 42), False)])
def test_a_solid_spreads_over_black_but_not_over_dark_skin(beside, is_filled):
    colour, (probabilities, paper) = np.full((80, 120, 3), 230, np.uint8), np.zeros((2, 80, 120), np.uint8)
    colour[20:60, 10:70], colour[20:60, 70:110], probabilities[20:60, 10:70] = 44, beside, 220
    ink = filled(paper, probabilities, paper, colour)
    assert (ink[25:55, 15:65] == 255).all() and (ink[25:55, 78:105] == 255 * is_filled).all()
