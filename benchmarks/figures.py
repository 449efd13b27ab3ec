"""Prints the project's figures beside the peers': python benchmarks/figures.py DATA [FIGURE...]

DATA is the data folder that docs/benchmarks.md describes. Needs the `dev` extra.
"""

import argparse
from pathlib import Path

import clips
import colouring
import fidelity
import four_styles
import interfaces
import learned
import paper
import photos
import portraits
import printing
import quality
import small_stylegan
import studio
import timing
import toning

FIGURES = {
    "speed": timing.speed,
    "arithmetic": timing.arithmetic,
    "commands": interfaces.commands,
    "calls": interfaces.calls,
    "folders": interfaces.folders,
    "many": interfaces.many,
    "studio": studio.waits,
    "video-rate": clips.rate,
    "steadiness": clips.steadiness,
    "vectors": fidelity.vectors,
    "colouring-pages": printing.colouring_pages,
    "pen-travel": printing.pen_travel,
    "flats": toning.flat_areas,
    "screentone": toning.screentone,
    "tone-costs": toning.costs,
    "colouring": colouring.experiment,
    "scores": quality.scores,
    "peers": quality.peer_scores,
    "ink": quality.ink_amounts,
    "line-quality": quality.line_quality,
    "legibility": photos.legibility,
    "peer-legibility": photos.peer_legibility,
    "sizes": photos.sizes,
    "style": fidelity.style,
    "four-styles": four_styles.scores,
    "reference-size": fidelity.reference_size,
    "resolution": fidelity.resolution,
    "learn": learned.artists,
    "ablations": paper.ablations,
    "style-tests": paper.style_tests,
    "portraits": portraits.artists,
    "portrait-parts": portraits.parts,
    "faces": portraits.faces,
    "stylegan": small_stylegan.whole_path,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("figures", nargs="*", help=f"any of {', '.join(FIGURES)}; all if none")
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - set(FIGURES):
        parser.error(f"no figure named {', '.join(unknown)}")
    for name in arguments.figures or FIGURES:
        print(f"== {name}", flush=True)
        FIGURES[name](arguments.data)
