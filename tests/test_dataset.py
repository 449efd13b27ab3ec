import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import ball_stroke, scene, sketch
from PIL import Image

import linework
from linework.io.reading import read
from linework.jobs.dataset.building import _entries
from linework.jobs.dataset.recipe import Recipe
from linework.pipelines.cache import ImageCache
from linework.runtime.model import Model

NAMES = ["a.jpg", "a.png", "train/test_1.png", '线稿 é/<b>&"x [1].png']


@pytest.fixture
def pictures(command):
    for name in NAMES:
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        scene(96).save(Path("in", name))
    Path("in/a.txt").write_bytes('\ufeffa "cat",\r\n猫\r\n'.encode())


def rows_of(folder):
    return [json.loads(line) for line in Path(folder, "metadata.jsonl").read_text().splitlines()]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def load(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    return lambda *builder, **where: datasets.load_dataset(*builder, cache_dir=str(tmp_path / "cache"), **where)


def test_hugging_face_loads_the_folder_and_the_shards(command, pictures, load):
    assert command("dataset", "in", "-o", "out", "--styles", 2, "--background", "black", "--shard-size", 3)[0] == 0
    splits = load("imagefolder", data_dir="out")
    assert list(splits) == ["train"] and list(splits["train"]["source"]) == sorted(NAMES * 2)
    assert list(splits["train"]["text"]) == ['a "cat",\n猫'] * 4 + [""] * 4
    packed = load("webdataset", data_dir="out/shards")["train"]
    assert len(list(Path("out/shards").iterdir())) == 3
    for row, sample in zip(splits["train"], packed, strict=True):
        assert row["image"].size == row["conditioning_image"].size and np.median(row["conditioning_image"]) == 0
        assert np.array_equal(row["conditioning_image"], sample["conditioning.png"])
        assert np.array_equal(row["image"], sample["jpg"]) and row["style"] == sample["json"]["style"]


def test_a_picture_gets_the_same_styles_in_any_company_and_others_with_another_seed(command, pictures):
    command("dataset", "in", "-o", "all", "--styles", 3)
    Path("in/a.jpg").unlink()
    command("dataset", "in", "-o", "fewer", "--styles", 3)
    command("dataset", "in", "-o", "seeded", "--styles", 3, "--seed", 1)
    assert rows_of("fewer") == rows_of("all")[3:] != rows_of("seeded")
    assert len({row["style"] for row in rows_of("all")}) == 12


def test_it_resumes_and_names_what_it_cannot_read(command, pictures):
    run = ("dataset", "in", "-o", "in/out", "--styles", 2)
    command(*run)
    whole = contents("in/out")
    for lost in ("metadata.jsonl", "conditioning/a-1.png"):
        Path("in/out", lost).unlink()
    Path("in/bad.png").write_bytes(b"no picture")
    scene(64).save("in/c.png")
    Path("in/c.txt").write_text("é", "utf-16")
    code, (bad, caption, summary) = command(*run)
    assert code == 1 and "bad.png" in bad and "c.txt: the caption is not UTF-8" in caption
    assert summary.startswith("1 drawn, 3 already done, 2 failed; 8 rows") and contents("in/out") == whole


def test_nothing_is_replaced_without_being_asked(command, pictures):
    command("dataset", "in", "-o", "out")
    assert "other settings" in command("dataset", "in", "-o", "out", "--seed", 1)[1][0]
    Path("out/metadata.jsonl").write_text("my own captions")
    assert "not as linework left it" in command("dataset", "in", "-o", "out")[1][0]
    assert Path("out/metadata.jsonl").read_text() == "my own captions"
    assert command("dataset", "in", "-o", "out", "--overwrite")[0] == 0 and len(rows_of("out")) == 4
    for pictures, out in (("in", "in"), ("out/images", "out")):
        assert "among its own inputs" in command("dataset", pictures, "-o", out, "--overwrite")[1][0]


def test_the_target_is_upright_and_without_camera_data(command):
    Path("in").mkdir()
    exif = Image.Exif()
    exif[0x112], exif[0x10F] = 6, "secret maker"
    scene(96).crop((0, 0, 96, 64)).save("in/a.jpg", exif=exif)
    command("dataset", "in", "-o", "out")
    assert Image.open("out/images/a.jpg").size == Image.open("out/conditioning/a-0.png").size == (64, 96)
    assert b"secret" not in Path("out/images/a.jpg").read_bytes()


def test_references_give_the_same_drawings_as_extract(command):
    for folder in ("in", "hands"):
        Path(folder).mkdir()
    scene(400).save("in/a.png")
    for width in (2, 5):
        sketch(width, solids=width == 5).save(f"hands/{width}.png")
    command("dataset", "in", "-o", "out", "--references", "hands", "--styles", 2)
    for row in rows_of("out"):
        expected = linework.extract("in/a.png", Path("hands", row["style"].removeprefix("-r ")))
        assert np.array_equal(Image.open(Path("out", row["conditioning_image_file_name"])), expected)
    command("dataset", "in", "-o", "one", "-r", "hands/5.png", "--styles", 3)
    widths = [ball_stroke(Image.open(path))[0] for path in Path("one/conditioning").iterdir()]
    assert widths == pytest.approx([5] * 3, rel=0.4) and len(set(widths)) == 3


@pytest.mark.parametrize("side", [200, 800])
def test_ten_styles_differ_and_run_the_finder_once(monkeypatch, side):
    picture, graphs, run = read(scene(side)), [], Model.run
    monkeypatch.setattr(
        Model, "run", lambda self, graph, *rest, **inputs: graphs.append(graph) or run(self, graph, *rest, **inputs)
    )
    shared, picks = ImageCache(picture.on()), Recipe.of(10, 0, None, [], None, "white", "cpu").picks("a", (side, side))
    amounts = [pick.extractor.draw(picture, shared).ink.sum() * pick.darkness for pick in picks]
    assert graphs.count("finder") == graphs.count("surveyor") == 1
    assert len(set(amounts)) == 10 and max(amounts) > 2.5 * min(amounts)


@given(
    st.sets(
        st.from_regex(r"(val/|Val/|val\+/)?(a|A|a\.jpg|a-2|test|test\+)\.(png|jpg|PNG)", fullmatch=True), min_size=1
    )
)
def test_no_two_pictures_share_a_name(names):
    entries = _entries(Path("in"), [Path("in", name) for name in sorted(names)])
    assert len({entry.stem.casefold() for entry in entries}) == len(names)
