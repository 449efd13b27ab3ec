"""Whether drawings of photos can be recognised and coloured in, and whether a photo's size changes its drawing."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import linework
from linework.evaluation import legibility as scores
from linework.evaluation.baselines import peers
from linework.evaluation.metrics import line_f1, page
from linework.io.reading import pictures_in


class _TestPhotos:
    def __init__(self, data: Path) -> None:
        paths = pictures_in(data / "open/photos/test")
        self.photos = [Image.open(path).convert("RGB") for path in paths]
        self._boxes = [scores.face_boxes(np.asarray(photo), data / "models/yunet.onnx") for photo in self.photos]
        regions = (data / f"open/photos/regions/test/{path.stem}.png" for path in paths)
        # A region's high byte is its object, and its low byte the object's part.
        self._objects = [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) >> 8 for path in regions]

    def silhouettes(self, drawings: list[Image.Image]) -> float:
        return np.nanmean(list(map(scores.silhouettes, drawings, self._objects)))

    def report(self, label: str, drawings: list[Image.Image]) -> None:
        figures = {
            "ink": np.mean([scores.ink_of(each).mean() for each in drawings]),
            "recognised": scores.recognised(drawings, self.photos),
            "likeness": scores.likeness(drawings, self.photos, self._boxes),
            "silhouettes": self.silhouettes(drawings),
            "sealed": np.nanmean(list(map(scores.sealed, drawings, (each + 1 for each in self._objects)))),
        }
        print(f"{label:20}", *(f"{name} {value:.3f} " for name, value in figures.items()), flush=True)


def legibility(data: Path) -> None:
    test = _TestPhotos(data)
    test.report("linework", [linework.extract(photo) for photo in test.photos])
    least = [linework.extract(photo, detail=0) for photo in test.photos]
    print(f"{'with --detail 0':20} silhouettes {test.silhouettes(least):.3f}")


def peer_legibility(data: Path) -> None:
    test = _TestPhotos(data)
    for name, draw in peers(data / "models/mteed.safetensors").items():
        if name.endswith("@512"):
            test.report(name, list(map(draw, test.photos)))


def sizes(data: Path) -> None:
    for path in pictures_in(data / "open/photos/large"):
        full, small = Image.open(path), Image.open(path)
        small.thumbnail((600, 600), Image.Resampling.LANCZOS, reducing_gap=None)
        f1 = line_f1(*(page(linework.extract(each)) for each in (small, full)))
        print(f"{path.stem:12} 600 px against {max(full.size)} px: line F1 {f1:.3f}", flush=True)
