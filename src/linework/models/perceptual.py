"""The perceptual loss: L1 between VGG16 activations."""

import warnings
from functools import cache

import lpips
import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.loading import fetching

RELUS = (3, 8, 15, 22, 29)  # the last activation at each of VGG's five scales


def vgg16() -> nn.Module:
    with fetching("timm/vgg16.tv_in1k"):
        return timm.create_model("vgg16.tv_in1k", pretrained=True).get_submodule("features")


class Perceptual:
    """Compares VGG's first `scales`. Not a module, so that VGG's weights stay out of checkpoints."""

    def __init__(self, device: torch.device, scales: int = 3) -> None:
        layers = nn.Sequential(*list(vgg16().children())[: RELUS[scales - 1] + 1]).requires_grad_(False)
        self._layers = layers.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _activations(self, x: Tensor) -> list[Tensor]:
        x, taps = x.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last), []
        for index, layer in enumerate(self._layers):
            x = layer(x)
            if index in RELUS:
                taps.append(x)
        return taps

    def __call__(self, ink: Tensor, truth: Tensor) -> Tensor:
        """Both (B, 1, H, W) in 0..1."""
        ours, theirs = (self._activations(2.3 - 4.4 * each) for each in (ink, truth))
        return torch.stack([(a - b).abs().mean().float() for a, b in zip(ours, theirs, strict=True)]).mean()


def _unit(features: Tensor) -> Tensor:
    return features * (features.square().sum(1, keepdim=True) + 1e-12).rsqrt()


class Lpips:
    """LPIPS on VGG16 (Zhang et al., 2018), as a score and as a loss. Not a module, to stay out of checkpoints."""

    def __init__(self, device: torch.device) -> None:
        with warnings.catch_warnings(action="ignore"):  # of the way that it calls torchvision
            self._model = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
        for ours, trained in zip(self._model.net.parameters(), vgg16().parameters(), strict=True):
            ours.data = trained.data
        self._model.eval().requires_grad_(False).to(device, memory_format=torch.channels_last)
        self._device = device

    def __call__(self, a: Tensor, b: Tensor, weight: Tensor | None = None) -> Tensor:
        """(B,) distances between (B, 1 or 3, H, W) pictures in 0..1. `weight` is a (B, 1, H, W) map of what matters."""
        scaled = (
            self._model.scaling_layer(2 * each - 1).contiguous(memory_format=torch.channels_last) for each in (a, b)
        )
        distances = []
        for ours, theirs, mix in zip(*map(self._model.net, scaled), self._model.lins, strict=True):
            miss = mix((_unit(ours) - _unit(theirs)).square()).float()
            share = 1 if weight is None else functional.adaptive_avg_pool2d(weight, miss.shape[2:])
            distances.append((miss * share).mean((1, 2, 3)))
        return torch.stack(distances).sum(0)

    def to(self, truth: np.ndarray, pages: list[np.ndarray]) -> list[float]:
        """Each page's distance from the truth, which goes through VGG only once."""
        a, b = (torch.from_numpy(np.stack(each))[:, None].to(self._device) for each in (pages, [truth]))
        with torch.inference_mode():
            return self(a, b).tolist()


@cache
def shared_lpips(device: torch.device) -> Lpips:
    return Lpips(device)
