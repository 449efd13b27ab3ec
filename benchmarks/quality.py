"""LPIPS and line F1 against artists' drawings."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np
from PIL import Image

import linework

OPEN_TESTS = [f"open/test/{name}" for name in ("peppercarrot-ink", "peppercarrot-pencil", "storybook")]
GROUPS = {
    "outlined": OPEN_TESTS + [f"research/storybook-{letter}" for letter in "abcde"],
    "photo": ["research/sksf-a/test"],
    "scene": ["research/bsds"],
}
Method = Callable[[Path, Path], Image.Image]


def cases_in(folder: Path, judge: ModuleType) -> list[tuple[Path, Path, Path]]:
    """Each picture and its sketch, with the next pair's sketch as the reference."""
    pairs = judge.pairs(folder)
    return [(*pair, following[1]) for pair, following in zip(pairs, pairs[1:] + pairs[:1], strict=True)]


def _best(data: Path, judge: ModuleType, methods: dict[str, Method]) -> None:
    """A set counts with its best method."""
    for group, sets in GROUPS.items():
        rows, table = [], []
        for name in sets:
            cases = cases_in(data / name, judge)
            results = {
                label: np.mean([judge.score(draw(color, ref), Image.open(truth)) for color, truth, ref in cases], 0)
                for label, draw in methods.items()
            }
            table.append(list(results.values()))
            winner = min(results, key=lambda label: results[label][0])
            rows.append((results[winner][0], max(result[1] for result in results.values())))
            print(f"  {name:32} LPIPS {rows[-1][0]:.4f}  line F1 {rows[-1][1]:.3f}  {winner}", flush=True)
        print("{:34} LPIPS {:.4f}  line F1 {:.3f}".format(group, *np.mean(rows, axis=0)))
        for label, row in zip(methods, np.mean(table, axis=0), strict=True) if len(methods) > 1 else ():
            print("  {:32} LPIPS {:.4f}  line F1 {:.3f}  on every set".format(label, *row), flush=True)


def scores(data: Path, judge: ModuleType) -> None:
    _best(data, judge, {"linework": linework.extract})


def peer_scores(data: Path, judge: ModuleType) -> None:
    _best(
        data, judge, {name: lambda color, _, peer=peer: peer(Image.open(color)) for name, peer in judge.PEERS.items()}
    )
