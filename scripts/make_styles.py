"""Draws the references of the built-in styles: python scripts/make_styles.py"""

from dataclasses import dataclass

import numpy as np

from linework import Style
from linework.imaging.inking.weighting import weights_at
from linework.imaging.texture import grained
from linework.style.reference import Reference
from linework.style.style import BUILT_IN_FOLDER
from linework.training.synthesis import strokes as st
from linework.training.synthesis.pens import PenStyle
from linework.training.synthesis.sheet import to_bytes


@dataclass(frozen=True)
class Page:
    pen: PenStyle
    side: int  # a smaller page makes the pen broader
    weights: tuple[float, ...]  # at WEIGHT_RANKS
    grain: float = 0
    solid_radius: int = 0


STYLES = {
    "fine": Page(PenStyle(1.15), 1024, (0.9, 0.95, 1, 1.15, 1.35)),
    "ink": Page(PenStyle(1.9, taper=9), 900, (0.6, 0.75, 1, 1.5, 2.2)),
    "bold": Page(PenStyle(3.5), 680, (0.5, 0.62, 1, 1.6, 1.75)),
    "brush": Page(PenStyle(2.7, taper=14), 780, (0.4, 0.55, 1, 1.8, 2.6)),
    "pencil": Page(PenStyle(2.4, taper=8, tone=0.55, softness=1.4), 800, (0.8, 0.88, 1, 1.25, 1.7), grain=0.4),
    "manga": Page(PenStyle(1.7, taper=12), 920, (0.6, 0.72, 1, 1.6, 2.3), solid_radius=92),
}


def drawn(page: Page) -> np.ndarray:
    """Rings and flourishes on a grid, with pressure that comes and goes."""
    rng, turn, side = np.random.default_rng(0), np.linspace(0, 1, 60), page.side
    parts = []
    for index, centre in enumerate((np.mgrid[:6, :6].reshape(2, -1).T + 0.5) * side / 6):
        ring = index % 2 == 0
        angle = rng.uniform(0, 7) + turn * (2 * np.pi if ring else rng.uniform(2, 4))
        for radius in (0.07, 0.04):
            path = centre + np.stack([np.cos(angle), np.sin(angle)], axis=1) * side * radius
            parts.append(st.along(path, rng.normal(size=5), 1, 0, ring))
    strokes = np.concatenate(parts)
    ranks = np.argsort(np.argsort(strokes[:, st.WIDTH])) / len(strokes)
    ink = page.pen.ink(strokes, weights_at(ranks, page.weights), (side, side))
    y, x = np.indices(ink.shape)
    for centre in (side / 3, side * 2 / 3) if page.solid_radius else ():
        ink = np.maximum(ink, (page.solid_radius - np.hypot(x - centre, y - centre)).clip(0, 1))
    return grained(to_bytes(ink), page.grain)


if __name__ == "__main__":
    for name, page in STYLES.items():
        reference = Reference.of(drawn(page))
        Style((reference,), scales_with_size=True).save(BUILT_IN_FOLDER / f"{name}.style", overwrite=True)
        print(name, reference.measures)
