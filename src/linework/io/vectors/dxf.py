"""Writes DXF R12, which every plotter, cutter and CAD program reads: polylines in millimetres, a layer to a group."""

import re
from collections.abc import Iterable
from typing import BinaryIO

from dxfwrite import DXFEngine

from linework.io.vectors.artwork import Artwork, Pixels
from linework.page import MM_PER_INCH

_TOLERANCE = 0.02  # in millimetres
_MILLIMETRES, _METRIC, _PEN_COLOUR = 4, 1, 7


def write(file: BinaryIO, artworks: Iterable[Artwork], stamp: str) -> None:
    """Of one artwork. The origin is the sheet's lower left corner."""
    (artwork,) = artworks
    (height, width), (tall, wide) = artwork.layout.sheet, (side * MM_PER_INCH for side in artwork.inches)
    drawing = DXFEngine.drawing()
    # A new drawing comes with a viewport and with layers for dimensions and tables, which cutters would list.
    drawing.entities.entities.clear()
    drawing.layers.clear()
    header = {"$INSUNITS": _MILLIMETRES, "$MEASUREMENT": _METRIC, "$LIMMIN": (0, 0), "$LIMMAX": (wide, tall)}
    for name, value in (header | {"$EXTMAX": (wide, tall, 0)}).items():
        drawing.header[name] = value
    for group in artwork.groups:
        assert not isinstance(group, Pixels)
        drawing.add_layer(layer := "_".join(re.findall(r"\w+", group.name.upper())), color=_PEN_COLOUR)
        curves = group.curves.scaled(complex(wide / width, -tall / height), 1j * tall)
        for points, is_closed in zip(curves.flattened(_TOLERANCE), curves.is_closed, strict=True):
            vertices = (points[:-1] if is_closed else points).round(3).view(float).reshape(-1, 2).tolist()
            drawing.add(DXFEngine.polyline(vertices, layer=layer, flags=int(is_closed)))
    file.write(f"999\n{stamp}\n{drawing.__dxf__()}".encode())
