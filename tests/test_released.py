"""Files that released versions wrote, named for their format version and kind, each beside the drawing it gave then.

Their networks are miniatures with the real ones' inputs and outputs, except in 3-traced, which holds the weights
that were shipped with it. Never write these files again.
"""

from pathlib import Path

import numpy as np
import pytest
from pictures import agreement, ball_stroke, ink_of, patch, scene
from PIL import Image
from portraits import portrait_pair

from linework import Style, extract
from linework.runtime.kinds import KINDS

RELEASED = Path(__file__).with_name("released")


def test_a_version_1_file_opens_whole():
    style = Style.load(RELEASED / "1-references.style")
    assert [round(reference.measures.width) for reference in style.references] == [2, 5]
    assert style.own_model is None and not style.scales_with_size


@pytest.mark.parametrize("version", [2, 3])
def test_a_style_of_references_keeps_its_look_with_new_weights(version):
    now, then = (
        extract(scene(), style=RELEASED / f"{version}-references.style"),
        Image.open(RELEASED / f"{version}-references.png"),
    )
    assert ball_stroke(now) == pytest.approx(ball_stroke(then), rel=0.15)
    assert patch(now).mean() == pytest.approx(patch(then).mean(), abs=0.05)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("kind", ["traced", "freehand", "ref2sketch", "portrait", "stylegan"])
def test_a_style_with_a_model_draws_as_it_did(kind, version, tmp_path):
    Style.load(RELEASED / f"{version}-{kind}.style").save(again := tmp_path / "again.style")
    picture, then = (
        portrait_pair(0, fenced=False)[0] if "faces" in KINDS[kind].graphs else scene(),
        Image.open(RELEASED / f"{version}-{kind}.png"),
    )
    now = extract(picture, style=RELEASED / f"{version}-{kind}.style")
    assert agreement(now, then, 1) > 0.98 and ink_of(now).sum() == pytest.approx(ink_of(then).sum(), rel=0.2)
    assert np.array_equal(extract(picture, style=again), now)
