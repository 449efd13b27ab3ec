"""DINOv2 (Oquab et al., 2023), frozen: a vision transformer whose features know what things are."""

import json
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional

from linework.errors import LineworkError
from linework.models.loading import fetching
from linework.runtime.tiling import GRID

HUB_NAME = "facebook/dinov2-small"
_PATCH = 14
_MEAN, _SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
# The hub's names for the parts of a block, and timm's.
_PARTS = {
    "attention.output.dense": "attn.proj",
    "layer_scale1.lambda1": "ls1.gamma",
    "layer_scale2.lambda1": "ls2.gamma",
    "encoder.layer": "blocks",
    "embeddings.patch_embeddings.projection": "patches",
    "embeddings.position_embeddings": "positions",
    "embeddings.cls_token": "summary",
}


class Dino(nn.Module):
    """Gives one feature for each GRID cell of a picture."""

    def __init__(self, width: int, depth: int, heads: int, side: int) -> None:
        super().__init__()
        self.width, self._side = width, side
        self.patches = nn.Conv2d(3, width, _PATCH, _PATCH)
        self.summary = nn.Parameter(torch.zeros(1, 1, width))
        self.positions = nn.Parameter(torch.zeros(1, 1 + side * side, width))
        self.blocks = nn.ModuleList(Block(width, heads, qkv_bias=True, init_values=1.0) for _ in range(depth))
        for norm in (each for each in self.modules() if isinstance(each, nn.LayerNorm)):
            norm.eps = 1e-6
        self.requires_grad_(False).eval()

    @classmethod
    def load(cls, folder: Path | None = None) -> "Dino":
        """From the hub, or from a folder with its config.json and model.safetensors."""
        if folder is None:
            with fetching(HUB_NAME):
                folder = Path(hf_hub_download(HUB_NAME, "config.json")).parent
                hf_hub_download(HUB_NAME, "model.safetensors", revision=folder.name)
        try:
            config, stored = json.loads((folder / "config.json").read_bytes()), load_file(folder / "model.safetensors")
            sizes = (config[key] for key in ("hidden_size", "num_hidden_layers", "num_attention_heads"))
            dino = cls(*sizes, side=config["image_size"] // _PATCH)  # type: ignore[misc]
            dino.load_state_dict(_renamed(stored, len(dino.blocks)))
        except (OSError, ValueError, KeyError, RuntimeError, SafetensorError):
            raise LineworkError(f"{folder}: expected the config.json and model.safetensors of {HUB_NAME}") from None
        return dino

    def forward(self, picture: Tensor, thirds: int = 3) -> Tensor:
        """(B, 3, H, W) in 0..255 to (B, thirds x width, rows, columns): the state after each third of the blocks."""
        rows, columns = picture.shape[2] // GRID, picture.shape[3] // GRID
        x = (picture - picture.new_tensor(_MEAN)[:, None, None]) / picture.new_tensor(_SPREAD)[:, None, None]
        x = self.patches(functional.interpolate(x, (rows * _PATCH, columns * _PATCH), mode="bilinear"))
        places = self.positions[:, 1:].transpose(1, 2).unflatten(2, (self._side, self._side))
        x = (x + functional.interpolate(places, (rows, columns), mode="bicubic")).flatten(2).transpose(1, 2)
        x = torch.cat([(self.summary + self.positions[:, :1]).expand(x.shape[0], -1, -1), x], dim=1)
        taps, third = [], len(self.blocks) // 3
        for number, block in enumerate(list(self.blocks)[: thirds * third], start=1):
            x = block(x)
            if number % third == 0:
                taps.append(functional.layer_norm(x[:, 1:], [self.width]))
        return torch.cat(taps, dim=2).transpose(1, 2).unflatten(2, (rows, columns))


def _renamed(stored: dict[str, Tensor], depth: int) -> dict[str, Tensor]:
    weights = {}
    for key, value in stored.items():
        for theirs, ours in _PARTS.items():
            key = key.replace(theirs, ours)
        weights[key] = value
    for block, part in ((f"blocks.{index}", part) for index in range(depth) for part in ("weight", "bias")):
        thirds = [weights.pop(f"{block}.attention.attention.{name}.{part}") for name in ("query", "key", "value")]
        weights[f"{block}.attn.qkv.{part}"] = torch.cat(thirds)
    return {key: value for key, value in weights.items() if not key.startswith(("layernorm", "embeddings"))}
