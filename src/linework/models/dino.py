"""DINOv2 (Oquab et al., 2023), frozen: a vision transformer whose features know what things are."""

import json
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from timm.models.vision_transformer import VisionTransformer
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
    "embeddings.patch_embeddings.projection": "patch_embed.proj",
    "embeddings.position_embeddings": "pos_embed",
    "embeddings.cls_token": "cls_token",
}


class Dino(VisionTransformer):
    """timm's transformer, giving one feature for each GRID cell of a picture."""

    cls_token: nn.Parameter
    pos_embed: nn.Parameter
    levels: Tensor

    def __init__(self, width: int, depth: int, heads: int, side: int) -> None:
        shape: dict[str, Any] = {"embed_dim": width, "depth": depth, "num_heads": heads, "num_classes": 0}
        super().__init__(side * _PATCH, _PATCH, init_values=1.0, final_norm=False, weight_init="skip", **shape)
        self.width, self._side = width, side
        self.register_buffer("levels", torch.tensor([_MEAN, _SPREAD])[..., None, None], persistent=False)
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

    def forward(self, picture: Tensor, thirds: int = 3) -> Tensor:  # type: ignore[override]
        """(B, 3, H, W) in 0..255 to (B, thirds x width, rows, columns): the state after each third of the blocks."""
        rows, columns = picture.shape[2] // GRID, picture.shape[3] // GRID
        x = (picture - self.levels[0]) / self.levels[1]
        x = self.patch_embed.proj(functional.interpolate(x, (rows * _PATCH, columns * _PATCH), mode="bilinear"))
        # timm would resize the positions with antialiasing, which the original does not do.
        places = self.pos_embed[:, 1:].transpose(1, 2).unflatten(2, (self._side, self._side))
        # Resizing is linear, so it is done to an identity matrix: ONNX Runtime is far slower at 384 planes.
        identity = torch.eye(self._side, device=x.device)[None, None]
        down, across = (functional.interpolate(identity, (n, self._side), mode="bicubic") for n in (rows, columns))
        x = (x + down @ (places @ across.mT)).flatten(2).transpose(1, 2)
        x = torch.cat([(self.cls_token + self.pos_embed[:, :1]).expand(x.shape[0], -1, -1), x], dim=1)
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
