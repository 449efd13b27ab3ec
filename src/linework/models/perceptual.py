"""Perceptual losses: L1 between VGG16 activations, LPIPS, and CLIP."""

import warnings
from functools import cache
from importlib.resources import files
from typing import Any

import lpips
import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.loading import fetching

_MODEL, _WEIGHTS = "vit_base_patch32_clip_224.openai", {"hf_hub_filename": "open_clip_model.safetensors"}
_BLOCKS, _PATCH, _LARGEST = 4, 32, 224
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
        with warnings.catch_warnings(action="ignore"):  # lpips uses a deprecated torchvision argument
            self._model = lpips.LPIPS(pretrained=False, net="vgg", pnet_rand=True, verbose=False)
        # The package's own weights are in a format so old that torch reads it only when told to trust the file.
        with (files(lpips) / "weights/v0.1/vgg.pth").open("rb") as file:
            self._model.load_state_dict(torch.load(file, "cpu", weights_only=False), strict=False)
        for ours, trained in zip(self._model.net.parameters(), vgg16().parameters(), strict=True):
            ours.data = trained.data
        self._model.eval().requires_grad_(False).to(device, memory_format=torch.channels_last)
        self._device = device

    def __call__(self, a: Tensor, b: Tensor, weight: Tensor | None = None) -> Tensor:
        """(B,) distances between (B, 1 or 3, H, W) pictures in 0..1. `weight` is a (B, 1, H, W) map of what matters."""
        scaled = (self._model.scaling_layer(2 * x - 1).contiguous(memory_format=torch.channels_last) for x in (a, b))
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


def clip_encoder(side: int = _LARGEST) -> Any:
    """OpenAI's ViT-B/32 image encoder, for square pictures of this side."""
    with fetching(f"timm/{_MODEL}"):
        options: Any = {"img_size": side, "act_layer": "quick_gelu", "pretrained_cfg_overlay": _WEIGHTS}
        return timm.create_model(_MODEL, pretrained=True, **options).eval()


class Clip:
    """The loss on an early block, which keeps positions. Not a module, so that it stays out of checkpoints."""

    def __init__(self, device: torch.device, crop: int) -> None:
        self._side = max(_PATCH, min(crop, _LARGEST))
        model = clip_encoder(self._side)
        model.blocks = model.blocks[:_BLOCKS]
        # The same patches for a grey picture, as a matrix product: torch is very slow to go back through the original.
        patches = nn.Conv2d(_PATCH**2, model.embed_dim, 1, bias=False)
        patches.weight.data = model.patch_embed.proj.weight.sum(1).flatten(1)[..., None, None]
        model.patch_embed.proj = nn.Sequential(nn.PixelUnshuffle(_PATCH), patches)
        self._model = model.requires_grad_(False).eval().to(device)

    def __call__(self, ink: Tensor, truth: Tensor) -> Tensor:
        """Both (B, 1, H, W) in 0..1."""
        if torch.is_autocast_enabled(ink.device.type):  # once, where autocast would convert the weights at every call
            self._model.to(torch.get_autocast_dtype(ink.device.type))
        pages = (2 - 3.7 * functional.interpolate(each, self._side, mode="area") for each in (ink, truth))
        ours, theirs = (self._model.forward_features(page).float() for page in pages)
        return 1 - functional.cosine_similarity(ours, theirs, dim=2).mean()
