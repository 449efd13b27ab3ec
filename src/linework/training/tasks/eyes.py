"""Teaches the eye finder on generated faces, painted over parts of real art that show no face."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.imaging.resizing import resized, size_of
from linework.io.reading import pictures_in, read
from linework.models.eyes import EyeFinder
from linework.pipelines.photo.closeups import face_mask
from linework.pipelines.photo.parsing import parse
from linework.runtime.inputs import EYE_FINDER_CELLS
from linework.runtime.model import Model
from linework.runtime.tiling import GRID
from linework.training.data.library import Library
from linework.training.data.pairs import manageable
from linework.training.loop import Batch, TrainingTask
from linework.training.losses import overlap_loss
from linework.training.photo.crops import recoloured
from linework.training.synthesis import paint
from linework.training.synthesis.art.faces import face

_MOST_PICTURES = 600
_EYE_WIDTHS = (7, 70)


def backdrops(library: Library, paintings: Path | None) -> list[np.ndarray]:
    """The paintings with their lines, which the library's have lost, and a third of the pairs. Sprites are left out."""
    pictures = map(read, pictures_in(paintings) if paintings else [])
    whole = [manageable(each.on()) for each in pictures if each.alpha is None]
    return whole + [sheet.picture for sheet in library.pairs[::3]]


class EyeTask(TrainingTask):
    def __init__(self, pictures: Sequence[np.ndarray], crop: int, seed: int) -> None:
        super().__init__()
        self.finder, self._crop, self._seed = EyeFinder(), crop, seed
        self._pictures, self._backdrop = (
            pictures[:: -(-len(pictures) // _MOST_PICTURES)],
            cache(self._with_faces_marked),
        )

    def _with_faces_marked(self, number: int) -> np.ndarray:
        """RGB, and a plane that is 0 on faces. Their eyes have no labels, and must not be learned as background."""
        picture = resized(self._pictures[number], 1.3 * GRID * EYE_FINDER_CELLS / size_of(self._pictures[number].shape))
        masks = parse(Model.shipped("photo"), "cpu", picture)[1]
        faces = cv2.dilate(cv2.add(face_mask(masks), masks["muzzle"]), None, iterations=2)
        return np.dstack([picture, cv2.compare(cv2.resize(faces, picture.shape[1::-1]), 30, cv2.CMP_LT)])

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([number, 0 if validation else self._seed + 1])
        backdrop, side = self._backdrop(int(rng.integers(len(self._pictures)))), self._crop
        # Of a few places, the one with most contrast is likeliest to be taken for an eye.
        places = (rng.uniform(0.05, 0.95, (3, 2)) * backdrop.shape[1::-1]).astype(int)
        centre = max(
            places, key=lambda at: backdrop[max(0, at[1] - 20) : at[1] + 20, max(0, at[0] - 20) : at[0] + 20, 1].std()
        )
        centre = centre.astype(float)
        affine = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 25), paint.log_uniform(rng, 0.7, 1.5))
        affine[:, 2] += side / 2 - centre
        crop = cv2.warpAffine(backdrop, affine, (side, side), borderMode=cv2.BORDER_REFLECT)
        picture, known, labels = crop[..., :3].copy(), crop[..., 3], np.zeros((side, side, 2), np.uint8)
        if rng.random() < 0.5:
            painted, labels = face(rng, picture, paint.log_uniform(rng, *_EYE_WIDTHS))
            known = known | cv2.compare(cv2.absdiff(painted, picture).max(axis=2), 12, cv2.CMP_GT)
            picture = paint.lit(painted, 1 + paint.clouds(rng, (side, side), 40) * rng.uniform(0, 0.1))
        picture = cv2.GaussianBlur(picture, (0, 0), paint.log_uniform(rng, 0.2, 0.9))
        picture = recoloured(rng, picture) if rng.random() < 0.5 else picture
        return {
            "picture": picture + rng.standard_normal(picture.shape, np.float32) * np.float32(rng.uniform(0, 4)),
            "labels": np.moveaxis(np.minimum(resized(labels, 0.5) / np.float32(140), 1), 2, 0),
            "known": known[None, ::2, ::2] / np.float32(255),
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, true = self.finder(batch["picture"].permute(0, 3, 1, 2)).float().contiguous(), batch["labels"]
        return {
            "entropy": 10 * functional.binary_cross_entropy_with_logits(logits, true, batch["known"]),
            "overlap": overlap_loss(logits.sigmoid() * batch["known"], true),
        }

    def preview(self, batch: Batch) -> Tensor:
        """The picture, then true and found masks: lashes in cyan, and irises in red."""
        picture = batch["picture"].permute(0, 3, 1, 2)
        masks = (1 - each[:, [0, 1, 1]] for each in (batch["labels"], self.finder(picture).sigmoid()))
        return torch.cat([picture / 255, *(functional.interpolate(each, scale_factor=2) for each in masks)], dim=3)
