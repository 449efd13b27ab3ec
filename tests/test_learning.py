import json
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from hypothesis import example, given
from hypothesis import strategies as st
from pictures import agreement, ink_of, pair, patch, save_pairs, scene, sketch
from PIL import Image, ImageDraw

import linework
from linework.imaging.measuring import measure
from linework.models.detector import ContextEncoder, LineDetector, conditioned
from linework.models.perceptual import Perceptual
from linework.models.renderer import ReferenceEncoder, Renderer
from linework.runtime.model import Model
from linework.training import loop, run_folder
from linework.training.config import PRESETS, Schedule
from linework.training.data.library import Library
from linework.training.quantising import feeds_of
from linework.training.synthesis import strokes
from linework.training.synthesis.art.dissection import dissect
from linework.training.synthesis.crops import SceneStream
from linework.training.synthesis.pens import PenStyle, self_reference
from linework.training.synthesis.scenes import Scenes
from linework.training.tasks.detector import DetectorTask
from linework.training.tasks.renderer import JointTask, RendererTask

SEEDS = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def sheet():
    return dissect(np.array(scene()), ink_of(sketch(3, solids=True)))


@pytest.fixture(scope="module")
def scenes(sheet):
    return Scenes(Library([sheet], [sheet], [sheet], [sheet]))


def test_a_drawing_taken_apart_can_be_inked_again(sheet):
    again = np.maximum(strokes.inked(sheet.strokes, sheet.ink.shape), sheet.solid / 255)
    truth = ink_of(sketch(3, solids=True))
    assert np.abs(again - truth).sum() < 0.1 * truth.sum()
    assert sheet.solid[237, 77] == 255 and sheet.ink[237, 77] == 0


def test_a_heavy_outline_among_fine_lines_stays_one_stroke():
    drawing = sketch(2)
    ImageDraw.Draw(drawing).line((20, 290, 140, 200), 0, 8)
    assert not dissect(np.array(scene()), ink_of(drawing)).solid.any()


@given(st.floats(0.6, 2), st.floats(-0.5, 0.5), st.floats(-200, 200))
@example(0.6, 0.3, 165)  # sees beyond the first mirror image
def test_strokes_stay_on_their_ink_under_any_framing(sheet, zoom, skew, shift):
    moved = sheet.warped(np.array([[zoom, skew, shift], [-skew, zoom, -shift]]), (300, 300))
    assert agreement(255 - moved.ink, 255 - 255 * strokes.inked(moved.strokes, (300, 300)), 1) > 0.97


@given(st.floats(2, 7), SEEDS)
def test_a_self_reference_keeps_the_pen_and_moves_the_lines(sheet, width, seed):
    ink = PenStyle(width).ink(sheet.strokes, np.ones(len(sheet.strokes)), sheet.ink.shape)
    reference = self_reference(np.random.default_rng(seed), ink)
    assert measure(reference).width == pytest.approx(width, rel=0.25)
    assert np.abs(reference - ink).sum() > 0.5 * ink.sum()


@given(SEEDS)
def test_a_scene_depends_on_its_seed_alone(scenes, seed):
    a, b = (scenes.draw(np.random.default_rng(seed)) for _ in range(2))
    assert np.array_equal(a.layers, b.layers) and np.isfinite(a.thumbnail).all() and np.isfinite(a.sheet.strokes).all()


def test_the_perceptual_loss_is_zero_only_for_the_truth(offline_hub):
    loss, ink = Perceptual(torch.device("cpu")), torch.from_numpy(ink_of(sketch(side=64)))[None, None]
    assert loss(ink, ink) == 0 < loss(ink.flip(3), ink)


def test_training_lowers_the_loss_and_resumes_exactly(scenes, tmp_path, monkeypatch):
    def task():
        torch.manual_seed(0)
        return DetectorTask(*[SceneStream(scenes, (0,), 4)] * 2, crop=48)

    def loss(of):
        return sum(of(loop._batch(of, range(16), "cpu")).values())

    accelerator, schedule = Accelerator(cpu=True), Schedule(12, 2, 48, 2e-2)
    loop.fit(whole := task(), schedule, accelerator, tmp_path / "whole.pt")
    assert loss(whole) < loss(task())

    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)
    monkeypatch.setattr(loop, "_validate", lambda *_: "")
    killed = task()
    killed.example = lambda number, validation, example=killed.example: example([*range(10)][number], validation)
    with pytest.raises(IndexError):
        loop.fit(killed, schedule, accelerator, tmp_path / "cut.pt")
    loop.fit(resumed := task(), schedule, accelerator, tmp_path / "cut.pt")
    assert all(torch.equal(a, b) for a, b in zip(whole.parameters(), resumed.parameters(), strict=True))


