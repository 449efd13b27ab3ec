"""Fine-tunes the shipped line detector to make one artist's marks in place of the picture's own ink."""

from abc import abstractmethod
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from linework.imaging.resizing import resized
from linework.models.perceptual import Lpips
from linework.runtime.inputs import NEUTRAL_CONTROLS, context_thumbnail, levels
from linework.runtime.model import Model
from linework.training.export import detector_from
from linework.training.loop import Batch, TrainingTask
from linework.training.losses import histogram_loss, stepped_back
from linework.training.synthesis.crops import recoloured

_CELL = 16  # crops are placed by the ink in cells of this size


@dataclass(frozen=True, eq=False)
class Page:
    """A pair at the scale at which it is learned."""

    colour: np.ndarray
    ink: np.ndarray
    thumbnail: np.ndarray
    probabilities: np.ndarray  # of each cell, that a crop is centred there

    @classmethod
    def of(cls, colour: np.ndarray, ink: np.ndarray) -> "Page":
        edges = resized(cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, None), 1 / _CELL).astype(np.float64)
        probabilities = edges + 0.4 * edges.mean() + 1e-6
        return cls(colour, ink, context_thumbnail(colour), probabilities / probabilities.sum())

    def crop(self, rng: Generator, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The uint8 picture, the (1, side, side) ink in 0..1, and the 2 x 3 map from the page to them."""
        chances, size = self.probabilities, self.ink.shape[::-1]
        cell = np.unravel_index(rng.choice(chances.size, p=chances.ravel()), chances.shape)
        centre, margin = (cell[::-1] + rng.uniform(-2, 3, 2)) * _CELL, np.minimum(side, size) / 2
        centre = centre.clip(margin, size - margin).round()
        # Resampling softens strokes, so half of the crops keep the artist's exact pixels.
        turn, zoom = (rng.normal(0, 12), np.exp(rng.normal(0, 0.13))) if rng.random() < 0.5 else (0, 1)
        affine = cv2.getRotationMatrix2D(tuple(centre), turn, zoom)
        affine[:, 2] += side // 2 - centre
        if rng.choice([True, False]):
            affine[0] = (0, 0, side - 1) - affine[0]
        picture, ink = (
            cv2.warpAffine(layer, affine, (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
            for layer in (self.colour, self.ink)
        )
        return recoloured(rng, picture) if rng.random() < 0.7 else picture, ink[None] / np.float32(255), affine


Pages = tuple[list[Page], list[Page]]  # for training, and for validation


class PageTask(TrainingTask):
    """Teaches a network to give the artist's ink for crops of their pages."""

    validation_examples = 8

    def __init__(self, pages: Pages, crop: int, lpips: Lpips, seed: int) -> None:
        super().__init__()
        self._pages, self._crop, self._lpips, self._seed = pages, crop, lpips, seed

    @abstractmethod
    def _inputs(self, picture: np.ndarray, page: Page, affine: np.ndarray, other: Page) -> dict[str, np.ndarray]:
        """What the network takes for this crop of `page`. `other` is any page, picked at random."""

    @abstractmethod
    def _logits(self, batch: Batch) -> Tensor: ...

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        rng, pages = np.random.default_rng([self._seed, number]), self._pages[validation]
        picture, ink, affine = (page := pages[number % len(pages)]).crop(rng, self._crop)
        return self._inputs(picture, page, affine, pages[rng.integers(len(pages))]) | {"ink": ink}

    def _perceptual(self, ink: Tensor, truth: Tensor) -> Tensor:
        return self._lpips(1 - stepped_back(ink), 1 - stepped_back(truth)).mean()

    def preview(self, batch: Batch) -> Tensor:
        """The picture, the drawing and the truth."""
        papers = [1 - ink.expand(-1, 3, -1, -1) for ink in (levels(self._logits(batch).sigmoid()), batch["ink"])]
        return torch.cat([batch["picture"][..., :3].permute(0, 3, 1, 2) / 255, *papers], dim=3)


class FreehandTask(PageTask):
    def __init__(self, pages: Pages, crop: int, lpips: Lpips, seed: int) -> None:
        super().__init__(pages, crop, lpips, seed)
        self.context_encoder, self.detector = detector_from(Model.shipped())
        self.context_encoder.requires_grad_(False)  # with one example for each picture, it would overfit

    def rate(self, step: int, progress: float) -> float:
        return min((step + 1) / 30, 1 - progress)

    def _inputs(self, picture: np.ndarray, page: Page, affine: np.ndarray, other: Page) -> dict[str, np.ndarray]:
        return {"picture": picture, "thumbnail": other.thumbnail}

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
            "lpips": self._perceptual(ink, truth),
        }
