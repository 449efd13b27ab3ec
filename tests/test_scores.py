"""Holds the benchmarks' scores to known values, so that figures stay comparable with the published ones."""

import importlib
import inspect
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from linework.evaluation import baselines, legibility, metrics

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def discs(seed, nudge=0.0, gaps=False):
    """A noisy picture of discs, an uneven drawing of them, and their numbers. Only NumPy decides the pixels."""
    rng, (y, x) = np.random.default_rng(seed), np.indices((160, 200))
    colour, ink, objects = np.full((160, 200, 3), 210.0), np.zeros((160, 200)), np.zeros((160, 200), np.uint16)
    for number in range(1, 7):
        (left, top), radius, tint = rng.uniform(25, 150, 2), rng.uniform(15, 35), rng.uniform(20, 240, 3)
        outside = np.hypot(x - left, y - top) - radius
        colour[outside < 0], objects[outside < 0], ink[outside < 0] = tint, number, 0
        line = (1.6 + np.sin(x / (17 + nudge)) * 0.7 - abs(outside + nudge * (number % 3))).clip(0, 1)
        ink = np.maximum(ink, np.where(gaps & (number == 6) & (x % 40 < 14), 0, line))
    photo = (colour + rng.uniform(-12, 12, colour.shape)).astype(np.uint8)
    return Image.fromarray(photo), Image.fromarray((255 - 255 * ink).astype(np.uint8)), objects


def with_made_up_vgg(lpips):
    """In place of the real weights, which are a large download."""
    rng = np.random.default_rng(0)
    for weight in lpips.net.parameters():
        spread = (6 / weight[0].numel()) ** 0.5 if weight.ndim > 1 else 0.1
        weight.data = torch.from_numpy(rng.uniform(-spread, spread, weight.shape)).float()
    return lpips


def test_lpips_and_line_f1(offline_hub, monkeypatch):
    lpips = deepcopy(metrics.shared_lpips(torch.device("cpu")))
    with_made_up_vgg(lpips._model)
    monkeypatch.setattr(metrics, "shared_lpips", lambda _: lpips)
    assert metrics.score(discs(0, 0.8, gaps=True)[1], discs(0)[1]) == pytest.approx((0.00982, 0.7406), rel=1e-3)


def test_silhouettes_sealed_and_accents():
    (_, artists, objects), drawing = discs(0), discs(0, 0.8, gaps=True)[1]
    assert legibility.silhouettes(drawing, objects) == pytest.approx(0.9518, abs=1e-4)
    assert legibility.sealed(drawing, objects + 1) == pytest.approx(0.1667, abs=1e-4)
    assert legibility.sealed_as_drawn(drawing, artists) == pytest.approx(0.4000, abs=1e-4)
    assert legibility.accents(drawing, artists) == pytest.approx(0.9441, abs=1e-3)


def test_a_blank_page_draws_and_seals_nothing():
    blank, objects = Image.new("L", (200, 160), 255), discs(0)[2]
    objects[:2, :2] = 9
    assert legibility.silhouettes(blank, objects) == 0 and legibility.sealed(blank, objects + 1) == 0


def coarse_edges(pictures):
    """In place of CLIP, which is a large download."""
    return torch.nn.functional.avg_pool2d(pictures.diff(dim=3).abs(), 44).flatten(1)


def test_recognised_and_likeness(monkeypatch):
    monkeypatch.setattr(legibility, "_shared_clip", lambda: coarse_edges)
    photos, drawings, _ = zip(*(discs(seed, 4, gaps=True) for seed in range(6)), strict=True)
    drawings = [each.resize((300, 240)) for each in drawings]
    boxes = np.array([[30.4, 40, 50, 60], [90, 70.7, 44, 48], [10, 10, 30, 30]])
    assert legibility.recognised(drawings, photos) == pytest.approx(0.8334, abs=1e-4)
    assert legibility.likeness(drawings, photos, [boxes] * 6) == pytest.approx(0.6319, abs=1e-4)


@pytest.mark.parametrize(("name", "ink"), [("canny", 0.01881), ("xdog", 0.00408), ("blur_difference", 0.01127)])
def test_the_filters(name, ink):
    drawing = baselines.at_side(256, getattr(baselines, name), discs(0)[0])
    assert drawing.size == (256, 205) and legibility.ink_of(drawing).mean() == pytest.approx(ink, rel=2e-3)


def test_every_benchmark_imports_and_takes_only_the_data_folder(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    for script in BENCHMARKS.glob("*.py"):  # some share a name with the tests' modules, which are put back afterwards
        monkeypatch.setitem(sys.modules, script.stem, None)
        del sys.modules[script.stem]
    for figure in importlib.import_module("figures").FIGURES.values():
        inspect.signature(figure).bind("data")
