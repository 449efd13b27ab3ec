"""Reads the files that come with a StyleGAN2, without running any code from them."""

import argparse
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from linework.errors import LineworkError
from linework.models.portrait.stylegan import LatentMapping, Synthesis

_CONVERT = "convert it with convert_weight.py from rosinality's stylegan2-pytorch"


def read_stylegan(path: Path) -> Synthesis:
    """A checkpoint in the layout of rosinality's port: `g_ema`, and perhaps `latent_avg` and `args`."""
    if path.suffix.lower() == ".pkl":
        raise LineworkError(f"{path}: NVIDIA's .pkl files run code when they are loaded; {_CONVERT}")
    try:
        with torch.serialization.safe_globals([argparse.Namespace]):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises many kinds
        raise LineworkError(f"{path}: not a checkpoint of plain tensors; if it is NVIDIA's, {_CONVERT}") from error
    try:
        weights = saved["g_ema"]
        size = len(weights["conv1.conv.modulation.weight"].T)
        mean = saved["latent_avg"].flatten()[:size] if "latent_avg" in saved else _mean_latent(weights)
        return Synthesis.of({**weights, "latent_avg": mean})
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise LineworkError(f"{path}: not a StyleGAN2 in rosinality's layout ({cause})") from error


def _mean_latent(weights: dict[str, Tensor]) -> Tensor:
    size = len(weights["style.1.bias"])
    mapping = LatentMapping(size).requires_grad_(False)
    mapping.load_state_dict({key: weights[f"style.{key}"] for key in mapping.state_dict()})
    return mapping(torch.randn(4096, size, generator=torch.Generator().manual_seed(0))).mean(0)


def read_directions(path: Path, synthesis: Synthesis) -> dict[str, Tensor]:
    """Named (rows, latent) steps, from a safetensors file of single latents or of W+ latents."""
    try:
        stored = load_file(path)
    except (SafetensorError, OSError) as error:
        raise LineworkError(f"{path}: not a readable .safetensors file of directions") from error
    shape, directions = (synthesis.rows, len(synthesis.latent_avg)), {}
    for name, step in stored.items():
        rows = step.float().reshape(-1, step.shape[-1]) if step.ndim else step.view(1, 1)
        rows = rows[:1] if (rows == rows[0]).all() else rows
        if rows.shape[1] != shape[1] or len(rows) not in (1, shape[0]):
            found = tuple(step.shape)
            raise LineworkError(f"{path}: {name} has the shape {found}, and this generator's latents {shape}")
        directions[name] = rows.expand(shape).clone()
    return directions
