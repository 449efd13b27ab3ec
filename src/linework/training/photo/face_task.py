"""Teaches the face inker to draw a small, blurred or harshly lit face as the same face is labelled when clear."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from linework.models.photo import FaceInker
from linework.runtime.photo_inputs import FACE_SIZES
from linework.training.loop import Batch, TrainingTask
from linework.training.losses import overlap_loss
from linework.training.photo.crops import recoloured
from linework.training.photo.face_sheets import FACE, SIDE
from linework.training.photo.sheets import Arrays
from linework.training.synthesis import paint


def _harshly_lit(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """With light from one side, cast shadows, or the deep tones and sheen of darker skin."""
    gain = np.exp(paint.clouds(rng, picture.shape, rng.uniform(70, 200)) * rng.uniform(0, 0.4))
    if rng.random() < 0.4:
        shadows = (paint.clouds(rng, picture.shape, rng.uniform(30, 110)) * paint.log_uniform(rng, 2, 14)).clip(0, 1)
        gain *= 1.15 - shadows * rng.uniform(0.2, 0.65)
    if rng.random() < 0.3:
        picture = cv2.LUT(picture, ((np.arange(256) / 255) ** rng.uniform(1.2, 2.2) * 255).astype(np.uint8))
    return paint.lit(picture, gain)


def _degraded(rng: Generator, picture: np.ndarray, face: float) -> np.ndarray:
    """As a face of as few as 20 px comes out of a JPEG."""
    zoom = min(1, paint.log_uniform(rng, 20, 220) / face)
    small = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    punch = rng.uniform(-0.4, 0.9)
    small = cv2.addWeighted(small, 1 + punch, cv2.GaussianBlur(small, (0, 0), 1), -punch, 0)
    small = cv2.add(small, rng.standard_normal(small.shape, np.float32) * rng.uniform(0, 4), dtype=cv2.CV_8U)
    small = cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 99))])[1], 1)
    return cv2.resize(small, picture.shape[:2], interpolation=cv2.INTER_CUBIC)


class FaceTask(TrainingTask):
    def __init__(
        self, inker: FaceInker, training: list[np.ndarray], validation: list[np.ndarray], crop: int, seed: int
    ):
        super().__init__()
        self.inker, self._sheets, self._crop, self._seed = inker, (training, validation), crop, seed

    def example(self, number: int, validation: bool) -> Arrays:
        rng, sheets = np.random.default_rng([number, 0 if validation else self._seed + 1]), self._sheets[validation]
        sheet, side = sheets[rng.integers(len(sheets))], self._crop
        face = rng.triangular(0.8 * FACE_SIZES[0], FACE_SIZES[0], FACE_SIZES[1])
        turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 13), face / FACE)[:, :2]
        turn = turn @ [[rng.choice([-1, 1]) * rng.uniform(0.85, 1.1), 0], [rng.normal(0, 0.05), 1]]
        affine = np.c_[turn, side / 2 - turn @ rng.normal(SIDE / 2, 14, 2)]
        picture, truth = (
            cv2.warpAffine(planes.copy(), affine, (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
            for planes in (sheet[..., :3], sheet[..., 3:])
        )
        picture = _degraded(rng, recoloured(rng, _harshly_lit(rng, picture)), face)
        return {"picture": picture, "truth": truth.transpose(2, 0, 1)}

    def _logits(self, batch: Batch) -> Tensor:
        return functional.pixel_shuffle(self.inker(batch["picture"].permute(0, 3, 1, 2).float()), 2).float()

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, (truth, head) = self._logits(batch).contiguous(), (batch["truth"] / 255).split(2, dim=1)
        weight = 0.25 + 0.75 * head
        entropy = functional.binary_cross_entropy_with_logits(logits, truth, weight.expand_as(truth))
        return {"entropy": 3 * entropy, "overlap": overlap_loss(logits.sigmoid() * weight, truth * weight)}

    def preview(self, batch: Batch) -> Tensor:
        """The face, then the true and the drawn: lines in grey, and accents in black."""
        maps = (batch["truth"][:, :2] / 255, self._logits(batch).sigmoid())
        inks = [1 - torch.maximum(0.7 * each[:, :1], each[:, 1:]).expand(-1, 3, -1, -1) for each in maps]
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, *inks], dim=3)
