import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import agreement, scene
from PIL import Image, ImageDraw

import linework
from linework.io.reading import read


def edge_of(alpha):
    return ~cv2.morphologyEx(cv2.compare(alpha, alpha.max() / 2, cv2.CMP_GT), cv2.MORPH_GRADIENT, np.ones((2, 2)))


@pytest.mark.parametrize("side", [48, 200, 1300])
@pytest.mark.parametrize("colour", [(255, 255, 255, 255), (250, 245, 225, 255), (255, 255, 255, 90)])
def test_a_light_shape_is_outlined(extractor, side, colour):
    picture = Image.new("RGBA", (side, side))
    ImageDraw.Draw(picture).regular_polygon((side / 2, side / 2, 0.4 * side), 5, fill=colour)
    assert agreement(extractor(picture), edge_of(np.array(picture)[..., 3]), 2 + side // 600) > 0.97


def test_white_strokes_are_drawn_as_black_ones_are(extractor):
    white, black = (Image.new("RGBA", (400, 400)) for _ in range(2))
    for picture, colour in ((white, "white"), (black, "black")):
        ImageDraw.Draw(picture).circle((200, 200), 150, outline=colour, width=6)
    assert agreement(extractor(white), extractor(black), 1) > 0.97


def test_white_art_beside_dark_art_is_outlined_in_a_clip_and_for_controlnet(extractor):
    picture = Image.new("RGBA", (256, 256))
    ImageDraw.Draw(picture).circle((60, 60), 40, "white")
    ImageDraw.Draw(picture).rectangle((120, 120, 230, 230), (60, 80, 170))
    edge, lines = edge_of(np.array(picture)[..., 3]), linework.LineartDetector()(picture, False, 256, 256, "np")
    assert agreement(next(extractor.frames([picture])).array(), edge) > 0.97 and agreement(~lines[..., 0], edge) > 0.97


def test_art_that_shows_on_white_is_left_as_it_is():
    picture, alpha = scene().convert("RGBA"), Image.new("L", (320, 320))
    ImageDraw.Draw(alpha).ellipse((32, 32, 176, 176), 255)  # the outlined ball
    picture.putalpha(alpha)
    assert np.array_equal(read(picture).to_draw(), read(picture).on())


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([24, 32, 48, 64]), st.sampled_from([(0, 0, 0, 0), (255, 0, 255, 255)]))
def test_a_sprite_of_busy_pixels_gets_its_whole_outline(extractor, seed, side, ground):
    rng, figure = np.random.default_rng(seed), np.zeros((side, side), np.uint8)
    for x, y in rng.uniform(0.35, 0.65, (3, 2)) * side:
        cv2.circle(figure, (round(x), round(y)), side // 5, 255, -1)
    sprite = np.dstack([rng.integers(60, 200, (side, side, 3), np.uint8), figure])
    sprite[figure == 0] = ground
    near_ink = cv2.erode(extractor(sprite), np.ones((3, 3), np.uint8)) < 170
    assert near_ink[edge_of(figure) == 0].mean() > 0.9
