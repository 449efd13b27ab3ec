import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pictures import agreement, ink_of, save_pairs
from PIL import Image
from portraits import cartoon_faces, look_by_colour, portrait_pair, stylegan_checkpoint, tiny_dino
from safetensors.torch import load_file, save_file
from test_extras import PLAIN_INSTALL
from torch.nn import functional

import linework
from linework.jobs import learn
from linework.models.perceptual import shared_lpips
from linework.models.portrait import priors, stylegan
from linework.models.portrait.face_head import FaceHead
from linework.models.portrait.priors import invert
from linework.pipelines.portrait.faces import Face
from linework.training import loop
from linework.training.portrait import packing
from linework.training.portrait.checkpoints import read_stylegan
from linework.training.portrait.config import Part, PortraitSettings
from linework.training.portrait.views import FaceDetector
from linework.training.tasks.portrait import PortraitTask, View, sketcher_for

pytestmark = pytest.mark.usefixtures("offline_hub")
TINY = (16, 16, 16, 8)  # a generator of 32 px


def learned(folder, steps, **settings):
    """Learns with a stand-in for the face detector. Gives the style and what learning said."""
    pairs, said = list(map(portrait_pair, range(8))), []
    pairs[4] = pairs[4][0].convert("L"), pairs[4][1]  # in grey, the stand-in sees no face
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FaceDetector, "_look", look_by_colour)
        patch.setattr(FaceHead, "shipped", FaceHead)
        patch.setattr(priors.DinoPrior, "views", 10)
        patch.setattr(priors.DinoPrior, "crop", 96)
        method = learn.portrait_method(PortraitSettings(**settings))
        learn.learn(
            save_pairs(folder / "pairs", pairs), folder / "a.style", said.append, method, steps=steps, device="cpu"
        )
    assert any("4.png: no face found" in line for line in said)
    return folder / "a.style", "\n".join(said)


@pytest.fixture(scope="module")
def dino_run(tmp_path_factory, offline_hub):
    folder = tmp_path_factory.mktemp("dino")
    return learned(folder, 100, prior=tiny_dino(folder / "prior"), without=(Part.CLIP, Part.VGG, Part.ADVERSARIAL))


@pytest.fixture
def dino_style(dino_run):
    return dino_run[0]


@pytest.fixture(scope="module")
def stylegan_style(tmp_path_factory, offline_hub):
    folder = tmp_path_factory.mktemp("stylegan")
    checkpoint = stylegan_checkpoint(folder / "g.pt", TINY, 16)
    save_file({"smile": torch.ones(1, 16), "pose": torch.ones(1, 18, 16)}, folder / "directions.safetensors")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("linework.models.dino.Dino.load", lambda _: priors.Dino(12, 3, 2, 4))
        return learned(folder, 30, prior=checkpoint, directions=folder / "directions.safetensors", inversion_steps=3)[0]


def test_a_portrait_style_beats_its_sketches_used_as_references_on_unseen_faces(dino_run):
    style, said = dino_run
    before, after = map(float, re.findall(r"LPIPS ([.\d]+)", said))
    assert "2 pairs kept back" in said and after < 0.9 * before, said
    assert linework.Style.load(style).model.kind == "portrait"


def test_a_small_tilted_face_is_drawn_in_its_place_without_torch(dino_style, tmp_path):
    photo, truth = cartoon_faces([Face(520 + 180j, 50j + 25)], (480, 700))
    photo.save(tmp_path / "a.png")

    subprocess.run([sys.executable, "-c", PLAIN_INSTALL, "extract", tmp_path / "a.png", "-s", dino_style], check=True)
    drawing = Image.open(tmp_path / "a-lines.png")
    assert drawing.size == (700, 480) and agreement(drawing, truth, 3) > 0.8 and not ink_of(drawing)[:, :300].any()


def test_a_photo_without_a_face_is_named(dino_style, command):
    cartoon_faces([], (90, 90))[0].save("wall.png")
    code, lines = command("extract", "wall.png", "-s", dino_style)
    assert code == 1 and lines == ["linework: wall.png: no face found, and a portrait style draws only faces"]
    assert "only a style learned with" in command("edit", "wall.png", "-s", dino_style, "--smile", 1)[1][0]


@pytest.mark.parametrize(
    ("without", "first", "second"),
    [
        ((), "pixel tone vgg", "tone vgg clip whole face hair"),
        ((Part.FIRST_STAGE, Part.REGIONS, Part.GATES), "tone vgg clip whole", "tone vgg clip whole"),
        ((Part.PIXEL, Part.TONE, Part.CLIP, Part.ADVERSARIAL, Part.FEATURES), "vgg", "vgg"),
    ],
)
def test_the_two_stages_have_their_losses_and_each_can_be_switched_off(tmp_path, without, first, second):
    prior = priors.StyleGanPrior(read_stylegan(stylegan_checkpoint(tmp_path / "g.pt", TINY, 16)), 1)
    views = [View(np.random.default_rng(0).integers(0, 255, (10, 32, 32), np.uint8), torch.zeros(8, 16))]
    task = PortraitTask(views, views, prior, PortraitSettings(without=without), torch.device("cpu"), 0)
    for progress, expected in ((0.1, first), (0.3, second)):
        task.reach(progress)
        losses = [name for step in range(3) for name in task(loop._batch(task, [step], "cpu"))]
        assert {name for name in losses if "critic" not in name} == {"reach", *expected.split()}
    assert any("gate" in name for name in task.state_dict()) == (Part.GATES not in without)


