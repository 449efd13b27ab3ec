import struct
import zlib

import cv2
import numpy as np
import pytest
from pictures import agreement, scene
from PIL import ExifTags, Image, ImageCms

from linework import LineworkError
from linework.io.reading import read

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
