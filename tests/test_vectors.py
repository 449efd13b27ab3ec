import io
import re
from itertools import pairwise
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import resvg_py
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import agreement, ink_of, patch, scene
from PIL import Image, ImageDraw

import linework
from linework.drawing import Drawing
from linework.imaging.resizing import WorkingInk
from linework.imaging.strokes.paths import Paths
from linework.imaging.strokes.tidying import seam_index, tidied
from linework.io.reading import read
from linework.io.vectors.curves import fitted
from linework.io.vectors.tracing import shapes_of, strokes_of
from linework.page import Layout
from linework.sheet import Sheet


def rendered(path, size):
    png = resvg_py.svg_to_bytes(svg_path=str(path), width=size[0], height=size[1], dpi=96, skip_system_fonts=True)
    return Image.open(io.BytesIO(bytes(png))).convert("RGBA")


def paths(path, group="lines"):
    return ElementTree.parse(path).findall(f"{{*}}g[@id='{group}']/{{*}}path")


def points(path):
    return np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", path.get("d")), float)


def figure(*lines, ring=0, width=4):
    image = Image.new("RGB", (1600, 1600), "white")
    for line in lines:
        ImageDraw.Draw(image).line([4 * each for each in line], "black", 4 * width)
    if ring:
        ImageDraw.Draw(image).circle((800, 800), 4 * ring, outline="black", width=4 * width)
    return image.reduce(4)


@pytest.fixture
def svg(tmp_path):
    def make(picture, style="ink", svg="centre", **options):
        drawing = linework.Extractor(style, **options).draw(picture)
        drawing.save(tmp_path / "a.svg", overwrite=True, svg=svg)
        return tmp_path / "a.svg", drawing.image()

    return make


def test_a_bar_is_one_open_path_with_its_width(svg):
    (bar,) = paths(svg(figure((60, 200, 340, 200)), line_px=4)[0])
    assert "Z" not in bar.get("d") and float(bar.get("stroke-width")) == pytest.approx(4, rel=0.2)
    assert sorted(points(bar)[[0, -1], 0]) == pytest.approx([60, 340], abs=5)


@pytest.mark.parametrize("style", ["fine", "bold", "pencil"])
def test_a_t_is_a_bar_and_a_stem_that_touches_it(svg, style):
    found = map(points, paths(svg(figure((60, 100, 340, 100), (200, 100, 200, 330)), style)[0]))
    stem, bar = sorted(found, key=lambda each: np.ptp(each[:, 0]))
    assert np.ptp(bar[:, 0]) > 270 and stem[:, 1].min() == pytest.approx(bar[[0, -1], 1].mean(), abs=1)


def test_strokes_carry_on_through_a_crossing(svg):
    found = paths(svg(figure((60, 80, 340, 320), (60, 300, 340, 110)), "bold")[0])
    assert len(found) == 2 and all(np.ptp(points(each)[:, 0]) > 270 for each in found)


@pytest.mark.parametrize("style", ["fine", "ink", "bold"])
@pytest.mark.parametrize("radius", [30, 170])
def test_a_ring_is_one_closed_path_of_few_segments(svg, style, radius):
    (ring,) = paths(svg(figure(ring=radius), style)[0])
    assert ring.get("d").endswith("Z") and ring.get("d").count("C") <= 12
    assert np.hypot(*(points(ring)[::3] - 200).T) == pytest.approx(radius - 2, abs=1)


def traced(picture):
    ink = ~np.asarray(picture.convert("L"))
    return strokes_of("", ink, Layout(ink.shape, ink.shape))[0].curves


@pytest.mark.parametrize("width", [2, 4, 7])
@pytest.mark.parametrize("corners", [[(40, 40), (360, 40), (360, 250), (40, 250)], [(50, 60), (370, 30), (300, 350)]])
def test_a_panel_border_is_straight_lines_with_sharp_corners(corners, width):
    image = Image.new("L", (1600, 1600), 255)
    spots = [(4 * x, 4 * y) for x, y in corners]
    ImageDraw.Draw(image).line(spots + spots[:2], 0, 4 * width, "curve")
    curves = traced(image.reduce(4))
    assert curves.is_line.tolist() == [True] * len(corners) and curves.is_closed.tolist() == [True]
    assert np.abs(curves.pieces[:, :1] - np.array(corners) @ (1, 1j)).min(axis=0).max() < 0.7


def eye():
    """Ink: an outlined eye with a pupil and a highlight, a tapering brow, and an even heavy line under them."""
    image = Image.new("L", (1600, 1600))
    pen = ImageDraw.Draw(image)
    for box in ((100, 100, 1500, 1300), (560, 620, 1040, 860)):
        pen.ellipse(box, outline=255, width=10)
    pen.circle((800, 690), 70, 255)
    pen.circle((820, 680), 14, 0)
    pen.chord((600, 450, 1000, 550), 180, 360, 255)
    pen.line((200, 1450, 1400, 1450), 255, 26)
    return np.asarray(image.reduce(4))


@pytest.mark.parametrize(("kind", "least"), [("centre", 0.95), ("plotter", 0.7)])
def test_a_pupil_and_a_brow_stay_shapes_and_a_heavy_line_stays_a_stroke(tmp_path, kind, least):
    ink, path = eye(), tmp_path / "a.svg"
    Drawing.of(Sheet(ink, read(ink), unfilled=WorkingInk(ink, 1))).save(path, svg=kind)
    shown = np.asarray(Image.alpha_composite(Image.new("RGBA", (400, 400), "white"), rendered(path, (400, 400))))
    shown, inside = ink_of(shown[..., 0]), cv2.erode(ink, np.ones((5, 5), np.uint8)) > 250
    for part in (np.s_[150:190], np.s_[110:130]):
        assert shown[part][inside[part]].mean() > least
    assert shown[169:171, 204:206].max() < 0.5
    assert all(points(each)[:, 1].max() < 200 for each in paths(path, "solid-blacks"))
    assert shown[cv2.dilate(ink, np.ones((3, 3), np.uint8)) == 0].sum() < 0.01 * shown.sum()


