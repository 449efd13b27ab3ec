"""The network that decides where strokes and solid blacks belong, whatever the pen."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.blocks import Conv, UNet, halving
from linework.runtime.inputs import THUMBNAIL_SHAPE

CONTEXT = 16


class ContextEncoder(nn.Module):
    """(B, PLANES, SIDE, SIDE) thumbnails to (B, CONTEXT, 1, 1) codes for the kind of picture."""

    def __init__(self) -> None:
        super().__init__()
        self.look = halving(THUMBNAIL_SHAPE[0], 16, 32, 32)
        self.code = Conv(32, CONTEXT, 1)

    def forward(self, thumbnails: Tensor) -> Tensor:
        return self.code(self.look(thumbnails * 3 - 1).mean((2, 3), keepdim=True)).tanh()


def conditioned(cells: Tensor, controls: Tensor) -> Tensor:
    """Each control moves its logit along a slope that is learned per pixel."""
    slopes = (controls * 8 - 4).repeat_interleave(4, dim=1)
    return torch.cat([cells[:, :8] + cells[:, 12:] * slopes, cells[:, 8:12]], dim=1)


class LineDetector(UNet):
    def __init__(self) -> None:
        super().__init__((32, 48, 64, 96), CONTEXT)
        self.head = Conv(32, 20, 1, gain=0.1)
        self.head.bias.data[:12] = -3

    def forward(self, picture: Tensor, context: Tensor, controls: Tensor) -> Tensor:
        """Logits (B, 3, H, W) of centre lines, solid blacks and the picture's own ink.

        picture: (B, 3, H, W) in 0..255, sides multiples of 16. controls: (B, 2, 1, 1), detail and fill in 0..1.
        """
        return functional.pixel_shuffle(conditioned(self.cells(picture, context), controls), 2)

    def cells(self, picture: Tensor, context: Tensor) -> Tensor:
        """At half size, with each 2 x 2 cell in four channels: the three logits, and the slopes of the first two."""
        return self.head(self.features(picture, context)[-1][1])
