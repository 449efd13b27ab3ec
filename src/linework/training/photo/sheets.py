"""Labels the photo inker's training photos, and keeps each one's labels in the run's folder."""

import csv
import hashlib
import os
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, partial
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
from linework.pipelines.photo.closeups import Window, windows
from linework.pipelines.photo.parsing import parse
from linework.runtime.model import Model, set_threads
from linework.runtime.photo_inputs import CLASSES, on_grid
from linework.training.data.pairs import by_stem
from linework.training.photo.targets import planes_of, targets

Arrays = dict[str, np.ndarray]
_LONGEST_SIDE = 640
_HELD_OUT = 24  # one photo in this many
_PROBE_CELLS, _GLANCE_CELLS = 32, 13
_LEAST_FACE = 60  # in the photo's pixels; a smaller one cannot say what its close-up should look like
_FACE_CLASSES = [CLASSES.index(name) for name in ("face", "eye", "mouth", "muzzle")]
_MOST_LABELLERS = 14  # processes that share a GPU; most of a photo's time goes to tidying its labels on the processor


@dataclass(frozen=True, eq=False)
class PhotoSheet:
    path: Path
    photo: np.ndarray  # (H, W, 3) uint8
    planes: np.ndarray  # see `planes_of`
    classes: np.ndarray  # (CLASSES, H/4, W/4) uint8 probabilities

    @cached_property
    def has_regions(self) -> bool:
        """Without them, only the ink learns from this photo."""
        return bool(self.planes[..., 3].any())

    @cached_property
    def faces(self) -> list[tuple[Window, float]]:
        """The window and the size of each clear face, of a person or an animal."""
        mask = self.classes[_FACE_CLASSES].sum(0).clip(max=255).astype(np.uint8)
        return [(window, size) for window, size, _ in windows(mask, self.photo.shape, 1) if size > _LEAST_FACE]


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


def _read_regions(photo: np.ndarray, given: Path) -> Arrays:
    """In place of the teachers' labels. The subject is then known only from the guessed classes."""
    if (regions := cv2.imread(str(given), cv2.IMREAD_UNCHANGED)) is None or regions.shape != photo.shape[:2]:
        raise LineworkError(f"{given}: expected a 16-bit grey PNG of {photo.shape[1]} x {len(photo)} px")
    return {"regions": regions, "things": np.zeros(regions.shape, np.uint8), "classes": np.zeros(1, int)}


def _glanced(photo: np.ndarray) -> Arrays:
    """In place of `targets` for a photo without regions: no contours, and the shipped inker's masks at half size."""
    masks = parse(Model.shipped("photo"), "auto", resized(photo, 0.5), _GLANCE_CELLS)[1]
    subject, cells = cv2.resize(masks["subject"], photo.shape[1::-1]) > 127, photo[2::4, 2::4].shape[1::-1]
    return {
        "marks": np.packbits(np.dstack([subject & False, subject & False, subject]), axis=2)[..., 0],
        "classes": np.stack([cv2.resize(masks[name], cells) for name in CLASSES]),
    }


def _labels(
    path: Path, store: Path, regions: dict[Path, Path] | None, probe: Arrays | None, device: torch.device
) -> Arrays:
    def make() -> Arrays:
        photo = photo_at(path)
        if regions is None:
            return targets(photo, _teachers(device)(photo), _guesses(photo, probe, device))
        if path in regions:
            return targets(photo, _read_regions(photo, regions[path]), _guesses(photo, probe, device))
        return _glanced(photo)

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
    """Training and validation sheets. `regions` holds those of some photos by name, and then no teacher runs."""
    given = {photos[name]: path for name, path in by_stem(regions).items() if name in photos} if regions else None
    if regions and not given:
        raise LineworkError(f"{regions}: has the regions of none of the photos")
    probe = (
        stored(store / f"probe-{digest_of(points)}.npz", partial(_probe, points, photos, device)) if points else None
    )
    labels = partial(_labels, store=store, regions=given, probe=probe, device=device)
    if missing := [path for path in photos.values() if not (store / f"labels-{digest_of(path)}.npz").exists()]:
        with _labellers(device) as pool:
            made = pool.map(labels, missing)
            list(track(made, "Labelling photos", len(missing), console=Console(stderr=True), transient=True))

    def sheet(path: Path) -> PhotoSheet:
        found = labels(path)
        return PhotoSheet(path, photo_at(path), planes_of(found["marks"]), found["classes"])

    sheets: tuple[list[PhotoSheet], list[PhotoSheet]] = ([], [])
    with ThreadPoolExecutor() as pool:
        for each in pool.map(sheet, photos.values()):
            sheets[is_held_out(each.path)].append(each)
    return sheets[0] or sheets[1], sheets[1] or sheets[0]
