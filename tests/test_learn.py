import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import ink_of, pair, save_pairs, sketch
from PIL import Image
from test_extras import PLAIN_INSTALL

import linework
from linework.frontends.studio.state import pairs
from linework.imaging.measuring import measure
from linework.jobs import learn
from linework.runtime.inputs import context_thumbnail
from linework.runtime.model import Model, pixel_shuffle
from linework.training import export, finetuning
from linework.training.data.pairs import Pair
from linework.training.losses import histogram_loss

pytestmark = pytest.mark.usefixtures("offline_hub")


@pytest.fixture(scope="module")
def learned(tmp_path_factory, offline_hub):
    folder, said = tmp_path_factory.mktemp("learned"), []
    save_pairs(folder / "pairs", [pair(seed, 352, wash=True) for seed in range(8)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("linework.training.finetuning._CROP", 64)
        learn.learn(folder / "pairs", folder / "wash.style", said.append, steps=200, device="cpu")
    return folder / "wash.style", "\n".join(said)


def test_learning_reports_its_gain_on_pairs_kept_back(learned):
    style, said = learned
    before, after = map(float, re.findall(r"LPIPS ([.\d]+)", said))
    assert after < before and "2 pairs kept back" in said
    assert sorted(path.name for path in style.parent.iterdir()) == ["pairs", "wash-preview.png", "wash.style"]


def test_a_learned_style_shades_as_the_artist_does_on_bare_paper(learned):
    colour, truth = pair(99, 352, wash=True)
    drawing, true = np.asarray(linework.extract(colour, style=learned[0])), np.asarray(truth)
    assert 110 < np.median(drawing[true == 150]) < 200
    assert np.mean(drawing[true == 255] == 255) > 0.8


def test_a_learned_style_draws_without_torch(learned, tmp_path):
    pair(0)[0].save(tmp_path / "a.png")

    subprocess.run([sys.executable, "-c", PLAIN_INSTALL, "extract", tmp_path / "a.png", "-s", learned[0]], check=True)
    assert ink_of(Image.open(tmp_path / "a-lines.png")).max() > 0.5


@pytest.mark.parametrize("size", [(1, 1), (63, 65), (3000, 40), (1700, 1500)])
def test_a_learned_style_keeps_any_size(learned, size):
    assert linework.extract(pair(0)[0].resize(size), style=learned[0]).size == size


def test_a_learned_style_obeys_the_controls_or_says_why_not(learned):
    colour = Image.merge("RGB", [pair(3, 352)[1]] * 3)

    def ink(**controls):
        return ink_of(linework.extract(colour, style=learned[0], **controls))

    assert measure(ink(width=2)).width == pytest.approx(2 * measure(ink()).width, rel=0.2)
    assert measure(ink(line_px=6)).width == pytest.approx(6, rel=0.2)
    assert ink(width=0.5).sum() < 0.8 * ink().sum() and ink(detail=0.1).sum() <= ink().sum() < ink(detail=0.9).sum()
    with pytest.raises(linework.LineworkError, match="takes no --fill"):
        ink(fill=1)
    with pytest.raises(linework.LineworkError, match="takes no reference"):
        linework.extract(colour, sketch(), learned[0])


@pytest.mark.parametrize(("logits", "network"), [((-5, -5), "detector"), ((-5, 5), "guided")])
def test_one_photo_among_the_pairs_brings_in_the_photo_inker(monkeypatch, logits, network):
    colour, lines = map(np.array, pair(0, 96))
    job = SimpleNamespace(training=[Pair(None, colour, 255 - lines, 96, False, 1)] * 2, validation=[], clock=Mock())
    monkeypatch.setattr(finetuning, "photo_logit", Mock(side_effect=logits))
    monkeypatch.setattr(finetuning, "learn_guided", lambda *_: "guided")
    monkeypatch.setattr(finetuning, "_learn_detector", lambda *_: "detector")
    assert finetuning.learn_freehand(job) == network


def test_a_worse_result_is_not_kept(tmp_path):
    def untrained(work):
        work.folder.mkdir()
        return export.freehand(export.ContextEncoder(), export.LineDetector(), {"size": 192, "zoom": 1})

    said, method = [], replace(learn.FREEHAND, learn=untrained)
    learn.learn(save_pairs(tmp_path, map(pair, range(4))), tmp_path / "a.style", said.append, method)
    assert any("did not beat the starting point" in line for line in said)
    assert linework.Style.load(tmp_path / "a.style").own_model is None


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (3, ["-o", "a.style"], "4 to 100 usable pairs, not 3"),
        (101, ["-o", "a.style"], "use linework train"),
        (4, ["-o", "a.png"], "NAME.style"),
        (4, ["-o", "mine.style"], "already exists"),
        (4, ["-o", "a.style", "--without", "clip"], "need --portrait"),
    ],
)
def test_a_job_that_cannot_succeed_is_refused_at_once(command, count, options, cause):
    save_pairs(Path("pairs"), [pair(0, 16)] * count)
    Path("mine.style").write_text("mine")
    code, lines = command("learn", "pairs", *options)
    assert code == 1 and len(lines) == 1 and cause in lines[0]
    assert Path("mine.style").read_text() == "mine"


