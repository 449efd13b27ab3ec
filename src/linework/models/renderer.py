"""The networks that give strokes their look: one reads a reference, the other inks in its manner."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.blocks import Conv, Rise, halving
from linework.runtime.inputs import CONDITIONING_SIZE

CODE = 8


class ReferenceEncoder(nn.Module):
    """(B, 1, H, W) ink in 0..1 to a (B, CODE, 1, 1) code that does not depend on layout."""

    def __init__(self) -> None:
        super().__init__()
        self.look = nn.Sequential(Conv(1, 16, 4, stride=2), nn.ReLU(inplace=True), halving(16, 32, 32))
        self.code = nn.Sequential(Conv(32, 32, 1), nn.ReLU(), Conv(32, CODE, 1, gain=0.3), nn.Tanh())

    def forward(self, ink: Tensor) -> Tensor:
        # Only cells with a stroke's edge count: neither bare paper nor solid black says anything about the pen.
        cover = functional.avg_pool2d(ink, 8)
        attention = (cover * 12).clamp(max=1) * ((0.85 - cover) * 8).clamp(0, 1)
        total = attention.sum((2, 3), keepdim=True) + 0.1
        pooled = (self.look(ink * 4) * attention).sum((2, 3), keepdim=True) / (total)
        return self.code(pooled)


class _Modulated(nn.Module):
    def __init__(self, conv: Conv, channels: int) -> None:
        super().__init__()
        self.conv, self.scale, self.shift = conv, Conv(64, channels, 1, gain=0.2), Conv(64, channels, 1, gain=0.2)
        self.scale.bias.data.fill_(1)

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        x, scale, shift = self.conv(x), self.scale(style), self.shift(style)
        if torch.compiler.is_exporting():  # ONNX Runtime is ten times quicker with a row than with one pixel
            scale, shift = (each.expand(-1, -1, 1, x.shape[3]) for each in (scale, shift))
        return (x * scale + shift).relu_()


class Renderer(nn.Module):
    own_cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.style = nn.Sequential(Conv(CONDITIONING_SIZE + CODE, 64, 1), nn.ReLU(), Conv(64, 64, 1), nn.ReLU())
        self.stem = Conv(3, 16, 4, stride=2)
        self.down4 = _Modulated(Conv(16, 32, stride=2), 32)
        self.middle, self.up4 = Conv(32, 32), _Modulated(Conv(32, 32), 32)
        self.rise2 = Rise(32, 16)
        self.up2 = _Modulated(Conv(16, 16), 16)
        self.finish = nn.Sequential(Conv(16, 16), nn.ReLU(inplace=True), Conv(16, 8, gain=0.1))
        # A fixed kernel that cuts the own-ink plane into cells: ONNX Runtime runs it faster than a pixel unshuffle.
        kernel = functional.pad(torch.eye(4).view(4, 1, 2, 2) / 128, (0, 0, 0, 0, 1, 1))
        self.register_buffer("own_cells", kernel, persistent=False)

    def forward(self, planes: Tensor, conditioning: Tensor, code: Tensor) -> Tensor:
        """(B, 1, H, W) ink, to be clamped to 0..1.

        planes: (B, 3, H, W) in 0..255, sides multiples of 4: centre lines, the picture's own ink, `width_levels`.
        conditioning: (B, CONDITIONING_SIZE, 1, 1).
        """
        return functional.pixel_shuffle(self.cells(planes, conditioning, code), 2)

    def cells(self, planes: Tensor, conditioning: Tensor, code: Tensor) -> Tensor:
        """The same at half size, with each 2 x 2 cell in four channels."""
        style = self.style(torch.cat([conditioning, code], dim=1))
        x2 = self.stem(planes / 80).relu_()
        x4 = self.up4(self.middle(self.down4(x2, style)).relu_(), style)
        drawn, copied = self.finish(self.up2(self.rise2(x4, x2), style)).chunk(2, dim=1)
        # The picture's own ink comes through at full resolution, as far as it suits the style.
        return drawn + copied * functional.conv2d(planes, self.own_cells, stride=2)
