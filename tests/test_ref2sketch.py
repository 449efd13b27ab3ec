import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from pictures import pair, save_pairs, sketch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import linework
from linework.models.perceptual import Perceptual
from linework.models.ref2sketch import Discriminator, Generator
from linework.runtime.inputs import seen, squared
from linework.training import loop
from linework.training.config import preset_settings
from linework.training.losses import gan_losses
from linework.training.tasks.ref2sketch import Ref2SketchTask

pytestmark = pytest.mark.usefixtures("offline_hub")
SHORT = ("--preset", "ref2sketch", "--steps", "2", "--crop", "32", "--batch", "2", "--device", "cpu")


def task(**changes):
    torch.manual_seed(0)
    settings = preset_settings("ref2sketch", crop=32, **changes)
    pairs = [np.stack([seen(np.asarray(colour)), squared(np.asarray(lines))]) for colour, lines in map(pair, range(3))]
    return Ref2SketchTask(pairs, pairs, settings, Perceptual(torch.device("cpu"), 4) if settings.perceptual else None)


def test_the_networks_and_schedule_are_the_papers():
    sizes = [sum(parameter.numel() for parameter in network.parameters()) for network in (Generator(), Discriminator())]
    assert sizes == pytest.approx([2.18e6, 2.76e6], abs=1e4)
    assert preset_settings("ref2sketch").schedule(pairs=1000, processes=2).steps == 1500 * 1000 / 8
    assert [task(perceptual=False).rate(0, progress) for progress in (0, 0.5, 0.75)] == [1, 1, 0.5]


@pytest.mark.parametrize(
    ("changes", "losses", "cbams"),
    [
        ({}, {"perceptual", "sparse"}, 3),
        ({"attention": "correspondence"}, {"perceptual", "sparse"}, 1),
        ({"sparse": 0.0}, {"perceptual"}, 3),
        ({"attention": "none"}, {"perceptual"}, 0),
        ({"attention": "none", "perceptual": False}, set(), 0),
    ],
)
def test_each_ablation_drops_its_part(changes, losses, cbams):
    ablated = task(**changes)
    assert set(ablated(loop._batch(ablated, range(2), "cpu"))) == losses | {
        "reconstruction",
        "adversarial",
        "discriminator",
    }
    assert len(ablated.generator.attention) == cbams


def test_each_adversarial_loss_moves_only_its_own_player():
    critic, fake = torch.nn.Conv2d(1, 1, 3), torch.rand(1, 1, 8, 8, requires_grad=True)
    losses = gan_losses(critic, torch.rand(1, 1, 8, 8), fake)
    moved = [torch.autograd.grad(loss, [fake, critic.weight], allow_unused=True) for loss in losses]
    assert [[gradient is not None for gradient in each] for each in moved] == [[True, False], [False, True]]


def test_a_killed_run_resumes_exactly(tmp_path, monkeypatch):
    accelerator, schedule = Accelerator(cpu=True), preset_settings("ref2sketch", steps=4, batch=2).schedule(3, 1)
    loop.fit(whole := task(perceptual=False), schedule, accelerator, tmp_path / "whole.pt")
    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)
    killed = task(perceptual=False)
    killed.reach = lambda progress: progress < 0.5 or sys.exit()
    with pytest.raises(SystemExit):
        loop.fit(killed, schedule, accelerator, tmp_path / "cut.pt")
    loop.fit(resumed := task(perceptual=False), schedule, accelerator, tmp_path / "cut.pt")
    assert all(torch.equal(value, resumed.state_dict()[key]) for key, value in whole.state_dict().items())


def test_a_run_is_logged_and_can_be_drawn_with_and_evaluated(command):
    save_pairs(Path("pairs"), map(pair, range(2)))
    assert command("train", "pairs", "-o", "run", *SHORT, "--sparse", 0.5)[0] == 0
    assert json.loads(Path("run/config.json").read_text())["sparse"] == 0.5
    assert "training/sparse" in EventAccumulator("run/logs/ref2sketch").Reload().Tags()["scalars"]
    assert "other settings (sparse)" in command("train", "pairs", "-o", "run", *SHORT)[1][0]

    trained, colour = task(perceptual=False).eval(), np.asarray(pair(5, 256)[0])
    trained.load_state_dict(loop.load_checkpoint(Path("run/ref2sketch.pt"))["lesson"])
    style = linework.Style.choose("run", sketch())
    inputs = (
        torch.tensor(grey)[None, None] / 127.5 - 1 for grey in (seen(colour), squared(255 - style.references[0].ink))
    )
    assert np.allclose(
        linework.Extractor(style)(colour), (trained.generator(*inputs)[0][0, 0].detach() + 1) * 127.5, atol=5
    )
    assert linework.extract(Image.new("RGB", (641, 479)), sketch(), "run").size == (641, 479)

    assert command("evaluate", "pairs", "-s", "run", "-o", "report", "--no-style-scores")[0] == 0
    page = Path("report/index.html").read_text()
    assert all(
        page.count(f"<figcaption>{place} attention") == 2 for place in ("picture", "reference", "correspondence")
    )


def test_two_processes_share_a_run_under_accelerate_launch(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2", "--main_process_port", port]
    job = ["-m", "linework", "train", save_pairs(tmp_path / "pairs", map(pair, range(3))), "-o", tmp_path / "run"]
    options = [
        "--preset",
        "ref2sketch",
        "--epochs",
        "4",
        "--crop",
        "32",
        "--batch",
        "2",
        "--no-perceptual",
        "--device",
        "cpu",
    ]
    quiet = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, *launch, *job, *options], check=True, env=quiet, timeout=240)
    assert loop.load_checkpoint(tmp_path / "run/ref2sketch.pt")["step"] == 3  # one process would need 6
    assert linework.Style.load(tmp_path / "run").model.kind == "ref2sketch"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sparse", "1"], "takes no --sparse"),
        (["--preset", "ref2sketch", "--pen-steps", "5"], "takes no --pen-steps"),
        (["--preset", "ref2sketch", "--crop", "50"], "multiple of 8"),
        (["--preset", "ref2sketch", "--attention", "none", "--sparse", "1"], "acts on attention"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(command, options, cause):
    code, lines = command("train", "pairs", "-o", "run", *options)
    assert code == 1 and cause in lines[0] and not Path("run").exists()