def test_a_result_is_put_in_words():
    better = learn.Result(before=0.2, after=0.15, scored=2, were_held_back=True, editable=False)
    assert "on 2 pairs that it did not learn from, its drawings are 25% nearer" in better.in_words()
    assert "fairer test" in replace(better, were_held_back=False).in_words()
    assert replace(better, after=0.2).in_words().startswith("No better")


def test_the_studio_asks_for_as_many_pairs_as_learning_takes():
    assert (pairs.FEWEST, pairs.MOST) == (learn.FEWEST, learn.MOST)


@given(st.integers(4, 100))
def test_pairs_are_kept_back_from_eight_up(count):
    held = learn.held_back(count)
    assert len(set(held)) == len(held) <= count // 4 and set(held) <= set(range(count)) and bool(held) == (count >= 8)


def test_the_shipped_graphs_load_back_into_torch():
    context_encoder, detector = export.detector_from(Model.shipped())
    model, picture = Model.shipped(), np.array(pair(0, 96)[0])
    context = model.run("surveyor", "cpu", survey=context_thumbnail(picture))
    cells = model.run("finder", "cpu", picture=picture, context=context)
    probabilities = pixel_shuffle(model.run("steering", "cpu", logits=cells, controls=np.float32([0.5, 0.5])))
    with torch.no_grad():
        inputs = (
            torch.from_numpy(picture).permute(2, 0, 1)[None].float(),
            context_encoder(torch.from_numpy(context_thumbnail(picture))[None]),
        )
        again = detector(*inputs, torch.full((1, 2, 1, 1), 0.5))[0].sigmoid().numpy() * 255
    assert np.abs(probabilities - again).sum() < 0.08 * again.sum()  # the graph rounds every layer to 8 bits


def test_a_smudge_costs_more_than_a_line_in_the_wrong_place():
    truth = torch.from_numpy(ink_of(sketch(2)))[None, None]
    assert (
        histogram_loss(truth.roll(3, 3), truth) < 1e-4
        and histogram_loss(torch.nn.functional.avg_pool2d(truth, 7, 1, 3), truth) > 0.3
    )


def test_json_lines_give_the_messages_and_the_progress_of_learning_from_photos(command, monkeypatch):
    for name, value in (("photo_logit", lambda *_: 1), ("_GUIDED_CROP", 64), ("_SMALLEST_PHOTO", 0)):
        monkeypatch.setattr(finetuning, name, value)
    monkeypatch.setattr(learn, "_MOST_SCORED", 1)
    save_pairs(Path("pairs"), map(pair, range(4)))
    assert command("learn", "pairs", "-o", "a.style", "--steps", 2, "--json", "--device", "cpu")[0] == 0
    events = [json.loads(line) for line in command.stdout.splitlines()]
    assert [each["progress"] for each in events if "progress" in each] == [0.5, 1]
    assert events[-1] == {"message": "wrote a.style and a-preview.png"}
