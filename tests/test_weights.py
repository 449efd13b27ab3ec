"""What a reference decides beyond one width: its range of weights, its accents, its density and its shading."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import ink_of, patch, scene, shaded_sketch, sketch
from PIL import Image

import linework
from linework.imaging.inking.accents import black_dots
from linework.imaging.inking.weighting import own_masses, stroke_ranks, stroke_spacing
from linework.imaging.lines.silhouette import with_leaks_stopped
from linework.imaging.lines.thinning import bridged
from linework.imaging.softness import enlargement
from linework.style.reference import Reference

INK = (25, 20, 30)


def rings(widths, side=480):
    page = np.full((4 * side, 4 * side), 255, np.uint8)
    for index, centre in enumerate((np.mgrid[:4, :4].reshape(2, -1).T * side + side // 2).tolist()):
        cv2.circle(page, centre, side // 3, 0, round(4 * widths[index % len(widths)]))
    return Image.fromarray(page).reduce(4)


def striped_ball():
    """A red ball with one thin pen: an outline, and close stripes inside."""
    picture = np.full((960, 960, 3), 245, np.uint8)
    cv2.circle(picture, (480, 480), 380, (210, 70, 60), -1)
    cv2.circle(picture, (480, 480), 380, INK, 3)
    for x in range(330, 640, 28):
        cv2.line(picture, (x, 280), (x + 10, 680), INK, 3)
    return Image.fromarray(picture).reduce(2)


def outline_over_stripe(drawing):
    ink, is_outline = ink_of(drawing), np.hypot(*np.indices((480, 480)) - 240) > 170
    return ink[is_outline].sum() / (2 * np.pi * 190) / (ink[~is_outline].sum() / (12 * 200))


def test_the_references_range_of_widths_is_given_out_by_rank():
    even, varied = (linework.extract(striped_ball(), rings(each)) for each in ([4], [2.2, 2.2, 4, 6.5, 6.5]))
    assert outline_over_stripe(even) < 1.35 and outline_over_stripe(varied) > 1.8


@pytest.mark.parametrize("style", ["bold", "brush"])
def test_a_broad_pen_is_kept_for_the_contour(style):
    assert outline_over_stripe(linework.extract(striped_ball(), style=style)) > 1.7


@given(st.integers(0, 2**32 - 1))
def test_every_rank_is_about_equally_common(seed):
    rng, lines, own = np.random.default_rng(seed), *np.zeros((2, 200, 200), np.uint8)
    for start, end, width in zip(
        *rng.integers(200, size=(2, 20, 2)).tolist(), rng.integers(1, 6, 20).tolist(), strict=True
    ):
        cv2.line(lines, start, end, 255, 1, cv2.LINE_AA)
        cv2.line(own, start, end, 255, width)
    ranks = stroke_ranks(cv2.merge([~own] * 3), own_masses(own, lines)[0], lines, stroke_spacing(lines))
    on_line = cv2.resize(lines, (100, 100), interpolation=cv2.INTER_AREA) > 110
    assert np.percentile(ranks[on_line], (20, 50, 80)) == pytest.approx((51, 128, 204), abs=20)


def face():
    """Drawn here, and not by the generator that the eye finder learned from. Its irises are far from black."""
    picture = np.full((1200, 1200, 3), (120, 170, 220), np.uint8)
    cv2.ellipse(picture, (600, 560), (400, 440), 0, 0, 360, (225, 150, 70), -1)
    cv2.ellipse(picture, (600, 680), (310, 330), 0, 0, 360, (255, 228, 210), -1)
    cv2.ellipse(picture, (600, 680), (310, 330), 0, 0, 360, INK, 4)
    for x in (470, 730):
        cv2.ellipse(picture, (x, 670), (68, 58), 0, 0, 360, (252, 252, 255), -1)
        cv2.ellipse(picture, (x, 670), (42, 56), 0, 0, 360, (70, 150, 110), -1)
        cv2.ellipse(picture, (x, 660), (20, 30), 0, 0, 360, (35, 85, 65), -1)
        cv2.circle(picture, (x - 18, 645), 13, (255, 255, 255), -1)
        cv2.ellipse(picture, (x, 672), (74, 60), 0, 190, 350, (90, 40, 45), 17)
        cv2.ellipse(picture, (x, 600), (70, 50), 0, 220, 320, (150, 90, 50), 5)
    cv2.ellipse(picture, (600, 860), (50, 20), 0, 10, 170, INK, 4)
    return Image.fromarray(picture).reduce(2)


@pytest.mark.parametrize("style", ["fine", "ink", "pencil"])
def test_both_eyes_have_a_heavy_lash_line_a_dark_pupil_and_a_white_glint(style):
    ink = ink_of(linework.extract(face(), style=style, kind="art"))
    for x in (235, 365):
        assert np.mean(ink[303:310, x - 4 : x + 4] > 0.4) > 0.9
        assert ink[328:338, x + 1 : x + 6].mean() > 0.6 and ink[321:324, x - 10 : x - 7].mean() < 0.25


def test_one_even_pen_fills_less_of_an_iris_than_a_reference_with_accents():
    even, accented = (
        ink_of(linework.extract(face(), each, kind="art"))[314:360, 218:252].sum()
        for each in (rings([1.5]), rings([1.5, 1.5, 1.5, 1.5, 1.5, 4.5]))
    )
    assert accented > 1.25 * even


@given(st.floats(2.8, 6), st.sampled_from([Image.Resampling.LANCZOS, Image.Resampling.BICUBIC]))
def test_enlargement_is_measured(times, method):
    large = sketch(2).resize((round(320 * times),) * 2, method)
    assert enlargement(np.asarray(large)) / enlargement(np.asarray(sketch(2))) == pytest.approx(times, rel=0.15)


@pytest.mark.parametrize("side", [200, 480, 900])
def test_an_enlarged_reference_gives_the_same_drawing(side):
    reference = sketch(2.5)
    small, large = (
        ink_of(linework.extract(scene(side), each))
        for each in (reference, reference.resize((1280, 1280), Image.Resampling.LANCZOS))
    )
    assert np.abs(small - large).sum() < 0.25 * small.sum()


def test_a_fine_pen_keeps_the_outline_of_an_enlarged_picture():
    drawing = linework.extract(scene(300).resize((1500, 1500), Image.Resampling.LANCZOS), style="fine", kind="art")
    areas = cv2.connectedComponents(np.uint8(ink_of(drawing) < 0.5), connectivity=4)[1]
    assert areas[500, 500] != areas[5, 5]


@given(st.integers(2, 9), st.floats(-0.5, 0.5))
def test_a_loose_end_is_carried_on_only_where_a_line_is_likely(gap, slant):
    lines = np.zeros((60, 60), np.uint8)
    lines[20] = 255
    cv2.line(lines, (30, 21 + gap), (round(30 + 40 * slant), 61 + gap), 255)
    sure, doubtful = (bridged(lines, np.full_like(lines, level)) for level in (120, 5))
    assert cv2.connectedComponents(sure)[0] == 2 and np.array_equal(doubtful, lines)


@given(st.integers(0, 359))
def test_a_leak_in_a_figures_outline_is_stopped(angle):
    colour = cv2.circle(np.full((120, 120, 3), 255, np.uint8), (60, 60), 40, (200, 90, 90), -1)
    lines = cv2.ellipse(np.zeros((120, 120), np.uint8), (60, 60), (39, 39), angle, 0, 350, 255, 2)
    areas = cv2.connectedComponents(~with_leaks_stopped(lines, colour), connectivity=4)[1]
    assert areas[60, 60] != areas[0, 0]


def test_a_soft_reference_shades_softly():
    smudges = cv2.GaussianBlur(cv2.circle(np.zeros((320, 320), np.float32), (160, 160), 90, 0.25, -1), (0, 0), 12)
    reference = Image.fromarray(np.uint8(np.asarray(sketch(2)) * (1 - smudges)))
    assert Reference.read(reference).shading.wash
    shaded = patch(linework.extract(scene(480), reference))
    assert 0.05 < shaded.mean() < 0.35 and np.percentile(shaded, 5) > 0.02


def folded_cloth():
    y, x = np.indices((480, 480))
    light = 1 - 0.55 * np.exp(-(((x - 240) / 14) ** 2) - ((y - 240) / 130) ** 2)
    picture = np.uint8(light[..., None] * (90, 120, 190))
    cv2.line(picture, (240, 110), (240, 370), INK, 2, cv2.LINE_AA)
    return Image.fromarray(picture)


def test_hatching_and_spotted_blacks_go_into_a_fold():
    plain, hatched, spotted = (
        ink_of(linework.extract(folded_cloth(), kind="art", **look))
        for look in ({}, {"reference": shaded_sketch(30)}, {"style": "manga"})
    )
    fold = np.s_[200:280, 233:237]
    assert plain[fold].mean() < 0.1 and 0.12 < hatched[fold].mean() < 0.8 < spotted[fold].mean()
    assert not spotted[:, :180].any()


def test_a_pen_without_blacks_still_fills_a_small_dot():
    picture = np.array(scene(480))
    cv2.circle(picture, (150, 150), 12, (10, 10, 12), -1, cv2.LINE_AA)
    usual, bare = (linework.extract(picture, fill=fill) for fill in (0.5, 0))
    assert usual[145:155, 145:155].max() < 20 and bare[147:153, 147:153].min() == 255 and not patch(usual).any()


def test_a_round_patch_is_a_dot_on_skin_but_not_inside_dark_hair():
    colour, solids = np.full((200, 200, 3), 200, np.uint8), np.zeros((200, 200), np.uint8)
    colour[:100] = 50
    for y in (50, 150):
        cv2.circle(colour, (100, y), 6, (45, 45, 45), -1)
        cv2.circle(solids, (100, y), 6, 255, -1)
    dots = black_dots(colour, solids)
    assert dots[150, 100] == 255 and not dots[:100].any()
