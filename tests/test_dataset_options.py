import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import scene
from PIL import Image

import linework
from linework.io.picture import Picture
from linework.io.reading import read
from linework.jobs.dataset.cropping import cropped
from linework.jobs.dataset.records.entry import Entry
from linework.jobs.dataset.records.splitting import with_splits
from linework.jobs.dataset.sampling import SHADED, Touches, samples


def add(folder, *names):
    Path(folder).mkdir(exist_ok=True)
    for name in names:
        scene(96).crop((0, 16, 96, 80)).save(Path(folder, f"{name}.png"))


def sources(split):
    return {json.loads(line)["source"] for line in Path("out", split, "metadata.jsonl").read_text().splitlines()}


def test_pictures_are_cropped_and_then_drawn_with_the_given_detail(command):
    add("in", "a")
    assert command("dataset", "in", "-o", "out", "-s", "ink", "--size", 64, "--detail", 0.9)[0] == 0
    image = Image.open("out/images/a.png")
    assert np.array_equal(image, np.asarray(Image.open("in/a.png"))[:, 16:80])
    assert np.array_equal(Image.open("out/conditioning/a-0.png"), linework.extract(image, detail=0.9))
    assert "--detail 0.9" in Path("out/metadata.jsonl").read_text()
    for other in (["--size", 48, "--detail", 0.9], ["--size", 64]):
        assert "other settings" in command("dataset", "in", "-o", "out", "-s", "ink", *other)[1][0]


@given(*[st.integers(1, 90)] * 4)
def test_a_crop_has_the_size_and_takes_no_colour_from_clear_pixels(height, width, across, down):
    alpha = (np.indices((height, width))[1] >= width // 2) * np.uint8(255)
    picture = cropped(Picture(np.dstack([alpha, ~alpha, ~alpha]), alpha), (across, down))
    assert picture.colour.shape == (down, across, 3) and (picture.colour[picture.alpha > 0] == (255, 0, 0)).all()


@pytest.mark.parametrize(
    "option", [("--size", "A4"), ("--size", 3), ("--size", 99999), ("--validation", 1), ("--detail", 2)]
)
def test_a_bad_option_gets_one_line_and_writes_nothing(command, option):
    add("in", "a")
    code, lines = command("dataset", "in", "-o", "out", *option)
    assert code == 1 and len(lines) == 1 and not list(Path("out").rglob("*.*"))


def test_hugging_face_finds_both_splits_and_growth_moves_no_picture(command, tmp_path, monkeypatch):
    import datasets

    add("in", *"abcd")
    options = "dataset", "in", "-o", "out", "-s", "ink", "--styles", 2
    assert command(*options, "--validation", 0.25, "--shard-size", 4)[0] == 0
    train, validation = sources("train"), sources("validation")
    add("in", *"efgh")
    assert "4 drawn, 4 already done" in command(*options)[1][-1]
    assert train < sources("train") and validation < sources("validation")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    splits = datasets.load_dataset("imagefolder", data_dir="out", cache_dir=str(tmp_path / "cache"))
    assert splits.num_rows == {"train": 12, "validation": 4} and splits["validation"][0]["conditioning_image"].size == (
        96,
        64,
    )
    assert [len(list(Path("out", split, "shards").iterdir())) for split in splits] == [3, 1]

    validation = sources("validation")
    Path("out/.linework.json").unlink()
    assert command(*options, "--validation", 0.25, "--overwrite")[0] == 0 and sources("validation") == validation


def test_a_data_set_without_splits_is_not_given_any(command):
    add("in", "a", "b")
    command("dataset", "in", "-o", "out", "-s", "ink")
    code, lines = command("dataset", "in", "-o", "out", "-s", "ink", "--validation", 0.5, "--overwrite")
    assert code == 1 and "without a validation share" in lines[0] and sources("") == {"a.png", "b.png"}


@given(st.integers(2, 40), st.integers(0, 40), st.floats(0.01, 0.5))
def test_the_share_is_met_as_a_data_set_grows_and_pages_stay_together(first, more, share):
    entries = [Entry(f"{name}.tif", f"{name}-{page}", page) for name in range(first + more) for page in range(2)]
    held = with_splits(entries[: 2 * first], [], share, 0)
    grown = with_splits(held + entries[2 * first :], held, share, 0)
    assert grown[: 2 * first] == held and [each.split for each in grown[::2]] == [each.split for each in grown[1::2]]
    assert sum(each.split == "validation" for each in grown[::2]) == max(1, round(share * (first + more)))


@given(st.integers(0, 2**32))
def test_ten_samples_differ_in_density_blacks_shading_and_looseness(seed):
    ten = list(samples(np.random.default_rng(seed), 10, (512, 512), SHADED))
    assert np.ptp([each.controls["detail"] for each in ten]) > 0.5
    assert {0, 0.5} < {each.controls.get("fill", 0.5) for each in ten}
    assert (
        sum("tones" in each.controls for each in ten) == 2
        and sum(each.touches.hatching is not None for each in ten) == 1
    )
    assert 2 <= sum(each.touches.looseness > 0 for each in ten) <= 3


def test_hatching_darkens_the_shade_and_a_loose_hand_keeps_strokes_in_place():
    sheet = linework.Extractor(tones="grey", line_px=2).sheet(read(scene(160)))
    bare = replace(sheet, tones=())
    plain, is_shade = bare.ink(), sheet.tones[-1].at((160, 160)) > 250
    assert Touches(hatching=0.8).ink_of(sheet, 2)[is_shade].mean() > plain[is_shade].mean() + 25
    loose = Touches(looseness=1).ink_of(bare, 2)
    assert np.mean(loose[plain > 200] > 60) > 0.97 and np.count_nonzero(loose > 30) > 1.1 * np.count_nonzero(plain > 30)
