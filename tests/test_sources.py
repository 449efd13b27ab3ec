"""What a run takes for input, and what it says of the rest."""

import os
import zipfile
from pathlib import Path

import pytest
from clips import numbered, save_clip
from pictures import scene
from PIL import Image, PngImagePlugin
from test_dataset_growth import RELEASED
from test_folders import files

from linework.io.formats import FORMATS
from linework.io.stamp import is_sealed
from linework.jobs.sources import is_own_drawing


def make(*names, **options):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        scene(32).save(name, **options)


def paint_over(path, colour):
    """As a paint program does, this keeps the comment."""
    with Image.open(path) as drawing:
        (text := PngImagePlugin.PngInfo()).add_text("Comment", drawing.info["Comment"])
        painting = drawing.convert("L" if colour == "grey" else "RGB")
    painting.paste(colour, (4, 4, 12, 12))
    painting.save(path, pnginfo=text)


@pytest.mark.parametrize("job", ["extract in -o out", "dataset in -o out", "extract in --frames -o out"])
def test_whatever_is_not_drawn_is_named(command, job):
    make("in/1.png", "in/.hidden.png", "in/icon.ico", "in/sub/2.png")
    make("in/scan", "in/photo.jpg_large", format="JPEG")
    command("extract", "in/1.png", "-o", "in/own.png")
    make("in/2.webp", append_images=[scene(32).rotate(90)], save_all=True)
    save_clip("in/clip.mp4", [numbered(0)])
    Path("in/take1").write_bytes(Path("in/clip.mp4").read_bytes())
    for name in ("raw.CR3", "art.kra", "new.jxl", "notes.txt", "._1.png", "Thumbs.db"):
        Path("in", name).write_text("bytes")
    os.mkfifo("in/pipe.png")
    code, lines = command(*job.split())
    said = "\n".join(lines)
    named = ".hidden.png icon.ico scan take1 photo.jpg_large own.png clip.mp4 raw.CR3 art.kra new.jxl pipe.png 2.webp"
    assert code == 0 and not [name for name in named.split() if f"in/{name}" not in said]
    assert not [name for name in ("notes.txt", "._1.png", "Thumbs.db") if name in said]
    assert ("in/sub/2.png" in said) == ("--frames" in job) and not [name for name in files("out") if "own" in name]


def test_a_pipe_named_as_input_or_output_is_refused(command):
    make("a.png", "c.png")
    for name in ("b.png", "a-lines.png"):
        os.mkfifo(name)
    code, lines = command("extract", "a.png", "b.png", "c.png")
    assert code == 1 and "b.png: not a regular file" in lines[1] and lines[-1] == "1 drawn, 0 already done, 2 failed"


def test_repeating_a_wildcard_draws_what_is_left(command):
    make("a.png", "b.png", "more/c.png")
    assert command("extract", *sorted(Path().iterdir()))[0] == 0
    make("d.png")
    code, (notice, summary) = command("extract", *sorted(Path().iterdir()))
    assert code == 0 and notice.endswith("own drawings: more-lines") and summary == "1 drawn, 3 already done, 0 failed"
    assert command("extract", *sorted(Path().glob("*.png")), "--overwrite")[0] == 0 and len(files(".")) == 8


def test_frames_beside_their_clip_are_not_taken_for_pictures(command):
    Path("in").mkdir()
    save_clip("in/a.mp4", [numbered(0)])
    command("extract", "in/a.mp4", "--format", "png")
    assert command("extract", "in", "-o", "out")[0] == 0 and files("out") == ["a.mp4"]
    assert "no pictures found" in command("dataset", "in", "-o", "data")[1][0]
    assert command("extract", "in/a-lines", "-o", "again")[0] == 0 and files("again") == ["000001.png"]


def test_a_data_set_inside_the_folder_is_not_input(command):
    make("in/a.png")
    command("dataset", "in", "-o", "in/first")
    assert command("dataset", "in", "-o", "in/second")[1][-1].endswith("1 rows in in/second")
    assert command("dataset", "in/first/images", "-o", "third")[1] == [
        "1 drawn, 0 already done, 0 failed; 1 rows in third"
    ]


@pytest.mark.parametrize("colour", ["grey", "red"])
def test_a_painting_over_a_drawing_is_the_artists(command, colour):
    make("in/a.jpg")
    command("extract", "in", "-o", "in")
    paint_over("in/a.png", colour)
    painting = Path("in/a.png").read_bytes()
    assert command("extract", "in", "-o", "out") == (0, ["2 drawn, 0 already done, 0 failed"])
    assert command("extract", "in", "-o", "in", "--overwrite")[0] == 1 and Path("in/a.png").read_bytes() == painting


@pytest.mark.parametrize("format_", FORMATS)
def test_any_change_to_a_drawing_breaks_its_seal(extractor, tmp_path, format_):
    extractor.draw(scene(32)).save(path := tmp_path / f"a.{format_}")
    assert is_sealed(path)
    if format_ == "png":
        Image.open(path).verify()
    path.write_bytes(path.read_bytes() + b" ")
    assert not is_own_drawing(path)


def test_released_drawings_are_known_and_kept(command):
    zipfile.ZipFile(RELEASED).extractall()
    drawings = {path: path.read_bytes() for path in Path("drawn").rglob("*.*")}
    assert len(drawings) == 9 and all(map(is_own_drawing, drawings))
    code, lines = command("extract", "in", "-o", "drawn")
    assert code == 1 and "another version; use --overwrite" in lines[0]
    assert {path: path.read_bytes() for path in drawings} == drawings
    paint_over("drawn/a.png", "red")
    assert not is_own_drawing(Path("drawn/a.png"))


@pytest.mark.parametrize(
    ("arguments", "stem"), [("in/a.tif", "in/a-lines/a"), ("in -o out", "out/a"), ("in/a.tif -o b.png", "b")]
)
def test_every_page_of_a_tiff_is_drawn(command, arguments, stem):
    make("in/a.tif", append_images=[scene(33), scene(34)])
    assert command("extract", *arguments.split()) == (0, ["3 drawn, 0 already done, 0 failed"])
    assert [Image.open(f"{stem}{page}.png").width for page in ("", "_p2", "_p3")] == [32, 33, 34]
    Path(f"{stem}_p2.png").unlink()
    assert command("extract", *arguments.split()) == (0, ["1 drawn, 2 already done, 0 failed"])


@pytest.mark.parametrize(("name", "made"), [("a.png", "a-lines.gif"), ("a.webp", "a-lines.gif"), ("a", "a-lines.mp4")])
def test_a_clip_is_known_by_its_content(command, name, made):
    save_clip("clip.mp4", [numbered(0), numbered(1)])
    if Path(name).suffix:
        make(name, append_images=[scene(32).rotate(90)], save_all=True)
    else:
        Path("clip.mp4").rename(name)
    assert command("extract", name) == (0, [f"wrote {made}"])
