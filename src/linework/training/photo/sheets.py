"""Labels the photo inker's training photos, and keeps each one's labels in the run's folder."""

import csv
import hashlib
import os
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch.nn import functional

from linework.errors import LineworkError
from linework.imaging.resizing import resized
from linework.io.atomic import atomic
from linework.io.reading import read
from linework.models.dino import Dino
from linework.pipelines.photo.parsing import parse
from linework.runtime.model import Model, set_threads
from linework.runtime.photo_inputs import CLASSES, on_grid
from linework.training.data.pairs import by_stem
from linework.training.photo.targets import planes_of, targets

Arrays = dict[str, np.ndarray]
_LONGEST_SIDE = 640
_HELD_OUT = 24  # one photo in this many
_PROBE_CELLS = 32
_MOST_LABELLERS = 14  # processes that share a GPU; most of a photo's time goes to tidying its labels on the processor


@dataclass(frozen=True, eq=False)
class PhotoSheet:
    path: Path
    photo: np.ndarray  # (H, W, 3) uint8
    planes: np.ndarray  # see `planes_of`
    classes: np.ndarray  # (CLASSES, H/4, W/4) uint8 probabilities


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:24]


def is_held_out(path: Path) -> bool:
    """By content, so that a photo stays on its side as others are added."""
    return int(digest_of(path), 16) % _HELD_OUT == 0


def stored(path: Path, make: Callable[[], Arrays]) -> Arrays:
    if not path.exists():
        arrays: dict[str, Any] = make()
        with atomic(path) as file:
            np.savez_compressed(file, **arrays)
    with np.load(path) as arrays:
        return dict(arrays)


def photo_at(path: Path) -> np.ndarray:
    photo = read(path).on()
    return resized(photo, min(1, _LONGEST_SIDE / max(photo.shape)))


@cache
def _dino(device: torch.device) -> Dino:
    return Dino.load().to(device)


@cache
def _teachers(device: torch.device) -> Callable[[np.ndarray], Arrays]:
    from linework.training.photo.teachers import Teachers  # transformers is slow to import

    return Teachers(device)


def _deep_features(photo: np.ndarray, device: torch.device) -> torch.Tensor:
    """(rows, columns, C): DINOv2's after two thirds of its blocks, and after all."""
    picture = torch.tensor(on_grid(photo, _PROBE_CELLS), device=device).permute(2, 0, 1)[None].float()
    return (features := _dino(device)(picture)[0])[len(features) // 3 :].permute(1, 2, 0)


def _probe(points: Path, photos: dict[str, Path], device: torch.device) -> Arrays:
    """A linear classifier from `_deep_features` to CLASSES, fitted to labelled points."""
    features = cache(lambda name: _deep_features(photo_at(photos[name]), device).cpu())
    examples, answers = [], []
    with points.open(encoding="utf-8-sig", newline="") as file:
        for line, row in enumerate(csv.DictReader(file), start=2):
            if "photo" in row and row["photo"] not in photos:
                continue  # the file may cover more photos than this run has
            try:
                rows, columns, _ = (grid := features(row["photo"])).shape
                examples.append(grid[int(float(row["y"]) * rows), int(float(row["x"]) * columns)])
                answers.append(CLASSES.index(row["class"]))
            except (KeyError, ValueError, IndexError, TypeError):
                raise LineworkError(f"{points}, line {line}: expected a photo, x, y and class") from None
    if not examples:
        raise LineworkError(f"{points}: has no point on these photos")
    x, y = torch.stack(examples), torch.tensor(answers)
    weight, bias = (torch.zeros(len(CLASSES), *shape, requires_grad=True) for shape in (x.shape[1:], ()))
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = functional.cross_entropy(x @ weight.T + bias, y) + 0.01 * weight.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return {"weight": weight.detach().numpy(), "bias": bias.detach().numpy()}


def _guesses(photo: np.ndarray, probe: Arrays | None, device: torch.device) -> np.ndarray:
    """(rows, columns, CLASSES) probabilities. Without a probe, the shipped network says what each place shows."""
    if probe is None:
        masks = parse(Model.shipped("photo"), "auto", photo)[1]
        return np.dstack([masks[name] for name in CLASSES]) / np.float32(255)
    weight, bias = (torch.tensor(probe[name], device=device) for name in ("weight", "bias"))
    return functional.linear(_deep_features(photo, device), weight, bias).softmax(2).cpu().numpy()


def _taught(photo: np.ndarray, given: Path | None, device: torch.device) -> Arrays:
    """With regions given, no teacher runs, and so the subject is known only from the guessed classes."""
    if not given:
        return _teachers(device)(photo)
    if (regions := cv2.imread(str(given), cv2.IMREAD_UNCHANGED)) is None or regions.shape != photo.shape[:2]:
        raise LineworkError(f"{given}: expected a 16-bit grey PNG of {photo.shape[1]} x {len(photo)} px")
    return {"regions": regions, "things": np.zeros(regions.shape, np.uint8), "classes": np.zeros(1, int)}


def _labels(path: Path, given: Path | None, store: Path, probe: Arrays | None, device: torch.device) -> Arrays:
    def make() -> Arrays:
        return targets(photo := photo_at(path), _taught(photo, given, device), _guesses(photo, probe, device))

    return stored(store / f"labels-{digest_of(path)}.npz", make)


def _on_one_core() -> None:
    torch.set_num_threads(1)
    set_threads(1)


def _labellers(device: torch.device) -> Executor:
    if device.type == "cpu":
        return ThreadPoolExecutor(1)
    return ProcessPoolExecutor(min(_MOST_LABELLERS, os.cpu_count() or 1), get_context("spawn"), _on_one_core)


def photo_sheets(
    photos: dict[str, Path], points: Path | None, regions: Path | None, store: Path, device: torch.device
) -> tuple[list[PhotoSheet], list[PhotoSheet]]:
    """Training and validation sheets: of all the photos, or of those that `regions` holds under the same names."""
    known = by_stem(regions) if regions else {}
    if not (given := {path: known.get(name) for name, path in photos.items() if name in known or not regions}):
        raise LineworkError(f"{regions}: has the regions of none of the photos")
    probe = (
        stored(store / f"probe-{digest_of(points)}.npz", partial(_probe, points, photos, device)) if points else None
    )
    labels = partial(_labels, store=store, probe=probe, device=device)
    if missing := [path for path in given if not (store / f"labels-{digest_of(path)}.npz").exists()]:
        with _labellers(device) as pool:
            made = pool.map(labels, missing, map(given.get, missing))
            list(track(made, "Labelling photos", len(missing), console=Console(stderr=True), transient=True))

    def sheet(path: Path) -> PhotoSheet:
        found = labels(path, given[path])
        return PhotoSheet(path, photo_at(path), planes_of(found["marks"]), found["classes"])

    sheets: tuple[list[PhotoSheet], list[PhotoSheet]] = ([], [])
    with ThreadPoolExecutor() as pool:
        for each in pool.map(sheet, given):
            sheets[is_held_out(each.path)].append(each)
    return sheets[0] or sheets[1], sheets[1] or sheets[0]
