"""The network that decides where strokes and solid blacks belong, whatever the pen."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.blocks import Conv, Residual, Rise, halving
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


class LineDetector(nn.Module):
    """A U-Net that starts and ends at half resolution."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Conv(3, 32, 4, stride=2)
        self.down4 = nn.Sequential(halving(32, 48), Conv(48, 48), nn.ReLU(inplace=True))
        self.down8 = nn.Sequential(halving(48, 64), Residual(64))
        self.down16 = halving(64, 96)
        self.context = Conv(CONTEXT, 96, 1, gain=0.3)
        self.bottom = nn.Sequential(Residual(96), Residual(96))
        self.rise8, self.up8 = Rise(96, 64), Residual(64)
        self.rise4, self.up4 = Rise(64, 48), Residual(48)
        self.rise2, self.up2 = Rise(48, 32), Conv(32, 32)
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

    def features(self, picture: Tensor, context: Tensor) -> list[tuple[Tensor, Tensor]]:
        """At an eighth, a quarter and half of the size: the features on the way down, and on the way up."""
        x2 = self.stem(picture / 64 - 2).relu_()
        x4 = self.down4(x2)
        x8 = self.down8(x4)
        y8 = self.up8(self.rise8(self.bottom(self.down16(x8) + self.context(context)), x8))
        y4 = self.up4(self.rise4(y8, x4))
        return [(x8, y8), (x4, y4), (x2, self.up2(self.rise2(y4, x2)).relu_())]
