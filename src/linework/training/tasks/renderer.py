"""Teaches the renderer to ink given strokes in a reference's style: first alone, then with the line detector."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.imaging.inking.weighting import own_masses
from linework.imaging.lines import ridges
from linework.models.perceptual import Lpips
from linework.models.renderer import ReferenceEncoder, Renderer
from linework.runtime.inputs import conditioning
from linework.training.loop import Batch, TrainingTask
from linework.training.synthesis.crops import SceneStream
from linework.training.synthesis.renderer_crops import renderer_crop
from linework.training.tasks.detector import DetectorTask, detection_losses

_REDUCTIONS = (1.8, 2.25, 3)  # LPIPS is taken at several scales, since one alone misses some patterns


def _agree(found: np.ndarray, true: np.ndarray) -> bool:
    return bool(np.minimum(found, true).sum() > 0.5 * np.maximum(found, true).sum())


def _ripple(miss: Tensor) -> Tensor:
    """The error's two-pixel pattern, which the pixel shuffle invites and which shows as beads along a hairline."""
    return sum((miss.diff(n=3, dim=axis).abs().mean() for axis in (2, 3)), miss.new_zeros(())) / 8


class RendererTask(TrainingTask):
    """Uses the detector's centre lines if they are nearly right, else the true ones, so it never learns to blur."""

    validation_examples = 32

    def __init__(
        self, training: SceneStream, validation: SceneStream, crop: int, detection: DetectorTask, lpips: Lpips | None
    ) -> None:
        super().__init__()
        self.encoder, self.renderer = ReferenceEncoder(), Renderer()
        self.streams, self._crop, self._find, self._lpips = (training, validation), crop, detection.find, lpips

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        return renderer_crop(*self.streams[validation].pick(number), self._crop)

    def _draw(self, batch: Batch, logits: Tensor) -> Tensor:
        probabilities = logits.sigmoid() * 255
        line_maps, _, own_inks = probabilities.detach().byte().cpu().numpy().swapaxes(0, 1)
        centre_line_maps, conditionings = [], []
        given = (batch[key].cpu().numpy() for key in ("centre_lines", "measures"))
        for probability, own_ink, true, (width, tone, fidelity) in zip(line_maps, own_inks, *given, strict=True):
            found = ridges.trace_ridges(np.ascontiguousarray(probability))
            centre_line_maps.append(found if _agree(found, true) else true)
            conditionings.append(conditioning(width, tone, fidelity, own_masses(own_ink, centre_line_maps[-1])[1]))
        centre_lines = torch.from_numpy(np.array(centre_line_maps)).to(logits.device)
        settings = torch.from_numpy(np.array(conditionings)).to(logits.device)
        planes = torch.stack([centre_lines, probabilities[:, 2], centre_lines * (batch["widths"] / 255)], dim=1)
        planes = planes.contiguous(memory_format=torch.channels_last)
        return self.renderer(planes, settings[..., None, None], self.encoder(batch["reference"][:, None])).float()

    def rendering_losses(self, batch: Batch, logits: Tensor) -> dict[str, Tensor]:
        raw, target = self._draw(batch, logits), batch["drawing"][:, None]
        # Overshooting bare paper or full black is free, since the result is clamped.
        ink = torch.where(target < 0.02, raw.clamp(min=0), torch.where(target > 0.98, raw.clamp(max=1), raw))
        miss = ink - target
        # Errors count against the crop's own amount of ink, so that fine pens matter as much as bold ones.
        amount = target.mean((1, 2, 3), keepdim=True) + 0.05
        losses = {
            "pixel": (functional.smooth_l1_loss(ink, target, reduction="none", beta=0.1) / amount).mean(),
            "weight": (functional.avg_pool2d(miss, 8, 4).abs() / amount).mean(),
            "ripple": 0.6 * _ripple(miss / amount),
        }
        if self._lpips:
            side = max(32, round(raw.shape[-1] / _REDUCTIONS[int(batch["picture"][0, 0, 0, 0]) % len(_REDUCTIONS)]))
            few = (each[: -(-len(each) * 3 // 8)].clamp(0, 1) for each in (raw, target))
            pages = (1 - functional.interpolate(each, side, mode="bicubic", antialias=True).clamp(0, 1) for each in few)
            losses["lpips"] = 6 * self._lpips(*pages).mean()
        return losses

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            logits = self._find(batch)
        return self.rendering_losses(batch, logits)

    def preview(self, batch: Batch) -> Tensor:
        """The picture, the centre lines, the reference, the drawing and the truth."""
        drawn = self._draw(batch, self._find(batch))[:, 0]
        inks = [batch["centre_lines"] / 255, batch["reference"], drawn, batch["drawing"]]
        papers = [1 - ink[:, None].expand(-1, 3, -1, -1) for ink in inks]
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, *papers], dim=3)


class JointTask(TrainingTask):
    """The finished drawing's losses reach the line detector too, through the picture's own ink."""

    validation_examples = 32

    def __init__(self, detection: DetectorTask, rendering: RendererTask, crop: int) -> None:
        super().__init__()
        self.detection, self.rendering, self.crop = detection, rendering, crop

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        return renderer_crop(*self.rendering.streams[validation].pick(number), self.crop)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits = self.detection.find(batch)
        return detection_losses(logits, batch) | self.rendering.rendering_losses(batch, logits)

    def preview(self, batch: Batch) -> Tensor:
        return self.rendering.preview(batch)