def test_train_makes_a_style_whose_graphs_match_the_torch_networks(command, tmp_path):
    run = ("train", save_pairs(tmp_path / "pairs", [pair(0, 320)]), "-o", "run", "--preset", "smoke", "--device", "cpu")
    assert command(*run)[0] == 0
    assert json.loads(Path("run/config.json").read_text())["finder"]["steps"] == 20
    assert Image.open("run/finder.png").width > 0 and Image.open("run/pen.png").width > 0
    assert patch(linework.extract(scene(), sketch(), "run/model.style")).shape == (32, 44)
    assert "other settings (seed)" in command(*run, "--seed", 1)[1][0]

    detection = DetectorTask(None, None, 0)
    rendering = RendererTask(None, None, 0, detection, None)
    JointTask(detection, rendering, 0).load_state_dict(loop.load_checkpoint(Path("run/joint.pt"))["lesson"])
    rendering.load_state_dict(loop.load_checkpoint(Path("run/renderer.pt"))["lesson"])
    model, picture = linework.Style.load("run").model, np.array(scene())
    assert not any(str(Path(linework.__file__).parent).encode() in graph for graph in model.graphs.values())
    fed = {graph: feeds[-1] for graph, feeds in feeds_of(Model.shipped(), [picture]).items() if graph != "eyes"}
    fed["encoder"] = {"ink": ink_of(sketch())}
    given = {name: torch.from_numpy(each.copy()).float() for feed in fed.values() for name, each in feed.items()}
    with torch.no_grad():
        expected = {
            "surveyor": detection.context_encoder(given["survey"][None]),
            "encoder": rendering.encoder(given["ink"][None, None]),
            "finder": detection.detector.cells(given["picture"].permute(2, 0, 1)[None], given["context"]),
            "steering": conditioned(given["logits"], given["controls"].view(1, 2, 1, 1))[0].sigmoid() * 255,
            "pen": rendering.renderer.cells(given["planes"][None], given["nib"].view(1, 4, 1, 1), given["code"])[
                0
            ].clamp(0, 1)
            * 255,
        }
    for graph, slack in {"surveyor": 1e-4, "encoder": 1e-4, "steering": 1.01}.items():
        assert np.allclose(model.run(graph, "cpu", **fed[graph]), expected[graph], atol=slack)
    for graph in ("finder", "pen"):  # which round every layer to 8 bits
        miss = model.run(graph, "cpu", **fed[graph]) - expected[graph].numpy()
        assert miss.std() < 0.1 * expected[graph].std()


def test_training_can_start_from_the_shipped_model(command, tmp_path):
    run = ("train", save_pairs(tmp_path / "pairs", [pair(0, 320)]), "--preset", "smoke", "--device", "cpu")
    assert command(*run, "-o", "run", "--start", "ink")[0] == 0
    assert agreement(linework.extract(scene(), style="run"), linework.extract(scene())) > 0.95
    learned = Path(__file__).with_name("released") / "2-freehand.style"
    assert "--start takes" in command(*run, "-o", "other", "--start", learned)[1][0]


def test_a_run_from_before_the_joint_stage_resumes(tmp_path):
    settings = asdict(PRESETS["default"])
    run_folder.claim(tmp_path, {key: value for key, value in settings.items() if key not in ("joint_steps", "start")})
    run_folder.check(tmp_path, settings)
    with pytest.raises(linework.LineworkError, match="seed"):
        run_folder.check(tmp_path, settings | {"seed": 1})


def test_a_slow_machine_ends_the_schedule_when_time_is_up(scenes, tmp_path, monkeypatch):
    task, reached = DetectorTask(*[SceneStream(scenes, (0,), 4)] * 2, crop=48), []
    task.reach, task.validation_examples = reached.append, 2
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: len(reached)))  # a second for each step
    loop.fit(task, Schedule(1000, 1, 48, 1e-3), Accelerator(cpu=True), tmp_path / "a.pt", seconds=4)
    assert reached == [0, 0.25, 0.5, 0.75] and loop.load_checkpoint(tmp_path / "a.pt")["step"] == 4


def test_a_version_1_checkpoint_gives_its_networks_their_present_names(tmp_path):
    detection = DetectorTask(None, None, 0)
    joint = JointTask(detection, RendererTask(None, None, 0, detection, None), 0)
    networks = {
        "finding.surveyor": ContextEncoder(),
        "finding.finder": LineDetector(),
        "inking.encoder": ReferenceEncoder(),
        "inking.pen": Renderer(),
    }
    stored = {f"{name}.{key}": value for name, each in networks.items() for key, value in each.state_dict().items()}
    torch.save({"version": 1, "lesson": stored}, tmp_path / "joint.pt")
    joint.load_state_dict(loop.load_checkpoint(tmp_path / "joint.pt")["lesson"])
    assert torch.equal(joint.rendering.renderer.stem.weight, stored["inking.pen.stem.weight"])
