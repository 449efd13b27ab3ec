"""The photo path with the shipped weights, on scikit-image's photos, none of which it was trained on.

The astronaut, Eileen Collins, is by NASA (public domain). The cat is by Stefan van der Walt, and the coffee by Rachel
Michetti (both CC0).
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import agreement, ink_of, scene, sketch
from PIL import Image
from skimage import data
from skimage.morphology import skeletonize

import linework
from linework import Extractor, LineworkError
from linework.imaging.measuring import measure
from linework.pipelines.cache import ImageCache
from linework.style.style import BUILT_IN

ROOT = Path(__file__).parents[1]
# Places on the astronaut, as (x, y).
EYES, CHEEKS, FOREHEAD, SUIT = ((203, 101), (246, 103)), ((197, 125), (252, 128)), (225, 87), (215, 300)
FLAG = np.s_[20:120, 10:70]


@cache
def photo(name):
    return getattr(data, name)()


@cache
def cache_of(name):
    return ImageCache(photo(name))


def ink(name, style=None, **options):
    return Extractor(style, **options).draw(photo(name), cache_of(name)).ink / 255


def around(plane, place, reach):
    return plane[place[1] - reach : place[1] + reach + 1, place[0] - reach : place[0] + reach + 1]


def solid(ink, side=5):
    return cv2.erode((ink > 0.8).view(np.uint8), np.ones((side, side), np.uint8)) > 0


def areas(ink):
    return cv2.connectedComponents((ink < 0.5).view(np.uint8), connectivity=4)[1]


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_a_photo_is_taken_for_one(name):
    assert np.array_equal(ink(name), ink(name, kind="photo"))
    assert not np.array_equal(ink(name), ink(name, kind="art"))


def test_drawn_art_is_taken_for_art():
    for picture in (ROOT / "samples/cat.png", scene(), scene(outline=0)):
        assert np.array_equal(linework.extract(picture), linework.extract(picture, kind="art"))


def test_a_face_has_dark_eyes_and_bare_cheeks():
    drawn = ink("astronaut")
    assert all(around(drawn, eye, 3).mean() > 0.3 for eye in EYES)
    assert all(around(drawn, place, 3).mean() < 0.08 for place in (*CHEEKS, FOREHEAD))


def test_a_fine_even_pen_outlines_a_large_faces_eyes_where_ink_fills_them():
    large = cv2.resize(photo("astronaut")[30:200, 140:310], None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    fine = linework.Style.from_reference(sketch(width=1))
    outlined, filled = (Extractor(style, kind="photo").draw(large).ink / 255 for style in (fine, "ink"))
    for eye in ((5 * (x - 140), 5 * (y - 30)) for x, y in EYES):
        assert around(outlined, eye, 30).mean() > 0.02
        assert around(solid(filled), eye, 30).any() and not around(solid(outlined), eye, 30).any()


def test_a_small_face_keeps_both_eyes():
    scene = cv2.copyMakeBorder(photo("astronaut"), 200, 400, 500, 500, cv2.BORDER_REPLICATE)
    drawn = Extractor(kind="photo").draw(scene).ink / 255
    eyes, cheeks = ([around(drawn, (x + 500, y + 200), 4).mean() for x, y in places] for places in (EYES, CHEEKS))
    assert min(eyes) > 0.2 and max(cheeks) < 0.1


def test_a_cat_has_pupils():
    drawn = solid(ink("chelsea"))
    assert around(drawn, (172, 115), 12).any() and around(drawn, (316, 135), 12).any()


@pytest.mark.parametrize("detail", [0, 0.5])
def test_the_subject_is_closed_off_from_its_background(detail):
    cells = areas(ink("astronaut", detail=detail))
    behind = {*np.unique(cells[30:100, 110:140]), *np.unique(cells[30:150, 320:350])} - {0}
    assert not behind & {*around(cells, FOREHEAD, 3).ravel(), *around(cells, SUIT, 10).ravel()}


def test_the_subjects_outline_is_heavier_than_the_backgrounds_lines():
    subject = ink("astronaut", subject_only=True, detail=0)
    behind = ink("astronaut", detail=0) * (cv2.dilate(subject, np.ones((9, 9))) == 0)
    outline = subject * (cv2.dilate((areas(subject) == areas(subject)[0, 0]).view(np.uint8), np.ones((7, 7))) > 0)
    heavy, light = (each.sum() / skeletonize(each > 0.3).sum() for each in (outline, behind))
    assert heavy > 1.4 * light


def test_each_step_of_detail_adds_lines_to_a_photo():
    lengths = [(ink("coffee", detail=detail) > 0.2).sum() for detail in (0, 0.25, 0.5, 0.75, 1)]
    assert (np.diff(lengths) > 0.02 * lengths[2]).all()


@pytest.mark.parametrize("fill", [0.5, 1])
def test_dark_skin_is_never_filled_though_dark_things_are(fill):
    dark = np.uint8(255 * (photo("astronaut") / 255) ** 2 * 0.3)
    dark[:4] = 255  # so that the whole of her is dark in the photo's own range
    blacks = solid(Extractor("manga", fill=fill, kind="photo").draw(dark).ink / 255, 7)
    assert blacks.mean() > 0.03
    assert not blacks[86:165, 194:256].any()


def test_blacks_grow_with_fill_and_leave_most_of_the_page():
    covers = [solid(ink("astronaut", "manga", fill=fill), 7).mean() for fill in np.linspace(0, 1, 6)]
    assert covers[0] == 0 and covers[-1] > covers[2] > 0 and max(covers) < 0.6


def test_the_files_size_does_not_change_what_is_drawn():
    large = cv2.resize(photo("coffee"), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    drawing = Image.fromarray(linework.extract(large)).reduce(4)
    assert agreement(drawing, Image.fromarray(np.uint8(255 - 255 * ink("coffee"))), 2) > 0.88


@pytest.mark.parametrize("style", BUILT_IN)
def test_every_style_draws_a_photo_on_bare_paper(style):
    drawn = ink("coffee", style)
    assert 0.02 < drawn.mean() < 0.35 and (drawn == 0).mean() > 0.55


@pytest.mark.parametrize("width", [2, 4])
def test_a_reference_sets_a_photos_line_weight(width):
    style = linework.Style.from_reference(sketch(width=width))
    drawn = measure(ink("astronaut", style, fill=0).astype(np.float32))
    assert drawn.width == pytest.approx(style.references[0].measures.width, rel=0.2)


def test_a_busier_reference_gives_a_photo_more_lines():
    sparse = np.array(sketch(width=2))
    busy = np.minimum.reduce([np.roll(np.rot90(sparse, turn % 4), 9 * turn, 0) for turn in range(8)])
    few, many = (ink("astronaut", linework.Style.from_reference(each), fill=0).mean() for each in (sparse, busy))
    assert many > 1.5 * few


@pytest.mark.parametrize("kind", ["photo", "art"])
def test_subject_only_leaves_the_background_bare(kind):
    whole, alone = ink("astronaut", kind=kind), ink("astronaut", kind=kind, subject_only=True)
    assert whole[FLAG].any() and not alone[FLAG].any()
    assert alone[80:400, 170:270].sum() > 0.85 * whole[80:400, 170:270].sum()


@given(st.integers(60, 450), st.sampled_from([1, 2]), st.sampled_from(["L", "1", "RGBA"]))
@settings(max_examples=6)
def test_only_what_a_mask_leaves_white_is_drawn(edge, shrink, mode):
    white = np.zeros((512 // shrink,) * 2, np.uint8)
    white[:, : edge // shrink] = 255
    mask = Image.fromarray(np.dstack([white | 255] * 3 + [white]) if mode == "RGBA" else white).convert(mode)
    drawn = ink("astronaut", mask=mask)
    assert np.array_equal(drawn[:, : edge - 4], ink("astronaut")[:, : edge - 4]) and not drawn[:, edge + 2 :].any()


def test_a_mask_holds_in_layers_and_clips_and_counts_in_the_fingerprint():
    mask = np.tri(512, dtype=np.uint8) * 255
    extractor = Extractor("manga", mask=mask)
    covers = extractor.draw(photo("astronaut"), cache_of("astronaut")).lines_and_solids()
    assert all(each.any() and not each[mask == 0].any() for each in (*covers, next(extractor.frames([scene(512)])).ink))
    assert len({each.fingerprint for each in (extractor, Extractor("manga"), Extractor("manga", mask=mask.T))}) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mask": np.zeros((9, 9), np.uint8)}, "has no white"),
        ({"mask": np.full((90, 160), 255, np.uint8)}, "160 x 90 and the picture .* same proportions"),
        ({"kind": "painting"}, "auto, art or photo"),
        ({"kind": "photo", "style": ROOT / "tests/released/3-freehand.style"}, "takes no --kind photo"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(LineworkError, match=cause):
        linework.extract(scene(), **options)


def test_a_mixed_folder_is_drawn_by_kind_and_a_mask_is_never_replaced(command):
    Path("in").mkdir()
    Image.fromarray(photo("astronaut")).save("in/photo.png")
    scene().save("in/art.png")
    Image.new("L", (64, 64), 255).save("mask.png")
    assert command("extract", "in", "-o", "out", "--mask", "mask.png")[0] == 0
    assert np.allclose(ink_of(Image.open("out/photo.png")), ink("astronaut", kind="photo"), atol=0.01)
    assert np.array_equal(Image.open("out/art.png"), linework.extract(scene(), kind="art"))
    assert command("extract", "in/art.png", "-o", "mask.png", "--mask", "mask.png", "--overwrite")[0] == 1


def test_a_data_set_takes_subject_only_and_remembers_it(command):
    Path("in").mkdir()
    Image.fromarray(photo("astronaut")).save("in/a.png")
    assert command("dataset", "in", "-o", "set", "-s", "ink", "--subject-only")[0] == 0
    assert not ink_of(Image.open("set/conditioning/a-0.png"))[FLAG].any()
    assert "--subject-only" in Path("set/metadata.jsonl").read_text()
    assert command("dataset", "in", "-o", "set", "-s", "ink")[0] == 1


def test_a_panning_photo_is_steadier_than_its_frames_drawn_alone():
    rng, extractor = np.random.default_rng(0), Extractor()
    frames = [photo("coffee")[::2, ::2][:, step * 2 : 280 + step * 2] for step in range(4)]
    frames = [np.uint8((each + rng.normal(0, 3, each.shape)).clip(0, 255)) for each in frames]

    def change(steady):
        inks = np.array([each.ink for each in extractor.frames(frames, steady)], float)
        return abs(inks[1:, :, :-2] - inks[:-1, :, 2:]).mean()

    assert change(True) < 0.85 * change(False)


@given(st.sampled_from([(1, 1), (2, 900), (63, 65), (700, 5), (40, 3000)]), st.sampled_from(["manga", "pencil"]))
@settings(max_examples=5)
def test_a_photo_may_have_any_size(shape, style):
    picture = cv2.resize(photo("astronaut"), shape[::-1], interpolation=cv2.INTER_AREA)
    assert linework.extract(picture, style=style, kind="photo").shape == shape


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_photo_gives_bare_paper(level):
    assert linework.extract(np.full((200, 300, 3), level, np.uint8), kind="photo").min() == 255
