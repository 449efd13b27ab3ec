"""The recipe of the shipped weights. The runs here use made-up data, and a few steps."""

import hashlib
import json
import shutil
import sys
from dataclasses import asdict, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import ink_of, pair, save_pairs, scene, sketch
from PIL import Image

import linework
from linework.runtime.model import Model
from linework.training import export, loop, run, run_folder
from linework.training.config import PRESETS, Material
from linework.training.data.library import Library
from linework.training.synthesis.art.dissection import dissect
from linework.training.synthesis.crops import SceneStream
from linework.training.synthesis.scenes import Scenes
from linework.training.tasks.anchor import AnchorTask, outlined_paintings, snapshot_saver
from linework.training.tasks.detector import DetectorTask
from linework.training.tasks.renderer import JointTask, RendererTask

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "recipes"))

import reproduce  # noqa: E402
from manifest import DataSet, read_manifest  # noqa: E402

MANIFEST, RUNS = reproduce.read_config(ROOT / "recipes/shipped.toml")
CONFIG = """
manifest = "data.toml"
[[run]]
name = "tiny"
preset = "smoke"
sets = ["open"]
inputs = ["{data}/open/pairs"]
options = { outlined = "{data}/open/pairs/color", finder-steps = 3, pen-steps = 1, joint-steps = 1, anchor-steps = 2 }
install = { "model.style" = "weights" }
"""


def test_the_recipe_installs_every_shipped_network():
    package = ROOT / "src/linework"
    folders = {path.parent for pattern in ("*.onnx", "*.safetensors") for path in package.rglob(pattern)}
    assert folders == {ROOT / folder for each in RUNS for folder in each.install.values()}


def test_every_set_is_credited_and_none_is_for_measuring():
    sets = read_manifest(MANIFEST)
    assert all(each.source and each.licence and len(each.sha256) == 64 for each in sets)
    assert not any({"test", "research"} & {*Path(each.path).parts} for each in sets)
    assert all(any(Path(one.path).is_relative_to(wanted) for one in sets) for each in RUNS for wanted in each.sets)


@pytest.mark.parametrize("smoke", [False, True])
def test_linework_train_takes_every_run_and_the_lengths_are_the_model_cards(command, monkeypatch, smoke):
    settings = {}
    for each in RUNS:
        monkeypatch.setattr(run, "train", lambda _, given, *__, name=each.name: settings.update({name: given}))
        words = each.command(smoke, data=Path("data"), runs=Path("runs"), recipes=ROOT / "recipes")
        assert command(*words[words.index("train") :]) == (0, [])
    art, card = settings["art"], (ROOT / "docs/model-card.md").read_text()
    lengths = art.finder.steps, art.pen.steps, art.joint_steps, art.anchor_steps
    assert max(lengths) <= 20 if smoke else all(f" {steps:,}" in card for steps in lengths)


@pytest.fixture
def recipe(command, tmp_path):
    """The config, beside a data folder whose one set has a `test` folder that is no part of it."""
    for folder in ("data/open/pairs", "data/open/pairs/test"):
        save_pairs(Path(folder), [pair(0, 320)])
    checksum = DataSet("open/pairs", "", "", without=["test"]).checksum(Path("data"))
    Path("recipes").mkdir()
    Path("recipes/tiny.toml").write_text(CONFIG)
    Path("recipes/data.toml").write_text(
        f'[[set]]\npath = "open/pairs"\nwithout = ["test"]\nsource = "here"\nlicence = "CC0"\nsha256 = "{checksum}"'
    )
    return Path("recipes/tiny.toml")


