"""Makes the README's picture: python scripts/make_readme.py"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from skimage import data

import linework
from linework.jobs.sampler import contact_sheet

ROOT, SIDE = Path(__file__).parents[1], 800


def square(picture: np.ndarray | Image.Image) -> Image.Image:
    return ImageOps.fit(Image.fromarray(np.asarray(picture)), (SIDE, SIDE), Image.Resampling.LANCZOS)


if __name__ == "__main__":
    person, table = square(data.astronaut()), square(data.coffee())
    cartoon, inks = (square(Image.open(ROOT / "samples" / name)) for name in ("cat.png", "inks.png"))
    manga = linework.extract(table, style="manga")
    page = {"size": f"{2 * SIDE}x{2 * SIDE}px", "dpi": 200, "margin": 0}
    rows = [
        ([person, manga, linework.extract(person, manga)], ["a photo", "a reference", "the drawing"]),
        ([cartoon, inks, linework.extract(cartoon, inks)], ["an illustration", "a reference", "the drawing"]),
        (
            [
                table,
                linework.extract(table, preset="colouring", **page),
                linework.extract(table, preset="background", lpi=22, **page),
            ],
            ["a photo", "--preset colouring", "--preset background"],
        ),
    ]
    strips = [np.asarray(contact_sheet([pictures], captions, 480)) for pictures, captions in rows]
    Image.fromarray(np.vstack(strips)).quantize(256).save(ROOT / "docs/overview.png", optimize=True)
