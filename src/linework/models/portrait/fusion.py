"""StyleSketch's deep fusion modules and regional discriminator (Yun et al., 2024)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from linework.models.blocks import Cbam, Conv, Residual, normed
from linework.runtime.inputs import levels

_LEAK = 0.2


class Features(NamedTuple):
    """A prior's feature maps of one face."""

    start: Tensor
    levels: list[tuple[Tensor, Tensor]]  # each twice the side of the one before, and the last the picture's
    picture: Tensor  # RGB in -1..1


def _joined(*parts: Tensor) -> Tensor:
    """Concatenated with channels last, without which every later step copies its input."""
    return torch.cat([part.to(parts[0].dtype).permute(0, 2, 3, 1) for part in parts], dim=3).permute(0, 3, 1, 2)


class _Gate(nn.Module):
    def __init__(self, state: int, features: int) -> None:
        super().__init__()
        self.state, self.features = Conv(state, state // 2, 1), Conv(features, state // 2, 1)
        self.reduce = Conv(state // 2, 1, 1, gain=0.2)

    def forward(self, state: Tensor, features: Tensor) -> Tensor:
        return features * self.reduce((self.state(state) + self.features(features)).relu_()).sigmoid()


class _Fusion(nn.Module):
    def __init__(self, state: int, channels: tuple[int, int], width: int, gated: bool, last: bool) -> None:
        super().__init__()
        self.narrow = nn.ModuleList(nn.Identity() if last else Conv(each, width // 2, 1, gain=0.5) for each in channels)
        features = sum(channels) if last else width
        self.rise = nn.Sequential(nn.Upsample(scale_factor=2), normed(state, width, leak=_LEAK))
        self.gate = _Gate(width, features) if gated else None
        blocks = [] if last else [normed(2 * width, width, leak=_LEAK), normed(width, width, leak=_LEAK)]
        self.blocks = nn.Sequential(*blocks)

    def forward(self, state: Tensor, pair: tuple[Tensor, Tensor]) -> Tensor:
        state = self.rise(state)
        features = _joined(*(narrow(each).to(state.dtype) for narrow, each in zip(self.narrow, pair, strict=True)))
        return self.blocks(_joined(self.gate(state, features) if self.gate else features, state))


class Sketcher(nn.Module):
    """A prior's features to (B, 1, H, W) logits of ink."""

    def __init__(
        self, start: int, channels: Sequence[tuple[int, int]], widths: Sequence[int], gated: bool = True
    ) -> None:
        super().__init__()
        steps = enumerate(zip([start, *widths], channels, widths, strict=False), start=1)
        self.fusions = nn.ModuleList(_Fusion(*sizes, gated, last=number == len(widths)) for number, sizes in steps)
        fused = sum(channels[-1]) + widths[-1] + 3
        self.attention, self.ink = Cbam(fused), Conv(fused, 1, 1)
        self.ink.bias.data.fill_(-0.5)

    def forward(self, features: Features) -> Tensor:
        state = features.start
        for fusion, pair in zip(self.fusions, features.levels, strict=True):
            state = fusion(state, pair)
        x, _ = self.attention(_joined(state, features.picture))
        return 4 * self.ink(x).float()  # the two attentions start by halving it


class Critic(nn.Sequential):
    """A patch discriminator with residual layers. It sees the photo and a drawing, as four channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        for inputs, outputs in ((4, width), (width, 2 * width), (2 * width, 3 * width)):
            self.extend([Conv(inputs, outputs, 4, stride=2), nn.LeakyReLU(_LEAK)])
        self.extend([Residual(3 * width), Residual(3 * width), Conv(3 * width, 1, 1, gain=0.3)])


def as_bytes(logits: Tensor) -> Tensor:
    """A sketcher's (B, 1, H, W) logits as (B, H, W) uint8 ink."""
    return (levels(logits[:, 0].sigmoid()) * 255).round().byte()
