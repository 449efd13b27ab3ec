"""Writes SVG, with each group of the artwork as an Inkscape layer."""

import re
from collections.abc import Iterable
from typing import BinaryIO
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from linework.io.vectors.artwork import MITRE_LIMIT, OPAQUE, Artwork, Shapes, Strokes, dot_radius
from linework.page import MM_PER_INCH

_NAMESPACES = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape"}
_PATH = ("%.2f,%.2f", "M{}", "L{}", "C{} {} {}", "Z")


def _layer(root: Element, label: str, attributes: dict[str, str]) -> Element:
    name = "-".join(re.findall(r"\w+", label.lower()))
    return SubElement(root, "g", {"id": name, "inkscape:groupmode": "layer", "inkscape:label": label} | attributes)


def _faintness(paint: str, darkness: float) -> dict[str, str]:
    return {f"{paint}-opacity": f"{darkness:.2f}"} if darkness < OPAQUE else {}


def _add_strokes(root: Element, strokes: Strokes, pen: str) -> None:
    ends = {"stroke-linecap": "round", "stroke-linejoin": "miter", "stroke-miterlimit": str(MITRE_LIMIT)}
    layer = _layer(root, strokes.name, {"fill": "none", "stroke": pen} | ends)
    for path, width, darkness in zip(strokes.curves.spelled(*_PATH), strokes.widths, strokes.darkness, strict=True):
        SubElement(layer, "path", {"d": path, "stroke-width": f"{width:.2f}"} | _faintness("stroke", darkness))


def _add_screen(root: Element, layer: Element, density: float, pitch: float, pen: str) -> None:
    name, side = f"{layer.get('id')}-dots", f"{pitch:.3f}"
    tile = {"width": side, "height": side, "patternUnits": "userSpaceOnUse", "patternTransform": "rotate(45)"}
    pattern = SubElement(SubElement(root, "defs"), "pattern", {"id": name} | tile)
    middle = f"{pitch / 2:.3f}"
    SubElement(pattern, "circle", cx=middle, cy=middle, r=f"{dot_radius(density, pitch):.3f}", fill=pen)
    layer.set("fill", f"url(#{name})")


def _add_shapes(root: Element, shapes: Shapes, pen: str) -> None:
    layer = _layer(root, shapes.name, {"fill": pen, "fill-rule": "evenodd"})
    if shapes.pitch and len(shapes.rings):
        _add_screen(root, layer, shapes.darkness[0], shapes.pitch, pen)
    if shapes.colours is not None:
        layer.attrib |= {"shape-rendering": "crispEdges", "stroke-width": f"{shapes.overlap:.2f}"}
        layer.set("stroke-linejoin", "round")
    for index, path in enumerate(shapes.spelled(*_PATH)):
        if shapes.colours is not None:
            paint = dict.fromkeys(("fill", "stroke"), f"#{shapes.colours[index].tobytes().hex()}")
        else:
            paint = {} if shapes.pitch else _faintness("fill", shapes.darkness[index])
        SubElement(layer, "path", {"d": path} | paint)


def write(file: BinaryIO, artworks: Iterable[Artwork], stamp: str) -> None:
    """Of one artwork. The user unit is the sheet's pixel."""
    (artwork,) = artworks
    height, width = artwork.layout.sheet
    size = {"width": str(width), "height": str(height)}
    root = Element("svg", _NAMESPACES | size | {"viewBox": f"0 0 {width} {height}"})
    if artwork.has_dpi:
        tall, wide = (f"{side * MM_PER_INCH:.3f}mm" for side in artwork.inches)
        root.attrib |= {"width": wide, "height": tall, "preserveAspectRatio": "none"}
    root.append(Comment(stamp))
    pen = "white" if artwork.background == "black" else "black"
    if artwork.background != "transparent":
        SubElement(_layer(root, "Paper", {"fill": artwork.background}), "rect", size)
    for group in artwork.groups:
        if isinstance(group, Strokes):
            _add_strokes(root, group, pen)
        else:
            assert isinstance(group, Shapes)
            _add_shapes(root, group, pen)
    indent(root)
    file.write(tostring(root, "utf-8", xml_declaration=True))
