"""Teaches the pen to ink given strokes in the style of a reference: first alone, then together with the finder."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.evaluation.metrics import Lpips
from linework.imaging import ridges
from linework.models.renderer import Pen, ReferenceEncoder
from linework.runtime.inputs import nib
from linework.training.loop import Batch, Lesson
from linework.training.synthesis.crops import SceneStream
from linework.training.synthesis.renderer_crops import pen_crop
from linework.training.tasks.detector import FinderLesson, finding_losses

_STEPS_BACK = (1.8, 2.25, 3)  # a page is seen at several distances, so that no pattern can hide at one


def _agree(found: np.ndarray, true: np.ndarray) -> bool:
    return bool(np.minimum(found, true).sum() > 0.5 * np.maximum(found, true).sum())


class PenLesson(Lesson):
    """The pen gets the finder's guide where that is nearly right, and else the true one: it never learns to hedge."""

    validation_examples = 32

    def __init__(
        self, training: SceneStream, validation: SceneStream, crop: int, finding: FinderLesson, lpips: Lpips | None
    ) -> None:
        super().__init__()
        self.encoder, self.pen = ReferenceEncoder(), Pen()
        self.streams, self._crop, self._find, self._lpips = (training, validation), crop, finding.find, lpips

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        return pen_crop(*self.streams[validation].pick(number), self._crop)

    def _draw(self, batch: Batch, logits: Tensor) -> Tensor:
        odds = logits.sigmoid() * 255
        heats, _, own_inks = odds.detach().byte().cpu().numpy().swapaxes(0, 1)
        guides, nibs = [], []
        given = (batch[key].cpu().numpy() for key in ("guide", "measures"))
        for heat, own_ink, true, (width, tone, swell) in zip(heats, own_inks, *given, strict=True):
            found = ridges.guide(np.ascontiguousarray(heat))
            guides.append(found if _agree(found, true) else true)
            nibs.append(nib(width, tone, swell, ridges.own_weight(own_ink, guides[-1])))
        guide, settings = (torch.from_numpy(np.array(each)).to(odds.device) for each in (guides, nibs))
        planes = torch.stack([guide, odds[:, 2], batch["tooth"]], dim=1).contiguous(memory_format=torch.channels_last)
        return self.pen(planes, settings[..., None, None], self.encoder(batch["reference"][:, None])).float()

    def inking_losses(self, batch: Batch, logits: Tensor) -> dict[str, Tensor]:
        raw, target = self._draw(batch, logits), batch["drawing"][:, None]
        # Overshooting bare paper or full black is free, since the result is clamped.
        ink = torch.where(target < 0.02, raw.clamp(min=0), torch.where(target > 0.98, raw.clamp(max=1), raw))
        miss = ink - target
        # Errors count against the crop's own amount of ink, so that fine pens matter as much as bold ones.
        amount = target.mean((1, 2, 3), keepdim=True) + 0.05
        losses = {
            "pixel": (functional.smooth_l1_loss(ink, target, reduction="none", beta=0.1) / amount).mean(),
            "weight": (functional.avg_pool2d(miss, 8, 4).abs() / amount).mean(),
        }
        if self._lpips:
            side = max(32, round(raw.shape[-1] / _STEPS_BACK[int(batch["tooth"][0, 0, 0]) % len(_STEPS_BACK)]))
            few = (each[: -(-len(each) * 5 // 8)].clamp(0, 1) for each in (raw, target))
            pages = (1 - functional.interpolate(each, side, mode="bicubic", antialias=True).clamp(0, 1) for each in few)
            losses["lpips"] = 6 * self._lpips(*pages).mean()
        return losses

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            logits = self._find(batch)
        return self.inking_losses(batch, logits)

    def preview(self, batch: Batch) -> Tensor:
        """The picture, the guide, the reference, the drawing and the truth."""
        inks = [batch["guide"] / 255, batch["reference"], self._draw(batch, self._find(batch))[:, 0], batch["drawing"]]
        papers = [1 - ink[:, None].expand(-1, 3, -1, -1) for ink in inks]
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, *papers], dim=3)


class JointLesson(Lesson):
    """The finished drawing's losses reach the finder too, through the picture's own ink."""

    validation_examples = 32

    def __init__(self, finding: FinderLesson, inking: PenLesson, crop: int) -> None:
        super().__init__()
        self.finding, self.inking, self._crop = finding, inking, crop

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        return pen_crop(*self.inking.streams[validation].pick(number), self._crop)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits = self.finding.find(batch)
        return finding_losses(logits, batch) | self.inking.inking_losses(batch, logits)

    def preview(self, batch: Batch) -> Tensor:
        return self.inking.preview(batch)
