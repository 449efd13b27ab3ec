"""The presets: whether a colouring page can be filled in, and how far a plotter's pen travels."""

import re
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

import linework
from linework.evaluation.legibility import sealed
from linework.io.reading import pictures_in

_PLOTTED = (
    "open/unpaired/peppercarrot-page.jpg",
    "open/unpaired/anime/lucy-happy.png",
    "open/photos/large/wine-room.jpg",
)


def colouring_pages(data: Path) -> None:
    """On A4 as the preset gives it, without the margin."""
    extractor, scores = linework.Extractor(preset="colouring"), []
    for path in pictures_in(data / "open/photos/test"):
        if path.name.startswith(("openimages-animals", "openimages-people")):
            drawing = extractor.draw(path)
            rows, columns = drawing.sheet.layout.window
            page = drawing.image().crop((columns.start, rows.start, columns.stop, rows.stop))
            regions = cv2.imread(str(data / f"open/photos/regions/test/{path.stem}.png"), cv2.IMREAD_UNCHANGED)
            # The score ignores 3 px beside a region's edge, so it is taken at the regions' size.
            scores.append(sealed(page.resize(regions.shape[::-1]), (regions >> 8) + 1))
    print(f"sealed {np.nanmean(scores):.3f} on {len(scores)} photos")


def _lengths(path: Path, *steps: str) -> tuple[float, float]:
    """The drawn length and the pen-up travel, as vpype counts them after these steps."""
    report = subprocess.check_output(["vpype", "read", path, *steps, "stat"], text=True).split("Totals")[1]
    drawn, lifted = (float(re.findall(rf"\n *{name}: ([\d.]+)", report)[0]) for name in ("Length", "Pen-up length"))
    return drawn, lifted


def pen_travel(data: Path) -> None:
    """Needs the `vpype` command."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in _PLOTTED:
            for options in ({"preset": "plotter"}, {"preset": "plotter", "tones": "grey"}, {}):
                linework.Extractor(**options).draw(data / name).save(path := Path(scratch, "a.svg"), overwrite=True)
                (drawn, ours), (_, theirs) = _lengths(path), _lengths(path, "linemerge", "linesort")
                shares = f"{ours / drawn:.2f} of the drawn length, {ours / theirs:.2f} of what vpype leaves"
                print(f"{Path(name).stem:20} {options!s:42} pen-up travel is {shares}", flush=True)
