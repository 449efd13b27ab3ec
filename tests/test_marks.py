"""Hatching, stippling, lettering, crowded strokes and the picture's own hand."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import balloon, ink_of, patch, scene, shaded_sketch, sketch
from PIL import Image, ImageDraw

import linework
from linework.style.reference import Reference
from linework.training.synthesis.pens import unclotted


def direction(ink):
    """Of the strokes, in degrees from the horizontal."""
    slopes = cv2.Scharr(ink, -1, 1, 0) + 1j * cv2.Scharr(ink, -1, 0, 1)
    return np.degrees(np.angle(-np.sum(slopes**2))) / 2


@given(st.floats(-80, 80))
def test_the_angle_of_hatching_is_read(angle):
    (across,) = Reference.read(shaded_sketch(angle)).shading.angles
    assert np.sin(across - np.radians(angle)) ** 2 > 0.995


@pytest.mark.parametrize("angle", [-45, 30])
def test_a_hatched_reference_hatches_dark_areas_alone(angle):
    drawing = linework.extract(scene(480), shaded_sketch(angle))
    assert 0.1 < patch(drawing).mean() < 0.6 and direction(patch(drawing)) == pytest.approx(angle, abs=6)
    assert (
        ink_of(drawing)[120:200, 120:200].max()
        == 0
        == patch(linework.extract(scene(480), shaded_sketch(angle), fill=0)).max()
    )


def test_cross_hatching_has_two_angles():
    assert len(Reference.read(shaded_sketch(30, -45)).shading.angles) == 2


def test_speed_lines_behind_a_figure_are_not_hatching():
    page = np.array(sketch(2, side=480))
    page[:, :150] = np.where(np.arange(480)[:, None] % 8 < 2, 0, 255)
    assert Reference.read(page).shading is None


def test_an_enlarged_hatched_reference_gives_the_same_hatching():
    reference = shaded_sketch(30, side=320)
    large = reference.resize((1280, 1280), Image.Resampling.LANCZOS)
    one, other = (patch(linework.extract(scene(480), each)) for each in (reference, large))
    assert one.mean() > 0.1 and abs(one - other).sum() < 0.15 * one.sum()


def test_a_stippled_reference_stipples():
    _, _, stats, _ = cv2.connectedComponentsWithStats(
        (patch(linework.extract(scene(480), shaded_sketch())) > 0.3).view(np.uint8)
    )
    assert len(stats) > 20 and stats[1:, 2:4].max() < 10


@pytest.mark.parametrize("size", [11, 16, 28])
@pytest.mark.parametrize("style", ["fine", "bold"])
def test_lettering_keeps_its_shape(style, size):
    picture, letters = balloon(size)
    drawn, typed = (ink_of(each)[505:565, 315:615] for each in (linework.extract(picture, style=style), letters))
    assert np.abs(drawn - typed).sum() < 0.3 * typed.sum()


def test_solid_blacks_do_not_count_as_a_wide_pen():
    reference = sketch(4)
    for x in range(10, 200, 45):
        ImageDraw.Draw(reference).rectangle((x, 100, x + 34, 320), 0)
    assert Reference.read(reference).measures.width == pytest.approx(4, rel=0.25)


def test_a_bold_pen_leaves_paper_between_close_lines():
    picture = np.full((480, 480, 3), 235, np.uint8)
    for x in (60, 130, *range(220, 262, 7), 340, 410):
        cv2.line(picture, (x, 40), (x + 20, 440), (20, 20, 20), 1, cv2.LINE_AA)
    row = linework.extract(picture, style="bold", line_px=6)[240] < 128
    assert np.count_nonzero(row[1:] & ~row[:-1]) == 10 and row[:110].sum() >= 5


def test_a_broad_pen_still_bridges_a_small_gap_at_a_junction():
    centre_lines = np.zeros((80, 80), np.uint8)
    centre_lines[20], centre_lines[25:, 40] = 255, 255
    ink = unclotted(cv2.dilate(centre_lines, np.ones((7, 7), np.uint8)), centre_lines, 7)
    assert ink[18:, 40].min() == 255


def test_a_thin_light_line_on_black_is_one_stroke():
    picture = Image.new("RGB", (1920, 1920), (14, 14, 18))
    ImageDraw.Draw(picture).arc((200, 600, 1700, 2000), 200, 340, (225, 225, 225), 6)
    column = ink_of(linework.extract(picture.reduce(4)))[:, 240] > 0.3
    assert np.count_nonzero(column[1:] & ~column[:-1]) == 1
