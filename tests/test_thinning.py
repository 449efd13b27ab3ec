"""Thinning ragged centre lines to one smooth line, and bridging its gaps."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import agreement
from skimage import morphology

from linework.imaging.lines.thinning import redrawn, thin


def pieces(mask, connectivity=8):
    return cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)[0] - 1


def lines(*spans, width=2):
    centre_lines = np.zeros((80, 120), np.uint8)
    for start, end in spans:
        cv2.line(centre_lines, start, end, 255, width)
    return centre_lines


@given(st.floats(12, 30), st.integers(1, 5), st.integers(0, 999))
def test_a_ragged_ring_becomes_one_fine_closed_line_in_its_place(radius, width, seed):
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    radii = radius + np.random.default_rng(seed).uniform(-0.7, 0.7, 60)
    points = np.rint(40 + np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]).astype(np.int32)
    ring = cv2.polylines(np.zeros((80, 80), np.uint8), [points], True, 255, width)
    neat = redrawn(ring, ring)
    y, x = np.nonzero(neat > 150)
    assert pieces(neat > 100) == 1 and pieces(neat <= 100, 4) == 2
    assert abs(np.hypot(x - 40, y - 40) - radius).max() < 2.2 and neat.sum() / 255 < 2.2 * 2 * np.pi * radius


@pytest.mark.parametrize(("probability", "count"), [(30, 1), (0, 2)])
def test_a_break_is_bridged_unless_the_detector_rules_it_out(probability, count):
    broken = lines(((10, 20), (54, 42)), ((62, 46), (110, 70)))
    assert pieces(redrawn(broken, np.maximum(broken, probability)) > 100) == count


@pytest.mark.parametrize(("probability", "count"), [(90, 1), (30, 2)])
def test_an_end_joins_another_strokes_side_only_on_good_evidence(probability, count):
    tee = lines(((10, 40), (80, 40)), ((87, 5), (87, 75)))
    assert pieces(redrawn(tee, np.maximum(tee, probability)) > 100) == count


def test_strokes_side_by_side_stay_apart_and_keep_their_length():
    pair = lines(((10, 36), (110, 36)), ((10, 42), (110, 42)))
    neat = redrawn(pair, np.full_like(pair, 200))
    assert pieces(neat > 100) == 2 and agreement(~neat, ~pair) == 1


@given(st.integers(1, 24), st.integers(1, 24), st.floats(0, 1), st.integers(0, 999))
def test_any_centre_line_map_can_be_redrawn_and_bare_paper_stays_bare(height, width, density, seed):
    centre_lines = (np.random.default_rng(seed).random((height, width)) < density).view(np.uint8) * 255
    neat = redrawn(centre_lines, centre_lines)
    assert neat.shape == centre_lines.shape and (centre_lines.any() or not neat.any())


@given(st.integers(1, 20), st.sampled_from([1, 7, 63, 64, 65, 130]), st.floats(0, 1), st.integers(0, 999))
def test_thinning_agrees_with_scikit_image_across_the_ends_of_words(height, width, density, seed):
    mask = np.random.default_rng(seed).random((height, width)) < density
    assert np.array_equal(thin(mask, 3), morphology.thin(mask, 3))
