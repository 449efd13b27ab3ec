"""Whether the reference decides the style, and whether size leaves the drawing alone.

The measures here work from skeletons, and share no code with the drawing code's.
"""

import io
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from quality import OPEN_TESTS
from scipy import ndimage

import linework
from linework.evaluation.metrics import line_f1, page
from linework.evaluation.signature import strokes
from linework.style.style import BUILT_IN
from linework.training.data.pairs import pairs_in

PICTURES = ["unpaired/anime/eileen-happy.png", "unpaired/peppercarrot-page.jpg", "faces/composites/f_white.jpg"]


def stroke(drawing: Image.Image) -> np.ndarray:
    """Width and darkness."""
    return np.array(strokes(np.asarray(drawing.convert("L")))[:2])


def _size(image: Image.Image) -> float:
    return (min(image.size) * min(max(image.size), 2 * min(image.size))) ** 0.5


def style(data: Path) -> None:
    paths = sorted((data / "open/references").rglob("*.png"))
    paths += [sketch for name in OPEN_TESTS for _, sketch in pairs_in(data / name, print)]
    references = [(image, stroke(image)) for image in map(Image.open, paths)]
    for name in PICTURES[::2]:  # measuring the whole page for every reference is too slow
        picture, ratios = Image.open(data / "open" / name), []
        for reference, (width, darkness) in references:
            apart = _size(picture) / _size(reference)
            wanted = width * apart ** np.clip(abs(np.log2(apart)) - 1, 0, 1)
            ratios.append(stroke(linework.extract(picture, reference)) / (wanted, darkness))
        close = np.abs(np.array(ratios) - 1) <= 0.2
        widths, darknesses = close.mean(axis=0)
        print(f"{name:36} within 20%: {close.all(axis=1).mean():.0%} of {len(close)}", end="")
        print(f" (width {widths:.0%}, darkness {darknesses:.0%}; median ratios {np.median(ratios, axis=0).round(2)})")


def reference_size(data: Path) -> None:
    """How far the drawings from a reference and from the same enlarged four times differ, as a share of their ink."""
    picture, shares = Image.open(data / "open" / PICTURES[0]), []
    paths = [path for path in sorted((data / "open/references").rglob("*")) if path.suffix in (".png", ".webp")][::5]
    paths += [sketch for _, sketch in pairs_in(data / "open/train/peppercarrot-pencil", print)][::12]
    for reference in map(Image.open, paths):
        large = reference.resize((4 * reference.width, 4 * reference.height), Image.Resampling.LANCZOS)
        one, other = (1 - np.asarray(linework.extract(picture, each)) / 255 for each in (reference, large))
        shares.append(abs(one - other).sum() / one.sum())
    print(f"{np.mean(np.less(shares, 0.25)):.0%} of {len(shares)} under 25%;", end=" ")
    print(f"median {np.median(shares):.0%}, worst {max(shares):.0%}")


def edge_width(drawing: Image.Image) -> float:
    """How many pixels ink takes to turn to paper: the area between 10% and 90% ink per length of edge."""
    ink = 1 - np.asarray(drawing, np.float32) / 255
    share = ink / np.maximum(ndimage.maximum_filter(ink, 9), 0.2)
    return ((share > 0.1) & (share < 0.9)).sum() / np.hypot(*np.gradient(share)).sum()


def resolution(data: Path) -> None:
    for name in PICTURES:
        picture = Image.open(data / "open" / name)
        sizes = (np.rint(np.multiply(picture.size, side / max(picture.size))).astype(int) for side in (512, 4096))
        small, large = (linework.extract(picture.resize(size, Image.Resampling.LANCZOS)) for size in sizes)
        print(f"{name:36} line F1 {line_f1(page(small), page(large)):.3f}  edge at 4096: {edge_width(large):.1f} px")


def vectors(data: Path) -> None:
    """The SVG as resvg renders it, against the PNG."""
    import resvg_py

    for name, kind in product(PICTURES, ("centre", "outline")):
        scores = {}
        for style in BUILT_IN:
            with TemporaryDirectory() as scratch:
                drawing = linework.Extractor(style).draw(data / "open" / name)
                drawing.save(path := Path(scratch) / "a.svg", svg=kind)
                png = resvg_py.svg_to_bytes(svg_path=str(path), dpi=96, skip_system_fonts=True)
            scores[style] = line_f1(page(Image.open(io.BytesIO(bytes(png)))), page(drawing.image()))
        print(f"{name:36} {kind:8} line F1", *(f"{style} {f1:.3f}" for style, f1 in scores.items()))
