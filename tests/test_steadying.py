from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import agreement, pair, scene

import linework
from linework.pipelines.stages import PLANE, Finished, History
from linework.temporal.kinds import KindTracker
from linework.temporal.steadying import Steadier


def noisy(picture, count, spread=6):
    rng = np.random.default_rng(0)
    return [(picture + rng.normal(0, spread, np.shape(picture))).clip(0, 255).astype(np.uint8) for _ in range(count)]


def inks(extractor, frames, steady=True):
    return [drawing.ink for drawing in extractor.frames(frames, steady)]


def change(drawings):
    return np.mean([cv2.absdiff(a, b).mean() for a, b in pairwise(drawings)])


@pytest.mark.parametrize("spread", [3, 10])
def test_sensor_noise_leaves_lines_steady_and_a_cut_leaves_no_ghost(extractor, spread):
    frames = noisy(scene(), 6, spread) + noisy(pair(1, 320)[0], 2, spread)
    steady, alone = inks(extractor, frames), inks(extractor, frames, steady=False)
    assert change(steady[:6]) <= change(alone[:6]) / 3
    assert np.array_equal(steady[6], alone[6])


@pytest.mark.parametrize("step", [0.3, 3, 25])
def test_lines_follow_motion_without_trails(extractor, step):
    frames = [np.array(scene()) for _ in range(8)]
    for number, frame in enumerate(frames):  # an outlined ball
        for colour, thickness in (((200, 30, 30), -1), ((30, 20, 20), 2)):
            cv2.circle(frame, (round(16 * (60 + step * number)), 16 * 190), 16 * 22, colour, thickness, cv2.LINE_AA, 4)
    steady, alone = inks(extractor, frames)[-1], inks(extractor, frames[-1:])[0]
    assert agreement(255 - steady, 255 - alone, 1) > 0.97
    assert (steady[cv2.dilate(alone, np.ones((5, 5), np.uint8)) == 0] > 40).sum() < 25


def test_a_faint_shape_that_fades_in_is_drawn_in_the_end(extractor):
    frames = [
        cv2.circle(np.full((256, 256, 3), 10, np.uint8), (128, 128), 70, (10 + n,) * 3, -1, cv2.LINE_AA)
        for n in range(24)
    ]
    assert agreement(255 - inks(extractor, frames)[-1], 255 - inks(extractor, frames[-1:])[0]) > 0.95


@pytest.mark.parametrize("end", ["black", "white", "another scene"])
def test_a_fade_or_a_dissolve_leaves_no_ghost(extractor, end):
    old = np.asarray(scene(), float)
    new = np.asarray(pair(1, 320)[0]) if end == "another scene" else np.full_like(old, 255 * (end == "white"))
    frames = [np.rint(new + (old - new) * left).astype(np.uint8) for left in (1, 0.6, 0.3, 0.12, 0.06, 0.02, 0, 0)]
    (first, *_, last), (alone,) = inks(extractor, frames), inks(extractor, frames[-1:])
    gone = (first > 127) & (cv2.dilate(alone, np.ones((7, 7), np.uint8)) < 55)
    assert gone.sum() > 500 and (last[gone] > 100).mean() < 0.02


@dataclass(frozen=True)
class Red:
    plane: np.ndarray = field(metadata=PLANE)


def red_pipeline(analysed):
    """Draws a picture's red plane, and notes each analysis."""
    passed_on = dict.fromkeys(("condition", "trace", "render"), lambda each: each)
    return SimpleNamespace(
        analyse=lambda colour, history: analysed.append(history and history.region) or Red(colour[..., 0].copy()),
        finish=lambda red: Finished(red.plane),
        **passed_on,
    )


def test_a_held_frame_is_not_drawn_again():
    drawn = []
    steadier = partial(Steadier(), red_pipeline(drawn))
    for frame in noisy(scene(), 5, 2):
        steadier(frame)
    assert len(drawn) == 1


@settings(max_examples=6)
@given(st.integers(10, 60), st.integers(0, 60))
def test_slow_change_adds_up(steps, end):
    steadier, old = partial(Steadier(), red_pipeline([])), np.asarray(scene(64), float)
    for share in np.linspace(0, 1, steps):
        ink = steadier(np.rint(old + (end - old) * share).astype(np.uint8))
    assert np.abs(ink.astype(int) - end).mean() < 4


def test_the_pipeline_is_told_what_moved_within_each_shot():
    regions = []
    steadier = partial(Steadier(), red_pipeline(regions))
    for x in (200, 204, 208):
        steadier(cv2.circle(np.array(scene()), (x, 280), 12, (200, 30, 30), -1))
    steadier(np.asarray(pair(1, 320)[0]))
    assert regions[0] is regions[3] is None
    assert regions[1] == pytest.approx((0.56, 0.81, 0.7, 0.94), abs=0.03)


@given(st.integers(1, 80), st.integers(1, 80))
def test_a_clip_may_have_any_size(extractor, height, width):
    first = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    second = first.copy()
    second[-1, -1] ^= 255
    assert [ink.shape for ink in inks(extractor, [first, second, first.swapaxes(0, 1)])] == [(height, width)] * 2 + [
        (width, height)
    ]


def test_a_frames_context_stays_near_that_of_the_frame_before(extractor):
    before, own = (extractor.pipeline.analyse(np.asarray(each)).context for each in (pair(1, 320)[0], scene()))
    eased = extractor.pipeline.analyse(np.asarray(scene()), History((0, 0, 1, 1), before)).context
    assert 0 < np.abs(eased - before).sum() < 0.2 * np.abs(own - before).sum()


def test_a_clip_keeps_its_kind_through_doubt_and_black_frames_but_not_through_a_plain_change():
    frames = [np.asarray(pair(seed, 64)[0]) // (1 + seed % 2) for seed in range(4)]
    frames.insert(2, np.zeros_like(frames[0]))
    logits = iter([1, -2, -1, -5])
    is_photo = KindTracker(lambda _: next(logits))
    assert [is_photo(frame) for frame in frames for _ in range(2)] == [True] * 8 + [False] * 2


def test_analysing_ahead_gives_the_same_frames_and_then_the_sources_error():
    frames = [np.roll(np.asarray(scene(96)), shift, axis=1) for shift in (0, 0, 2, 4, 4)]
    frames.insert(4, np.asarray(pair(1, 96)[0]))

    def cut_short():
        yield from frames
        raise linework.LineworkError("cut short")

    extractor = linework.Extractor()
    early = extractor.frames(cut_short(), ahead=3)
    for drawing in extractor.frames(frames):
        assert np.array_equal(drawing.ink, next(early).ink)
    with pytest.raises(linework.LineworkError, match="cut short"):
        next(early)
