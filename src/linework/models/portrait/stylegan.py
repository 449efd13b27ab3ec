"""StyleGAN2's generator (Karras et al., 2020), with the parameter names of rosinality's checkpoints."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

FFHQ_CHANNELS = (512, 512, 512, 512, 512, 256, 128, 64, 32)  # at each side from 4 to 1024
_MAPPING_LAYERS, _MAPPING_RATE = 8, 0.01


def _activated(x: Tensor) -> Tensor:
    return functional.leaky_relu(x, 0.2) * math.sqrt(2)


def _tent(x: Tensor) -> Tensor:
    """The [1, 3, 3, 1] filter for each channel, with the gain that doubling needs."""
    taps = x.new_tensor([0.25, 0.75, 0.75, 0.25])
    return torch.outer(taps, taps).expand(x.shape[1], 1, 4, 4)


def _holder(name: str, value: Tensor) -> nn.Module:
    holder = nn.Module()
    holder.register_parameter(name, nn.Parameter(value))
    return holder


class _Dense(nn.Module):
    """Weights are stored at unit spread over `rate`, and scaled when used."""

    def __init__(self, inputs: int, outputs: int, rate: float = 1.0, bias: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs) / rate)
        self.bias = nn.Parameter(torch.full([outputs], bias))
        self._rate = rate

    def forward(self, x: Tensor) -> Tensor:
        return (functional.linear(x, self.weight) / math.sqrt(x.shape[-1]) + self.bias) * self._rate


class _Modulated(nn.Module):
    """Scaling input and output equals scaling the weights (equations 1 to 3), and lets a batch share them."""

    def __init__(self, inputs: int, outputs: int, kernel: int, latent: int, doubles: bool = False) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(1, outputs, inputs, kernel, kernel))
        self.modulation, self._doubles = _Dense(latent, inputs, bias=1.0), doubles

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        weight, style = self.weight[0] / math.sqrt(self.weight[0, 0].numel()), self.modulation(w)
        x = x * style[..., None, None]
        if weight.shape[-1] == 1:  # to RGB, which is not demodulated
            return functional.conv2d(x, weight)
        if self._doubles:
            x = functional.conv_transpose2d(x, weight.transpose(0, 1), stride=2)
            x = functional.conv2d(x, _tent(x), padding=1, groups=x.shape[1])
        else:
            x = functional.conv2d(x, weight, padding=1)
        return x * (style.square() @ weight.square().sum((2, 3)).T + 1e-8).rsqrt()[..., None, None]


class _Layer(nn.Module):
    def __init__(self, inputs: int, outputs: int, latent: int, doubles: bool = False) -> None:
        super().__init__()
        self.conv = _Modulated(inputs, outputs, 3, latent, doubles)
        self.noise, self.activate = _holder("weight", torch.zeros(1)), _holder("bias", torch.zeros(outputs))

    def forward(self, x: Tensor, w: Tensor, noise: Tensor) -> Tensor:
        x = self.conv(x, w)
        strength, bias = self.noise.get_parameter("weight"), self.activate.get_parameter("bias")
        return _activated(x + (strength * noise).to(x.dtype) + bias[:, None, None].to(x.dtype))


class _ToRgb(nn.Module):
    def __init__(self, inputs: int, latent: int) -> None:
        super().__init__()
        self.conv, self.bias = _Modulated(inputs, 3, 1, latent), nn.Parameter(torch.zeros(1, 3, 1, 1))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        return self.conv(x, w) + self.bias


class LatentMapping(nn.ModuleDict):
    """z to w. Only a checkpoint without its mean latent needs it."""

    def __init__(self, latent: int) -> None:
        super().__init__({str(n): _Dense(latent, latent, _MAPPING_RATE) for n in range(1, _MAPPING_LAYERS + 1)})

    def forward(self, z: Tensor) -> Tensor:
        x = z * (z.square().mean(1, keepdim=True) + 1e-8).rsqrt()
        for layer in self.values():
            x = _activated(layer(x))
        return x


class Synthesis(nn.Module):
    latent_avg: Tensor

    def __init__(self, channels: Sequence[int] = FFHQ_CHANNELS, latent: int = 512) -> None:
        super().__init__()
        self.channels, self.side, self.rows = tuple(channels), 2 ** (len(channels) + 1), 2 * len(channels)
        self.input = _holder("input", torch.randn(1, channels[0], 4, 4))
        self.conv1, self.to_rgb1 = _Layer(channels[0], channels[0], latent), _ToRgb(channels[0], latent)
        self.convs, self.to_rgbs, self.noises = nn.ModuleList(), nn.ModuleList(), nn.Module()
        for coarse, fine in pairwise(channels):
            self.convs += [_Layer(coarse, fine, latent, doubles=True), _Layer(fine, fine, latent)]
            self.to_rgbs.append(_ToRgb(fine, latent))
        for index in range(self.rows - 1):
            self.noises.register_buffer(f"noise_{index}", torch.zeros(1, 1, *[2 ** ((index + 5) // 2)] * 2))
        self.register_buffer("latent_avg", torch.zeros(latent))

    @classmethod
    def of(cls, weights: Mapping[str, Tensor]) -> "Synthesis":
        """Frozen, and of whatever size and widths the weights have. The mapping and the fixed filters are ignored."""
        names = ["to_rgb1", *(f"to_rgbs.{n}" for n in range(len(FFHQ_CHANNELS) - 1) if f"to_rgbs.{n}.bias" in weights)]
        channels = [weights[f"{name}.conv.weight"].shape[2] for name in names]
        if len(channels) < 3 or max(channels) > 1024 or f"to_rgbs.{len(channels) - 1}.bias" in weights:
            raise ValueError("its size is not between 16 and 1024")
        synthesis = cls(channels, weights["conv1.conv.modulation.weight"].shape[1])
        noiseless = dict(synthesis.noises.state_dict(prefix="noises."))  # early checkpoints hold no noise
        synthesis.load_state_dict({key: (noiseless | dict(weights))[key] for key in synthesis.state_dict()})
        return synthesis.requires_grad_(False).eval()

    def forward(self, w: Tensor) -> tuple[list[Tensor], Tensor]:
        """(B, rows, latent) W+ latents to every layer's features, and the picture in about -1..1."""
        noises = list(self.noises.buffers())
        features = [self.conv1(self.input.get_parameter("input").expand(len(w), -1, -1, -1), w[:, 0], noises[0])]
        rgb = self.to_rgb1(features[0], w[:, 1])
        for row, layer in enumerate(self.convs, start=1):
            features.append(layer(features[-1], w[:, row], noises[row]))
            if row % 2 == 0:
                rgb = functional.conv_transpose2d(rgb, _tent(rgb), stride=2, padding=1, groups=3)
                rgb = rgb + self.to_rgbs[row // 2 - 1](features[-1], w[:, row + 1])
        return features, rgb.float()
