"""Writes PDF, with a page for each artwork. Ink is the grey colour space's black, which a press puts on one plate."""

import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
from pydyf import PDF, Array, Dictionary, Stream

from linework.errors import LineworkError
from linework.io.stamp import xmp
from linework.io.vectors.artwork import MITRE_LIMIT, OPAQUE, Artwork, Pixels, Shapes, Strokes, dot_radius
from linework.page import Layout

_POINTS_PER_INCH = 72
_PATH = ("%.2f %.2f", "{} m ", "{} l ", "{} {} {} c ", "h ")
_ALPHAS = 100  # the steps of opacity


def _alpha(darkness: float) -> str:
    return f"/A{_ALPHAS if darkness >= OPAQUE else round(darkness * _ALPHAS)} gs"


def _strokes(strokes: Strokes) -> Iterator[str]:
    for path, width, darkness in zip(strokes.curves.spelled(*_PATH), strokes.widths, strokes.darkness, strict=True):
        yield f"{_alpha(darkness)} {width:.2f} w {path}S"


def _screen(shapes: Shapes, pitch: float) -> Iterator[str]:
    """Each row of dots is a dashed line, clipped to the shapes. Viewers round a pattern's tile, which gives moire."""
    yield f"{''.join(shapes.spelled(*_PATH))}W* n"
    turn, dot = 0.5**0.5, 2 * dot_radius(shapes.darkness[0], pitch)
    yield f"{turn:f} {turn:f} {-turn:f} {turn:f} 0 0 cm [0 {pitch:f}] 0 d {dot:f} w"
    cells = shapes.curves.pieces.ravel() * complex(turn, -turn) / pitch
    first, last = (np.floor(cells.real.min()) - 0.5) * pitch, (cells.real.max() + 1) * pitch
    for row in (np.arange(np.floor(cells.imag.min()) - 1, cells.imag.max() + 1) + 0.5) * pitch:
        yield f"{first:.3f} {row:.3f} m {last:.3f} {row:.3f} l S"


def _shapes(shapes: Shapes) -> Iterator[str]:
    if shapes.pitch and len(shapes.rings):
        yield from _screen(shapes, shapes.pitch)
    elif shapes.colours is not None:
        yield f"1 j {shapes.overlap:.2f} w"
        for path, colour in zip(shapes.spelled(*_PATH), shapes.colours / 255, strict=True):
            yield "{0} rg {0} RG {1}B*".format("{:.4f} {:.4f} {:.4f}".format(*colour), path)
    else:
        for path, darkness in zip(shapes.spelled(*_PATH), shapes.darkness, strict=True):
            yield f"{_alpha(darkness)} {path}f*"


def _added(document: PDF, content: bytes, **entries: object) -> bytes:
    """The reference to a new compressed stream."""
    document.add_object(stream := Stream([zlib.compress(content, 4)], entries | {"Filter": "/FlateDecode"}))
    return stream.reference


def _image(document: PDF, ink: np.ndarray, pen: int) -> bytes:
    """A plane of the pen's colour, with the ink as its opacity."""
    kind = {"Subtype": "/Image", "ColorSpace": "/DeviceGray", "BitsPerComponent": 8, "Interpolate": "true"}
    mask = _added(document, ink.tobytes(), Width=ink.shape[1], Height=len(ink), **kind)
    return _added(document, bytes([255 * pen]) * ink.size, Width=ink.shape[1], Height=len(ink), SMask=mask, **kind)


def _over_drawing(layout: Layout) -> str:
    (height, width), (top, left) = layout.drawn, layout.corner
    return f"{width} 0 0 {-height} {left} {top + height} cm"


def _add_page(document: PDF, artwork: Artwork, alphas: bytes) -> None:
    (height, width), (tall, wide) = artwork.layout.sheet, (side * _POINTS_PER_INCH for side in artwork.inches)
    pen, images = int(artwork.background == "black"), Dictionary()
    content = [f"{wide / width:.8f} 0 0 {-tall / height:.8f} 0 {tall:f} cm 1 J {MITRE_LIMIT} M"]
    if pen:
        content.append(f"0 g 0 0 {width} {height} re f 1 g 1 G")
    for group in artwork.groups:
        if isinstance(group, Pixels):
            images[name := f"I{len(images)}"] = _image(document, group.ink, pen)
            content.append(f"q {_over_drawing(artwork.layout)} /{name} Do Q")
        else:
            content += "q", *(_strokes(group) if isinstance(group, Strokes) else _shapes(group)), "Q"
    page = {"Type": "/Page", "Parent": document.pages.reference, "MediaBox": Array([0, 0, wide, tall])}
    page["Resources"] = Dictionary({"ExtGState": alphas, "XObject": images})
    document.add_page(Dictionary(page | {"Contents": _added(document, "\n".join(content).encode())}))


def write(file: BinaryIO, artworks: Iterable[Artwork], stamp: str) -> None:
    document = PDF()
    document.add_object(metadata := Stream([xmp(stamp)], {"Type": "/Metadata", "Subtype": "/XML"}))
    # The stamp must lie near the file's start, so it changes places with the list of pages, which may be long.
    document.objects[document.pages.number], document.objects[metadata.number] = metadata, document.pages
    metadata.number, document.pages.number = document.pages.number, metadata.number
    document.catalog |= {"Pages": document.pages.reference, "Metadata": metadata.reference}
    # Without this, a viewer's print dialogue would scale the page to fit, and a screen would get moire.
    document.catalog["ViewerPreferences"] = Dictionary({"PrintScaling": "/None"})
    steps = {f"A{step}": Dictionary(dict.fromkeys(("ca", "CA"), step / _ALPHAS)) for step in range(_ALPHAS + 1)}
    document.add_object(alphas := Dictionary(steps))
    for artwork in artworks:
        _add_page(document, artwork, alphas.reference)
    if not document.pages["Count"]:
        raise LineworkError("a PDF needs at least one drawing")
    document.write(file)
