"""Writes scores.json and one self-contained page."""

import base64
import io
import json
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import cv2
import jinja2
import numpy as np
from PIL import Image

from linework.errors import LineworkError
from linework.io.atomic import atomic, refuse_existing

Scores = dict[str, dict[str, float | None]]
_PAGE, _SCORES = "index.html", "scores.json"
_LARGE, _OTHERS, _SMALL = 1024, 640, 320  # longest sides: the main pictures, other methods, attention maps


@dataclass(frozen=True)
class Case:
    name: str
    scores: dict[str, dict[str, float]]
    picture: str  # this and the rest are data: URLs
    reference: str | None
    truth: str
    drawings: dict[str, str]
    attention: dict[str, tuple[str, float, float]]  # with the least and greatest value


def _embedded(pixels: np.ndarray, side: int) -> str:
    image = Image.fromarray(pixels)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    image.save(packed := io.BytesIO(), "WEBP", quality=80, method=2)
    return f"data:image/webp;base64,{base64.b64encode(packed.getvalue()).decode()}"


def _heat_map(weights: np.ndarray, shape: tuple[int, ...]) -> tuple[str, float, float]:
    size = np.maximum(1, np.multiply(shape[1::-1], _SMALL / max(shape[:2]))).astype(int)
    levels = cv2.normalize(cv2.resize(weights, size), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
    return _embedded(colours, _SMALL), float(weights.min()), float(weights.max())


def case(
    name: str,
    scores: dict[str, dict[str, float]],
    picture: np.ndarray,
    reference: np.ndarray | None,
    truth: np.ndarray,
    drawings: dict[str, np.ndarray],
    attention: dict[str, np.ndarray],
) -> Case:
    """Keeps only compressed copies, so that a large set fits in memory. Our drawing comes first."""
    shown = {name: _embedded(each, _OTHERS if index else _LARGE) for index, (name, each) in enumerate(drawings.items())}
    beneath = {} if reference is None else {"reference": reference}
    maps = {place: _heat_map(weights, beneath.get(place, picture).shape) for place, weights in attention.items()}
    small_reference = None if reference is None else _embedded(reference, _LARGE)
    return Case(name, scores, _embedded(picture, _LARGE), small_reference, _embedded(truth, _LARGE), shown, maps)


def check_place(folder: Path, overwrite: bool) -> None:
    if folder.is_file():
        raise LineworkError(f"{folder}: the report must be a folder")
    for name in () if overwrite else (_PAGE, _SCORES):
        refuse_existing(folder / name)


def write(folder: Path, title: str, scores: Scores, cases: list[Case], ours: str, overwrite: bool) -> None:
    source = (files(__package__) / "report.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    worst_first = sorted(cases, key=lambda case: -case.scores[ours]["lpips"])
    page = template.render(title=title, scores=scores, cases=worst_first, ours=ours)
    contents = {_PAGE: page, _SCORES: json.dumps(scores, indent=1) + "\n"}
    for name, text in contents.items():
        with atomic(folder / name, overwrite) as file:
            file.write(text.encode(errors="replace"))
