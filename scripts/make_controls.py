"""Draws the manual's picture of the controls: python scripts/make_controls.py"""

import sys
from pathlib import Path

from PIL import Image

import linework
from linework.jobs.sampler import contact_sheet

ROOT = Path(__file__).parents[1]
ROWS = [
    {f"--width {width}": {"width": width} for width in (0.6, 1, 1.6, 2.5)},
    {"--fill 0.75": {"fill": 0.75}, "--background black": {"background": "black"}},
]

if __name__ == "__main__":
    sys.path.append(str(ROOT / "tests"))
    from pictures import shaded_sketch

    ROWS[1] |= {
        "a hatched reference": {"reference": shaded_sketch(-45)},
        "a stippled one": {"reference": shaded_sketch()},
    }
    strips = [
        contact_sheet([[linework.extract(ROOT / "samples/cat.png", **each) for each in row.values()]], list(row), 360)
        for row in ROWS
    ]
    sheet = Image.new("L", (strips[0].width, 2 * strips[0].height))
    for index, strip in enumerate(strips):
        sheet.paste(strip, (0, index * strip.height))
    sheet.save(ROOT / "docs/controls.png", optimize=True)
