import tracemalloc
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import photoshopapi
import pyora
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import ink_of, patch, scene
from PIL import Image
from psd_tools import PSDImage

import linework
from linework.controls import Controls
from linework.imaging.resizing import WorkingInk
from linework.io.formats import FORMATS
from linework.io.reading import Picture, read
from linework.io.stamp import origin_of
from linework.sheet import Sheet

NAMES = ["Paper", "Original", "Solid blacks", "Lines"]


def layers_of(path):
    """Name, visibility and RGBA pixels, from the bottom up. These readers share no code with the writers."""
    if path.suffix == ".ora":
        found = [
            (each.name, each.visible, each.get_image_data(raw=True)) for each in pyora.Project.load(path).iter_layers
        ]
        return found if found[0][0] == "Paper" else found[::-1]
    return [
        (each.name, each.is_visible, Image.fromarray(np.dstack([each.get_image_data()[key] for key in (0, 1, 2, -1)])))
        for each in photoshopapi.LayeredFile.read(str(path)).layers[::-1]
    ]


@pytest.mark.parametrize("format_", ["psd", "ora"])
@pytest.mark.parametrize(("style", "background"), [("manga", "white"), ("manga", "black"), ("pencil", "transparent")])
def test_the_layers_composite_to_the_png(command, format_, style, background):
    scene().save("a.png", dpi=(600, 600))
    for output in ("out.png", f"out.{format_}"):
        assert command("extract", "a.png", "-s", style, "--fill", 0.7, "--background", background, "-o", output)[0] == 0
    layers, whole = layers_of(Path(output)), Image.new("RGBA", (320, 320))
    assert [(name, visible) for name, visible, _ in layers] == list(
        zip(NAMES, [background != "transparent", False, True, True], strict=True)
    )
    for _, visible, image in layers:
        whole = Image.alpha_composite(whole, image) if visible else whole
    assert np.abs(np.asarray(whole, int) - Image.open("out.png").convert("RGBA")).max() <= 1
    original, solids, lines = (np.asarray(image) for _, _, image in layers[1:])
    assert np.array_equal(original[..., :3], scene())
    assert patch(255 - solids[..., 3]).min() > 0.5 and patch(255 - lines[..., 3]).max() == 0
    again = read(output)
    assert again.dpi == pytest.approx((600, 600), abs=0.1)
    assert np.abs(again.on(128).astype(int) - read("out.png").on(128)).max() <= 2


@pytest.mark.parametrize(
    ("format_", "tones", "background"),
    [("psd", "grey", "white"), ("ora", "screen", "black"), ("psd", "grey", "transparent")],
)
def test_tones_and_flats_are_layers_that_composite_to_the_png(tmp_path, format_, tones, background):
    options = {"tones": tones, "background": background, "size": "50x40mm", "dpi": 300, "margin": 2}
    drawing = linework.Extractor("manga", flats=True, **options).draw(scene())
    drawing.save(path := tmp_path / f"a.{format_}")
    layers, whole = layers_of(path), Image.new("RGBA", (591, 472))
    names = [name for name, _, _ in layers]
    assert names[:3] + names[-2:] == [*NAMES[:2], "Flats", *NAMES[2:]] and names[3].startswith("Tone ")
    for _, visible, image in layers:
        whole = Image.alpha_composite(whole, image) if visible else whole
    assert np.abs(np.asarray(whole, int) - drawing.image().convert("RGBA")).max() <= 1
    assert 4 <= len(layers[2][2].getcolors()) <= 8
    assert np.abs(read(path).on(128).astype(int) - read(drawing.image()).on(128)).max() <= 2


@given(st.integers(0, 10**6))
def test_lines_and_solids_of_any_ink_add_up_to_it(seed):
    ink, unfilled = np.random.default_rng(seed).integers(-60, 320, (2, 40, 30)).clip(0, 255).astype(np.uint8)
    for known in (None, WorkingInk(unfilled)):
        lines, solids = Sheet(ink, Picture(np.dstack([ink] * 3)), unfilled=known).lines_and_solids()
        assert np.abs(255 - (255.0 - lines) * (255 - solids) / 255 - ink).max() <= 0.51


def test_a_layered_file_is_drawn_as_it_looks(command):
    scene().save("flat.png")
    document = PSDImage.new("RGB", (320, 320))
    document.create_pixel_layer(scene(), "colours")
    document.create_pixel_layer(scene().rotate(90), "draft").visible = False
    document.save("a.psd")
    project = pyora.Project.new(320, 320)
    project.add_layer(scene().convert("RGBA"), "colours")
    project.save("b.ora")
    assert command("extract", ".", "-o", "out")[0] == 0
    assert all(np.array_equal(Image.open(f"out/{name}.png"), Image.open("out/flat.png")) for name in "ab")
    assert ink_of(Image.open("out/a.png")).max() > 0.5


@pytest.mark.parametrize("format_", ["psd", "ora"])
def test_a_damaged_layered_file_gets_one_line(command, extractor, format_):
    extractor.draw(scene()).save(path := Path(f"a.{format_}"))
    path.write_bytes(path.read_bytes()[:3000])
    code, (line,) = command("extract", path)
    assert code == 1 and path.name in line and "damaged" in line


@pytest.mark.parametrize("format_", FORMATS)
def test_every_format_resumes_and_keeps_an_odd_name_as_text(command, format_):
    Path("in").mkdir()
    scene(96).save('in/<b>&"x.png')
    run = ("extract", "in", "-o", "in/out", "--format", format_)
    assert command(*run) == (0, ["1 drawn, 0 already done, 0 failed"])
    assert command(*run)[1][-1] == "0 drawn, 1 already done, 0 failed"
    path = Path(f'in/out/<b>&"x.{format_}')
    assert origin_of(path)
    if format_ in ("svg", "ora"):
        tree = ElementTree.fromstring(
            path.read_bytes() if format_ == "svg" else zipfile.ZipFile(path).read("stack.xml")
        )
        assert not tree.findall(".//{*}b")


def test_the_hidden_original_holds_nothing_from_under_transparency(extractor, tmp_path):
    picture = np.dstack([scene(64), np.zeros((64, 64), np.uint8)])
    extractor.draw(picture).save(tmp_path / "a.ora")
    assert not np.asarray(layers_of(tmp_path / "a.ora")[1][2]).any()


def test_a_transparent_psds_merged_picture_is_composited_over_white(tmp_path):
    drawing = linework.Extractor(background="transparent").draw(scene(96))
    drawing.save(tmp_path / "a.psd")
    document = PSDImage.open(tmp_path / "a.psd").low_level
    assert document.image_data.get_data(document.header) == [(~drawing.ink).tobytes()] * 3 + [drawing.ink.tobytes()]


@pytest.mark.parametrize("format_", ["psd", "ora"])
def test_writing_layers_takes_few_bytes_a_pixel(tmp_path, monkeypatch, format_):
    """At 174 megapixels, 3 GB is 17 bytes a pixel, of which the picture and its ink take 5."""
    monkeypatch.setattr("linework.io.layered.openraster._PIXELS_AT_ONCE", 1)
    monkeypatch.setattr("linework.io.picture._BAND_PIXELS", 10**5)
    picture = read(scene(1500).convert("RGBA"))
    ink = np.zeros((1500, 1500), np.uint8)
    drawing = linework.Drawing.of(Sheet(ink, picture, Controls(background="transparent"), WorkingInk(ink[:500, :500])))
    tracemalloc.start()
    drawing.save(tmp_path / f"a.{format_}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * ink.size
