"""A reference's pen is read apart from its blacks and its shading, and each of the three reaches the drawing."""

import cv2
import numpy as np
import pytest
from pictures import ink_of, patch, scene, shaded_sketch, sketch
from PIL import Image
from test_weights import face, rings

import linework
from linework.controls import Controls
from linework.imaging.inking.filling import solids
from linework.imaging.measuring import sampled
from linework.pipelines.look import look_for
from linework.pipelines.reference.render import _in_step
from linework.style.reference import Reference

LINE = (90, 40, 70)


def pencil(width=1.8, ink=90):
    """Rings, with a broad patch of grainy graphite over half the page."""
    page = np.asarray(sketch(width, ink), np.float32)
    page[:, :170] *= 1 - 0.18 * (1 + 0.25 * np.random.default_rng(0).standard_normal((320, 170)))
    return Image.fromarray(np.uint8(page.clip(0, 255)))


def spiky_blacks():
    page = cv2.resize(np.array(sketch(2.5)), (960, 960))
    for y in range(540, 900, 120):
        teeth = [(300 + 40 * (step % 2), y + 14 * step) for step in range(9)]
        cv2.fillPoly(page, [np.array([(20, y), *teeth, (20, y + 112)])], 0)
    return Image.fromarray(page).reduce(3)


def coat(colour):
    """A pale ball, and a coat with one fold. Nothing in it is black."""
    picture = np.full((960, 960, 3), 240, np.uint8)
    for paint, thickness in (((250, 220, 160), -1), (LINE, 3)):
        cv2.circle(picture, (480, 220), 170, paint, thickness)
    for paint, thickness in ((colour, -1), (LINE, 3)):
        cv2.rectangle(picture, (320, 480), (640, 860), paint, thickness)
    cv2.line(picture, (480, 560), (480, 780), (25, 20, 40), 4)
    return Image.fromarray(picture).reduce(2)


def test_broad_graphite_is_neither_a_painting_nor_a_pale_broad_pen():
    shaded, plain = (Reference.read(each).measures for each in (pencil(), sketch(1.8, 90)))
    assert shaded.width == pytest.approx(plain.width, rel=0.2) and shaded.tone == pytest.approx(plain.tone, rel=0.2)


def test_soft_shading_leaves_a_mottled_backdrop_bare():
    mottle = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((480, 480)), (0, 0), 7)
    picture = np.array(scene(480))
    picture[350:, 260:] = (picture * (0.8 + 0.05 * mottle / mottle.std())[..., None])[350:, 260:]
    drawing = linework.extract(picture, pencil(), kind="art")
    assert patch(drawing).mean() > 0.1 and ink_of(drawing)[400:470, 320:470].mean() < 0.002


def test_the_tips_of_solid_blacks_are_not_heavy_strokes():
    assert Reference.read(spiky_blacks()).measures.weights[-1] < 1.25


@pytest.mark.parametrize(("width", "ink"), [(3, 100), (2, 0), (4.4, 0)])
def test_kept_lines_are_moved_to_near_the_references_pen(width, ink):
    look = look_for(linework.Style.from_reference(sketch(3, side=480)), Controls(), (480, 480))
    kept = sampled(_in_step(255 - np.asarray(sketch(width, ink, side=480)), look))
    assert kept.width == pytest.approx(look.width, rel=0.22) and kept.tone * kept.darkness > 0.9 * look.tone


def test_a_reference_with_heavy_blacks_fills_the_darkest_thing_and_leaves_its_fold_white():
    ink = ink_of(linework.extract(coat((85, 105, 140)), spiky_blacks(), kind="art"))
    assert ink[250:420, 170:220].mean() > 0.98 and ink[300:370, 237:243].min(axis=1).mean() < 0.5
    assert not ink[80:140, 210:270].any()


@pytest.mark.parametrize("skin", [(140, 95, 65), (105, 70, 50)])
def test_the_darkest_thing_is_left_open_if_it_may_be_skin(skin):
    assert ink_of(linework.extract(coat(skin), spiky_blacks(), kind="art"))[250:420, 170:220].mean() < 0.05


def test_hatching_makes_no_saw_of_a_heavy_outline():
    hatched, plain = (
        ink_of(linework.extract(scene(480, 0.02), shaded_sketch(30), fill=fill))[:290] for fill in (0.5, 0)
    )
    assert hatched[:, :280].sum() < 1.1 * plain[:, :280].sum()


def test_manga_leaves_the_bottom_of_a_dark_iris_open():
    picture = np.array(face())
    picture[(abs(picture - np.array((70, 150, 110))) < 20).all(axis=2)] = (35, 45, 85)
    ink = ink_of(linework.extract(picture, style="manga", kind="art"))
    assert all(ink[348:358, x - 8 : x + 8].mean() < 0.5 for x in (235, 365))


def test_a_broad_pen_draws_the_inside_of_an_eye_finely():
    broad, fine = (
        ink_of(linework.extract(face(), rings([width]), kind="art"))[340:368, 208:262].sum() for width in (6.5, 2.2)
    )
    assert broad < 1.3 * fine


def test_the_edge_of_a_solid_black_has_no_steps():
    y, x = np.indices((80, 200))
    edge = solids(np.where(y > 20 + x / 5, 180, 0).astype(np.uint8), np.zeros((80, 200), np.uint8)).sum(axis=0) / 255
    assert np.std((edge + x[0] / 5)[20:-20]) < 0.08
