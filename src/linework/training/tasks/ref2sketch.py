"""Ref2Sketch's self-reference, losses and schedule, as published."""

import numpy as np
import torch
from torch import Tensor

from linework.models.perceptual import Perceptual
from linework.models.ref2sketch import Discriminator, Generator
from linework.runtime.inputs import REF2SKETCH_SIDE, seen, squared
from linework.training.config import Ref2SketchSettings
from linework.training.data.pairs import Pair
from linework.training.loop import Batch, TrainingTask
from linework.training.losses import gan_losses
from linework.training.synthesis.pens import self_reference

_RECONSTRUCTION = 10


def greys(pair: Pair) -> np.ndarray:
    """(2, SIDE, SIDE) uint8: the picture and its sketch."""
    return np.stack([seen(pair.colour), squared(255 - pair.ink)])


class Ref2SketchTask(TrainingTask):
    longest_step = None
    validation_examples = 8

    def __init__(
        self,
        training: list[np.ndarray],
        validation: list[np.ndarray],
        settings: Ref2SketchSettings,
        perceptual: Perceptual | None,
        process: int = 0,
    ) -> None:
        super().__init__()
        self.generator, self.discriminator = Generator(settings.attention), Discriminator()
        self._pairs, self._settings, self._perceptual = (training, validation), settings, perceptual
        self._seed = (settings.seed, process)

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters(), betas=(0.5, 0.999), fused=True)]

    def rate(self, step: int, progress: float) -> float:
        """Constant for the first half, then a linear decay to 0."""
        return min(1, 2 * (1 - progress))

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        pairs, crop = self._pairs[validation], self._settings.crop
        epoch, place = divmod(number, len(pairs))
        order = np.random.default_rng([*self._seed, 0, epoch]).permutation(len(pairs))
        rng = np.random.default_rng([*self._seed, 1, number])
        picture, sketch = pairs[order[place]] / np.float32(255)
        # A crop is placed on ink, or most of a small one would be bare paper.
        probabilities = (1.001 - sketch.astype(np.float64)).ravel()
        centre = np.unravel_index(rng.choice(probabilities.size, p=probabilities / probabilities.sum()), sketch.shape)
        top, left = np.clip(centre + rng.integers(-crop // 2, crop // 2, 2) - crop // 2, 0, REF2SKETCH_SIDE - crop)
        picture, sketch = (plane[top : top + crop, left : left + crop] for plane in (picture, sketch))
        planes = {"picture": picture, "reference": self_reference(rng, sketch), "sketch": sketch}
        return {name: plane[None] * 2 - 1 for name, plane in planes.items()}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        picture, sketch = batch["picture"], batch["sketch"]
        drawing, maps = self.generator(picture, batch["reference"])
        losses = {"reconstruction": _RECONSTRUCTION * (drawing - sketch).abs().mean()}
        real, fake = (torch.cat([picture, each], dim=1) for each in (sketch, drawing))
        losses["adversarial"], losses["discriminator"] = gan_losses(self.discriminator, real, fake)
        if self._perceptual:
            losses["perceptual"] = self._perceptual((1 - drawing) / 2, (1 - sketch) / 2)
        if self._settings.sparse:
            losses["sparse"] = self._settings.sparse * maps["correspondence"].float().mean()
        return losses

    def preview(self, batch: Batch) -> Tensor:
        """The picture, the reference, the drawing and the truth."""
        drawing, _ = self.generator(batch["picture"], batch["reference"])
        strip = torch.cat([batch["picture"], batch["reference"], drawing, batch["sketch"]], dim=3)
        return (strip.expand(-1, 3, -1, -1) + 1) / 2