def test_a_full_size_checkpoint_gives_the_published_features_and_fits_in_a_style(tmp_path):
    mean = torch.randn(512)
    synthesis = read_stylegan(stylegan_checkpoint(tmp_path / "ffhq.pt", stylegan.FFHQ_CHANNELS, latent_avg=mean))
    features, picture = synthesis(mean.expand(1, 18, 512))
    wanted = [
        (512, 4),
        *((width, 8 << level) for level, width in enumerate((512,) * 4 + (256, 128, 64, 32)) for _ in "ab"),
    ]
    assert [tuple(each.shape[1:3]) for each in features] == wanted and picture.shape == (1, 3, 1024, 1024)
    assert torch.equal(synthesis.latent_avg, mean) and picture.isfinite().all()

    settings, prior = PortraitSettings(widths="published"), priors.StyleGanPrior(synthesis, 1)
    sketcher = sketcher_for(prior, settings)
    assert len(sketcher.fusions) == 8 and sum(p.numel() for p in sketcher.parameters()) == pytest.approx(
        27.3e6, rel=0.1
    )
    with pytest.MonkeyPatch.context() as patch:  # the face detector's graph takes 15 MB
        patch.setattr(packing, "to_onnx", lambda *_, **__: b"")
        patch.setattr(packing, "with_byte_weights", lambda _: bytes(15_500_000))
        model = packing.model(None, prior, sketcher, settings, {"units": 4, "above": 2, "size": 512}, {})
    linework.Style((), model).save(tmp_path / "a.style")
    assert (tmp_path / "a.style").stat().st_size < 50e6


@pytest.mark.parametrize("doubles", [False, True])
def test_modulation_follows_the_papers_equations(doubles):
    torch.manual_seed(0)
    layer, x, w = stylegan._Modulated(4, 5, 3, 8, doubles), torch.randn(1, 4, 6, 6), torch.randn(1, 8)
    weight = layer.weight[0] * (w @ layer.modulation.weight.T / 8**0.5 + layer.modulation.bias)[..., None, None]
    weight = weight / weight.square().sum((1, 2, 3), keepdim=True).sqrt()
    if doubles:  # zeros between the pixels, the kernel turned round, and a blur
        spaced = torch.zeros(1, 4, 11, 11)
        spaced[..., ::2, ::2] = x
        taps = torch.tensor([1.0, 3, 3, 1])
        expected = functional.conv2d(spaced, weight.flip(2, 3), padding=2)
        expected = functional.conv2d(expected, (torch.outer(taps, taps) / 16).expand(5, 1, 4, 4), padding=1, groups=5)
    else:
        expected = functional.conv2d(x, weight, padding=1)
    assert torch.allclose(layer(x, w), expected, atol=1e-4)


def test_inversion_finds_a_picture_that_the_generator_can_make(tmp_path):
    synthesis = read_stylegan(stylegan_checkpoint(tmp_path / "g.pt", TINY, 16))
    mean = synthesis.latent_avg.expand(1, 8, 16)
    target = synthesis(mean + 0.4 * torch.randn(16))[1]
    found = invert(synthesis, (target + 1) * 127.5, shared_lpips(torch.device("cpu")), 60)
    assert (synthesis(found)[1] - target).square().mean() < 0.2 * (synthesis(mean)[1] - target).square().mean()


class _Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_a_checkpoint_cannot_run_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("nvidia.pkl").write_bytes(pickle.dumps(_Trap()))
    torch.save({"g_ema": _Trap()}, "trap.pt")
    torch.save({"generator": {}}, "other.pt")
    for name, cause in (("nvidia.pkl", "convert"), ("trap.pt", "plain tensors"), ("other.pt", "no 'g_ema'")):
        with pytest.raises(linework.LineworkError, match=cause):
            read_stylegan(Path(name))
    assert not Path("ran").exists()


def test_a_sweep_inverts_once_and_starts_from_the_plain_drawing(stylegan_style, command, monkeypatch):
    portrait_pair(9)[0].save("a.png")
    calls = []
    monkeypatch.setattr(priors, "invert", lambda *arguments: calls.append(1) or invert(*arguments))
    job = ("edit", "a.png", "-s", stylegan_style, "--smile", 2, "--sweep", 3)
    assert command(*job, "-o", "strip.png", "--reconstruction", "made.png")[0] == 0 and len(calls) == 1
    first, _, last = np.hsplit(np.asarray(Image.open("strip.png")), 3)
    assert np.array_equal(first, linework.extract("a.png", style=stylegan_style)) and not np.array_equal(first, last)
    assert Image.open("made.png").size == (96, 32)
    assert command(*job, "-o", "loop.gif")[0] == 0 and Image.open("loop.gif").n_frames == 4
    assert "would replace the input" in command(*job, "-o", "a.png", "--overwrite")[1][0]
    assert "choose from pose, smile" in command(*job, "--age", 1)[1][0]


def test_a_direction_from_two_folders_can_be_kept(stylegan_style, command):
    for seed, folder in enumerate(("plain", "marked")):
        Path(folder).mkdir()
        portrait_pair(seed)[0].point(lambda level, seed=seed: level * (1 - 0.1 * seed)).save(f"{folder}/a.png")
    job = ("edit", "plain/a.png", "-s", stylegan_style)
    assert (
        command(
            *job,
            "--from",
            "plain",
            "--to",
            "marked",
            "--amount",
            9,
            "--save-direction",
            "dim.safetensors",
            "-o",
            "1.png",
        )[0]
        == 0
    )
    assert load_file("dim.safetensors")["dim"].abs().max() > 0
    assert command(*job, "--directions", "dim.safetensors", "--along", "dim=9", "-o", "2.png")[0] == 0
    assert np.array_equal(Image.open("1.png"), Image.open("2.png"))
