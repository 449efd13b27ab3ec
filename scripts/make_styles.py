"""Draws the references of the built-in styles: python scripts/make_styles.py"""

import numpy as np

from linework import Style
from linework.imaging.texture import paper_texture
from linework.style.reference import Reference
from linework.style.style import BUILT_IN_FOLDER
from linework.training.synthesis import strokes as st
from linework.training.synthesis.pens import PenStyle
from linework.training.synthesis.sheet import to_bytes

# Each style's pen, the side of the page that it is drawn on, and the radius of the solid blacks there.
STYLES = {
    "fine": (PenStyle(1.15), 1024, 0),
    "ink": (PenStyle(1.9, follow=1.1, taper=9), 900, 0),
    "bold": (PenStyle(3.8), 640, 0),
    "brush": (PenStyle(3.2, follow=1.5, taper=14), 740, 0),
    "pencil": (PenStyle(2.4, follow=0.4, taper=8, tone=0.55, fade=0.6, grain=0.4, softness=1.4), 800, 0),
    "manga": (PenStyle(1.7, follow=1.3, taper=12), 920, 92),
}


def page(pen: PenStyle, side: int, solid_radius: int) -> np.ndarray:
    """Rings and flourishes on a grid, with pressure that comes and goes."""
    rng, turn = np.random.default_rng(0), np.linspace(0, 1, 60)
    parts = []
    for index, centre in enumerate((np.mgrid[:6, :6].reshape(2, -1).T + 0.5) * side / 6):
        ring = index % 2 == 0
        angle = rng.uniform(0, 7) + turn * (2 * np.pi if ring else rng.uniform(2, 4))
        for radius in (0.07, 0.04):
            path = centre + np.stack([np.cos(angle), np.sin(angle)], axis=1) * side * radius
            parts.append(st.along(path, np.exp(rng.normal(0, 0.35, 7)), 1, 0, ring))
    ink = pen.ink(np.concatenate(parts), paper_texture(0, 0, (side, side)))
    y, x = np.indices(ink.shape)
    for centre in (side / 3, side * 2 / 3) if solid_radius else ():
        ink = np.maximum(ink, (solid_radius - np.hypot(x - centre, y - centre)).clip(0, 1))
    return to_bytes(ink)


if __name__ == "__main__":
    for name, recipe in STYLES.items():
        reference = Reference.of(page(*recipe))
        Style((reference,), scales_with_size=True).save(BUILT_IN_FOLDER / f"{name}.style", overwrite=True)
        print(name, reference.measures)
