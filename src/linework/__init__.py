"""Turn a colour picture into line art in the style of a sketch."""

import os
from typing import Any, overload

import numpy as np
from PIL import Image

from linework.drawing import Drawing, save_pdf
from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.frontends.controlnet import LineartDetector
from linework.io.reading import Source, Sources
from linework.style.style import Style, StyleName

__all__ = ["Drawing", "Extractor", "LineartDetector", "LineworkError", "Style", "extract", "save_pdf"]


@overload
def extract(picture: np.ndarray, reference: Sources = None, style: StyleName = None, **options: Any) -> np.ndarray: ...
@overload
def extract(
    picture: str | os.PathLike[str] | Image.Image, reference: Sources = None, style: StyleName = None, **options: Any
) -> Image.Image: ...
def extract(
    picture: Source, reference: Sources = None, style: StyleName = None, **options: Any
) -> np.ndarray | Image.Image:
    """Draws one picture. `options` are those of `Extractor`, which is the quicker way to draw several."""
    return Extractor(style if reference is None else Style.choose(style, reference), **options)(picture)
