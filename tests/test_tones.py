import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from screened import grey_page, rgb

from linework import Extractor
from linework.controls import Controls
from linework.imaging.tones.screens import screen
from linework.pipelines.areas.flats import finely_bordered, flats
from linework.pipelines.areas.tones import tone_layers


def densities(tones, shape):
    return sum((tone.density * (tone.at(shape) > 127) for tone in tones), np.zeros(shape))


@given(st.floats(0.05, 0.95), st.floats(3, 30))
def test_a_screen_covers_its_density(density, pitch):
    ink = screen(density, pitch, (900, 900))
    assert set(np.unique(ink)) == {0, 255} and ink.mean() / 255 == pytest.approx(density, abs=0.02)


@given(st.floats(4, 20))
def test_dots_have_the_pitch_and_one_size_so_there_is_no_moire(pitch):
    _, _, stats, centres = cv2.connectedComponentsWithStats(screen(0.3, pitch, (700, 700)), connectivity=4)
    inner = (abs(centres[1:] - 350) < 320).all(axis=1)
    assert np.ptp(stats[1:, cv2.CC_STAT_AREA][inner]) <= 1 and 640 / inner.sum() ** 0.5 == pytest.approx(
        pitch, rel=0.05
    )


def test_flat_greys_keep_their_densities_and_meet_under_the_lines():
    grey = grey_page(240)
    ink = (grey == 0) * np.uint8(255)
    tones = tone_layers(rgb(grey), ink, None, Controls())
    assert [tone.density for tone in tones] == [0.12, 0.22, 0.3, 0.47]
    assert np.mean(abs(densities(tones, grey.shape) - (1 - grey / 255))[ink == 0] < 0.01) > 0.99
    large = [tone.at((1500, 1500)) for tone in tones]
    assert sum(each.astype(int) for each in large).max() <= 257
    assert all(np.mean((each > 20) & (each < 235)) < 0.005 for each in large)


def test_a_cast_shadow_is_toned_but_neither_noise_nor_a_gentle_gradient():
    light = np.tile(np.linspace(225, 200, 200), (150, 1))
    light[70:130, 40:120] *= 0.72
    noisy = (light[..., None] * (0.8, 0.9, 1) + np.random.default_rng(0).normal(0, 6, (150, 200, 1))).astype(np.uint8)
    toned = densities(tone_layers(noisy, np.zeros((150, 200), np.uint8), None, Controls()), (150, 200))
    assert np.ptp(toned[74:126, 44:116]) == 0 and toned[100, 80] > 0.1
    toned[66:134, 36:124] = 0
    assert not toned.any()


def test_a_face_has_one_tone_and_a_bare_background_has_none():
    photo = np.ascontiguousarray(skimage.data.astronaut()[:300, 80:380])
    sheet = Extractor(tones="grey", kind="photo", subject_only=True).sheet(photo)
    toned = densities(sheet.tones, (300, 300))
    assert 2 <= len(sheet.tones) <= 4 and toned.mean() > 0.02
    assert np.ptp(toned[92:160, 118:172]) == 0 and not toned[:120, :50].any()


@settings(max_examples=8)
@given(st.integers(1, 24), st.integers(1, 24), st.sampled_from([0, 128, 255]))
def test_tones_and_flats_take_any_size_and_any_amount_of_ink(height, width, level):
    colour = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    ink = np.full((height, width), level, np.uint8)
    assert densities(tone_layers(colour, ink, None, Controls()), ink.shape).max() <= 0.7
    labels, palette = flats(colour, ink)
    assert palette[labels].shape == colour.shape


def _ring(side, gap=0.0, degrees=0):
    """The ink of a circle with a gap of this share of the side, and the inside of the circle."""
    y, x = np.indices((side, side), np.float32) / side - 0.5
    place = (x + 1j * y) * np.complex64(np.exp(1j * np.radians(degrees)))
    is_gap = (abs(place.imag) < gap / 2) & (place.real > 0)
    return ((abs(abs(place) - 0.3) < 1.3 / side) & ~is_gap) * np.uint8(255), abs(place) < 0.3


@settings(max_examples=10)
@given(st.floats(0, 0.012), st.integers(0, 359))
def test_a_small_gap_is_closed_and_areas_of_one_colour_can_be_told_apart(gap, degrees):
    labels, palette = flats(np.full((300, 300, 3), 200, np.uint8), _ring(300, gap, degrees)[0])
    assert len(palette) == 2 and labels[150, 150] != labels[0, 0]
    assert abs(palette[0].astype(int) - palette[1]).sum() == 1


def test_a_wide_opening_is_closed_only_where_the_colour_changes():
    ink, inside = _ring(300, 0.1)
    assert len(flats(np.full((300, 300, 3), 200, np.uint8), ink)[1]) == 1
    labels, palette = flats(np.where(inside[..., None], (220, 40, 40), (90, 160, 250)).astype(np.uint8), ink)
    assert palette[labels[[150, 0], [150, 0]]].tolist() == [[220, 40, 40], [90, 160, 250]]


def test_a_shaded_area_is_one_flat_whose_edge_is_under_the_line_at_any_size():
    shaded = np.where(_ring(200)[1], np.linspace(60, 160, 200), 250).astype(np.uint8)
    ink, inside = _ring(1900)
    labels, palette = flats(rgb(shaded), ink)
    assert len(palette) == 2 and palette[labels[950, 950], 0] == pytest.approx(110, abs=3)
    assert np.array_equal((labels == labels[950, 950])[ink == 0], inside[ink == 0])


def test_a_small_outlined_area_is_kept_in_its_neighbours_colour():
    ink = cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), 10, 255, 2)
    labels, _ = flats(np.full((400, 400, 3), 200, np.uint8), ink)
    assert labels[200, 200] != labels[0, 0]


def test_borders_for_a_vector_file_lie_along_the_middle_of_the_line():
    ink = cv2.resize(_ring(1200)[0], (300, 300), interpolation=cv2.INTER_AREA)
    fine = finely_bordered(flats(np.full((300, 300, 3), 200, np.uint8), ink)[0], ink)
    from_middle = np.hypot(*(np.indices(fine.shape) + 0.5) * 300 / len(fine) - 150) - 90
    assert len(fine) > 300 and abs(from_middle[(fine == fine[0, 0]) != (from_middle > 0)]).max(initial=0) < 0.6
