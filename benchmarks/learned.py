"""What `linework learn` gains on pairs that it has not seen."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from quality import cases_in

import linework
from linework.evaluation.metrics import score
from linework.jobs import learn
from linework.training.data.pairs import pairs_in

ARTISTS = [f"research/{name}" for name in ("storybook-a", "storybook-b", "storybook-c", "storybook-f", "bsds")]
RESULTS = Path("runs/learned")  # styles and preview sheets are kept here, and not learned again


def learned_from(
    pairs: list[tuple[Path, Path]], name: str, method: learn.LearningMethod, steps: int = 0
) -> linework.Extractor:
    """Takes the default number of steps however long they take, so that a busy machine gives the same result."""
    style = RESULTS / f"{name}.style"
    if not style.exists():
        with TemporaryDirectory() as folder:
            for path in (path for pair in pairs for path in pair):
                (Path(folder) / path.parent.name).mkdir(exist_ok=True)
                shutil.copy(path, Path(folder) / path.parent.name)
            began = time.monotonic()
            learn.learn(Path(folder), style, print, method, steps=steps or method.steps())
            print(f"learned {name} in {time.monotonic() - began:.0f} s")
    return linework.Extractor(style)


def artists(data: Path) -> None:
    """Learns from the first half by name. On the other half, each reference is the next pair's sketch in the set."""
    gains = []
    for name in ARTISTS:
        pairs = pairs_in(data / name, print)
        half = -(-len(pairs) // 2)
        extractor, rows = learned_from(pairs[:half], Path(name).name, learn.FREEHAND), []
        for color, sketch, reference in cases_in(data / name)[half:]:
            drawings = linework.extract(color, reference), extractor(color)
            rows.append([score(drawing, Image.open(sketch)) for drawing in drawings])
        (before, f1_before), (after, f1_after) = np.mean(rows, axis=0)
        gains.append(after / before - 1)
        print(
            f"{name:24} LPIPS {before:.4f} to {after:.4f} ({gains[-1]:+.0%}), line F1 {f1_before:.3f} to {f1_after:.3f}"
        )
    print(f"mean change {np.mean(gains):+.1%}")
