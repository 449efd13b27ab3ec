"""OpenRaster, the layered format of Krita, GIMP and MyPaint."""

import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

from PIL import Image

from linework.errors import LineworkError
from linework.io.raster import Layer


def _png(image: Image.Image) -> bytes:
    image.save(encoded := io.BytesIO(), "PNG", compress_type=zlib.Z_RLE)
    return encoded.getvalue()


def write(file: BinaryIO, layers: Sequence[Layer], merged: Image.Image, stamp: str) -> None:
    """The layers run from the bottom up."""
    root = ElementTree.Element("image", version="0.0.5", w=str(merged.width), h=str(merged.height))
    if dpi := merged.info.get("dpi"):
        root.attrib |= {"xres": str(round(dpi[0])), "yres": str(round(dpi[1]))}
    stack, images = ElementTree.SubElement(root, "stack"), {}
    for index, layer in enumerate(reversed(layers)):
        source, visibility = f"data/{index}.png", "visible" if layer.visible else "hidden"
        ElementTree.SubElement(stack, "layer", name=layer.name, src=source, visibility=visibility, x="0", y="0")
        images[source] = layer.image.convert("RGBA")  # or Krita makes it a grey layer, which takes no colour
    thumbnail = merged.copy()
    thumbnail.thumbnail((256, 256))
    images |= {"mergedimage.png": merged, "Thumbnails/thumbnail.png": thumbnail}
    with ThreadPoolExecutor() as pool:
        members = dict(zip(images, pool.map(_png, images.values()), strict=True))
    description = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = stamp.encode()
        for name, content in ({"mimetype": b"image/openraster", "stack.xml": description} | members).items():
            archive.writestr(zipfile.ZipInfo(name), content)  # undated, so that one drawing is always the same bytes


def merged(path: Path, check_size: Callable[[int, int], None]) -> Image.Image:
    """The picture as the program that saved it showed it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if "mergedimage.png" not in archive.namelist():
                raise LineworkError("it holds no merged picture; save it again with a current program")
            with archive.open("stack.xml") as stack:
                _, root = next(ElementTree.iterparse(stack, ["start"]))
            with archive.open("mergedimage.png") as member:
                image = Image.open(member, formats=["PNG"])
                check_size(*image.size)
                image.load()
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise LineworkError("damaged, or not an OpenRaster file") from error
    if "xres" in root.attrib:
        image.info["dpi"] = (float(root.attrib["xres"]), float(root.get("yres", root.attrib["xres"])))
    return image
