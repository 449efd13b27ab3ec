"""LPIPS and line F1 against artists' drawings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

import linework
from linework.evaluation.baselines import peers
from linework.evaluation.legibility import accents, sealed_as_drawn
from linework.evaluation.metrics import page, score
from linework.training.data.pairs import pairs_in

OPEN_TESTS = [f"open/test/{name}" for name in ("peppercarrot-ink", "peppercarrot-pencil", "storybook")]
GROUPS = {
    "outlined": OPEN_TESTS + [f"research/storybook-{letter}" for letter in "abcde"],
    "photo": ["research/sksf-a/test"],
    "scene": ["research/bsds"],
}
Method = Callable[[Path, Path], Image.Image]


def cases_in(folder: Path) -> list[tuple[Path, Path, Path]]:
    """Each picture and its sketch, with the next pair's sketch as the reference."""
    pairs = pairs_in(folder, print)
    return [(*pair, following[1]) for pair, following in zip(pairs, pairs[1:] + pairs[:1], strict=True)]


def _best(data: Path, methods: dict[str, Method]) -> None:
    """A set counts with its best method."""
    for group, sets in GROUPS.items():
        rows, table = [], []
        for name in sets:
            cases = cases_in(data / name)
            results = {
                label: np.mean([score(draw(color, ref), Image.open(truth)) for color, truth, ref in cases], 0)
                for label, draw in methods.items()
            }
            table.append(list(results.values()))
            winner = min(results, key=lambda label: results[label][0])
            rows.append((results[winner][0], max(result[1] for result in results.values())))
            print(f"  {name:32} LPIPS {rows[-1][0]:.4f}  line F1 {rows[-1][1]:.3f}  {winner}", flush=True)
        print("{:34} LPIPS {:.4f}  line F1 {:.3f}".format(group, *np.mean(rows, axis=0)))
        for label, row in zip(methods, np.mean(table, axis=0), strict=True) if len(methods) > 1 else ():
            print("  {:32} LPIPS {:.4f}  line F1 {:.3f}  on every set".format(label, *row), flush=True)


def scores(data: Path) -> None:
    _best(data, {"linework": linework.extract})


def ink_amounts(data: Path) -> None:
    """Our ink over the artist's, with one reference."""
    for name in (name for sets in GROUPS.values() for name in sets):
        pages = [(page(linework.extract(c, r)), page(Image.open(s))) for c, s, r in cases_in(data / name)]
        ours, theirs = 1 - np.mean(pages, axis=(0, 2, 3))
        print(f"{name:32} {ours / theirs:.2f}", flush=True)


def line_quality(data: Path) -> None:
    """Whether we close the areas that the artist closed, and press where the artist pressed."""
    closed = [
        np.nanmean([sealed_as_drawn(linework.extract(c), Image.open(s)) for c, s, _ in cases_in(data / name)])
        for name in GROUPS["outlined"]
    ]
    weights = [accents(linework.extract(c, r), Image.open(s)) for c, s, r in cases_in(data / GROUPS["photo"][0])]
    print(f"outlined: sealed as drawn {np.mean(closed):.3f}; photo: accents {np.nanmean(weights):.3f}")


def peer_scores(data: Path) -> None:
    methods = peers(data / "models/mteed.safetensors")
    _best(data, {name: lambda color, _, peer=peer: peer(Image.open(color)) for name, peer in methods.items()})
