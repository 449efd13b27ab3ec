from pathlib import Path

import cv2
import numpy as np
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import agreement, ball_stroke, ink_of, patch, scene, sketch
from PIL import Image, ImageDraw
from skimage import data

import linework
from linework.controls import Controls
from linework.imaging.tones.screens import screen
from linework.io.stamp import is_sealed
from linework.page import PAPERS


def pdf_pages(path, dpi):
    """Each page's size in millimetres, and how PDFium shows it."""
    pages = list(pypdfium2.PdfDocument(path))
    return [(np.multiply(each.get_size(), 25.4 / 72), each.render(dpi / 72 - 1e-6).to_pil()) for each in pages]


def grey_card(level=178):
    image = Image.new("RGB", (320, 320), "white")
    ImageDraw.Draw(image).rectangle((30, 30, 290, 290), (level,) * 3, "black", 3)
    return image


@given(st.sampled_from(list(PAPERS)), st.integers(1, 9000), st.integers(1, 9000), st.floats(0, 40))
def test_any_picture_fits_inside_the_margin_and_keeps_its_shape(paper, height, width, margin):
    layout = Controls(size=paper, dpi=100, margin=margin).layout((height, width))
    assert sorted(np.multiply(layout.inches, 25.4)) == pytest.approx(PAPERS[paper])
    assert (layout.sheet[1] > layout.sheet[0]) == (width > height)
    spare = np.subtract(layout.sheet, layout.drawn) / 2 - margin * 100 / 25.4
    assert abs(spare.min()) < 0.6
    assert abs(layout.drawn[0] * width - layout.drawn[1] * height) <= height + width


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--size A9", "size must be"),
        ("--size 0x5mm", "at least 8"),
        ("--size A0", "175 megapixels"),
        ("--size A6 --margin 60", "no room"),
        ("--margin 5", "needs a size"),
        ("--dpi nan", "dpi must be"),
        ("--tones screen --dpi 100", "at least 180 dpi"),
        ("--tones screen --lpi 85", "a.png: a screen of 85 lpi"),
        ("--tones grey --bilevel", "no greys"),
        ("--bilevel --format jpg", "JPEG"),
        ("--flats --format dxf", "no fills"),
        ("--size 20000x100px --format webp", "at most 16383"),
        ("--mask wide.png", "a.png: the mask is 64 x 16"),
    ],
)
def test_what_cannot_be_made_gets_one_line_before_any_drawing(command, monkeypatch, options, cause):
    monkeypatch.setattr("linework.extractor.run_stages", None)
    scene(64).save("a.png", dpi=(200, 200))
    Image.new("L", (64, 16), 255).save("wide.png")
    code, (line,) = command("extract", "a.png", *options.split())
    assert code == 1 and cause in line and len(list(Path().iterdir())) == 2


@pytest.mark.parametrize("kind", ["art", "photo"])
def test_lines_are_drawn_at_the_outputs_size(kind):
    drawing = linework.extract(scene(), size="1600x1600px", line_px=9, kind=kind, fill=0, detail=0.2)
    ink = ink_of(drawing)
    assert drawing.size == (1600, 1600) and drawing.info["dpi"] == (600, 600)
    assert ball_stroke(drawing)[0] == pytest.approx(9, rel=0.25 if kind == "art" else 0.6)
    # Pixels enlarged five times would have several grey ones across each edge.
    edge = cv2.morphologyEx((ink > 0.5).view(np.uint8), cv2.MORPH_GRADIENT, None).sum() / 2
    assert ((ink > 0.1) & (ink < 0.8)).sum() < 0.9 * edge


@pytest.mark.parametrize("format_", ["png", "tiff"])
def test_a_bilevel_sheet_has_one_bit_its_dpi_and_a_bare_margin(command, format_):
    scene().save("a.png")
    options = ("--size", "60x40mm", "--dpi", 254, "--margin", 4, "--bilevel", "-s", "pencil")
    assert command("extract", "a.png", *options, "-o", f"b.{format_}")[0] == 0
    image = Image.open(f"b.{format_}")
    assert (image.mode, image.size) == ("1", (600, 400)) and image.info["dpi"] == pytest.approx((254, 254), abs=0.1)
    ink = ink_of(image.convert("L"))
    assert ink.sum() == ink[40:360, 140:460].sum() and is_sealed(Path(f"b.{format_}"))
    assert agreement(image.convert("L").crop((140, 40, 460, 360)), linework.extract(scene(), style="pencil")) > 0.9


def test_a_grey_of_30_percent_prints_as_dots_of_the_stated_pitch(tmp_path):
    drawing = linework.Extractor(tones="screen", lpi=50, size="2x2in", kind="art").draw(grey_card())
    drawing.save(tmp_path / "a.pdf")
    for image in (drawing.image(), pdf_pages(tmp_path / "a.pdf", 600)[0][1].convert("L")):
        ink = ink_of(image)[240:960, 240:960]
        dots = cv2.connectedComponents((ink > 0.5).view(np.uint8))[0]
        assert ink.mean() == pytest.approx(0.3, abs=0.03) and 720 / dots**0.5 == pytest.approx(12, rel=0.04)


