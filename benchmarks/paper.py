"""Ref2Sketch's network and ablations at equal budgets, and the paper's two style tests on the shipped weights."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from quality import GROUPS, cases_in

import linework
from linework.evaluation.baselines import peers
from linework.evaluation.evaluate import OURS, Protocol, evaluate
from linework.evaluation.metrics import score
from linework.training.config import Material, preset_settings
from linework.training.data.pairs import pairs_in
from linework.training.run import train

RUNS = Path("runs/paper")  # a run that is there is not trained again
BUDGET = {"steps": 2500, "crop": 64}
ABLATIONS = {
    "full": {},
    "one-cbam": {"attention": "correspondence"},
    "no-sparse": {"sparse": 0.0},
    "no-attention": {"attention": "none"},
    "no-perceptual": {"attention": "none", "perceptual": False},
}
PEERS = ("blur_difference@1024", "mteed@512")
FOUR = ("open/test/storybook", "open/test/peppercarrot-ink", "research/fs2k-1/test", "open/references/notionists")


def ablations(data: Path) -> None:
    for name, changes in ABLATIONS.items():
        if not (RUNS / name / "model.style").exists():
            train(
                Material((data / "open/train",)), preset_settings("ref2sketch", **BUDGET, **changes), RUNS / name, print
            )
        style, rows = linework.Style.load(RUNS / name), []
        for folder in GROUPS["outlined"]:
            cases = cases_in(data / folder)
            rows.append(np.mean([score(linework.extract(c, r, style), Image.open(s)) for c, s, r in cases], 0))
        each = " ".join(f"{row[0]:.3f}" for row in rows)
        print("{:14} LPIPS {:.4f}  line F1 {:.3f}  by set {}".format(name, *np.mean(rows, axis=0), each), flush=True)


def _peer_drawings(data: Path, pairs: list, scratch: Path) -> dict[str, Path]:
    methods = peers(data / "models/mteed.safetensors")
    for name in PEERS:
        (scratch / name).mkdir()
        for color, _ in pairs:
            methods[name](Image.open(color)).save(scratch / name / f"{color.stem}.png")
    return {name: scratch / name for name in PEERS}


def style_tests(data: Path) -> None:
    """By `linework evaluate`, which gives the peers' figures on the way."""
    sets, four, results = [str(data / name) for name in GROUPS["outlined"]], [str(data / name) for name in FOUR], []
    for folder in sets:
        with TemporaryDirectory() as scratch:
            pairs = pairs_in(Path(folder), print)
            rivals = _peer_drawings(data, pairs, Path(scratch))
            protocol = Protocol(rivals=rivals, four_styles=four, other_styles=[s for s in sets if s != folder])
            results.append(evaluate(pairs, protocol)[0])
        print(Path(folder).name, {key: round(value, 4) for key, value in results[-1][OURS].items()}, flush=True)

    def mean(method: str, key: str) -> float:
        return float(np.mean([scores[method][key] for scores in results]))

    for method in results[0]:
        each = " ".join(f"{scores[method]['lpips']:.3f}" for scores in results)
        print(f"{method:22} LPIPS {mean(method, 'lpips'):.4f}  line F1 {mean(method, 'line_f1'):.3f}  by set {each}")
    cyclic, unlike, identified = (mean(OURS, key) for key in ("cyclic", "dissimilarity", "style_identification"))
    print(f"cyclic {cyclic:.4f} / dissimilarity {unlike:.4f} = {cyclic / unlike:.3f}; identified {identified:.1%}")
