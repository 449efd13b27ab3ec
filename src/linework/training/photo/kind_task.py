"""Teaches the classifier that sends a picture down the photo path or the path for drawn art."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from rich.console import Console
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from linework.imaging.resizing import resized
from linework.models.photo import KindClassifier
from linework.pipelines.photo.parsing import features_of, kind_sample
from linework.runtime.inputs import context_thumbnail
from linework.runtime.photo_inputs import KIND_CELLS
from linework.training.loop import Batch, TrainingTask
from linework.training.photo.crops import recoloured
from linework.training.photo.sheets import Arrays, digest_of, is_held_out, photo_at, stored
from linework.training.synthesis import paint

Examples = tuple[list[Arrays], list[Arrays]]  # of art, and of photos


def _as_found(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """Cropped, recoloured, at another size, and now and then with a plain margin."""
    height, width = (max(1, int(side * rng.uniform(0.6, 1))) for side in picture.shape[:2])
    top, left = rng.integers(len(picture) - height + 1), rng.integers(picture.shape[1] - width + 1)
    picture = picture[top : top + height, left : left + width]
    picture = recoloured(rng, picture) if rng.random() < 0.4 else picture
    if rng.random() < 0.15:
        margins, level = rng.integers(0, 1 + height // 4, 4).tolist(), int(rng.choice([0, 255]))
        picture = cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT, value=(level,) * 3)
    return paint.worn(rng, resized(picture, paint.log_uniform(rng, 180, 1000) / (height * width) ** 0.5))


def _painted(rng: Generator, photo: np.ndarray) -> np.ndarray:
    """A stand-in for a lineless painting or a render: broad, smooth colour with the marks of a brush."""
    smooth = cv2.medianBlur(cv2.medianBlur(photo, 5), int(rng.choice([3, 5, 7])))
    grey = cv2.cvtColor(cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    smooth = cv2.addWeighted(smooth, 1.5, grey, -0.4, 0)
    return paint.lit(smooth, 1 + paint.brushwork(rng, smooth.shape) * rng.uniform(0, 0.08))


def _graphic(rng: Generator) -> np.ndarray:
    """Flat shapes, ruled lines or a gradient, as in diagrams and logos, which the art path draws exactly."""
    shape = (int(rng.integers(100, 600)), int(rng.integers(100, 600)))
    colours = paint.colours(rng, 12) * rng.choice([0.12, 1, 1, 1])
    ramp = np.linspace(0, rng.integers(2), shape[1], dtype=np.float32)[None].repeat(shape[0], 0)
    picture = paint.over(paint.flat(colours[0], shape), ramp, paint.flat(colours[1], shape))
    for colour in colours[2 : rng.integers(2, 13)].tolist():
        corners = (rng.random((4, 2)) * shape[::-1]).astype(np.int32)
        if (form := rng.integers(3)) == 0:
            cv2.ellipse(picture, corners[0], corners[1] // 3, 0, 0, 360, colour, -1, cv2.LINE_AA)
        elif form == 1:
            cv2.rectangle(picture, corners[0], corners[1], colour, -1)
        else:
            cv2.polylines(picture, [corners], False, colour, int(rng.integers(1, 8)), cv2.LINE_AA)
    return picture


def _measured(picture: np.ndarray) -> Arrays:
    picture = kind_sample(picture)
    features = features_of(picture, KIND_CELLS)[0].mean((1, 2), keepdims=True)
    return {"thumbnail": context_thumbnail(picture).astype(np.float16), "features": features}


def _view(path: Path, is_photo: bool, view: int) -> Arrays:
    rng, picture = np.random.default_rng([int(digest_of(path), 16), view]), photo_at(path)
    if is_photo and rng.random() < 0.2:
        picture = _painted(rng, picture)
    return _measured(_as_found(rng, picture) if view or rng.random() < 0.6 else picture)


def _views(art: list[Path], photos: list[Path], store: Path) -> Iterator[tuple[bool, bool, Arrays]]:
    """Whether each is held out, whether it is a photo, and its inputs. A small folder gives several views of each."""
    for is_photo, paths in ((False, art), (True, photos)):
        folders = [path.parent for path in paths]
        for path in track(paths, "Measuring pictures", console=Console(stderr=True), transient=True):
            for view in range(int(np.clip(90 / folders.count(path.parent), 1, 4))):
                arrays = stored(store / f"kind-{digest_of(path)}-{view}.npz", partial(_view, path, is_photo, view))
                yield is_held_out(path), is_photo, arrays
    for seed in range(len(art) // 8):
        picture = _graphic(np.random.default_rng(seed))
        yield False, False, stored(store / f"kind-graphic-{seed}.npz", partial(_measured, picture))


def kind_examples(art: list[Path], photos: list[Path], store: Path) -> tuple[Examples, Examples]:
    """For training and for validation."""
    sides: tuple[Examples, Examples] = (([], []), ([], []))
    for held_out, is_photo, arrays in _views(art, photos, store):
        sides[held_out][is_photo].append(arrays)
    (art_a, photos_a), (art_b, photos_b) = sides
    return (art_a or art_b, photos_a or photos_b), (art_b or art_a, photos_b or photos_a)


class KindTask(TrainingTask):
    validation_examples = 400

    def __init__(self, classifier: KindClassifier, training: Examples, validation: Examples, seed: int) -> None:
        super().__init__()
        self.classifier, self._examples, self._seed = classifier, (training, validation), seed

    def example(self, number: int, validation: bool) -> Arrays:
        rng, kind = np.random.default_rng([number, 0 if validation else self._seed + 1]), number % 2
        chosen = self._examples[validation][kind][rng.integers(len(self._examples[validation][kind]))]
        thumbnail = np.rot90(chosen["thumbnail"], int(rng.integers(4)), (1, 2))[..., :: rng.choice([-1, 1])]
        return {"thumbnail": thumbnail.astype(np.float32), "features": chosen["features"], "kind": np.array(kind, "f4")}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        quick = self.classifier.quick(batch["thumbnail"]).float()
        sure = self.classifier.sure(quick.detach(), batch["features"]).float()
        # A photo that is taken for art loses more than the other way round.
        caution = 1 + batch["kind"]
        return {
            "quick": functional.binary_cross_entropy_with_logits(quick, 0.002 + 0.98 * batch["kind"], caution),
            "sure": functional.binary_cross_entropy_with_logits(sure, 0.01 + 0.98 * batch["kind"]),
        }

    def preview(self, batch: Batch) -> Tensor:
        """Each thumbnail, beside a square that is as light as it is likely to be a photo."""
        grey = batch["thumbnail"][:, :1].expand(-1, 3, -1, -1) ** 2
        sure = self.classifier.sure(self.classifier.quick(batch["thumbnail"]), batch["features"]).sigmoid()
        return torch.cat([grey, sure.view(-1, 1, 1, 1).expand_as(grey)], dim=3)
