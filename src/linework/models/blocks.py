"""Layers that every network here is built from. In drawing none takes statistics of its input, so tiles agree."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_REDUCTION = 16


class Conv(nn.Module):
    """A size-keeping (or halving) convolution whose weight is a matrix, as the Muon optimiser needs."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, gain: float = 1.0) -> None:
        super().__init__()
        self.shape = (outputs, kernel, kernel, inputs)
        self.stride, self.padding = stride, (kernel - 1) // 2
        fan_in = kernel * kernel * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain * (2 / fan_in) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)
        return functional.conv2d(x, weight, self.bias, self.stride, self.padding)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = Conv(channels, channels), Conv(channels, channels, gain=0.2)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + x).relu_()


class Rise(nn.Module):
    """Doubles coarse features and adds them to fine ones."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow = Conv(coarse, fine, 1, gain=0.5)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return functional.interpolate(self.narrow(coarse), scale_factor=2.0) + fine


def halving(*channels: int) -> nn.Sequential:
    """One halving convolution and ReLU between each pair of widths."""
    steps = pairwise(channels)
    return nn.Sequential(*(layer for a, b in steps for layer in (Conv(a, b, stride=2), nn.ReLU(inplace=True))))


class UNet(nn.Module):
    """Starts and ends at half resolution. `widths` are its channels there, and at a quarter, eighth and sixteenth."""

    def __init__(self, widths: tuple[int, int, int, int], context: int, inputs: int = 3) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = widths
        self.stem = Conv(inputs, half, 4, stride=2)
        self.down4 = nn.Sequential(halving(half, quarter), Conv(quarter, quarter), nn.ReLU(inplace=True))
        self.down8 = nn.Sequential(halving(quarter, eighth), Residual(eighth))
        self.down16 = halving(eighth, sixteenth)
        self.context = Conv(context, sixteenth, 1, gain=0.3)
        self.bottom = nn.Sequential(Residual(sixteenth), Residual(sixteenth))
        self.rise8, self.up8 = Rise(sixteenth, eighth), Residual(eighth)
        self.rise4, self.up4 = Rise(eighth, quarter), Residual(quarter)
        self.rise2, self.up2 = Rise(quarter, half), Conv(half, half)

    def features(self, picture: Tensor, context: Tensor) -> list[tuple[Tensor, Tensor]]:
        """At an eighth, a quarter and half of the size: the features on the way down, and on the way up.

        picture: in 0..255, with sides that are multiples of 16. context: for the whole, or at a sixteenth of the size.
        """
        x2 = self.stem(picture / 64 - 2).relu_()
        x4 = self.down4(x2)
        x8 = self.down8(x4)
        y8 = self.up8(self.rise8(self.bottom(self.down16(x8) + self.context(context)), x8))
        y4 = self.up4(self.rise4(y8, x4))
        return [(x8, y8), (x4, y4), (x2, self.up2(self.rise2(y4, x2)).relu_())]


def normed(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, leak: float = 0.0) -> nn.Sequential:
    """Convolution, batch norm and activation, as the papers' networks have it. Export folds the norm away."""
    activation = nn.LeakyReLU(leak, inplace=True) if leak else nn.ReLU(inplace=True)
    # Behind a norm the weights' size sets only how fast Adam turns them; this is about the usual 0.02.
    return nn.Sequential(Conv(inputs, outputs, kernel, stride, gain=0.5), nn.BatchNorm2d(outputs), activation)


class Cbam(nn.Module):
    """CBAM (Woo et al., 2018), which does not tile. Gives the weighted features and the (B, 1, H, W) spatial map."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(2, channels // _REDUCTION)
        self.channel = nn.Sequential(Conv(channels, hidden, 1), nn.ReLU(), Conv(hidden, channels, 1, gain=0.1))
        self.spatial = Conv(2, 1, gain=0.1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        # These forms of pooling are the ones that are quick, forwards and backwards, with channels last.
        whole = (x.shape[2], x.shape[3])
        average, peak = functional.avg_pool2d(x, whole), functional.max_pool2d(x, whole)
        x = x * (self.channel(average) + self.channel(peak)).sigmoid()
        cells = x.permute(0, 2, 3, 1)
        mean = cells @ cells.new_full([x.shape[1]], 1 / x.shape[1])
        where = self.spatial(torch.stack([mean, cells.max(3).values], dim=1)).sigmoid()
        return x * where, where
