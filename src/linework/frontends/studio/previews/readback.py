"""Previews the formats that do not hold a drawing's own pixels, by writing the file and reading it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pypdfium2

from linework.drawing import Drawing
from linework.errors import LineworkError
from linework.frontends.studio.state.inputs import without_folders
from linework.frontends.studio.state.settings import FORMATS
from linework.frontends.studio.state.spec import Spec
from linework.io.formats import VECTOR_FORMATS
from linework.io.reading import read

NEED_READING_BACK = ("jpg", *VECTOR_FORMATS)


def _rendered_pdf(path: Path, drawing: Drawing) -> np.ndarray:
    """At the sheet's size in pixels. A page has no colour of its own, so transparency shows as such."""
    (height, width), controls = drawing.ink.shape, drawing.sheet.controls
    paper = (255, 255, 255, 0 if controls.background == "transparent" else 255)
    with pypdfium2.PdfDocument(path.read_bytes()) as document:
        page = document[0]
        scale = min(width / page.get_width(), height / page.get_height()) * (1 - 1e-6)  # sides are rounded up
        is_grey = paper[3] and not controls.flats
        pixels = page.render(scale, fill_color=paper, grayscale=is_grey, rev_byteorder=True).to_numpy()
        return pixels.reshape(pixels.shape[:2]).copy() if is_grey else pixels.copy()


def read_back(drawing: Drawing, spec: Spec, folder: Path) -> np.ndarray | bytes:
    """Pixels, or an SVG for the browser to draw. A DXF holds the same paths as a plotter's SVG."""
    extension, svg = FORMATS["svg plotter" if spec.extension == "dxf" else spec.format]
    with TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, f"drawing.{extension}")
        try:
            drawing.save(path, svg=svg)
        except LineworkError as error:
            raise LineworkError(without_folders(str(error), path)) from None
        if extension == "pdf":
            return _rendered_pdf(path, drawing)
        return path.read_bytes() if extension == "svg" else read(path).on()
