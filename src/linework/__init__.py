"""Turn a colour picture into line art in the style of a sketch."""

import os
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from PIL import Image

from linework.drawing.errors import LineworkError
from linework.drawing.extractor import METHODS, Extractor
from linework.drawing.extras import needing
from linework.drawing.finished import Drawing
from linework.drawing.methods.method import Method
from linework.drawing.reading import Source
from linework.drawing.style import Style
from linework.frontends.controlnet import LineartDetector

__all__ = ["Drawing", "Extractor", "LineartDetector", "LineworkError", "Style", "extract"]

_References = Source | Sequence[Source] | None
_Style = Style | str | os.PathLike[str] | None


def _stylegan(*arguments: Any) -> Method:
    with needing("train", "a StyleGAN2 style"):
        from linework.learning.portrait.stylegan_method import StyleGan
    return StyleGan(*arguments)


METHODS["stylegan"] = _stylegan


@overload
def extract(picture: np.ndarray, reference: _References = None, style: _Style = None, **options: Any) -> np.ndarray: ...
@overload
def extract(
    picture: str | os.PathLike[str] | Image.Image, reference: _References = None, style: _Style = None, **options: Any
) -> Image.Image: ...
def extract(
    picture: Source, reference: _References = None, style: _Style = None, **options: Any
) -> np.ndarray | Image.Image:
    """Draws one picture. `options` are those of `Extractor`, which is the quicker way to draw several."""
    return Extractor(Style.choose(style, reference), **options)(picture)
