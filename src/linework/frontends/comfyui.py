"""The ComfyUI node. Images are (B, H, W, 3) floats in 0..1, and masks (B, H, W)."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, get_args

import cv2
import numpy as np
import torch
from torch import Tensor

from linework.controls import RANGES, Background, Controls, Kind, PresetName, Tones, preset_named
from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.io.picture import bands
from linework.page import OWN_SIZE
from linework.style.style import BUILT_IN, Style

_PRESET_TIP = "Sets whatever is left at its default, but for the size."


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
        picture = np.empty(image.shape, np.uint8)
        for rows in bands(*image.shape[:2]):
            picture[rows] = image[rows].float().mul(255).clamp_(0, 255).round_().byte().numpy(force=True)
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
                "tones": (["auto", *get_args(Tones)], {"default": "auto", "tooltip": "auto follows the reference."}),
                "lpi": _slider("lpi", "The screen's lines of dots to the inch, at 300 dpi unless dpi or size is set."),
                "flats": ("BOOLEAN", {"default": False, "tooltip": "Flat colours under the lines."}),
                "size": ("STRING", {"default": "", "tooltip": "Such as A4 or 2000x1500px; if empty, the image's."}),
                "dpi": ("INT", {"default": 0, "min": 0, "max": RANGES["dpi"][1], "tooltip": "0 is automatic."}),
                "bilevel": ("BOOLEAN", {"default": False, "tooltip": "Pure black and white."}),
                "preset": (["none", *get_args(PresetName)], {"default": "none", "tooltip": _PRESET_TIP}),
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
        tones: Tones | Literal["auto"] = "auto",
        lpi: float = Controls.lpi,
        flats: bool = False,
        size: str = "",
        dpi: int = 0,
        bilevel: bool = False,
        preset: PresetName | Literal["none"] = "none",
    ) -> tuple[Tensor, Tensor]:
        sketches = None if reference is None else list(_pictures(reference, reference_mask))
        named = None if preset == "none" else preset
        style = preset_named(named).style if named and style == "ink" else style
        chosen = Style.choose(_style(style, _saved_at(style)), sketches)
        # A widget always has a value, so only one that was changed can win over the preset.
        lines = {"width": width, "detail": detail, "fill": fill, "kind": kind, "subject_only": subject_only}
        areas = {"tones": None if tones == "auto" else tones, "lpi": lpi, "flats": flats}
        sheet = {"background": background, "size": size.strip() or OWN_SIZE, "dpi": dpi or None, "bilevel": bilevel}
        widgets: dict[str, Any] = {**lines, **areas, **sheet}
        changed = {name: value for name, value in widgets.items() if value != getattr(Controls, name)}
        extractor = Extractor(chosen, preset=named, **changed)
        pictures = _pictures(image, mask)
        drawings = extractor.frames(pictures) if steady else map(extractor.draw, pictures)
        inks, colours = [], []
        for _ in _steps(len(image)):
            inks.append((drawing := next(drawings)).ink)
            if flats:
                colours.append(drawing.array()[..., :3])
        ink = torch.from_numpy(np.stack(inks)).float().div_(255)
        if flats:
            return torch.from_numpy(np.stack(colours)).float().div_(255), ink
        grey = ink if extractor.controls.background == "black" else 1 - ink
        return grey[..., None].expand(-1, -1, -1, 3).contiguous(), ink


NODE_CLASS_MAPPINGS = {"Linework": Linework}
NODE_DISPLAY_NAME_MAPPINGS = {"Linework": "Linework (line art)"}
