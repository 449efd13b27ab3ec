"""The ComfyUI node. Images are (B, H, W, 3) floats in 0..1, and masks (B, H, W)."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import cv2
import numpy as np
import torch
from torch import Tensor

from linework.controls import RANGES, Background, Controls, Kind
from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.style.style import BUILT_IN, Style


def _style_files() -> dict[str, Path]:
    """The .style files in ComfyUI's models/linework, by name."""
    try:
        from folder_paths import models_dir
    except ModuleNotFoundError:
        return {}
    return {path.name: path for path in sorted(Path(models_dir, "linework").glob("*.style"))}


def _saved_at(style: str) -> float:
    return path.stat().st_mtime if (path := _style_files().get(style)) else 0


@lru_cache(8)
def _style(name: str, saved_at: float) -> Style:
    if name not in BUILT_IN and name not in _style_files():
        raise LineworkError(f"{name}: neither a built-in style nor a .style file in models/linework")
    return Style.load(_style_files().get(name, name))


def _pictures(images: Tensor, masks: Tensor | None) -> Iterator[np.ndarray]:
    """A mask is 1 where its image is transparent, as Load Image gives it. It may have any size, and serve a batch."""
    masks = masks.reshape(-1, *masks.shape[-2:]) if masks is not None and masks.any() else None
    for index, image in enumerate(images):
        picture = (image.float().clamp(0, 1) * 255).round().byte().numpy(force=True)
        if masks is not None:
            alpha = 1 - masks[index % len(masks)].float().clamp(0, 1).numpy(force=True)
            alpha = cv2.convertScaleAbs(cv2.resize(alpha, picture.shape[1::-1]), alpha=255)
            picture = np.dstack([picture[..., :3], alpha])
        yield picture


def _steps(count: int) -> Iterator[int]:
    """Counts like `range`, moving ComfyUI's progress bar after each step. Raises if the user has pressed Cancel."""
    try:
        from comfy.model_management import throw_exception_if_processing_interrupted
        from comfy.utils import ProgressBar
    except ModuleNotFoundError:
        yield from range(count)
        return
    bar = ProgressBar(count)
    for step in range(count):
        throw_exception_if_processing_interrupted()
        yield step
        bar.update(1)


def _slider(name: str, tooltip: str) -> tuple[str, dict[str, Any]]:
    least, most = RANGES[name]
    return "FLOAT", {"default": getattr(Controls, name), "min": least, "max": most, "step": 0.01, "tooltip": tooltip}


class Linework:
    DESCRIPTION = "Draws pictures as line art, in a built-in style or in that of a reference sketch."
    CATEGORY = "image/preprocessors"
    FUNCTION = "draw"
    RETURN_TYPES = ("IMAGE", "MASK")
    RETURN_NAMES = ("lines", "ink")

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, dict[str, tuple[Any, ...]]]:
        return {
            "required": {
                "image": ("IMAGE",),
                "style": ([*BUILT_IN, *_style_files()], {"default": "ink"}),
                "width": _slider("width", "Line weight, as a multiple of the style's."),
                "detail": _slider("detail", "How many lines."),
                "fill": _slider("fill", "Solid blacks: 0 none, 0.5 the style's, 1 every dark area."),
                "background": (["white", "black"], {"default": "white", "tooltip": "ControlNet takes black."}),
            },
            "optional": {
                "reference": ("IMAGE", {"tooltip": "Sketches to imitate, in place of the style's look."}),
                "mask": ("MASK", {"tooltip": "1 where the image is transparent, or is to be left out."}),
                "reference_mask": ("MASK", {"tooltip": "For a sketch on a transparent layer."}),
                "steady": ("BOOLEAN", {"default": False, "tooltip": "The batch is the frames of a clip."}),
                "kind": (list(get_args(Kind)), {"default": "auto", "tooltip": "How to read the image."}),
                "subject_only": ("BOOLEAN", {"default": False, "tooltip": "Leave the background bare."}),
            },
        }

    @classmethod
    def IS_CHANGED(cls, style: str = "ink", **_: object) -> float:
        return _saved_at(style)

    def draw(
        self,
        image: Tensor,
        style: str = "ink",
        width: float = Controls.width,
        detail: float = Controls.detail,
        fill: float = Controls.fill,
        background: Background = "white",
        reference: Tensor | None = None,
        mask: Tensor | None = None,
        reference_mask: Tensor | None = None,
        steady: bool = False,
        kind: Kind = "auto",
        subject_only: bool = False,
    ) -> tuple[Tensor, Tensor]:
        sketches = None if reference is None else list(_pictures(reference, reference_mask))
        chosen = Style.choose(_style(style, _saved_at(style)), sketches)
        extractor = Extractor(chosen, **vars(Controls(width, None, detail, fill, background, kind, subject_only)))
        pictures = _pictures(image, mask)
        drawings = extractor.frames(pictures) if steady else map(extractor.draw, pictures)
        ink = torch.from_numpy(np.stack([next(drawings).ink for _ in _steps(len(image))])) / 255
        return (ink if background == "black" else 1 - ink)[..., None].repeat(1, 1, 1, 3), ink


NODE_CLASS_MAPPINGS = {"Linework": Linework}
NODE_DISPLAY_NAME_MAPPINGS = {"Linework": "Linework (line art)"}
