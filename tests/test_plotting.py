import re
from pathlib import Path
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import scene

import linework
from linework.io.vectors.ordering import short_tour
from linework.io.vectors.plotting import pen_marks, plotted
from linework.page import Layout


def travel(ends):
    return abs(ends[1:, 0] - ends[:-1, 1]).sum()


def nearest_first(ends):
    left, tour = ends.tolist(), []
    while left:
        here = tour[-1][1] if tour else 0
        left.remove(path := min(left, key=lambda each: min(abs(end - here) for end in each)))
        tour.append(sorted(path, key=lambda end: abs(end - here)))
    return np.array(tour)


@given(st.integers(0, 10**6), st.integers(1, 120), st.sampled_from([0, 20, 300]))
def test_a_tour_draws_every_path_once_and_is_no_longer_than_nearest_first(seed, count, length):
    rng = np.random.default_rng(seed)
    ends = np.cumsum(rng.uniform(-1, 1, (count, 2, 2)) @ (1, 1j) * (1000, length), axis=1)
    order, is_reversed = short_tour(ends)
    assert sorted(order) == list(range(count))
    ordered = np.where(is_reversed[:, None], ends[order, ::-1], ends[order])
    assert travel(ordered) <= travel(nearest_first(ends)) * (0.99 if count > 60 else 1.001) + 1e-6


@pytest.mark.parametrize("density", [0.15, 0.3, 0.6])
def test_hatching_is_as_dark_as_its_tone_and_stays_inside_it(density):
    cover, blank = np.pad(np.full((200, 200), 255, np.uint8), 50), np.zeros((300, 300), np.uint8)
    hatching = plotted(blank, blank, [("Tone", density, cover)], Layout((900, 900), (900, 900)), 10)[0]
    covered = abs(np.diff(hatching.curves.pieces[:, ::3])).sum() * hatching.widths[0] / 600**2
    assert (1 - (1 - covered / 2) ** 2 if density > 0.4 else covered) == pytest.approx(density, abs=0.01)
    assert abs(hatching.curves.pieces.view(float) - 450).max() < 303


def test_a_plotters_svg_has_one_pen_and_no_fill(command):
    scene().save("a.png")
    assert command("extract", "a.png", "--preset", "plotter") == (0, ["wrote a-lines.svg"])
    root = ElementTree.parse("a-lines.svg").getroot()
    assert (root.get("width"), root.get("height")) == ("210.000mm", "297.000mm")
    assert {(each.get("id"), each.get("fill")) for each in root} == {("solid-blacks", "none"), ("lines", "none")}
    assert len({each.get("stroke-width") for each in root.iterfind(".//{*}path")}) == 1
    black = root.findall("{*}g[@id='solid-blacks']/{*}path")
    assert len(black) < 30 and sum(len(re.findall("L", each.get("d"))) for each in black) > 150


def test_the_plot_covers_the_drawing_and_its_black():
    drawing = linework.Extractor(preset="plotter", size="640x640px", dpi=100).draw(scene())
    marks = pen_marks(drawing.sheet.artwork("plotter"))
    assert marks[470:530, 150:230].mean() > 150 and marks[drawing.ink > 200].mean() > 150


def test_another_reader_finds_the_dxf_in_millimetres_and_upright(command):
    scene().save("a.png")
    assert command("extract", "a.png", "--size", "100x100mm", "--dpi", 100, "-s", "manga", "-o", "a.dxf")[0] == 0
    document = ezdxf.readfile(Path("a.dxf"))
    assert document.units == ezdxf.units.MM and not document.audit().errors
    assert {each.dxf.layer for each in document.modelspace()} == {"LINES", "SOLID_BLACKS"}
    lines = [np.array(list(each.points()))[:, :2] for each in document.modelspace().query("POLYLINE[layer=='LINES']")]
    ball = max(lines, key=len)
    assert np.hypot(*(ball - (32.5, 67.5)).T) == pytest.approx(22.2, abs=0.4)
