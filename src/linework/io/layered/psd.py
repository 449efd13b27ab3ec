"""Reads and writes Photoshop's layered format. psd-tools is imported late, since it is slow to import."""

import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image

from linework.errors import LineworkError
from linework.io.layered.layer import Layer
from linework.io.picture import Picture, bands, from_image
from linework.io.stamp import xmp
from linework.page import Dpi

LONGEST_SIDE = 30_000
_FIXED_POINT = 65_536

logging.getLogger("psd_tools").addHandler(logging.NullHandler())  # it logs every tag that it does not know


class _Packed(NamedTuple):
    """A run-length coded plane, in pieces."""

    lengths: list[bytes]  # two bytes for each row
    rows: list[bytes]


def _packed(plane: np.ndarray) -> _Packed:
    from psd_tools.compression import compress
    from psd_tools.constants import Compression

    height, width = plane.shape
    is_flat = not any(plane.strides)
    packed = _Packed([], [])
    for rows in [slice(0, 1)] if is_flat else bands(height, width):
        band = np.ascontiguousarray(plane[rows])
        content = compress(band.tobytes(), Compression.RLE, width, len(band), 8)
        packed.lengths.append(content[: 2 * len(band)])
        packed.rows.append(content[2 * len(band) :])
    return _Packed(packed.lengths * height, packed.rows * height) if is_flat else packed


def _joined(planes: Sequence[_Packed]) -> bytes:
    return b"".join(chain(*(plane.lengths for plane in planes), *(plane.rows for plane in planes)))


def _merged_planes(merged: Layer) -> list[_Packed]:
    """The format composites the merged picture over white."""
    if merged.colour.ndim == 3:
        planes = [_packed(plane) for plane in np.moveaxis(Picture(merged.colour, merged.alpha).on(), -1, 0)]
    else:
        planes = [_packed(merged.colour if merged.alpha is None else ~merged.alpha)] * 3
    return planes if merged.alpha is None else [*planes, _packed(merged.alpha)]


def write(file: BinaryIO, layers: Sequence[Layer], merged: Layer, dpi: Dpi, stamp: str) -> None:
    """The layers run from the bottom up. A merged picture that is grey and has alpha is black."""
    from psd_tools import PSDImage
    from psd_tools.constants import Compression, Resource
    from psd_tools.psd.image_resources import ImageResource, ResoulutionInfo

    # psd-tools makes several whole copies of an image. So it lays out a document of one pixel, which is then filled a
    # plane at a time. That document has alpha, or psd-tools would turn each layer's transparency into a mask.
    height, width = merged.colour.shape[:2]
    layout = PSDImage.frompil(pixel := Image.new("RGBA", (1, 1)))
    for layer in layers:
        layout.create_pixel_layer(pixel, layer.name).visible = layer.visible
    document: Any = layout.low_level
    info = document.layer_and_mask_information.layer_info
    # A negative count says that the merged picture's fourth channel is its transparency.
    info.layer_count = len(layers) if merged.alpha is None else -len(layers)
    planes = _merged_planes(merged)
    document.header.width, document.header.height, document.header.channels = width, height, len(planes)
    document.image_data.compression, document.image_data.data = Compression.RLE, _joined(planes)
    del planes
    for layer, record, channels in zip(layers, info.layer_records, info.channel_image_data, strict=True):
        record.right, record.bottom = width, height
        for channel, plane in zip([*channels[1:], channels[0]], layer.planes(), strict=True):  # alpha is stored first
            channel.compression, channel.data = Compression.RLE, _joined([_packed(plane)])
    resources: dict[Resource, object] = {Resource.XMP_METADATA: xmp(stamp)}
    if dpi:
        x, y = (round(min(each, 30_000) * _FIXED_POINT) for each in dpi)
        resources[Resource.RESOLUTION_INFO] = ResoulutionInfo(x, 1, 1, y, 1, 1)
    for key, data in resources.items():
        document.image_resources[key] = ImageResource(key=key, data=data)  # type: ignore[arg-type]
    document.write(file)


def size(path: Path, page: int) -> tuple[int, int]:
    from psd_tools.psd.header import FileHeader

    with _damage_reported(), path.open("rb") as file:
        header = FileHeader.read(file)
    return header.width, header.height


def read(path: Path, page: int) -> Picture:
    """The merged picture that the file's program saved, or the visible layers if that is missing or blank."""
    from psd_tools import PSDImage
    from psd_tools.constants import Resource

    with _damage_reported():
        # A file may end after its layers. Two zeros then stand for an empty merged picture, which psd-tools expects.
        document = PSDImage.open(io.BytesIO(path.read_bytes() + b"\0\0"))
        image = _from_layers_or_merged(document)
    if resolution := document.image_resources.get_data(Resource.RESOLUTION_INFO):
        image.info["dpi"] = (resolution.horizontal / _FIXED_POINT, resolution.vertical / _FIXED_POINT)
    return from_image(image)


def _from_layers_or_merged(document: Any) -> Image.Image:
    if len(document) == 0:
        return _merged(document)
    with suppress(ValueError):
        if not _is_blank(merged := _merged(document)):
            return merged
    try:
        return document.composite(ignore_preview=True)
    except ImportError:
        raise LineworkError(
            'it has no merged picture, and its layers need SciPy; in the linework folder, run: pip install ".[psd]"'
        ) from None


def _merged(document: Any) -> Image.Image:
    """Raises `ValueError` if the merged picture is a placeholder or cannot be decoded."""
    from psd_tools.constants import Compression

    stored = document.low_level.image_data
    if stored.compression == Compression.RLE:  # psd-tools would fill the lost rows of a truncated file with black
        lengths = np.frombuffer(stored.data, f">u{2 * document.version}", document.channels * document.height)
        if lengths.nbytes + lengths.sum() > len(stored.data):
            raise ValueError("the merged picture is cut short")
    if (image := document.topil()) is None:
        raise ValueError("the file has no merged picture")
    return image


def _is_blank(image: Image.Image) -> bool:
    least, most = np.reshape(image.getextrema(), (-1, 2)).T
    return bool((least == most).all() or (image.mode in ("LA", "RGBA") and most[-1] == 0))


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (PermissionError, MemoryError, ImportError, LineworkError):
        raise
    except Exception as error:  # psd-tools raises many kinds for a damaged file
        raise LineworkError("damaged, or not a PSD file that linework reads") from error
