"""Stores large weights at one byte each. They still compute in floats; training/quantising.py gives 8-bit sums."""

from collections.abc import Mapping

import torch
from safetensors.torch import load, save
from torch import Tensor

LARGE_WEIGHT = 16_384
SCALE_SUFFIX = ".scale"


def quantised_weight(weight: Tensor, most: int = 127) -> tuple[Tensor, Tensor]:
    """Int8 values and their scales, with one scale for each index of the axis that loses least."""
    axes = [axis for axis, length in enumerate(weight.shape) if length * 32 <= weight.numel()]
    scales = (weight.abs().amax([each for each in range(weight.ndim) if each != axis], keepdim=True) for axis in axes)
    scale = min(scales, key=lambda each: float(each.square().mean()), default=weight.abs().max()) / most + 1e-12
    return (weight / scale).round().to(torch.int8).contiguous(), scale.contiguous()


def pack_weights(weights: Mapping[str, Tensor], most: int) -> bytes:
    small: dict[str, Tensor] = {}
    for name, weight in ((name, each.detach().cpu().contiguous()) for name, each in weights.items()):
        small[name] = weight
        if weight.numel() >= LARGE_WEIGHT:
            small[name], small[name + SCALE_SUFFIX] = quantised_weight(weight, most)
    return save(small)


def unpack_weights(packed: bytes) -> dict[str, Tensor]:
    small = load(packed)
    scales = {name: small.pop(name + SCALE_SUFFIX) for name in list(small) if name + SCALE_SUFFIX in small}
    return small | {name: small[name] * scale for name, scale in scales.items()}
