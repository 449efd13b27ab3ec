import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from pictures import agreement, scene
from PIL import ExifTags, Image, ImageCms

from linework import LineworkError
from linework.io.reading import page_count, read, size_of_file

pillow_heif.register_heif_opener()  # for the tests to write HEICs

TURNS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_90", 7: "TRANSVERSE"}
TURNS[8] = "ROTATE_270"


def difference(path, twin):
    return np.abs(read(path).on().astype(int) - np.asarray(twin.convert("RGB"))).mean()


def test_colour_under_transparency_does_not_count(extractor):
    a = np.array(scene().convert("RGBA"))
    a[:, 190:, 3] = 0
    b = a.copy()
    b[:, 190:, :3] = np.random.default_rng(0).integers(256, size=(320, 130, 3))
    assert np.array_equal(extractor(a), extractor(b))


@pytest.mark.parametrize("suffix", ["jpg", "tiff", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_and_dropped(command, extractor, orientation, suffix):
    upright, exif = scene().crop((0, 0, 320, 240)), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = upright.transpose(Image.Transpose[TURNS[orientation]]) if orientation > 1 else upright
    stored.save(f"a.{suffix}", exif=exif.tobytes(), **({} if suffix == "tiff" else {"quality": 95}))
    assert command("extract", f"a.{suffix}", "-o", "b.jpg")[0] == 0
    drawing = Image.open("b.jpg")
    assert size_of_file(Path(f"a.{suffix}")) == upright.size
    assert drawing.size == upright.size and not drawing.getexif()
    assert agreement(drawing, extractor(upright)) > 0.95


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_sixteen_bits_match_eight(tmp_path, mode, suffix):
    twin, path = scene().convert(mode), tmp_path / f"a.{suffix}"
    levels = np.asarray(twin).astype(np.uint16) * 257
    cv2.imwrite(str(path), levels[..., ::-1] if mode == "RGB" else levels)
    assert difference(path, twin) == difference(levels, twin) == difference(levels / 65535, twin) == 0


@pytest.mark.parametrize("name", ["a.jpg", "a.tiff"])
def test_cmyk_matches_rgb(tmp_path, name):
    scene().convert("CMYK").save(tmp_path / name)
    assert difference(tmp_path / name, scene()) < 2


def test_palette_and_grey_transparency_match_rgba(tmp_path):
    palette = scene().quantize(32)
    palette.save(tmp_path / "p.png", transparency=palette.getpixel((0, 0)))
    grey = scene().convert("L")
    Image.merge("LA", [grey, Image.linear_gradient("L").resize(grey.size)]).save(tmp_path / "la.png")
    for path in tmp_path.iterdir():
        twin = Image.alpha_composite(Image.new("RGBA", grey.size, "white"), Image.open(path).convert("RGBA"))
        assert twin.getpixel((0, 0)) == (255,) * 4 and difference(path, twin) < 0.5


def test_an_embedded_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"####").replace(b"bXYZ", b"rXYZ").replace(b"####", b"bXYZ")
    Image.merge("RGB", scene().split()[::-1]).save(tmp_path / "a.png", icc_profile=swapped)
    assert difference(tmp_path / "a.png", scene()) < 1


@pytest.mark.parametrize("suffix", ["webp", "avif", "tiff", "heic", "bmp", "gif"])
def test_other_formats_are_read_whatever_they_are_called(tmp_path, suffix):
    scene().save(tmp_path / f"a.{suffix}")
    assert difference((tmp_path / f"a.{suffix}").rename(tmp_path / "a.jpg"), scene()) < 4


@pytest.mark.parametrize("suffix", ["png", "jpg", "tiff"])
def test_dpi_is_kept_and_camera_data_is_not(command, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "SecretCam"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    scene().save("scan.jpg", dpi=(600, 600), exif=exif)
    assert command("extract", "scan.jpg", "--format", suffix)[0] == 0
    drawing = Image.open(f"scan-lines.{suffix}")
    assert tuple(map(float, drawing.info["dpi"])) == pytest.approx((600, 600), abs=0.1)
    assert not {ExifTags.Base.Make, ExifTags.IFD.GPSInfo} & set(drawing.getexif())


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tiff", "heic", "avif"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_an_empty_or_truncated_file_gets_one_line(command, tmp_path, suffix, kept):
    scene().save(path := tmp_path / f"bad.{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    code, lines = command("extract", path)
    assert code == 1 and len(lines) == 1 and path.name in lines[0]
    assert ("empty" in lines[0]) if not kept else ("damaged" in lines[0] or "not a picture" in lines[0])
    assert list(tmp_path.iterdir()) == [path]


def test_text_and_missing_files_are_named(command, tmp_path):
    (tmp_path / "a.png").write_text("hello")
    assert command("extract", "a.png") == (1, ["linework: a.png: not a picture in a format that linework reads"])
    assert command("extract", "b\n.png") == (1, ["linework: b\\n.png: No such file or directory"])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13300, 60000])
def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path, side):
    scene().save(path := tmp_path / "a.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(LineworkError, match="175 megapixels"):
        read(path)


@pytest.mark.parametrize(
    "array", [np.zeros((3, 9, 9), np.uint8), np.zeros((0, 4), np.uint8), np.full((4, 4), 200.0), np.zeros((4, 4), int)]
)
def test_an_ambiguous_array_is_refused(array):
    with pytest.raises(LineworkError):
        read(array)


@pytest.mark.parametrize(
    ("tags", "dpi"),
    [
        ({"Make": "A"}, None),
        ({"ResolutionUnit": 2}, None),
        ({"XResolution": 300, "YResolution": 300, "ResolutionUnit": 1}, None),
        ({"XResolution": 300}, (300, 300)),
        ({"XResolution": 72, "YResolution": 72, "ResolutionUnit": 2}, (72, 72)),
        ({"XResolution": 100, "YResolution": 200, "ResolutionUnit": 3, "Orientation": 6}, (508, 254)),
    ],
)
def test_a_jpeg_has_only_the_resolution_that_it_states(tmp_path, tags, dpi):
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    scene(32).save(path := tmp_path / "a.jpg", exif=exif)
    assert read(path).dpi == read(Image.open(path)).dpi == dpi


def with_an_association_box_for_each_item(avif):
    """Splits the `ipma` box of an AVIF with alpha in two, as the cavif encoder did."""

    def grown(data, at, more=16):
        return data[:at] + struct.pack(">I", struct.unpack_from(">I", data, at)[0] + more) + data[at + 4 :]

    start, items = avif.index(b"ipma") - 4, avif.index(b"iloc") + 12
    entries = avif[start + 16 : start + struct.unpack_from(">I", avif, start)[0]]
    parts = entries[: 3 + entries[2]], entries[3 + entries[2] :]
    boxes = b"".join(struct.pack(">I4sII", 16 + len(part), b"ipma", 0, 1) + part for part in parts)
    for at in (avif.index(b"meta") - 4, avif.index(b"iprp") - 4, items + 6, items + 20):  # lengths, then offsets
        avif = grown(avif, at)
    return avif[:start] + boxes + avif[start + 16 + len(entries) :]


def test_an_avif_with_two_association_boxes_is_read_with_its_alpha(tmp_path):
    picture = scene(64)
    picture.putalpha(Image.linear_gradient("L").resize(picture.size))
    picture.save(plain := tmp_path / "a.avif")
    (split := tmp_path / "b.avif").write_bytes(with_an_association_box_for_each_item(plain.read_bytes()))
    assert read(split).alpha.min() < 9 and np.array_equal(read(split).on(), read(plain).on())


def test_each_picture_of_a_heic_is_a_page_and_the_primary_is_first(tmp_path):
    first, second = scene(64), scene(96)
    first.save(path := tmp_path / "a.heic", save_all=True, append_images=[second], primary_index=1)
    assert [len(read(path, page).colour) for page in range(page_count(path))] == [96, 64]


def test_the_libraries_of_other_formats_stay_unloaded(tmp_path):
    for name in ("a.png", "a.jpg", "a.avif"):
        scene(32).save(tmp_path / name)
    script = "import sys, linework; [linework.extract(each) for each in sys.argv[1:]]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, *tmp_path.iterdir()], text=True).split()
    assert not {"pillow_heif", "_pillow_heif", "tifffile", "imagecodecs", "psd_tools", "scipy"} & set(loaded)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs FIFOs")
def test_a_fifo_is_refused_without_being_opened(tmp_path):
    os.mkfifo(path := tmp_path / "a.tif")
    assert page_count(path) == 1
    with pytest.raises(LineworkError, match="not a regular file"):
        read(path)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "CMYK", "I;16"])
def test_converting_in_bands_changes_nothing(monkeypatch, mode):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(50, 30, 4), dtype=np.uint8))
    image = image.convert("L").convert(mode) if mode == "I;16" else image.convert(mode)
    whole = read(image).on(90)
    monkeypatch.setattr("linework.io.picture._BAND_PIXELS", 7 * 30)
    assert np.array_equal(read(image).on(90), whole)


def test_a_heic_without_its_library_gets_the_install_command(tmp_path, monkeypatch):
    scene(32).save(tmp_path / "a.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(LineworkError, match="pip install pillow-heif"):
        read(tmp_path / "a.heic")
