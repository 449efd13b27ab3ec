import struct

import numpy as np
import pytest
from pictures import scene
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import Compression, Resource, Tag
from psd_tools.psd.descriptor import Descriptor, DescriptorBlock, Double
from psd_tools.psd.tagged_blocks import TaggedBlock
from psd_tools.psd.vector import VectorMaskSetting

from linework import LineworkError
from linework.io.reading import read

ART = scene(64)


def layered(merged, compression=Compression.RLE):
    document = PSDImage.frompil(merged, compression)
    document.create_pixel_layer(ART, "art")
    document.create_pixel_layer(ART.rotate(90), "draft").visible = False
    return document


def saved(document, folder, cut=0):
    """Writes the document as it is. psd-tools' own `save` would renew the merged picture."""
    data = document.low_level.tobytes()
    (path := folder / "a.psd").write_bytes(data[: len(data) - cut])
    return path


@pytest.mark.parametrize(("mode", "colour"), [("RGB", "white"), ("RGB", "black"), ("RGBA", (0, 0, 0, 0))])
def test_a_blank_merged_picture_gives_way_to_the_visible_layers(tmp_path, mode, colour):
    path = saved(layered(Image.new(mode, ART.size, colour)), tmp_path)
    assert np.abs(read(path).on().astype(int) - ART).max() <= 1


@pytest.mark.parametrize("compression", [Compression.RAW, Compression.RLE, Compression.ZIP])
@pytest.mark.parametrize("lost", [0, 0.5, 1])
def test_the_merged_picture_is_used_only_if_it_is_whole(tmp_path, compression, lost):
    document = layered(merged := ART.rotate(180), compression)
    path = saved(document, tmp_path, int(lost * (len(document.low_level.image_data.data) + 2)))
    assert np.abs(read(path).on().astype(int) - (ART if lost else merged)).max() <= 1


@pytest.mark.parametrize("compression", [Compression.RAW, Compression.RLE, Compression.ZIP])
def test_a_flat_file_that_is_cut_short_is_damaged(tmp_path, compression):
    with pytest.raises(LineworkError, match="damaged"):
        read(saved(PSDImage.frompil(ART, compression), tmp_path, 500))


def test_a_shape_layer_is_drawn_when_the_merged_picture_is_a_placeholder(tmp_path):
    document = layered(ART.rotate(180))
    document.image_resources.get_data(Resource.VERSION_INFO).has_composite = False
    shape = document.create_pixel_layer(Image.new("RGB", (1, 1)), "shape")
    shape.low_level.right = shape.low_level.bottom = 0  # Photoshop stores no pixels for it
    for channel in document.low_level.layer_and_mask_information.layer_info.channel_image_data[-1]:
        channel.compression, channel.data = Compression.RAW, b""
    colour = Descriptor(classID=b"RGBC", items={key: Double(90) for key in (b"Rd  ", b"Grn ", b"Bl  ")})
    corners = [(y << 22, x << 22) * 3 for y, x in ((1, 1), (1, 3), (3, 3), (3, 1))]  # in quarters of the canvas
    outline = struct.pack(">IIH24xHH22xHHhHII10x", 3, 0, 6, 8, 0, 0, 4, 1, 1, 0, 0)
    outline += b"".join(struct.pack(">H6i", 2, *corner) for corner in corners)
    for key, data in (
        (Tag.SOLID_COLOR_SHEET_SETTING, DescriptorBlock(items={b"Clr ": colour})),
        (Tag.VECTOR_MASK_SETTING1, VectorMaskSetting.frombytes(outline)),
    ):
        shape.tagged_blocks[key] = TaggedBlock(key=key, data=data)
    found = read(saved(document, tmp_path)).on().astype(int)
    assert np.abs(found[18:46, 18:46] - 90).max() <= 1 and np.abs(found - ART)[:14].max() <= 1


def test_layers_that_need_scipy_name_the_extra(tmp_path, monkeypatch):
    document = layered(Image.new("RGB", ART.size))
    layer, key = document.create_pixel_layer(Image.new("RGB", (1, 1)), "gradient"), Tag.GRADIENT_FILL_SETTING
    layer.low_level.right = layer.low_level.bottom = 0
    for channel in document.low_level.layer_and_mask_information.layer_info.channel_image_data[-1]:
        channel.compression, channel.data = Compression.RAW, b""
    layer.tagged_blocks[key] = TaggedBlock(key=key, data=DescriptorBlock())
    monkeypatch.setattr("psd_tools.composite._compat.HAS_SCIPY", False)
    with pytest.raises(LineworkError, match=r"\.\[psd\]"):
        read(saved(document, tmp_path))
