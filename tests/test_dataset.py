import io
import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import ball_stroke, scene, sketch
from PIL import Image

import linework
from linework.io.reading import read
from linework.jobs.dataset.recipe import Recipe
from linework.jobs.dataset.records.entry import Entry
from linework.jobs.dataset.records.matching import named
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
    amounts = [pick.draw(picture, shared).ink.sum() for pick in picks]
    assert graphs.count("finder") == graphs.count("surveyor") == 1
    assert len(set(amounts)) == 10 and max(amounts) > 2.5 * min(amounts)


@given(
    st.sets(
        st.from_regex(r"(val/|Val/|val\+/)?(a|A|a\.jpg|a-2|test|test\+)\.(png|jpg|PNG)", fullmatch=True), min_size=1
    )
)
def test_no_two_pictures_share_a_name(names):
    wanted = [Entry(name, name.rpartition(".")[0]) for name in sorted(names)]
    first = [entry.stem for entry in named(wanted)]
    second = [entry.stem for entry in named(wanted, taken=first)]
    assert len({stem.casefold() for stem in first + second}) == 2 * len(names)


def test_captions_come_from_metadata_files_unless_a_picture_has_its_own(command, pictures):
    rows = [
        {"file_name": "a.png", "text": "loses to a.txt"},
        {"file_name": ".\\train\\test_1.png", "caption": ["one\u2028line", "another"]},
        {"file_name": '线稿 e\u0301/<b>&"x [1].png', "text": "loses to the nearer file"},
        {"file_name": "gone.png", "text": "no picture"},
    ]
    lines = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    Path("in/metadata.jsonl").write_bytes(lines.encode("utf-8-sig"))
    Path("in/线稿 é/metadata.jsonl").write_text(json.dumps({"file_name": '<b>&"x [1].png', "prompt": "猫"}))
    code, (notice, _) = command("dataset", "in", "-o", "out")
    assert code == 0 and "2 captions fit no picture or repeat one" in notice
    assert [row["text"] for row in rows_of("out")] == ['a "cat",\n猫'] * 2 + ["one\u2028line", "猫"]
    before = contents("out")
    Path("in/metadata.jsonl").write_bytes(lines.encode() + b"\n{cut")
    code, (line,) = command("dataset", "in", "-o", "out")
    assert code == 1 and "metadata.jsonl: line 8" in line and contents("out") == before


def encoded(format_, **options):
    scene(48).save(file := io.BytesIO(), format_, **options)
    return file.getvalue()


def chunk(kind, data):
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)


def segment(marker, data):
    return bytes([0xFF, marker]) + (len(data) + 2).to_bytes(2) + data


def test_only_pixels_leave(command):
    secret = b"+51.5000-000.1200/" * 3
    jpeg, progressive, png = encoded("JPEG"), encoded("JPEG", progressive=True), encoded("PNG")
    last_scan = progressive.rindex(b"\xff\xda")
    lossless = {
        "plain.jpg": jpeg,
        "plain-png.png": png,
        "segment.jpg": jpeg[:20] + segment(0xEB, secret) + jpeg[20:],
        "thumbnail.jpg": jpeg[:2] + segment(0xE0, jpeg[6:18] + bytes([18, 1]) + secret) + jpeg[20:],
        "gap.jpg": jpeg[:20] + secret + jpeg[20:],
        "appended.jpg": jpeg + secret + jpeg,
        "between-scans.jpg": progressive[:last_scan] + segment(0xFE, secret) + progressive[last_scan:],
        "chunk.png": png[:33] + chunk(b"prVt", secret) + png[33:],
        "late-text.png": png[:-12] + chunk(b"tEXt", b"where\0" + secret) + png[-12:],
        "spare-data.png": png[:-12] + chunk(b"IDAT", secret) + png[-12:],
        "appended-png.png": png + secret,
        "misnamed.png": jpeg + secret,
    }
    Path("in").mkdir()
    for name, content in (lossless | {"after-the-scan.jpg": jpeg[:-2] + secret + jpeg[-2:]}).items():
        Path("in", name).write_bytes(content)
    assert command("dataset", "in", "-o", "out")[0] == 0
    assert not [name for name, content in contents("out").items() if secret[:18] in content]
    for name in lossless:
        assert np.array_equal(Image.open(f"out/images/{name}"), Image.open(f"in/{name}")), name
    assert Path("out/images/plain.jpg").read_bytes() == jpeg and Path("out/images/plain-png.png").read_bytes() == png
