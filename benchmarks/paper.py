"""Ref2Sketch's network and ablations at equal budgets, and the paper's two style tests on the shipped weights."""

from pathlib import Path
from types import ModuleType

import numpy as np
from PIL import Image
from quality import GROUPS, cases_in

import linework
from linework.jobs.evaluation.evaluate import OURS, Protocol, evaluate
from linework.learning.settings import Material, preset_settings
from linework.learning.training import train

RUNS = Path("runs/paper")  # a run that is there is not trained again
BUDGET = {"steps": 2500, "crop": 64}
ABLATIONS = {
    "full": {},
    "one-cbam": {"attention": "correspondence"},
    "no-sparse": {"sparse": 0.0},
    "no-attention": {"attention": "none"},
    "no-perceptual": {"attention": "none", "perceptual": False},
}
FOUR = ("open/test/storybook", "open/test/peppercarrot-ink", "research/fs2k-1/test", "open/references/notionists")


def ablations(data: Path, judge: ModuleType) -> None:
    for name, changes in ABLATIONS.items():
        if not (RUNS / name / "model.style").exists():
            train(
                Material((data / "open/train",)), preset_settings("ref2sketch", **BUDGET, **changes), RUNS / name, print
            )
        style, rows = linework.Style.load(RUNS / name), []
        for folder in GROUPS["outlined"]:
            cases = cases_in(data / folder, judge)
            rows.append(np.mean([judge.score(linework.extract(c, r, style), Image.open(s)) for c, s, r in cases], 0))
        each = " ".join(f"{row[0]:.3f}" for row in rows)
        print("{:14} LPIPS {:.4f}  line F1 {:.3f}  by set {}".format(name, *np.mean(rows, axis=0), each), flush=True)


def style_tests(data: Path, judge: ModuleType) -> None:
    sets, rows = [str(data / name) for name in GROUPS["outlined"]], []
    for folder in sets:
        protocol = Protocol(
            four_styles=[str(data / name) for name in FOUR], other_styles=[s for s in sets if s != folder]
        )
        scores = evaluate(judge.pairs(Path(folder)), protocol)[0][OURS]
        rows.append([scores[key] for key in ("lpips", "cyclic", "dissimilarity", "style_identification")])
        print(
            "{:24} LPIPS {:.4f}  cyclic {:.4f}  dissimilarity {:.4f}  identified {:.1%}".format(
                Path(folder).name, *rows[-1]
            )
        )
    _, cyclic, unlike, identified = np.mean(rows, axis=0)
    print(f"cyclic {cyclic:.4f} / dissimilarity {unlike:.4f} = {cyclic / unlike:.3f}; identified {identified:.1%}")
