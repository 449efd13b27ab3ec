"""Trains the scene parser on crops of labelled photos, with DINOv2's features worked out beforehand."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from linework.models.photo import SceneParser
from linework.runtime.photo_inputs import PARSER_CELLS
from linework.runtime.tiling import GRID
from linework.training.loop import Batch, TrainingTask
from linework.training.photo.targets import DISTANCE_STEPS

Arrays = dict[str, np.ndarray]


def recoloured(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """The uint8 picture with another exposure, white balance and saturation, and now and then in grey."""
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation = rng.uniform(0.5, 1.3) if rng.random() > 0.07 else 0
    curve = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.22)) * rng.uniform(0.87, 1.1, 3)
    curve = (curve * rng.uniform(0.75, 1.05) * 255).clip(0, 255).astype(np.uint8)
    return cv2.LUT(cv2.addWeighted(picture, saturation, grey, 1 - saturation, 0), curve[None])


def _centre(rng: Generator, planes: np.ndarray, reach: float) -> np.ndarray:
    """A random place, more often one with many contours around it, above all the subject's."""
    size = np.array(planes.shape[1::-1])
    margin = 0.7 * min(reach, *size / 2)
    places = rng.uniform(margin, size - margin, (3 if rng.random() < 0.6 else 1, 2))
    around = (planes[max(0, y - 60) : y + 60 : 4, max(0, x - 60) : x + 60 : 4] for x, y in places.astype(int))
    return places[np.argmax([((each[..., 0] < 40) * (1 + each[..., 2] / 128)).mean() for each in around])]


def _crop(rng: Generator, sheet: Arrays, side: int) -> Arrays:
    size = np.array(sheet["photo"].shape[1::-1])
    step = size.prod() ** 0.5 / (PARSER_CELLS * GRID) * np.exp(rng.uniform(-0.3, 0.25))  # photo pixels per crop pixel
    centre, angle, mirrored = _centre(rng, sheet["planes"], side * step / 2), rng.normal(0, 0.08), rng.random() < 0.5
    turn = step * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [(1, -1)[mirrored], 1]

    def places(cell: int) -> np.ndarray:
        """Where the middle of each cell of the crop lies on the photo, from 0 to 1."""
        offsets = (np.arange(side // cell) + 0.5) * cell - side / 2
        return ((np.dstack(np.meshgrid(offsets, offsets)) @ turn.T + centre) / size).astype(np.float32)

    def cut(image: np.ndarray, where: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        pixels = where * np.array(image.shape[1::-1], np.float32) - 0.5
        return cv2.remap(np.ascontiguousarray(image), pixels, None, interpolation, None, cv2.BORDER_REFLECT)

    fine, coarse = places(1), places(4)
    picture = recoloured(rng, cut(sheet["photo"], fine, cv2.INTER_CUBIC))
    if rng.random() < 0.25:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.3))
    planes = cut(sheet["planes"], fine).astype(np.float32)
    features = torch.from_numpy(sheet["mirrored" if mirrored else "features"])[None].float()
    grid = torch.from_numpy(places(GRID))[None] * 2 - 1
    return {
        "picture": picture + rng.standard_normal(picture.shape, np.float32) * rng.uniform(0, 4),
        "features": functional.grid_sample(features, grid, "bilinear", "reflection", False)[0].numpy(),
        "distance": planes[..., :2].transpose(2, 0, 1) / np.float32(DISTANCE_STEPS * step),
        "labelled": planes[None, ..., 3] / 255,
        "subject": planes[2::4, 2::4, 2] / 255,
        "classes": np.stack([cut(plane, coarse) for plane in sheet["classes"]]),
    }


def overlap_loss(found: Tensor, true: Tensor) -> Tensor:
    """The soft Dice loss of (B, C, H, W) probabilities, over the whole batch."""
    return ((found - true).square().sum((0, 2, 3)) / ((found.square() + true.square()).sum((0, 2, 3)) + 50)).mean()


class ParserTask(TrainingTask):
    validation_examples = 64

    def __init__(self, parser: SceneParser, training: list[Arrays], validation: list[Arrays], crop: int, seed: int):
        super().__init__()
        self.parser, self._sheets, self._crop, self._seed = parser, (training, validation), crop, seed

    def example(self, number: int, validation: bool) -> Arrays:
        rng, sheets = np.random.default_rng([number, 0 if validation else self._seed + 1]), self._sheets[validation]
        return _crop(rng, sheets[rng.integers(len(sheets))], self._crop)

    def _parse(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of contours and masks, and the true contours."""
        features = batch["features"].contiguous(memory_format=torch.channels_last)
        cells, masks = self.parser(batch["picture"].permute(0, 3, 1, 2), features)
        true = (-(batch["distance"] / 1.4).square()).exp()
        return functional.pixel_shuffle(cells, 2).float().contiguous(), masks.float(), true

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        contours, masks, true = self._parse(batch)
        # Where SAM found nothing it may have missed something, so a contour there costs less.
        weight = torch.maximum(0.4 + 0.6 * batch["labelled"], (batch["distance"] < 4).float()) * (1 + 1.5 * true)
        return {
            "contours": 3 * functional.binary_cross_entropy_with_logits(contours, true, weight),
            "overlap": 0.7 * overlap_loss(contours.sigmoid(), true),
            "subject": 0.4 * functional.binary_cross_entropy_with_logits(masks[:, 0], batch["subject"]),
            "classes": 0.4 * functional.cross_entropy(masks[:, 1:], batch["classes"] / 255),
        }

    def preview(self, batch: Batch) -> Tensor:
        """The photo, then true and found contours: objects' in black, and parts' in blue."""
        contours, _, true = self._parse(batch)
        maps = [1 - each[:, [0, 0, 1]] for each in (true, contours.sigmoid())]
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, *maps], dim=3)
