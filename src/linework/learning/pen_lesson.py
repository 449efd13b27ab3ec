"""Teaches the pen to ink given strokes in the style of a reference."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.drawing.nib import nib
from linework.drawing.tracing import own_weight
from linework.learning.finder_lesson import FinderLesson
from linework.learning.loop import Batch, Lesson
from linework.learning.networks.pen import Pen, ReferenceEncoder
from linework.learning.perceptual import Perceptual
from linework.learning.synthesis.crops import SceneStream
from linework.learning.synthesis.inking import pen_crop


class PenLesson(Lesson):
    """The pen gets the true strokes, so it never learns to hedge, but the finder's own ink, with its faults."""

    def __init__(
        self,
        training: SceneStream,
        validation: SceneStream,
        crop: int,
        found: FinderLesson,
        perceptual: Perceptual | None,
    ) -> None:
        super().__init__()
        self.encoder, self.pen = ReferenceEncoder(), Pen()
        self._streams, self._crop, self._find, self._perceptual = (training, validation), crop, found.find, perceptual

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        return pen_crop(*self._streams[validation].pick(number), self._crop)

    def _draw(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            own_ink = (self._find(batch)[:, 2].sigmoid() * 255).byte()
        rows = zip(*(each.cpu().numpy() for each in (batch["measures"], own_ink, batch["guide"])), strict=True)
        nibs = np.stack([nib(width, tone, swell, own_weight(own, guide)) for (width, tone, swell), own, guide in rows])
        planes = torch.stack([batch["guide"], own_ink, batch["tooth"]], dim=1).float()
        code = self.encoder(batch["reference"][:, None])
        return self.pen(planes, torch.from_numpy(nibs).to(planes.device)[..., None, None], code).float()

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        raw, target = self._draw(batch), batch["target"][:, None]
        # Overshooting bare paper or full black is free, since the result is clamped.
        ink = torch.where(target < 0.02, raw.clamp(min=0), torch.where(target > 0.98, raw.clamp(max=1), raw))
        miss = ink - target
        # Errors count against the crop's own amount of ink, so that fine pens matter as much as bold ones.
        amount = target.mean((1, 2, 3), keepdim=True) + 0.05
        losses = {
            "pixel": (functional.smooth_l1_loss(ink, target, reduction="none", beta=0.1) / amount).mean(),
            "weight": (functional.avg_pool2d(miss, 8, 4).abs() / amount).mean(),
        }
        if self._perceptual:
            few = max(1, len(ink) // 3)
            losses["perceptual"] = 0.3 * self._perceptual(raw[:few].clamp(0, 1), target[:few])
        return losses

    def preview(self, batch: Batch) -> Tensor:
        """The picture, the guide, the reference, the drawing and the truth."""
        inks = [batch["guide"] / 255, batch["reference"], self._draw(batch)[:, 0], batch["target"]]
        papers = [1 - ink[:, None].expand(-1, 3, -1, -1) for ink in inks]
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, *papers], dim=3)
