"""Fine-tunes the shipped photo inker and line detector together, to make one artist's marks on photos."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.imaging.orientation import with_strands
from linework.models.guided import GuidedInker
from linework.models.perceptual import Lpips
from linework.pipelines.photo.parsing import features_of
from linework.runtime.inputs import levels
from linework.runtime.model import Model
from linework.runtime.tiling import GRID
from linework.training.export import detector_from, restore
from linework.training.loop import Batch
from linework.training.losses import histogram_loss, range_loss
from linework.training.tasks.freehand import Page, Pages, PageTask

_FIRST_STAGE = 0.15  # the share of a run that has only a pixel loss, which costs half as much a step


class GuidedTask(PageTask):
    def __init__(self, pages: Pages, crop: int, lpips: Lpips, seed: int) -> None:
        super().__init__(pages, crop, lpips, seed)
        self._features = {page: torch.tensor(features_of(page.colour)).half() for page in {*pages[0], *pages[1]}}
        context_encoder, detector = detector_from(Model.shipped())
        codes = context_encoder(torch.from_numpy(np.stack([page.thumbnail for page in pages[0]])))
        channels, self._first_stage = self._features[pages[0][0]].shape[1], False
        self.network = GuidedInker(channels, detector, codes.mean(0, keepdim=True).detach())
        restore(Model.shipped("photo"), {"inker": self.network.inker})

    def rate(self, step: int, progress: float) -> float:
        return min((step + 1) / 10, 1, (1 - progress) / 0.7)

    def reach(self, progress: float) -> None:
        self._first_stage = progress < _FIRST_STAGE

    def _inputs(self, picture: np.ndarray, page: Page, affine: np.ndarray, other: Page) -> dict[str, np.ndarray]:
        """DINOv2 has seen the whole page, once. Its features are sampled at the centres of the crop's cells."""
        y, x = np.indices((self._crop // GRID,) * 2) * GRID + (GRID - 1) / 2
        places = cv2.transform(np.dstack([x, y]), cv2.invertAffineTransform(affine))
        grid = torch.from_numpy((2 * places + 1) / page.ink.shape[::-1] - 1)[None].float()
        features = functional.grid_sample(self._features[page].float(), grid, "bilinear", "reflection", False)
        return {"picture": with_strands(picture), "features": features[0].numpy()}

    def _logits(self, batch: Batch) -> Tensor:
        features = batch["features"].contiguous(memory_format=torch.channels_last)
        return self.network(batch["picture"].permute(0, 3, 1, 2).float(), features)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, truth = self._logits(batch), batch["ink"]
        if self._first_stage:
            return {"entropy": functional.binary_cross_entropy_with_logits(logits, truth * 0.9 + 0.05)}
        ink = levels(logits.sigmoid())
        return {
            "range": range_loss(logits),
            "tone": 0.04 * histogram_loss(ink, truth),
            "lpips": self._perceptual(ink, truth),
        }
