"""Teaches the pen to ink given strokes in the style of a reference."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.drawing import tracing
from linework.drawing.nib import nib
from linework.learning.finder_lesson import FinderLesson
from linework.learning.loop import Batch, Lesson
from linework.learning.networks.pen import Pen, ReferenceEncoder
from linework.learning.perceptual import Perceptual
from linework.learning.synthesis.crops import SceneStream
from linework.learning.synthesis.inking import pen_crop


def _agree(found: np.ndarray, true: np.ndarray) -> bool:
    return bool(np.minimum(found, true).sum() > 0.62 * np.maximum(found, true).sum())


class PenLesson(Lesson):
    """The pen gets the finder's guide where that is nearly right, and else the true one: it never learns to hedge."""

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
            heats, _, own_inks = (self._find(batch).sigmoid() * 255).byte().cpu().numpy().swapaxes(0, 1)
        planes, nibs = [], []
        given = (batch[key].cpu().numpy() for key in ("guide", "tooth", "measures"))
        for heat, own_ink, true, tooth, (width, tone, swell) in zip(heats, own_inks, *given, strict=True):
            found = tracing.guide(np.ascontiguousarray(heat))
            guide = found if _agree(found, true) else true
            planes.append([guide, own_ink, tooth])
            nibs.append(nib(width, tone, swell, tracing.own_weight(own_ink, guide)))
        inputs, settings = (torch.from_numpy(np.array(each)).to(batch["guide"].device) for each in (planes, nibs))
        return self.pen(inputs.float(), settings[..., None, None], self.encoder(batch["reference"][:, None])).float()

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
            # Halved, as a reader sees a page from a step away.
            halves = (functional.avg_pool2d(each[:few].clamp(0, 1), 2) for each in (raw, target))
            losses["perceptual"] = 0.3 * self._perceptual(*halves)
        return losses

    def preview(self, batch: Batch) -> Tensor:
        """The picture, the guide, the reference, the drawing and the truth."""
        inks = [batch["guide"] / 255, batch["reference"], self._draw(batch)[:, 0], batch["target"]]
        papers = [1 - ink[:, None].expand(-1, 3, -1, -1) for ink in inks]
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, *papers], dim=3)
