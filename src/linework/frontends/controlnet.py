"""Stands in for `controlnet_aux.LineartDetector`, with the same sizes and types."""

import os
from typing import Any, Self

import cv2
import numpy as np
from PIL import Image

from linework.controls import Controls, preset_named
from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.imaging.resizing import restored
from linework.io.picture import check_size
from linework.io.reading import Source, Sources, read
from linework.page import OWN_SIZE
from linework.runtime.model import Device
from linework.style.style import BUILT_IN, Style, StyleName

_MULTIPLE = 64
_SHEET_OPTIONS = {"size", "margin", "flats", "background"}
_DOWNLOAD_OPTIONS = ("filename", "coarse_filename", "cache_dir", "local_files_only")


def _fitted(shape: tuple[int, ...], resolution: int) -> tuple[int, int]:
    """The height and width at which the short side is about `resolution`."""
    height, width = (round(side * resolution / min(shape[:2]) / _MULTIPLE) * _MULTIPLE for side in shape[:2])
    if min(height, width) <= 0:
        raise LineworkError(f"a resolution must be above {_MULTIPLE // 2}, not {resolution}")
    check_size(width, height)
    return height, width


class LineartDetector:
    def __init__(
        self, style: StyleName = None, reference: Sources = None, device: Device = "auto", **controls: Any
    ) -> None:
        """`controls` are keywords of `Extractor`, such as `detail` and `subject_only`."""
        if sheet := sorted(controls.keys() & _SHEET_OPTIONS):
            raise LineworkError(f"a detector gives white lines at each call's resolution, and takes no {sheet[0]}")
        if style is None and controls.get("preset"):
            style = preset_named(controls["preset"]).style
        self._style, self._device, self._controls = Style.choose(style, reference), device, controls
        self._extractor(self._style, coarse=False)  # so that a bad control is refused now

    @classmethod
    def from_pretrained(cls, pretrained_model_or_path: str | os.PathLike[str] = "", *_: Any, **options: Any) -> Self:
        """Nothing is downloaded. The first argument may name a style; any other, and the download's, are ignored."""
        options = {key: value for key, value in options.items() if key not in _DOWNLOAD_OPTIONS}
        name = os.fspath(pretrained_model_or_path)
        if name in BUILT_IN or name.endswith(".style"):
            options.setdefault("style", name)
        return cls(**options)

    def to(self, device: object) -> "LineartDetector":
        """Any device but the CPU means `auto`."""
        self._device = "cpu" if str(device) == "cpu" else "auto"
        return self

    def _extractor(self, style: Style, coarse: bool) -> Extractor:
        controls = dict(self._controls)
        if coarse:
            controls["detail"] = Controls.of(controls.get("preset"), detail=controls.get("detail")).detail / 2
        return Extractor(style, background="black", size=OWN_SIZE, device=self._device, **controls)

    def __call__(
        self,
        input_image: Source,
        coarse: bool = False,
        detect_resolution: int = 512,
        image_resolution: int = 512,
        output_type: str = "pil",
        style: StyleName = None,
        **ignored: Any,
    ) -> Image.Image | np.ndarray:
        """White lines on black, in three channels."""
        colour = read(input_image).to_draw()
        seen = _fitted(colour.shape, detect_resolution)
        interpolation = cv2.INTER_CUBIC if seen[0] > len(colour) else cv2.INTER_AREA
        colour = cv2.resize(colour, seen[::-1], interpolation=interpolation)
        ink = self._extractor(Style.choose(style or self._style, None), coarse)(colour)
        lines = cv2.cvtColor(restored(ink, _fitted(seen, image_resolution)), cv2.COLOR_GRAY2RGB)
        return Image.fromarray(lines) if output_type == "pil" else lines
