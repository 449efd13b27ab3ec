import json
import re
from pathlib import Path

import lpips
import numpy as np
import pytest
import scipy.linalg
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import pair, save_pairs, sketch
from PIL import ImageOps

import linework
from linework.evaluation.metrics import frechet, line_f1, page, psnr
from linework.evaluation.signature import strokes
from linework.evaluation.style_scores import Example, most_unlike
from linework.models.perceptual import shared_lpips

pytestmark = pytest.mark.usefixtures("offline_hub")


def test_psnr_does_not_wrap_around():
    assert psnr(np.zeros((4, 4)), np.ones((4, 4))) == 0 and psnr(np.zeros(4), np.full(4, 0.1)) == pytest.approx(20)


def test_line_f1_sees_where_lines_are_and_not_how_they_look():
    fine = page(np.asarray(sketch(2)))
    assert line_f1(page(np.asarray(sketch(4, ink=120))), fine) > 0.98
    assert line_f1(np.roll(fine, 9, (0, 1)), fine) < 0.4 and line_f1(np.ones_like(fine), fine) == 0


def test_our_lpips_is_the_librarys():
    ours, (a, b) = shared_lpips(torch.device("cpu")), (page(np.asarray(pair(seed)[1])) for seed in range(2))
    expected = lpips.LPIPS.forward(
        ours._model, *(torch.from_numpy(x).expand(1, 3, -1, -1) for x in (a, b)), normalize=True
    )
    assert ours.to(b, [a, b]) == pytest.approx([float(expected), 0], abs=1e-4)


@given(st.integers(0, 999), st.integers(8, 30))
def test_frechet_distance_follows_its_definition(seed, count):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0, 1, (count, 5)), rng.normal(0.5, 2, (count + 3, 5))
    ca, cb = np.cov(a.T), np.cov(b.T)
    expected = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(ca + cb - 2 * scipy.linalg.sqrtm(ca @ cb).real)
    assert frechet(a, b) == pytest.approx(expected) and frechet(a, a) < 1e-9 and frechet(a[:1], b) is None


@given(st.floats(2.5, 8), st.integers(0, 150))
def test_a_signature_reads_width_and_darkness(width, level):
    assert strokes(np.asarray(sketch(width, level)))[:2] == pytest.approx((width, 1 - level / 255), rel=0.2)


def test_the_other_style_is_the_one_furthest_in_width():
    own, *others = ([Example(linework.Style.from_reference(sketch(width)).references[0])] for width in (3, 2, 8, 4))
    assert most_unlike(own, others, np.zeros((320, 320))) is others[1]


def test_a_report_holds_every_method_and_shows_the_worst_first(command):
    pairs = [pair(0, 256), (pair(1, 256)[0], pair(7, 256)[1]), pair(2, 256)]
    save_pairs(Path("pairs"), pairs)
    Path("theirs").mkdir()
    for index, (_, lines) in enumerate(pairs):
        ImageOps.invert(lines).save(f"theirs/{index}.BMP")
    for side in ("pairs/color/1.png", "pairs/sketch/1.png", "theirs/1.BMP"):
        Path(side).rename(Path(side).with_stem('<b>&"x'))
    job = ("evaluate", "pairs", "-o", "report", "--compare", "<i>=theirs")
    assert command(*job)[0] == 0

    scores, html = json.loads(Path("report/scores.json").read_text()), Path("report/index.html").read_text()
    assert list(scores) == ["linework", "canny", "xdog", "<i>"]
    assert all(row.keys() >= {"lpips", "line_f1", "psnr", "fid"} and not row["fid_reliable"] for row in scores.values())
    assert scores["<i>"]["lpips"] < 1e-6 and scores["<i>"]["line_f1"] == 1
    ours = scores["linework"]
    drawings = [linework.extract(pairs[here][0], pairs[following][1]) for here, following in ((0, 2), (2, 1), (1, 0))]
    f1s = [
        line_f1(page(np.asarray(d)), page(np.asarray(pairs[i][1]))) for d, i in zip(drawings, (0, 2, 1), strict=True)
    ]
    assert ours["line_f1"] == pytest.approx(np.mean(f1s))
    assert ours["cyclic"] < ours["dissimilarity"] and ours["style_identification"] > 0.5
    assert re.findall("<h3>(.*?) <", html)[0] == "&lt;b&gt;&amp;&#34;x.png" and "<b>" not in html and "<i>" not in html
    assert all(url.startswith("data:") for url in re.findall('(?:src|href)="(.*?)"', html)) and "unreliable" in html
    assert "already exists" in command(*job)[1][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--compare", "theirs"], "NAME=FOLDER"),
        (["--compare", "canny=pairs/sketch"], "is taken"),
        (["--compare", "a=theirs"], "no drawing of 1.png"),
        (["--identify", "ink"], "four times"),
    ],
)
def test_a_wrong_request_gets_one_line_and_no_report(command, options, cause):
    save_pairs(Path("pairs"), [pair(0, 32)] * 2)
    Path("theirs").mkdir()
    sketch().save("theirs/0.png")
    code, lines = command("evaluate", "pairs", "-o", "report", *options)
    assert code == 1 and len(lines) == 1 and cause in lines[0] and not Path("report").exists()
