"""The network that learns an artist's hand on photos. It starts from the photo inker and the line detector."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.blocks import Conv, Residual
from linework.models.detector import LineDetector
from linework.models.photo import PhotoInker
from linework.runtime.photo_inputs import MASKS

_WIDTH = 32  # of both U-Nets at half size, and of the head
_STRANDS = 3


class GuidedInker(nn.Module):
    """The inker knows what a photo shows and the detector places lines exactly. A new head draws from both."""

    def __init__(self, channels: int, detector: LineDetector, context: Tensor) -> None:
        """channels: of DINOv2's features. context: the detector's (1, CONTEXT, 1, 1) code for a typical picture."""
        super().__init__()
        self.channels, self.inker = channels, PhotoInker(channels)
        self.inker.coarse_masks.requires_grad_(False)  # no sketch says what is hair, so they would only forget it
        self.detector, self.context = detector, nn.Parameter(context)
        self.merge = Conv(2 * _WIDTH + 4 * _STRANDS, _WIDTH, 1, gain=0.7)
        self.regions, self.finish = Conv(len(MASKS), _WIDTH, 1, gain=0.5), Residual(_WIDTH)
        self.head = Conv(_WIDTH, 4, 1, gain=0.1)
        self.head.bias.data.fill_(-2)

    def forward(self, picture: Tensor, features: Tensor) -> Tensor:
        """(B, 1, H, W) logits of ink.

        picture: (B, 6, H, W) in 0..255, as `with_strands` makes it. features: DINOv2's, one for each GRID cell.
        """
        rgb, strands = picture[:, :3], functional.pixel_unshuffle(picture[:, 3:] / 50 - 2.56, 2)
        *_, (_, seen) = self.inker.unet.features(rgb, self.inker.project(features))
        *_, (_, lines) = self.detector.features(rgb, self.context)
        regions = self.regions(self.inker.coarse_masks(features).sigmoid())
        merged = self.merge(torch.cat([seen, lines, strands.to(seen.dtype)], dim=1))
        merged = merged + functional.interpolate(regions, scale_factor=8.0, mode="bilinear")
        logits = functional.pixel_shuffle(self.head(self.finish(merged.relu_())), 2).float()
        # Without this blur the ink learns to be a screen of single pixels, which a loss at half size cannot see.
        return functional.avg_pool2d(functional.pad(logits, (0, 1, 0, 1), mode="replicate"), 2, 1)
