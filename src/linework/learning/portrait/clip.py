"""The CLIP loss, on an early block, which still knows where things are."""

import timm
import torch
from torch import Tensor
from torch.nn import functional

from linework.learning.hub import fetching

_MODEL, _BLOCKS, _LARGEST = "vit_base_patch32_clip_224.openai", 4, 224


class Clip:
    """Not a module, so that its weights stay out of checkpoints."""

    def __init__(self, device: torch.device, crop: int) -> None:
        self._side = max(32, min(crop, _LARGEST))
        with fetching(f"timm/{_MODEL}"):
            self._model = timm.create_model(_MODEL, pretrained=True, img_size=self._side)
        self._model.blocks = self._model.get_submodule("blocks")[:_BLOCKS]  # type: ignore[index]
        self._model.requires_grad_(False).eval().to(device)

    def __call__(self, ink: Tensor, truth: Tensor) -> Tensor:
        """Both (B, 1, H, W) in 0..1."""
        pages = (2 - 3.7 * functional.interpolate(each, self._side, mode="area") for each in (ink, truth))
        ours, theirs = (self._model.forward_features(page.expand(-1, 3, -1, -1)).float() for page in pages)  # type: ignore[operator]
        return 1 - functional.cosine_similarity(ours, theirs, dim=2).mean()