@settings(max_examples=8)
@given(st.floats(0, 3.14), st.floats(3, 6))
def test_close_speed_lines_stay_apart_and_straight(angle, pitch):
    way = np.exp(1j * angle)
    ends = 200 + 200j + way * (np.array([-120, 120]) + 1j * pitch * np.arange(-6, 6)[:, None])
    image = Image.new("L", (1600, 1600), 255)
    for line in ends:
        ImageDraw.Draw(image).line((4 * line).view(float).tolist(), 0, 6)
    curves = traced(image.reduce(4))
    assert len(curves.counts) == 12 and abs(np.diff(curves.ends)).min() > 230
    across = ((curves.pieces - np.repeat(curves.ends[:, :1], curves.counts, axis=0)) / way).imag
    assert abs(across).max() < 0.8


@pytest.mark.parametrize("kind", ["centre", "outline"])
@pytest.mark.parametrize(("style", "side"), [("fine", 640), ("brush", 2400), ("manga", 640)])
def test_another_renderer_gives_the_same_drawing(svg, style, side, kind):
    path, png = svg(scene(side), style, kind)
    again = rendered(path, png.size).convert("L")
    assert agreement(again, png, 1) > 0.97
    assert ink_of(again).sum() == pytest.approx(ink_of(png).sum(), rel=0.15)
    assert len(paths(path, "solid-blacks")) == (style == "manga") == (patch(again).min() > 0.95)


@pytest.mark.parametrize("tones", ["grey", "screen"])
def test_tones_and_flats_are_groups_that_look_as_the_png_does(svg, tones):
    path, png = svg(scene(), "manga", tones=tones, flats=True, lpi=30)
    names = [each.get("id") for each in ElementTree.parse(path).getroot()]
    assert names[:2] == ["paper", "flats"] and names[2].startswith("tone-") and names[-2:] == ["solid-blacks", "lines"]
    shown, wanted = (np.asarray(each.convert("RGB").reduce(20), int) for each in (rendered(path, png.size), png))
    assert np.abs(shown - wanted).mean() < 3


def test_a_cameras_72_dpi_is_not_taken_for_a_size(svg):
    picture = scene(100).resize((2000, 100))
    picture.info["dpi"] = (72, 72)
    root = ElementTree.parse(svg(picture, kind="art")[0]).getroot()
    assert (root.get("width"), root.get("viewBox")) == ("297.000mm", "0 0 2000 100")


def test_the_dpi_gives_the_size_on_paper(svg):
    picture = scene(600)
    picture.info["dpi"] = (300, 300)
    root = ElementTree.parse(svg(picture)[0]).getroot()
    assert (root.get("width"), root.get("viewBox")) == ("50.800mm", "0 0 600 600")


@pytest.mark.parametrize(("background", "corner"), [("black", (0, 0, 0, 255)), ("transparent", (0, 0, 0, 0))])
def test_backgrounds(svg, background, corner):
    again = rendered(svg(scene(), "bold", background=background)[0], (320, 320))
    assert again.getpixel((2, 2)) == corner and np.ptp(np.asarray(again)) > 200


@pytest.mark.parametrize("kind", ["centre", "outline"])
@pytest.mark.parametrize("side", [1, 50])
def test_a_blank_picture_has_no_paths(svg, kind, side):
    assert not paths(svg(Image.new("RGB", (side, side)), svg=kind)[0])


@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(1, 60), st.floats(0.4, 2))
def test_any_ink_gives_finite_strokes_on_the_page(seed, height, width, blur):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((height, width)), (0, 0), blur)
    ink, layout = (noise * 2000).clip(0, 255).astype(np.uint8), Layout(noise.shape, noise.shape)
    strokes, spots = strokes_of("", ink, layout)
    for group in (strokes, shapes_of("", ink, layout), shapes_of("", spots, layout)):
        ends = group.curves.pieces[:, ::3].copy().view(float).reshape(-1, 2)
        assert np.isfinite(group.curves.pieces).all() and (ends > -2).all() and (ends < (width + 2, height + 2)).all()
        assert ((group.darkness > 0) & (group.darkness <= 1)).all()
    assert (strokes.widths > 0).all()


@given(st.integers(3, 5), st.floats(0, 6), st.floats(25, 200))
def test_a_fitted_polygon_keeps_its_corners(sides, turn, radius):
    corners = radius * np.exp(1j * (turn + np.arange(sides + 1) * 2 * np.pi / sides))
    spots = np.concatenate([np.linspace(a, b, int(abs(b - a)), False) for a, b in pairwise(corners)])
    ring = Paths(np.append(spots, spots[0]).astype(np.complex64), np.array([len(spots) + 1]))
    curves = fitted(tidied(Paths(ring.points[seam_index(ring)], ring.counts), 5, 12, 1.3), 0.3)
    ends = curves.pieces[:, 0] - (0.5 + 0.5j)
    assert len(ends) == sides and curves.is_line.all() and np.abs(ends - corners[:, None]).min(axis=1).max() < 0.5
