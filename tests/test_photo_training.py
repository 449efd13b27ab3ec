"""The preset `photo`, on a few steps. SAM and DETR are stood in for, since they would have to be downloaded."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import scene, sketch
from PIL import Image
from skimage import data
from torch.nn import functional

import linework
from linework.models.dino import Dino
from linework.models.photo import PhotoInker
from linework.runtime.model import Model
from linework.runtime.photo_inputs import CLASSES
from linework.training import loop
from linework.training.export import detector_from
from linework.training.muon import Muon
from linework.training.photo import drawings, export, judges, run, teachers
from linework.training.photo.crops import photo_crop
from linework.training.photo.sheets import PhotoSheet, photo_sheets
from linework.training.photo.targets import DISTANCE_STEPS, planes_of, targets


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
    planes = planes_of(made["marks"])
    y, x = np.nonzero(planes[..., 1] < DISTANCE_STEPS)
    assert np.hypot(x - 64, y - 64).mean() == pytest.approx(42, abs=0.6)
    assert planes[64, 64, 2] == 255 and planes[5, 5, 2] == 0
    assert made["classes"][:2, 16, 16].sum() < 128 < 200 < made["classes"][:2, 1, 1].sum()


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


def small_dino(width):
    torch.manual_seed(0)
    dino = Dino(width, 3, 2, 5)
    for weight in (each for each in dino.parameters() if each.ndim > 1):
        weight.normal_(0, 0.1)
    return dino


@given(st.integers(0, 10_000))
@settings(max_examples=10)
def test_a_crop_says_where_on_its_photo_it_lies(seed):
    photo = cv2.GaussianBlur(data.coffee(), (0, 0), 2)
    sheet = PhotoSheet(Path(), photo, np.zeros((400, 600, 4), np.uint8), np.zeros((len(CLASSES), 100, 150), np.uint8))
    crop = photo_crop(np.random.default_rng(seed), sheet, 96, False)
    grid = functional.affine_grid(torch.tensor(crop["placement"])[None], [1, 1, 96, 96], False)
    grey = torch.tensor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))[None, None].float()
    found = functional.grid_sample(grey, grid, padding_mode="reflection", align_corners=False)
    assert abs(found[0, 0].numpy() - crop["clean"]).mean() < 1


def test_a_close_up_is_centred_on_a_face_and_shows_it_large():
    classes, photo = np.zeros((len(CLASSES), 100, 150), np.uint8), np.zeros((400, 600, 3), np.uint8)
    classes[CLASSES.index("face"), 10:30, 100:120], photo[40:120, 400:480] = 255, 255
    sheet = PhotoSheet(Path(), photo, np.zeros((400, 600, 4), np.uint8), classes)
    face = photo_crop(np.random.default_rng(0), sheet, 192, True)["clean"] > 127
    assert face[96, 96] and 90 < face.sum() ** 0.5 < 130 and not sheet.has_regions


def test_judges_see_lines_and_solid_shapes_but_no_wash_or_faint_mark():
    ink = torch.zeros(1, 1, 60, 40)
    ink[..., 5:7, :], ink[..., 15:17, :], ink[..., 25:35, :], ink[..., 45:55, :] = 0.6, 0.08, 0.25, 0.9
    line, faint, wash, solid = judges.as_traced(ink)[0, 0, [5, 15, 30, 50], 20]
    assert line > 0.55 and solid > 0.9 and faint < 0.02 and wash < 0.06


@pytest.mark.parametrize("skin", [0.2, 0.8])
def test_a_pupil_is_an_accent_on_any_skin_and_a_broad_shadow_is_not(skin):
    grey = torch.full((1, 1, 96, 96), skin)
    grey[..., 60:] *= 0.5
    grey[..., 20:28, 20:28] *= 0.2
    accents = judges.accents_of(grey)[0, 0]
    assert accents[22:26, 22:26].min() > 0.9 and accents[:, 70:].max() == 0 == accents[40:, :55].max()


def test_a_long_stroke_is_less_rough_than_dashes_of_the_same_ink():
    stroke, dashes = torch.zeros(2, 1, 1, 64, 64)
    stroke[..., 30:32, :] = 1
    for row in (14, 46):
        dashes[..., row : row + 2, torch.arange(64) % 8 < 4] = 1
    blank = judges.roughness(0 * stroke)
    assert judges.roughness(dashes) - blank > 5 * (judges.roughness(stroke) - blank) >= 0


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_balanced_gradient_has_its_size_whatever_the_loss(scale):
    ink = torch.rand(2, 1, 8, 8, generator=torch.Generator().manual_seed(0), requires_grad=True)
    (scale * judges.Balanced.apply(ink, torch.ones(()), 3).square().sum()).backward()
    assert float(ink.grad.square().mean().sqrt() * ink.numel()) == pytest.approx(3, rel=1e-4)


def test_a_new_inker_starts_with_the_line_detectors_ink():
    detector, inker = detector_from(Model.shipped())[1], PhotoInker(6).eval()
    inker.start_from(detector)
    picture = torch.tensor(np.array(scene(128)))[:96].permute(2, 0, 1)[None].float()
    with torch.no_grad():
        ours, theirs = inker(picture, torch.zeros(1, 6, 2, 2))[0], detector.cells(picture, torch.zeros(1, 16, 1, 1))
    assert np.corrcoef(ours[:, :4].sigmoid().ravel(), theirs[:, 8:12].sigmoid().ravel())[0, 1] > 0.95


def test_the_backbones_graph_gives_dinos_features_at_any_size():
    dino = small_dino(32)
    picture = data.chelsea()[:80, :112]
    expected = dino(torch.tensor(picture).permute(2, 0, 1)[None].float()).numpy()
    found = Model({"dinov2": export.backbone(dino)}).run("dinov2", "cpu", picture=picture.copy())
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.99


def test_the_preset_labels_once_trains_each_network_and_its_style_draws(command, monkeypatch):
    for folder, picture in (
        ("photos", Image.fromarray(data.astronaut()[:230, 110:340]).resize((460, 460))),
        ("art", scene()),
        ("drawings", sketch(width=2)),
    ):
        Path(folder).mkdir()
        picture.save(f"{folder}/a.png")
    Path("points.csv").write_text("photo,x,y,class\na,0.5,0.5,face\na,0.05,0.05,other\nelsewhere,0,0,fur\n")
    asked, inkers, exports = [], [], []
    monkeypatch.setattr(teachers, "Teachers", lambda _: lambda photo: asked.append(1) or labels_of(photo))
    monkeypatch.setattr(Dino, "load", lambda: small_dino(384))
    monkeypatch.setattr(export, "backbone", lambda _: b"tested above")
    monkeypatch.setattr(loop, "_validate", lambda *_: "")
    monkeypatch.setattr(drawings, "_INK", (0, 1))
    # Exports are slow, so only the last one is made.
    monkeypatch.setattr(
        run, "inker_graph", lambda *given: inkers.append(given) or Model.shipped("photo").graphs["inker"]
    )
    monkeypatch.setattr(run, "photo_model", lambda *networks: exports.append(networks) or Model.shipped("photo"))
    words = ["train", "photos", "-o", "run", "--preset", "photo", "--art", "art", "--points", "points.csv"]
    assert "needs --drawings" in command(*words)[1][0]
    words += ["--drawings", "drawings", "--start", "ink", "--crop", 64, "--batch", 2]
    for steps in (1, 2):
        assert command(*words, "--inker-steps", steps, "--kind-steps", 1)[0] == 0
    assert asked == [1] and loop.load_checkpoint(Path("run/inker.pt"))["step"] == 2

    model = export.photo_model(export.inker_graph(*inkers[-1]), *exports[-1][1:])
    trained = linework.Style(linework.Style.load("run").references, model, True)
    trained.save("trained.style")
    ours, shipped = (linework.extract(data.coffee(), style=each, kind="photo") for each in ("trained.style", "ink"))
    assert ours.min() < 50 and not np.array_equal(ours, shipped)
    assert np.array_equal(linework.extract(scene(), style="trained.style", kind="art"), linework.extract(scene()))


def test_with_regions_given_a_photo_without_any_gives_only_close_ups(tmp_path):
    photos = {name: tmp_path / f"{name}.png" for name in ("cup", "face")}
    Image.fromarray(cup := data.coffee()[::4, ::4]).save(photos["cup"])
    Image.fromarray(data.astronaut()[:230, 110:340]).resize((460, 460)).save(photos["face"])
    (tmp_path / "regions").mkdir()
    cv2.imwrite(str(tmp_path / "regions/cup.png"), labels_of(cup)["regions"])
    both = photo_sheets(photos, None, tmp_path / "regions", tmp_path / "sheets", torch.device("cpu"))
    sheets = {sheet.path.stem: sheet for side in both for sheet in side}
    assert sheets["cup"].has_regions and not sheets["face"].has_regions
    assert len(sheets["face"].faces) == 1 and not sheets["cup"].faces
