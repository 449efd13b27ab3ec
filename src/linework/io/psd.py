"""Photoshop's layered format. psd-tools is imported late, since it is slow to import."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from linework.errors import LineworkError
from linework.io.raster import Layer
from linework.io.stamp import xmp

LONGEST_SIDE = 30_000
_FIXED_POINT = 65_536

logging.getLogger("psd_tools").addHandler(logging.NullHandler())  # it remarks on every tag that it does not know


def write(file: BinaryIO, layers: Sequence[Layer], merged: Image.Image, stamp: str) -> None:
    """The layers run from the bottom up."""
    from psd_tools import PSDImage
    from psd_tools.constants import Resource
    from psd_tools.psd.image_resources import ImageResource, ResoulutionInfo

    # In a document without alpha, psd-tools would turn a layer's transparency into a mask.
    stack = PSDImage.frompil(Image.new("RGBA", (1, 1)))
    for layer in layers:
        stack.create_pixel_layer(layer.image, layer.name).visible = layer.visible
    document = PSDImage.frompil(merged if merged.mode == "RGBA" else merged.convert("RGB")).low_level
    document.layer_and_mask_information = stack.low_level.layer_and_mask_information
    if merged.mode == "RGBA" and (info := document.layer_and_mask_information.layer_info):
        info.layer_count = -len(layers)  # which says that the merged picture's fourth channel is its transparency
    resources: dict[Resource, object] = {Resource.XMP_METADATA: xmp(stamp)}
    if dpi := merged.info.get("dpi"):
        x, y = (round(min(each, 30_000) * _FIXED_POINT) for each in dpi)
        resources[Resource.RESOLUTION_INFO] = ResoulutionInfo(x, 1, 1, y, 1, 1)
    for key, data in resources.items():
        document.image_resources[key] = ImageResource(key=key, data=data)  # type: ignore[arg-type]
    document.write(file)


def merged(path: Path, check_size: Callable[[int, int], None]) -> Image.Image:
    """The picture as the program that saved it showed it."""
    from psd_tools import PSDImage
    from psd_tools.constants import Resource
    from psd_tools.psd.header import FileHeader

    try:
        with path.open("rb") as file:
            header = FileHeader.read(file)
        check_size(header.width, header.height)
        document = PSDImage.open(path)
        image = document.composite()
    except (LineworkError, PermissionError):
        raise
    except Exception as error:  # psd-tools raises many kinds for a damaged file
        raise LineworkError("damaged, or not a PSD file that linework reads") from error
    if resolution := document.image_resources.get_data(Resource.RESOLUTION_INFO):
        image.info["dpi"] = (resolution.horizontal / _FIXED_POINT, resolution.vertical / _FIXED_POINT)
    return image
