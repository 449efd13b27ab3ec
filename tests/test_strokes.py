"""Strokes as vectors: regions, skeletons, straightening and inking."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from linework.imaging.lines.thinning import thin
from linework.imaging.strokes.crests import branches_of, centred, crest_mask
from linework.imaging.strokes.following import branches, chained, rejoined
from linework.imaging.strokes.paths import Paths, nearest_pixels
from linework.imaging.strokes.rasterising import rasterise
from linework.imaging.strokes.regions import basins_of, border_levels, crests, flood
from linework.imaging.strokes.straightening import Ruler
from linework.imaging.strokes.straightening import ruled as rule

seeds = st.integers(0, 10_000)


def clouds(seed, side=96, sigma=5):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((side, side)), (0, 0), sigma)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def one_path(points):
    return Paths(np.complex64(points), np.array([len(points)]))


def followed(mask):
    paths, junction = branches(thin(mask > 0, 3))
    chains, index = chained(paths, junction, np.zeros(len(paths.counts)))
    return chains, junction[index]


@given(st.integers(8, 55), st.integers(40, 255))
def test_two_floods_meet_on_the_ridge_between_them_wherever_it_lies(ridge, top):
    height = np.tile(np.interp(np.arange(64), (0, ridge - 6, ridge, ridge + 6, 63), (0, 10, top, 10, 0)), (20, 1))
    markers = np.zeros(height.shape, np.int32)
    markers[10, 0], markers[10, -1] = 1, 2
    basins = flood(height.astype(np.uint8), markers)
    assert (basins[:, : ridge - 1] == 1).all() and (basins[:, ridge + 2 :] == 2).all()


@given(seeds, st.integers(2, 150))
def test_the_borders_above_any_level_are_closed(seed, level):
    contours = clouds(seed, sigma=3)
    walls = border_levels(basins_of(contours, contours), contours) >= level
    skeleton = thin(np.pad(walls, 8, "edge"), 2)
    neighbours = cv2.boxFilter(skeleton, -1, (3, 3), normalize=False) - skeleton
    at_junction = cv2.dilate(skeleton & (neighbours > 2), np.ones((9, 9))) > 0  # where thinning may leave a burr
    assert not (skeleton & (neighbours < 2) & ~at_junction)[10:-10, 10:-10].any()


def test_a_ring_with_a_gap_is_closed_and_outranks_a_faint_one():
    contours = cv2.ellipse(np.zeros((120, 240), np.uint8), (60, 60), (40, 40), 0, 8, 352, 230, 3)
    contours = cv2.GaussianBlur(cv2.circle(contours, (180, 60), 40, 50, 3), (0, 0), 1)
    levels = border_levels(basins_of(contours, contours), crests(contours))
    for level, closed in ((20, (True, True)), (100, (True, False))):
        areas = ndimage.label(levels < level)[0]
        assert (areas[60, 60] != areas[2, 2], areas[60, 180] != areas[2, 2]) == closed


@given(seeds)
def test_followed_paths_cover_their_skeleton_in_small_steps(seed):
    skeleton = thin(abs(clouds(seed, sigma=3).astype(int) - 128) < 8, 8)
    paths, junction = followed(skeleton)
    steps = np.delete(abs(np.diff(paths.points)) * (junction[1:] + junction[:-1] == 0), paths.stops[:-1])
    visited = np.zeros(skeleton.shape, bool)
    visited[nearest_pixels(paths.points, skeleton.shape)] = True
    assert steps.max() < 1.5
    assert (ndimage.distance_transform_edt(~visited)[skeleton > 0] < 2.5).mean() > 0.99


def test_a_cross_is_two_strokes_and_a_ring_ends_where_it_starts():
    mask = np.zeros((80, 160), np.uint8)
    cv2.line(cv2.line(mask, (10, 40), (70, 40), 1), (40, 10), (40, 70), 1)
    paths, _ = followed(cv2.circle(mask, (120, 40), 25, 1))
    assert sorted(np.round(abs(paths.points[paths.stops] - paths.points[paths.starts]))) == [0, 60, 60]


@given(seeds)
def test_smoothed_strokes_still_meet(seed):
    contours = clouds(seed, sigma=4)
    paths, junction = followed(border_levels(basins_of(contours, contours), contours))
    points = rejoined(paths.smoothed(20), junction).points
    assert all(np.ptp(abs(points[junction == each])) < 1e-3 for each in np.unique(junction[junction > 0]))


@given(st.lists(st.lists(st.booleans(), min_size=2, max_size=8), min_size=1, max_size=5))
def test_cutting_keeps_each_run_of_kept_points_within_its_own_path(flags):
    kept = np.concatenate(flags)
    paths, index = Paths(np.arange(len(kept), dtype=np.complex64), np.array([len(each) for each in flags])).cut(kept)
    runs = [len(run) for each in flags for run in "".join(".x"[flag] for flag in each).split(".") if len(run) > 1]
    assert paths.counts.tolist() == runs
    assert kept[index].all()


def test_a_wobbly_corner_becomes_ruled_and_sharp_and_a_circle_stays_round():
    run, ruler = np.arange(90), Ruler(1.9, (0.015, 1.2), 16, (4.5, 4.5))
    wobble = 0.7 * np.sin(run / 3)
    rounded = one_path(np.r_[run - 90 + 1j * wobble, wobble + 1j * run]).smoothed(14)
    ruled = rule(rounded, np.array([True]), ruler).paths.points
    assert abs(rounded.points).min() > 1.3 > 0.7 > abs(ruled).min()
    assert abs(ruled[10:80].imag).max() < 0.2 < abs(rounded.points[10:80].imag).max()
    circle = one_path(70 * np.exp(1j * np.arange(400) / 70))
    assert abs(abs(rule(circle, np.array([True]), ruler).paths.points) - 70).max() < 0.1


@given(st.floats(1, 9), st.floats(0, 3.14), st.floats(0.3, 1))
def test_a_stroke_lays_as_much_ink_as_its_width_and_darkness_say(width, angle, darkness):
    path = one_path(50.3 + 49.6j + np.arange(-30, 31) * np.exp(1j * angle))
    ink = rasterise(path, np.full(61, width), np.full(61, darkness), (100, 100))
    assert ink.sum() / 255 == pytest.approx(darkness * width * (60 + np.pi * width / 4), rel=0.07)


def test_strokes_off_the_page_leave_no_mark_on_it():
    path = one_path(np.arange(-40, 80) + 1j * np.r_[np.full(60, -30), np.full(60, -31)])
    assert not rasterise(path, np.full(120, 3), np.ones(120), (20, 20)).any()


@given(st.floats(0, np.pi), st.floats(1, 3), st.floats(-0.5, 0.5))
def test_a_soft_line_is_followed_through_its_middle_and_weighed(angle, width, offset):
    y, x = np.indices((64, 64)) - 32
    away = y * np.cos(angle) - x * np.sin(angle) - offset
    ink = np.uint8(255 * (width / 2 + 0.5 - abs(away)).clip(0, 1))
    paths, mass = centred(branches_of(crest_mask(ink, 20))[0], ink)
    places = paths.points - (32 + 32j)
    inner = abs(places) < 24
    assert abs((places[inner] * np.exp(-1j * angle)).imag - offset).mean() < 0.25
    assert mass[inner].mean() == pytest.approx(width, rel=0.15)
