"""The preset `photo`, on a few steps. SAM and DETR are stood in for, since they would have to be downloaded."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from pictures import scene
from PIL import Image
from skimage import data

import linework
from linework.models.dino import Dino
from linework.runtime.model import Model
from linework.runtime.photo_inputs import CLASSES
from linework.training import loop
from linework.training.muon import Muon
from linework.training.photo import export, face_sheets, run, teachers
from linework.training.photo.targets import DISTANCE_STEPS, targets


def disc(shape, radius):
    return cv2.circle(np.zeros(shape[:2], np.uint8), (shape[1] // 2, shape[0] // 2), radius, 1, -1)


def labels_of(photo, radius=40):
    inside = disc(photo.shape, radius)
    return {"regions": inside.astype(np.uint16) * 257, "things": inside, "classes": np.array([0, 1])}


def test_a_wobbly_boundary_moves_to_the_photos_edge_and_a_person_is_the_subject():
    photo = np.dstack([40 + 150 * disc((128, 128), 42)] * 3)
    guesses = np.full((4, 4, len(CLASSES)), 0.4 / 9, np.float32)
    guesses[..., 0] = 0.6
    made = targets(photo, labels_of(photo), guesses)
    y, x = np.nonzero(made["planes"][..., 1] < DISTANCE_STEPS)
    assert np.hypot(x - 64, y - 64).mean() == pytest.approx(42, abs=0.6)
    assert made["planes"][64, 64, 2] == 255 and made["planes"][5, 5, 2] == 0
    assert made["classes"][32, 32, :2].sum() < 128 < 200 < made["classes"][2, 2, :2].sum()


def test_overlapping_masks_become_objects_and_their_parts():
    masks = np.stack([disc((80, 80), radius) for radius in (12, 30, 29)])
    regions = teachers._nested(torch.tensor(masks * 8.0 - 4).float(), (160, 160))
    assert [divmod(int(regions[80, x]), 256) for x in (2, 35, 80)] == [(0, 0), (1, 1), (1, 2)]


def test_muon_takes_the_steps_that_torchs_does():
    weights = [torch.nn.Parameter(torch.ones(24, 16)) for _ in range(2)]
    for weight, kind in zip(weights, (Muon, torch.optim.Muon), strict=True):
        optimiser = kind([weight], lr=0.1, weight_decay=0.03, adjust_lr_fn="match_rms_adamw")
        for seed in range(3):
            weight.grad = torch.randn(24, 16, generator=torch.Generator().manual_seed(seed))
            optimiser.step()
    assert (weights[0] - weights[1]).abs().max() < 0.05 * (weights[1] - 1).abs().max()


def test_the_backbones_graph_gives_dinos_features_at_any_size():
    torch.manual_seed(0)
    dino = Dino(32, 3, 2, 5)
    for weight in (each for each in dino.parameters() if each.ndim > 1):
        weight.normal_(0, 0.1)
    picture = data.chelsea()[:80, :112]
    expected = dino(torch.tensor(picture).permute(2, 0, 1)[None].float()).numpy()
    found = Model({"dinov2": export.backbone(dino)}).run("dinov2", "cpu", picture=picture.copy())
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.99


def test_the_preset_labels_once_trains_each_network_and_its_style_draws(command, monkeypatch):
    for folder, picture in (
        ("photos", Image.fromarray(data.astronaut()[:230, 110:340]).resize((460, 460))),
        ("art", scene()),
    ):
        Path(folder).mkdir()
        picture.save(f"{folder}/a.png")
    Path("points.csv").write_text("photo,x,y,class\na,0.5,0.5,face\na,0.05,0.05,other\nelsewhere,0,0,fur\n")
    asked, exports = [], []
    monkeypatch.setattr(teachers, "Teachers", lambda _: lambda photo, _: asked.append(1) or labels_of(photo))
    monkeypatch.setattr(Dino, "load", lambda: None)
    monkeypatch.setattr(export, "backbone", lambda _: b"tested above")
    monkeypatch.setattr(loop, "_validate", lambda *_: "")
    # A parser of two steps finds no face, so the shipped one does that.
    monkeypatch.setattr(face_sheets, "_MOST_ACCENTS", 1)
    monkeypatch.setattr(face_sheets, "_MOST_CLUTTER", 1)
    monkeypatch.setattr(run, "photo_model", lambda *networks: exports.append(networks) or Model.shipped("photo"))
    words = ["train", "photos", "-o", "run", "--preset", "photo", "--art", "art", "--points", "points.csv"]
    for steps in (1, 2):
        assert command(*words, "--parser-steps", steps, "--faces-steps", 1, "--kind-steps", 1)[0] == 0
    assert asked == [1] and loop.load_checkpoint(Path("run/parser.pt"))["step"] == 2

    trained = linework.Style(linework.Style.load("run").references, export.photo_model(*exports[-1]), True)
    trained.save("trained.style")
    ours, shipped = (linework.extract(data.coffee(), style=each, kind="photo") for each in ("trained.style", "ink"))
    assert ours.min() < 50 and not np.array_equal(ours, shipped)
    assert np.array_equal(linework.extract(scene(), style="trained.style", kind="art"), linework.extract(scene()))
