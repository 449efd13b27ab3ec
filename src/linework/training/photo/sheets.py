"""Prepares the scene parser's training photos, and keeps each costly step's result in the run's folder."""

import csv
import hashlib
from collections.abc import Callable
from functools import cache, partial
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
from linework.pipelines.photo.parsing import features_of, parse
from linework.runtime.model import Model
from linework.runtime.photo_inputs import BACKBONE_CELLS, CLASSES
from linework.training.photo.parser_task import Arrays
from linework.training.photo.targets import targets

_LONGEST_SIDE = 640
_HELD_OUT = 12  # one photo in this many


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:24]


def is_held_out(path: Path) -> bool:
    """By content, so that a photo stays on its side as others are added."""
    return int(digest_of(path), 16) % _HELD_OUT == 0


def stored(path: Path, make: Callable[[], Arrays]) -> Arrays:
    if not path.exists():
        arrays: dict[str, Any] = make()
        with atomic(path) as file:
            np.savez(file, **arrays)
    with np.load(path) as arrays:
        return dict(arrays)


def photo_at(path: Path) -> np.ndarray:
    photo = read(path).on()
    return resized(photo, min(1, _LONGEST_SIDE / max(photo.shape)))


def _views(path: Path) -> Arrays:
    """Features of the photo, and of its mirror image at another scale, both laid out as the photo is."""
    mirrored = features_of(cv2.flip(photo := photo_at(path), 1), BACKBONE_CELLS - 2)[0, ..., ::-1]
    return {"features": features_of(photo)[0].astype(np.float16), "mirrored": mirrored.astype(np.float16)}


def _probe(points: Path, photos: dict[str, Path], store: Path) -> Callable[[np.ndarray], np.ndarray]:
    """A linear classifier from features to (rows, columns, CLASSES) probabilities, fitted to labelled points."""

    @cache
    def features(name: str) -> np.ndarray:
        return stored(store / f"views-{digest_of(photos[name])}.npz", partial(_views, photos[name]))["features"]

    examples, answers = [], []
    with points.open(encoding="utf-8-sig", newline="") as file:
        for line, row in enumerate(csv.DictReader(file), start=2):
            if "photo" in row and row["photo"] not in photos:
                continue  # the file may cover more photos than this run has
            try:
                channels, rows, columns = (grid := features(row["photo"])).shape
                examples.append(grid[channels // 3 :, int(float(row["y"]) * rows), int(float(row["x"]) * columns)])
                answers.append(CLASSES.index(row["class"]))
            except (KeyError, ValueError, IndexError, TypeError):
                raise LineworkError(f"{points}, line {line}: expected a photo, x, y and class") from None
    if not examples:
        raise LineworkError(f"{points}: has no point on these photos")
    x, y = torch.tensor(np.stack(examples)).float(), torch.tensor(answers)
    weight, bias = (torch.zeros(len(CLASSES), *shape, requires_grad=True) for shape in (x.shape[1:], ()))
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = functional.cross_entropy(x @ weight.T + bias, y) + 0.01 * weight.square().sum()
        value.backward()
        return value

    def classify(grid: np.ndarray) -> np.ndarray:
        deep = torch.from_numpy(grid[-x.shape[1] :]).float().permute(1, 2, 0)
        return (deep @ weight.T + bias).softmax(2).detach().numpy()

    optimiser.step(loss)
    return classify


def _shipped_classes(photo: np.ndarray) -> np.ndarray:
    masks = parse(Model.shipped("photo"), "auto", photo)[1]
    return np.dstack([masks[name] for name in CLASSES]) / np.float32(255)


def parser_sheets(
    photos: dict[str, Path],
    chosen: list[str],
    points: Path | None,
    regions: Path | None,
    store: Path,
    device: torch.device,
) -> tuple[list[Arrays], list[Arrays]]:
    """Training and validation sheets of the chosen photos. `regions` may hold SAM's for some, by the same names.

    Without points, the shipped parser says what each place shows.
    """

    @cache
    def teachers() -> Callable[[np.ndarray, np.ndarray | None], Arrays]:
        from linework.training.photo.teachers import Teachers  # transformers is slow to import

        return Teachers(device)

    def taught(name: str) -> Arrays:
        photo, known = photo_at(photos[name]), regions and regions / f"{name}.png"
        given = cv2.imread(str(known), cv2.IMREAD_UNCHANGED) if known and known.exists() else None
        return teachers()(photo, given if given is not None and given.shape == photo.shape[:2] else None)

    def made(name: str, digest: str, features: np.ndarray) -> Arrays:
        labels = stored(store / f"teachers-{digest}.npz", partial(taught, name))
        photo = photo_at(photos[name])
        sheet = targets(photo, labels, classify(features) if classify else _shipped_classes(photo))
        return {"photo": photo, "planes": sheet["planes"], "classes": np.moveaxis(sheet["classes"], 2, 0).copy()}

    classify = _probe(points, photos, store) if points else None
    sheets: tuple[list[Arrays], list[Arrays]] = ([], [])
    for name in track(chosen, "Labelling photos", console=Console(stderr=True), transient=True):
        digest = digest_of(photos[name])
        views = stored(store / f"views-{digest}.npz", partial(_views, photos[name]))
        sheet = stored(store / f"parser-{digest}.npz", partial(made, name, digest, views["features"]))
        sheets[is_held_out(photos[name])].append(sheet | views)
    return sheets[0] or sheets[1], sheets[1] or sheets[0]
