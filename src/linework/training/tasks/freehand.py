"""Fine-tunes the shipped line detector to make one artist's marks in place of the picture's own ink."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.imaging.resizing import resized
from linework.models.perceptual import Lpips
from linework.runtime.inputs import NEUTRAL_CONTROLS, context_thumbnail, levels
from linework.runtime.model import Model
from linework.training.data.pairs import Pair
from linework.training.export import detector_from
from linework.training.loop import Batch, TrainingTask
from linework.training.losses import histogram_loss, stepped_back
from linework.training.synthesis.crops import recoloured

ZoomedPairs = list[tuple[Pair, float]]
_CELL = 16  # crops are placed by the ink in cells of this size


@dataclass(frozen=True)
class _Page:
    layers: np.ndarray  # (H, W, 4) uint8: the picture and its ink
    thumbnail: np.ndarray
    probabilities: np.ndarray  # of each cell, that a crop is centred there


def _page(pair: Pair, zoom: float) -> _Page:
    layers = resized(np.dstack([pair.colour, pair.ink]), zoom)
    edges = resized(cv2.morphologyEx(layers[..., 3], cv2.MORPH_GRADIENT, None), 1 / _CELL).astype(np.float64)
    probabilities = edges + 0.4 * edges.mean() + 1e-6
    return _Page(layers, context_thumbnail(np.ascontiguousarray(layers[..., :3])), probabilities / probabilities.sum())


class FreehandTask(TrainingTask):
    validation_examples = 8

    def __init__(self, training: ZoomedPairs, validation: ZoomedPairs, crop: int, lpips: Lpips, seed: int) -> None:
        """Each pair comes with the zoom at which to learn it."""
        super().__init__()
        self.context_encoder, self.detector = detector_from(Model.shipped())
        self.context_encoder.requires_grad_(False)  # with one example for each picture, it would overfit
        self._pages = [[_page(*each) for each in pairs] for pairs in (training, validation)]
        self._crop, self._lpips, self._seed = crop, lpips, seed

    def rate(self, step: int, progress: float) -> float:
        return min((step + 1) / 30, 1 - progress)

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        rng, pages = np.random.default_rng([self._seed, number]), self._pages[validation]
        page, side = pages[number % len(pages)], self._crop
        chances = page.probabilities
        cell = np.unravel_index(rng.choice(chances.size, p=chances.ravel()), chances.shape)
        centre = (cell[::-1] + rng.uniform(-2, 3, 2)) * _CELL
        margin = np.minimum(side, page.layers.shape[1::-1]) / 2
        centre = centre.clip(margin, page.layers.shape[1::-1] - margin).round()
        # Resampling softens strokes, so half of the crops keep the artist's exact pixels.
        turn, zoom = (rng.normal(0, 12), np.exp(rng.normal(0, 0.13))) if rng.random() < 0.5 else (0, 1)
        affine = cv2.getRotationMatrix2D(tuple(centre), turn, zoom)
        affine[:, 2] += side // 2 - centre
        layers = cv2.warpAffine(page.layers, affine, (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
        layers = layers[:, :: rng.choice([-1, 1])]
        picture = np.ascontiguousarray(layers[..., :3])
        return {
            "picture": recoloured(rng, picture) if rng.random() < 0.7 else picture,
            "thumbnail": pages[rng.integers(len(pages))].thumbnail,
            "ink": layers[None, ..., 3] / np.float32(255),
        }

    def _logits(self, batch: Batch) -> Tensor:
        picture = batch["picture"].permute(0, 3, 1, 2).float()
        controls = picture.new_tensor(NEUTRAL_CONTROLS).view(1, 2, 1, 1)
        return self.detector(picture, self.context_encoder(batch["thumbnail"]), controls)[:, 2:].float()

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, truth = self._logits(batch), batch["ink"]
        ink = levels(logits.sigmoid())
        return {
            "entropy": 0.2 * functional.binary_cross_entropy_with_logits(logits, truth * 0.95 + 0.02),
            "pixel": 0.5 * (ink - truth).abs().mean(),
            "tone": 0.1 * histogram_loss(ink, truth),
            "lpips": self._lpips(1 - stepped_back(ink), 1 - stepped_back(truth)).mean(),
        }

    def preview(self, batch: Batch) -> Tensor:
        """The picture, the drawing and the truth."""
        papers = [1 - ink.expand(-1, 3, -1, -1) for ink in (levels(self._logits(batch).sigmoid()), batch["ink"])]
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, *papers], dim=3)