def test_a_screentoned_reference_switches_screens_on():
    toned = np.array(sketch(side=480))
    toned[260:460, 20:220] = ~screen(0.3, 6, (200, 200))
    drawn = (linework.extract(grey_card(), toned, kind="art", tones=tones) for tones in (None, "none"))
    dotted, bare = (ink_of(each)[60:260, 60:260] for each in drawn)
    assert dotted.mean() > 0.2 and set(np.unique(dotted)) == {0, 1} and not bare.any()


@pytest.mark.parametrize(("style", "has_pixels"), [("manga", False), ("pencil", True)])
def test_a_pdf_shows_the_drawing_at_its_size_in_curves_unless_it_is_soft(tmp_path, style, has_pixels):
    drawing = linework.Extractor(style, size="A6", dpi=150).draw(scene())
    drawing.save(tmp_path / "a.pdf")
    ((size, shown),) = pdf_pages(tmp_path / "a.pdf", 150)
    shown = shown.convert("L").crop((0, 0, *drawing.image().size))
    assert size == pytest.approx((105, 148), abs=0.01) and agreement(shown, drawing.image()) > 0.95
    assert ink_of(shown).sum() == pytest.approx(drawing.ink.sum() / 255, rel=0.15)
    assert (b"/Image" in (tmp_path / "a.pdf").read_bytes()) == has_pixels


def test_several_pictures_make_one_pdf_in_counting_order(command):
    Path("in").mkdir()
    for name, width in (("in/10.png", 72), ("in/2.png", 48), ("last.png", 96)):
        scene(48).resize((width, 48)).save(name)
    assert command("extract", "in", "last.png", "-o", "in/book.pdf", "--kind", "art") == (0, ["wrote in/book.pdf"])
    assert [shown.width for _, shown in pdf_pages("in/book.pdf", 96)] == [48, 72, 96]
    assert "already exists" in command("extract", "in", "-o", "in/book.pdf")[1][-1]
    Path("in/3.png").write_text("no picture")
    code, lines = command("extract", "in", "-o", "other.pdf")
    assert code == 1 and "3.png" in lines[-1] and not Path("other.pdf").exists()


def test_a_long_pdf_is_still_known_as_lineworks(tmp_path, extractor):
    linework.save_pdf([extractor.draw(Image.new("RGB", (8, 8)))] * 1200, tmp_path / "a.pdf")
    assert is_sealed(tmp_path / "a.pdf") and len(pypdfium2.PdfDocument(tmp_path / "a.pdf")) == 1200


def test_a_single_pixel_takes_a_screen():
    assert linework.extract(np.full((1, 1, 3), 90, np.uint8), tones="screen").shape == (1, 1)


def test_a_given_option_wins_over_the_preset():
    extractor = linework.Extractor("fine", preset="background", tones="grey", size="input", line_px=3)
    assert (extractor.controls.tones, extractor.controls.page, extractor.controls.detail) == ("grey", None, 0.8)
    assert extractor.style is linework.Style.load("fine")
    assert np.median(linework.extract(np.asarray(scene(96)), preset="controlnet")) == 0


def test_a_colouring_page_has_closed_areas_that_are_not_small_and_no_blacks():
    def areas(**options):
        ink = linework.Extractor(size="700x700px", **options).draw(data.astronaut()).ink
        labels, stats = cv2.connectedComponentsWithStats((ink < 128).view(np.uint8), connectivity=4)[1:3]
        return stats[1:, cv2.CC_STAT_AREA], labels, ink

    (page, labels, ink), plain = areas(preset="colouring", margin=1), areas(style="bold")[0]
    assert (page > 1000).sum() > 15 and (page < 200).sum() < (plain < 200).sum() / 2
    assert page[labels[0, 0] - 1] < 0.07 * ink.size  # the frame keeps the margin out of every area
    assert cv2.erode(ink, np.ones((15, 15), np.uint8)).max() < 128


def test_a_mask_leaves_no_tones_or_flats_outside_it():
    mask = np.repeat([[255, 0]], 32, axis=1).repeat(64, axis=0).astype(np.uint8)
    pixels = linework.extract(np.asarray(scene()), tones="grey", flats=True, mask=mask, style="manga")
    assert pixels[:, 170:].min() == 255 and patch(pixels[..., 0]).min() > 0.9
    assert np.subtract(*pixels[100, 100, ::2], dtype=int) > 80  # the ball is orange


def test_a_clips_frames_get_the_sheet_and_its_tones():
    extractor = linework.Extractor(size="240x160px", tones="grey", kind="art")
    first, second = (each.ink for each in extractor.frames([grey_card()] * 2))
    assert first.shape == (160, 240) and not first[:, :40].any() and 60 < first[80, 120] < 90
    assert np.array_equal(first, second)
