"""SVG, with the paper, the solid blacks and the lines in groups of their own."""

from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

import numpy as np

from linework.controls import Background, Svg
from linework.imaging.measuring import sampled
from linework.imaging.resizing import resized
from linework.io.picture import Dpi
from linework.io.vectors.curves import Curve
from linework.io.vectors.shapes import shapes
from linework.io.vectors.strokes import strokes

_LARGE, _CLEAR_STROKE = 2e6, 3.5  # a large drawing is traced smaller, as far as its strokes stay this many pixels wide
_NAMESPACES = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape"}


def _path(curve: Curve, scale: np.ndarray) -> str:
    # In SVG a pixel's centre lies half a unit from its corner.
    points = [f"{x:.2f},{y:.2f}" for x, y in ((curve.points + 0.5) * scale).tolist()]
    pieces = ("C" + " ".join(points[index : index + 3]) for index in range(1, len(points), 3))
    return f"M{points[0]}{''.join(pieces)}{'Z' * curve.closed}"


def _layer(root: Element, label: str, attributes: dict[str, str]) -> Element:
    names = {"id": label.lower().replace(" ", "-"), "inkscape:groupmode": "layer", "inkscape:label": label}
    return SubElement(root, "g", names | attributes)


def _add(group: Element, path: str, paint: str, tone: float, attributes: dict[str, str]) -> None:
    faint = {f"{paint}-opacity": f"{tone:.2f}"} if tone < 0.9 else {}
    SubElement(group, "path", {"d": path} | attributes | faint)


def _fill(root: Element, label: str, ink: np.ndarray, colour: str, scale: np.ndarray) -> None:
    group = _layer(root, label, {"fill": colour, "fill-rule": "evenodd"})
    for shape in shapes(ink):
        _add(group, "".join(_path(ring, scale) for ring in shape.rings), "fill", shape.tone, {})


def document(lines: np.ndarray, solids: np.ndarray, background: Background, dpi: Dpi, kind: Svg, stamp: str) -> bytes:
    """The user unit is the picture's pixel."""
    height, width = lines.shape
    size = {"width": str(width), "height": str(height)}
    root = Element("svg", _NAMESPACES | size | {"viewBox": f"0 0 {width} {height}"})
    if dpi:
        root.attrib |= {"width": f"{width / dpi[0] * 25.4:.3f}mm", "height": f"{height / dpi[1] * 25.4:.3f}mm"}
        root.attrib["preserveAspectRatio"] = "none"
    root.append(Comment(stamp))
    colour = "white" if background == "black" else "black"
    if background != "transparent":
        SubElement(_layer(root, "Paper", {"fill": background}), "rect", size)
    if lines.size > _LARGE and (measures := sampled(lines)) and measures.width > 1.3 * _CLEAR_STROKE:
        zoom = max(_CLEAR_STROKE / measures.width, (_LARGE / lines.size) ** 0.5)
        lines, solids = resized(lines, zoom), resized(solids, zoom)
    scale = np.divide((width, height), lines.shape[::-1])
    # A solid reaches to the outside of its outline, so that no paper shows between the two.
    _fill(root, "Solid blacks", np.where(solids > 0, np.maximum(solids, lines), 0), colour, scale)
    if kind == "outline":
        _fill(root, "Lines", lines, colour, scale)
    else:
        pen = {"fill": "none", "stroke": colour, "stroke-linecap": "round", "stroke-linejoin": "round"}
        group = _layer(root, "Lines", pen)
        for stroke in strokes(lines):
            weight = {"stroke-width": f"{stroke.width * scale.mean():.2f}"}
            _add(group, _path(stroke.curve, scale), "stroke", stroke.tone, weight)
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True)