def test_a_checksum_is_that_of_sha256sums_listing(tmp_path):
    (tmp_path / "a").write_bytes(b"")
    listing = b"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  a\n"
    assert DataSet("a", "", "").checksum(tmp_path) == hashlib.sha256(listing).hexdigest()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda folder: sketch().save(folder / "sketch/0.png"), "not the manifest's"),
        (lambda folder: sketch().save(folder / "sketch/1.png"), "not the manifest's"),
        (lambda folder: (folder / "sketch/0.png").rename(folder / "sketch/1.png"), "not the manifest's"),
        (shutil.rmtree, "missing; it comes from here"),
    ],
)
def test_other_data_is_refused_before_training(recipe, change, cause):
    change(Path("data/open/pairs"))
    with pytest.raises(linework.LineworkError, match=cause):
        reproduce.reproduce(recipe, Path("data"), Path("runs"), [], False, None)
    assert not Path("runs").exists()


def test_a_run_sees_only_verified_files_takes_every_stage_and_is_installed(recipe, command, monkeypatch):
    def in_this_process(words, **_):
        return SimpleNamespace(returncode=command(*words[3:])[0])

    monkeypatch.setattr(reproduce, "subprocess", SimpleNamespace(run=in_this_process))
    monkeypatch.setattr(export, "ranked", lambda *_: Model.shipped())  # exporting is slow, and has its own test
    monkeypatch.setattr(loop, "_validate", lambda *_: "")
    save_pairs(Path("data/open/unlisted"), [pair(1)])
    reproduce.reproduce(recipe, Path("data"), Path("runs"), [], False, Path())
    assert [path.parent.name for path in sorted(Path("runs/tiny-data").rglob("*.png"))] == ["color", "sketch"]
    assert loop.load_checkpoint(Path("runs/tiny/anchor.pt"))["step"] == 2
    assert {path.stem: path.read_bytes() for path in Path("weights").iterdir()} == Model.shipped().graphs


def test_only_outlined_paintings_are_anchors(tmp_path):
    scene(outline=0).save(tmp_path / "lineless.png")
    Image.new("RGB", (99, 99)).save(tmp_path / "blank.png")
    with pytest.raises(linework.LineworkError, match="no picture has dark outlines"):
        outlined_paintings(tmp_path, 64)
    pair(0)[0].save(tmp_path / "outlined.png")
    assert np.array_equal(outlined_paintings(tmp_path, 64), [pair(0)[0]])


def test_the_anchor_loss_pulls_the_detector_back_to_its_snapshot(tmp_path):
    sheet = dissect(np.array(scene()), ink_of(sketch()))
    streams = [SceneStream(Scenes(Library([sheet])), (0,), 1)] * 2
    detection = DetectorTask(*streams, 48)
    save, bias = snapshot_saver(detection, tmp_path / "a.pt"), detection.detector.head.bias
    for progress in (0.3, 0.65, 1):
        bias.data[:4] = progress
        save(progress)
    joint = JointTask(detection, RendererTask(*streams, 48, detection, None), 48)
    task = AnchorTask(joint, tmp_path / "a.pt", [np.array(scene())], (0,))
    batch = loop._batch(task, range(2), "cpu")
    (loss := task(batch)["anchor"]).backward()
    assert loss > 0.01 and (bias.grad[:4] > 0).all() and all(p.grad is None for p in task.snapshot.parameters())
    bias.data[:4] = 0.65
    assert task(batch)["anchor"] == 0


def test_a_released_run_folder_resumes(tmp_path):
    (tmp_path / "config.json").write_text(
        json.dumps(
            {
                "pairs": [str(tmp_path.resolve())],
                "line_art": None,
                "paintings": None,
                "portraits": None,
                "teacher": None,
            }
            | {"finder": {"steps": 52000, "batch": 8, "crop": 144, "learning_rate": 0.002}}
            | {"pen": {"steps": 13000, "batch": 8, "crop": 96, "learning_rate": 0.002}}
            | {"joint_steps": 4000, "perceptual": True, "window": 400, "seed": 0, "start": None}
        )
    )
    material = Material((tmp_path,))
    run_folder.check(tmp_path, asdict(material) | asdict(PRESETS["default"]))
    with pytest.raises(linework.LineworkError, match="outlined"):
        run_folder.check(tmp_path, asdict(replace(material, outlined=tmp_path)) | asdict(PRESETS["default"]))
