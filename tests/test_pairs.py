import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import agreement, ink_of, pair, save_pairs
from PIL import Image, ImageOps

from linework import LineworkError
from linework.training.data.pairs import pairs_in, read_pairs
from linework.training.data.registration import UNMOVED, moved, placement_of


def read_all(folder):
    said = []
    return read_pairs(pairs_in(folder, said.append), said.append, lambda each: each), "\n".join(said)


@given(st.integers(0, 999), st.floats(-12, 12), st.floats(-12, 12), st.floats(-2.5, 2.5), st.floats(0.97, 1.03))
def test_a_scan_that_slipped_is_put_back(seed, right, down, turn, zoom):
    colour, lines = map(np.asarray, pair(seed, 256))
    slip = cv2.getRotationMatrix2D((128, 128), turn, zoom) + np.array([[0, 0, right], [0, 0, down]])
    placement, _ = placement_of(colour, cv2.warpAffine(255 - lines, slip, (256, 256), flags=cv2.INTER_CUBIC))
    assert np.abs((placement - slip) @ [[64, 192, 64], [64, 64, 192], [1, 1, 1]]).max() < 1


@given(st.integers(0, 999))
def test_an_aligned_sketch_is_not_resampled(seed):
    colour, lines = map(np.asarray, pair(seed))
    assert placement_of(colour, 255 - lines)[0] is UNMOVED
    assert np.array_equal(moved(lines, UNMOVED), lines)


def test_pairs_as_people_keep_them_read_like_clean_ones(tmp_path):
    colour, lines = pair(1)
    layer = Image.merge("RGBA", [*Image.new("RGB", lines.size).split(), ImageOps.invert(lines)])
    kept = {
        ("A.JPG", "a.png"): lines,
        ("b.png", "B.TIFF"): lines.resize((500, 500), Image.Resampling.LANCZOS),
        ("c.webp", "c.png"): layer,
        ("cafe\u0301.png", "caf\u00e9.png"): ImageOps.invert(lines),
        ("e.png", "e.jpg"): lines.rotate(1, Image.Resampling.BICUBIC, translate=(5, -4), fillcolor=255).point(
            lambda v: 20 + 0.8 * v
        ),
    }
    for folder in ("Color/.thumbnails", "sketch", "__MACOSX/color", "__MACOSX/sketch"):
        (tmp_path / folder).mkdir(parents=True)
    colour.save(tmp_path / "Color/.thumbnails/a.png")
    for (picture, sketch), image in kept.items():
        colour.save(tmp_path / "Color" / picture)
        image.save(tmp_path / "sketch" / sketch)
    pairs, said = read_all(tmp_path)
    assert len(pairs) == 5 and said == "registered 1 of 5 sketches to their pictures: e.jpg"
    for each in pairs:
        assert agreement(255 - each.ink, lines, 1) > 0.98
        assert each.ink.mean() / 255 == pytest.approx(ink_of(lines).mean(), rel=0.15)


def test_pairs_that_cannot_be_used_are_named_with_the_cause(tmp_path):
    good = [pair(seed) for seed in range(5)]
    colour, lines = good[0]
    bad = [(colour, good[1][1]), (colour, lines.crop((0, 0, 192, 120))), (colour, lines.point(lambda _: 255)), good[0]]
    save_pairs(tmp_path, good + bad)
    (tmp_path / "color/8.png").write_bytes(b"")
    colour.save(tmp_path / "color/lonely.jpg")
    pairs, said = read_all(tmp_path)
    assert [each.files[0].stem for each in pairs] == list("01234")
    for cause in (
        "5.png: its lines do not line up",
        "6.png: its proportions",
        "7.png: the page is blank",
        "8.png: the file is empty",
        "lonely.jpg: no partner",
    ):
        assert cause in said


def test_a_folder_without_pairs_says_what_it_needs(tmp_path):
    with pytest.raises(LineworkError, match="color/ and sketch/"):
        pairs_in(tmp_path, print)
