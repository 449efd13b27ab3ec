"""Teaches the line detector where strokes and solid blacks belong."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.models.detector import ContextEncoder, LineDetector
from linework.training.loop import Batch, TrainingTask
from linework.training.synthesis.crops import SceneStream, detector_crop


def _highest(plane: Tensor, side: int) -> Tensor:
    rows = functional.max_pool1d(plane, side, 1, side // 2)
    return functional.max_pool1d(rows.mT, side, 1, side // 2).mT


def _dips(probability: Tensor, true_lines: Tensor) -> Tensor:
    """How far the probability on a true stroke falls below its maximum nearby. Such dips become gaps."""
    on_line = true_lines > 0.8
    ridge = probability * on_line
    return ((_highest(ridge.detach(), 13) * 0.8 - ridge).relu().square() * on_line).sum() / (on_line.sum() + 100)


def detection_losses(logits: Tensor, batch: Batch) -> dict[str, Tensor]:
    lines, solid, ink = logits.contiguous().unbind(1)
    true_lines, true_solid, true_ink = (batch["target"] / 255).unbind(1)
    entropy = functional.binary_cross_entropy_with_logits
    # Overlap is taken per crop, so that a sparse drawing counts as much as a dense one.
    probability = lines.sigmoid()
    amount = (probability.square() + true_lines.square()).sum((1, 2)) + 40
    missed = (probability - true_lines).square().sum((1, 2)) / amount
    # The own-ink map should say how a stroke looks, not whether there is one, so bare paper counts for less.
    near = 0.2 + (true_ink * 6 + true_lines * 20).clamp(max=0.8)
    return {
        "lines": 3 * entropy(lines, true_lines),
        "overlap": 0.8 * missed.mean(),
        "gaps": 1.5 * _dips(probability, true_lines),
        "solid": 1.2 * entropy(solid, true_solid),
        "ink": 2 * entropy(ink, true_ink, near) + 3 * (near * (ink.sigmoid() - true_ink).abs()).mean(),
    }


class DetectorTask(TrainingTask):
    def __init__(self, training: SceneStream, validation: SceneStream, crop: int) -> None:
        super().__init__()
        self.context_encoder, self.detector = ContextEncoder(), LineDetector()
        self._streams, self._crop = (training, validation), crop

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        return detector_crop(*self._streams[validation].pick(number), self._crop)

    def find(self, batch: Batch) -> Tensor:
        picture = batch["picture"].permute(0, 3, 1, 2).float()
        picture_kind = self.context_encoder(batch["thumbnail"]).float()
        # The context encoder can be wrong, so some crops get a code mixed with another picture's.
        context = picture_kind.lerp(picture_kind.roll(1, 0).detach(), batch["context_noise"].view(-1, 1, 1, 1))
        return self.detector(picture, context, batch["controls"][..., None, None]).float()

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return detection_losses(self.find(batch), batch)

    def preview(self, batch: Batch) -> Tensor:
        """The picture; true and found centre lines, with solids in blue; true and found own ink."""
        truth, found = batch["target"] / 255, self.find(batch).sigmoid()
        blue = torch.tensor([0.6, 0.4, 0.0], device=truth.device)[:, None, None]
        lines = [(1 - maps[:, :1]) * (1 - maps[:, 1:2] * blue) for maps in (truth, found)]
        inks = [1 - maps[:, 2:].expand(-1, 3, -1, -1) for maps in (truth, found)]
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, *lines, *inks], dim=3)
