"""All that decides one drawing. The preview, the command and the download are each made from this alone."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from linework.controls import PRESETS, Controls, Svg
from linework.extractor import Extractor
from linework.frontends.studio.state.brush import Stroke, mask_of, since_cleared
from linework.frontends.studio.state.inputs import Source, StyleChoice
from linework.frontends.studio.state.settings import FORMATS
from linework.page import Layout
from linework.runtime.model import Device


def _as_argument(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


@dataclass(frozen=True)
class Spec:
    source: Source
    strokes: tuple[Stroke, ...]
    style: StyleChoice
    options: Mapping[str, Any]  # keywords of `Extractor`
    format: str  # one of FORMATS

    @property
    def extension(self) -> str:
        return FORMATS[self.format][0]

    @property
    def svg(self) -> Svg | None:
        return FORMATS[self.format][1]

    @property
    def file_name(self) -> str:
        return f"{Path(self.source.name).stem}-lines.{self.extension}"

    @property
    def mask_name(self) -> str:
        return f"{Path(self.source.name).stem}-mask.png"

    @property
    def mask(self) -> np.ndarray | None:
        return mask_of(self.strokes, self.source.size)

    @property
    def controls(self) -> Controls:
        return Controls.of(**self.options)

    @property
    def layout(self) -> Layout:
        return self.controls.layout(self.source.size[::-1])

    def extractor(self, device: Device) -> Extractor:
        return Extractor(self.style.loaded, mask=self.mask, device=device, **self.options)

    def command(self) -> str:
        """It gives the same file when run in the folder that holds the picture, the style and the mask."""
        words = ["linework", "extract", _as_argument(self.source.path.name)]
        if self.style.style:
            words += ["-s", _as_argument(self.style.style)]
        for name in self.style.references:
            words += ["-r", _as_argument(name)]
        for name, value in self.options.items():
            option = name.replace("_", "-")
            if isinstance(value, bool):
                words.append(f"--{option}" if value else f"--no-{option}")
            else:
                words += [f"--{option}", str(value).removesuffix(".0")]
        if since_cleared(self.strokes):
            words += ["--mask", _as_argument(self.mask_name)]
        usual = PRESETS[self.options["preset"]].format if "preset" in self.options else "png"
        if self.extension != usual or self.source.animated:  # an animation would otherwise be drawn as a clip
            words += ["--format", self.extension]
        if self.svg:
            words += ["--svg", self.svg]
        return shlex.join(words)
