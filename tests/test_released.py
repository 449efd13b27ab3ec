"""Files that released versions wrote, named for their format version and kind, each beside the drawing it gave then.

Their networks are miniatures with the real ones' inputs and outputs. Never write these files again.
"""

from pathlib import Path

import numpy as np
import pytest
from pictures import agreement, ball_stroke, ink_of, patch, scene
from PIL import Image
from portraits import sitting

from linework import Style, extract
from linework.runtime.model import KINDS

RELEASED = Path(__file__).with_name("released")


def test_a_version_1_file_opens_whole():
    style = Style.load(RELEASED / "1-references.style")
    assert [round(reference.measures.width) for reference in style.references] == [2, 5]
    assert style.own_model is None and not style.scales_with_size


def test_a_style_of_references_keeps_its_look_with_new_weights():
    now, then = extract(scene(), style=RELEASED / "2-references.style"), Image.open(RELEASED / "2-references.png")
    assert ball_stroke(now) == pytest.approx(ball_stroke(then), rel=0.15)
    assert patch(now).mean() == pytest.approx(patch(then).mean(), abs=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_a_style_with_a_model_draws_as_it_did(kind, tmp_path):
    Style.load(RELEASED / f"2-{kind}.style").save(again := tmp_path / "again.style")
    picture, then = sitting(0)[0] if "faces" in KINDS[kind].graphs else scene(), Image.open(RELEASED / f"2-{kind}.png")
    now = extract(picture, style=RELEASED / f"2-{kind}.style")
    assert agreement(now, then, 1) > 0.98 and ink_of(now).sum() == pytest.approx(ink_of(then).sum(), rel=0.2)
    assert np.array_equal(extract(picture, style=again), now)
