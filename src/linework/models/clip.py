"""The CLIP loss, on an early block, which still knows where things are."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.loading import fetching

_MODEL, _WEIGHTS = "vit_base_patch32_clip_224.openai", {"hf_hub_filename": "open_clip_model.safetensors"}
_BLOCKS, _PATCH, _LARGEST = 4, 32, 224


class Clip:
    """Not a module, so that its weights stay out of checkpoints."""

    def __init__(self, device: torch.device, crop: int) -> None:
        self._side = max(_PATCH, min(crop, _LARGEST))
        with fetching(f"timm/{_MODEL}"):
            model: Any = timm.create_model(
                _MODEL, pretrained=True, img_size=self._side, act_layer="quick_gelu", pretrained_cfg_overlay=_WEIGHTS
            )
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
