"""Reads and writes OpenRaster, the layered format of Krita, GIMP and MyPaint."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

import cv2
import numpy as np
from PIL import Image

from linework.errors import LineworkError
from linework.imaging.resizing import resized
from linework.io.layered.layer import Layer
from linework.io.picture import Picture, bands, from_image
from linework.page import Dpi

LONGEST_SIDE = 10**6  # libpng's limit
_THUMBNAIL_SIDE = 256
_PIXELS_AT_ONCE = 10**8  # layers are encoded in parallel only up to this many, to bound memory


def write(file: BinaryIO, layers: Sequence[Layer], merged: Layer, dpi: Dpi, stamp: str) -> None:
    """The layers run from the bottom up."""
    height, width = merged.colour.shape[:2]
    root = ElementTree.Element("image", version="0.0.5", w=str(width), h=str(height))
    if dpi:
        root.attrib |= {"xres": str(round(dpi[0])), "yres": str(round(dpi[1]))}
    stack, images = ElementTree.SubElement(root, "stack"), {}
    for index, layer in enumerate(reversed(layers)):
        source, visibility = f"data/{index}.png", "visible" if layer.visible else "hidden"
        ElementTree.SubElement(stack, "layer", name=layer.name, src=source, visibility=visibility, x="0", y="0")
        images[source] = layer
    zoom = min(1, _THUMBNAIL_SIDE / max(width, height))
    thumbnail = Layer("", resized(merged.colour, zoom), None if merged.alpha is None else resized(merged.alpha, zoom))
    images |= {"mergedimage.png": merged, "Thumbnails/thumbnail.png": thumbnail}
    workers = max(1, _PIXELS_AT_ONCE // (width * height))
    with zipfile.ZipFile(file, "w") as archive, ThreadPoolExecutor(min(workers, len(images))) as pool:
        archive.comment = stamp.encode()
        # The members are undated, so that one drawing is always the same bytes.
        archive.writestr(zipfile.ZipInfo("mimetype"), b"image/openraster")
        archive.writestr(zipfile.ZipInfo("stack.xml"), ElementTree.tostring(root, "utf-8", xml_declaration=True))
        for name, content in zip(images, pool.map(_png, images.values()), strict=True):
            archive.writestr(zipfile.ZipInfo(name), content)


def _png(layer: Layer) -> bytes:
    """Always RGBA, since Krita opens a grey PNG as a layer that takes no colour."""
    pixels = np.empty((*layer.colour.shape[:2], 4), np.uint8)
    for rows in bands(*pixels.shape[:2]):
        red, green, blue, alpha = layer.planes(rows)
        cv2.merge([np.ascontiguousarray(plane) for plane in (blue, green, red, alpha)], pixels[rows])
    # Pillow tries every filter on every row, and OpenCV uses one.
    return cv2.imencode(".png", pixels)[1].tobytes()


def size(path: Path, page: int) -> tuple[int, int]:
    with _merged(path) as image:
        return image.size


def read(path: Path, page: int) -> Picture:
    """The picture as the program that saved it showed it."""
    with _merged(path) as image:
        return from_image(image)


@contextmanager
def _merged(path: Path) -> Iterator[Image.Image]:
    try:
        with zipfile.ZipFile(path) as archive:
            if "mergedimage.png" not in archive.namelist():
                raise LineworkError("it holds no merged picture; save it again with a current program")
            with archive.open("stack.xml") as stack:
                _, root = next(ElementTree.iterparse(stack, ["start"]))
            with archive.open("mergedimage.png") as member, Image.open(member, formats=["PNG"]) as image:
                if "xres" in root.attrib:
                    image.info["dpi"] = (float(root.attrib["xres"]), float(root.get("yres", root.attrib["xres"])))
                yield image
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise LineworkError("damaged, or not an OpenRaster file") from error
