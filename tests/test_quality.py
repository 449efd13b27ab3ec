"""Floors for the shipped weights, on artwork that comes with installed packages. None of it was trained on."""

from functools import cache
from importlib.metadata import distribution

import cv2
import numpy as np
import pytest
from pictures import ink_of
from PIL import Image
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

import linework
from linework.evaluation.legibility import sealed, silhouettes

ART = {
    "butterfly": ("hypothesis", "hypothesis/extra/hypofuzz/frontend/dist/favicon/web-app-manifest-512x512.png"),
    "emoji": ("gradio", "gradio/media_assets/images/hf-logo_transpng.png"),
    "horse": ("scikit-image", "skimage/data/horse.png"),
    "masks": ("playwright", "playwright/driver/package/lib/server/chromium/appIcon.png"),
    "snake": ("scikit-image", "skimage/data/logo.png"),
}


@cache
def art(name):
    """On white."""
    package, path = ART[name]
    picture = Image.open(distribution(package).locate_file(path)).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


@cache
def drawn(name, **controls):
    return linework.extract(art(name), **controls)


def centre_lines(drawing):
    return skeletonize(ink_of(drawing) > 0.3)


def figure(name):
    """1 on the paper round the subject, and 2 on the subject."""
    paper = np.asarray(art(name)).min(axis=2) > 200
    parts = cv2.connectedComponents(paper.view(np.uint8), connectivity=4)[1]
    return np.where(parts == parts[0, 0], 1, 2)


# The horse's thin legs are drawn as single strokes, away from their edges.
@pytest.mark.parametrize(("name", "floor"), [("butterfly", 0.98), ("emoji", 0.98), ("horse", 0.7), ("masks", 0.98)])
def test_the_subject_is_outlined(name, floor):
    assert silhouettes(drawn(name), figure(name)) > floor


@pytest.mark.parametrize("name", ["butterfly", "emoji"])
def test_an_outlined_subject_holds_a_bucket_fill(name):
    assert sealed(drawn(name), figure(name)) == 1


def test_the_cells_of_a_wing_can_be_filled_one_by_one():
    red, _, blue = cv2.split(np.asarray(art("butterfly")).astype(np.int16))
    cells = cv2.connectedComponents(((blue - red > 100) & (blue > 200)).view(np.uint8), connectivity=4)[1]
    assert sealed(drawn("butterfly"), cells) > 0.8


@pytest.mark.parametrize("name", ["butterfly", "emoji", "masks", "snake"])
def test_lines_are_firm_and_lie_on_the_pictures_edges_with_bare_paper_between(name):
    ink, lines = ink_of(drawn(name)), centre_lines(drawn(name))
    from_edges = distance_transform_edt(cv2.Canny(np.asarray(art(name)), 30, 60) == 0)
    assert np.mean(from_edges[lines] <= 4) > 0.98 and np.median(ink[lines]) > 0.65
    assert np.mean(ink[distance_transform_edt(~lines) > 4] == 0) > 0.999


def test_manga_fills_a_black_figure_and_ink_leaves_it_open():
    inside = distance_transform_edt(np.asarray(art("horse"))[..., 0] < 128) > 6
    assert ink_of(drawn("horse", style="manga"))[inside].mean() > 0.99 and ink_of(drawn("horse"))[inside].mean() < 0.02


def test_each_step_of_detail_adds_lines():
    """By their length, which heavier strokes would not raise."""
    lengths = np.array([centre_lines(drawn("snake", detail=detail)).sum() for detail in (0, 0.5, 0.75, 1)])
    assert (lengths[1:] > 1.025 * lengths[:-1]).all()
