import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import scene
from PIL import Image, ImageOps

from linework import LineworkError
from linework.io.reading import page_count, read, size_of_file

COLOUR = np.asarray(scene(48))[:36]
ALPHA = np.linspace(0, 255, 48).astype(np.uint8) * np.ones((36, 1), np.uint8)
WHITES = {"u1": 255, "u2": 65535, "u4": 2**32 - 1, "i2": 2**15 - 1, "i4": 2**31 - 1, "f2": 1, "f4": 1, "f8": 1}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tiff") / "a.tif"


def error(path, twin, page=0):
    return np.abs(read(path, page).on(100).astype(int) - read(twin).on(100)).max()


@settings(max_examples=200)
@given(
    kind=st.sampled_from(list(WHITES)),
    photometric=st.sampled_from(["minisblack", "miniswhite", "rgb", "separated"]),
    extra=st.sampled_from([None, "unassalpha", "assocalpha", "unspecified"]),
    orientation=st.integers(1, 8),
    planar=st.booleans(),
    layout=st.fixed_dictionaries(
        {
            "compression": st.sampled_from([None, "lzw", "zlib", "packbits", "zstd"]),
            "byteorder": st.sampled_from("<>"),
            "bigtiff": st.booleans(),
            "tile": st.sampled_from([None, (16, 32)]),
        }
    ),
)
def test_any_samples_and_layout_match_their_eight_bit_twin(path, kind, photometric, extra, orientation, planar, layout):
    twin = Image.fromarray(COLOUR).convert("L" if photometric.startswith("min") else "RGB")
    levels = np.atleast_3d(twin.convert("CMYK") if photometric == "separated" else twin) / 255
    levels = 1 - levels if photometric == "miniswhite" else levels
    if extra:
        levels = np.dstack([levels * ALPHA[..., None] / 255 if extra == "assocalpha" else levels, ALPHA / 255])
    if extra in ("assocalpha", "unassalpha"):
        twin.putalpha(Image.fromarray(ALPHA))
    levels = (levels if kind[0] == "f" else np.rint(levels * WHITES[kind])).astype(kind)
    if levels.shape[2] > 1:
        layout |= {"planarconfig": "separate" if planar else "contig", "extrasamples": [extra] if extra else None}
    levels = (np.moveaxis(levels, 2, 0) if planar else levels).squeeze()
    tifffile.imwrite(path, levels, photometric=photometric, extratags=[(274, "H", 1, orientation)], **layout)
    twin.getexif()[274] = orientation
    twin = ImageOps.exif_transpose(twin)
    assert error(path, twin) <= 2 and size_of_file(path) == twin.size


@pytest.mark.parametrize(("kind", "white"), [("i4", 255), ("i4", 65535), ("u4", 65535), ("f4", 255), ("f4", 65535)])
def test_a_wide_type_that_holds_narrow_levels_is_not_black_or_white(path, kind, white):
    tifffile.imwrite(path, (COLOUR * (white / 255)).astype(kind), photometric="rgb")
    assert error(path, COLOUR) == 0


def test_signed_samples_start_below_zero_and_float_highlights_are_clipped(path):
    tifffile.imwrite(path, (COLOUR.astype(int) * 257 - 2**15).astype("i2"), photometric="rgb")
    assert error(path, COLOUR) == 0
    levels, twin = np.float32(COLOUR / 255), COLOUR.copy()
    levels[0, :3], twin[0, :3] = [[40], [np.inf], [np.nan]], [[255], [255], [0]]
    tifffile.imwrite(path, levels, photometric="rgb", compression="lzw", predictor=True)
    assert error(path, twin) == 0


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", "raw"), ("P", "tiff_lzw"), ("PA", "raw"), ("RGB", "jpeg"), ("YCbCr", "jpeg")],
)
def test_bilevel_palette_and_jpeg_pages_are_read(path, mode, compression):
    image = Image.fromarray(COLOUR).convert(mode)
    image.rotate(180).save(path, compression=compression, dpi=(200, 100), save_all=True, append_images=[image])
    assert np.abs(read(path, 1).on().astype(int) - image.convert("RGB")).mean() < (6 if compression == "jpeg" else 0.1)
    assert read(path).dpi == (200, 100)


def test_thumbnails_pyramid_levels_and_masks_are_not_pages(path):
    pages = [COLOUR, np.float32(COLOUR[:20] / 255), COLOUR[:, :30, 0]]
    with tifffile.TiffWriter(path) as file:
        for page in pages:
            file.write(COLOUR[::4, ::4], subfiletype=1)
            file.write(page, subifds=1, photometric="rgb" if page.ndim == 3 else None)
            file.write(COLOUR[::2, ::2], subfiletype=1)
            file.write(ALPHA > 99, subfiletype=4, photometric="mask")
    assert page_count(path) == 3 and read(path).dpi is None
    for number, page in enumerate(pages):
        assert error(path, page, number) == 0 and size_of_file(path, number) == page.shape[1::-1]


@given(st.floats(0.01, 0.97), st.sampled_from(["raw", "tiff_lzw", "tiff_adobe_deflate"]))
def test_a_file_cut_anywhere_gives_whole_pages_and_then_an_error(path, kept, compression):
    image = Image.fromarray(COLOUR)
    image.save(path, compression=compression, save_all=True, append_images=[image] * 2)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(LineworkError, match=r"damaged|cut short"):
        for page in range(page_count(path)):
            assert error(path, COLOUR, page) == 0
