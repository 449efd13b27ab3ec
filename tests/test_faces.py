import cv2
import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from hypothesis import given
from hypothesis import strategies as st
from portraits import cartoon_faces, look_by_colour

from linework import Style
from linework.controls import Controls
from linework.imaging.resizing import warped
from linework.models.dino import HUB_NAME, Dino
from linework.models.portrait.face_head import FaceHead
from linework.pipelines.portrait.faces import Face, _peaks, find_faces
from linework.pipelines.portrait.pipeline import PortraitPipeline, Sketches
from linework.runtime.inputs import PORTRAIT_SIDE
from linework.runtime.model import Model
from linework.training.loop import accelerator_for
from linework.training.portrait.views import FaceDetector
from linework.training.synthesis.photos.composites import Portrait, composite
from linework.training.tasks.face_head import true_votes

FACES = st.builds(
    lambda x, y, unit, tilt: Face(complex(x, y), 1j * unit * np.exp(1j * tilt)),
    *(st.floats(*span) for span in ((90, 166), (90, 166), (14, 55), (-1, 1))),
)


def vote(picture):
    return look_by_colour(None, torch.tensor(picture))[0][0].numpy()


def close(a, b, share=0.08):
    return max(abs(a.centre - b.centre), abs(a.down - b.down)) < share * abs(b.down)


def put_back(inks, faces, shape):
    model = Model({}, "portrait", {"units": 4, "above": 2, "size": 200})
    pipeline = PortraitPipeline(Style((), model), Controls())
    return pipeline.finish(pipeline.render(Sketches(inks, faces, faces, shape))).ink


@given(FACES)
def test_a_window_shows_its_face_upright_in_the_middle(face):
    assert close(face.moved(face.window(101, 5)), Face(50 + 50j, 20.2j), 1e-6)


@given(FACES)
def test_the_votes_that_are_taught_are_read_back_as_the_face(face):
    votes = np.pad(true_votes([face]), [(0, 2), (0, 0), (0, 0)])
    votes[0] = np.log(votes[0].clip(1e-6, 0.999) / (1 - votes[0].clip(0, 0.999)))
    assert all(close(found, face, 1e-3) for _, found in _peaks(votes)) and _peaks(votes)


@given(FACES, st.sampled_from([1, 6]))
def test_a_face_is_found_at_any_place_size_and_tilt(face, zoom):
    face = Face(face.centre * zoom, face.down * zoom)
    (found,) = find_faces(vote, np.asarray(cartoon_faces([face], (256 * zoom, 300 * zoom))[0]))
    assert close(found, face)


@pytest.mark.parametrize("shape", [(1, 1), (40, 8000), (300, 300)])
def test_an_empty_photo_has_no_face(shape):
    assert find_faces(vote, np.asarray(cartoon_faces([], shape)[0])) == []


def test_reducing_a_photo_does_not_alias():
    stripes = np.tile(np.uint8([0, 0, 255]), (3000, 1000))
    assert np.abs(warped(stripes, Face(1500 + 1500j, 300j + 40).window(64, 4), (64, 64)).astype(int) - 85).max() < 12


@given(FACES)
def test_a_drawing_goes_back_where_its_face_was(face):
    ring = cv2.circle(
        np.zeros((PORTRAIT_SIDE, PORTRAIT_SIDE), np.uint8),
        (PORTRAIT_SIDE // 2, PORTRAIT_SIDE // 2 + PORTRAIT_SIDE // 8),
        20,
        255,
        3,
    )  # the mouth
    y, x = np.indices((256, 300))
    page = put_back([ring], [face], (256, 300))
    assert abs(np.average(x + 1j * y, weights=page) - face.centre - face.down / 2) < 0.8


def test_windows_show_no_box_and_are_not_drawn_twice():
    faces = [Face(300 + 300j, 80j), Face(480 + 320j, 70j + 20)]
    page = put_back([np.full((PORTRAIT_SIDE, PORTRAIT_SIDE), 100, np.uint8)] * 2, faces, (600, 800)).astype(int)
    assert page.max() <= 104 and page[300, 300:480].min() > 90 and page[0, 0] == 0
    assert max(np.abs(np.diff(page, axis=axis)).max() for axis in (0, 1)) < 12


def test_a_drawing_is_crisp_in_a_large_photo():
    line = cv2.line(np.zeros((PORTRAIT_SIDE, PORTRAIT_SIDE), np.uint8), (250, 100), (260, 400), 255, 2, cv2.LINE_AA)
    row = put_back([line], [Face(1500 + 1500j, 750j)], (3000, 3000))[1500]
    assert row.max() > 240 and np.count_nonzero((row > 25) & (row < 230)) <= 4


@given(st.integers(0, 999))
def test_a_gathering_is_labelled_where_its_sitters_are(seed):
    face = Face(128 + 128j, 50j)
    photo = np.array(cartoon_faces([face], (256, 256))[0])
    head = cv2.circle(np.zeros_like(photo), (128, 128), 70, (255, 255, 255), -1)
    _, masks, faces = composite(np.random.default_rng(seed), [Portrait(photo, head, face)], [photo])
    assert masks.any() == bool(faces) and all(masks[round(f.centre.imag), round(f.centre.real), 0] > 200 for f in faces)


@pytest.mark.skipif(not try_to_load_from_cache(HUB_NAME, "model.safetensors"), reason="DINOv2 is not downloaded")
def test_the_shipped_head_finds_a_real_face():
    from skimage.data import astronaut

    face = FaceDetector(Dino.load(), FaceHead.shipped(384)).largest(astronaut(), accelerator_for("cpu"))
    assert close(face, Face(224 + 124j, 43j), 0.3)
