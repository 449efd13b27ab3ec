"""Draws every picture of a paired set, and scores the drawings beside those of other methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

from linework.errors import LineworkError
from linework.evaluation import report
from linework.evaluation.baselines import FILTERS
from linework.evaluation.metrics import RELIABLE_FROM, Inception, drawn_or_blank, frechet, line_f1, page, psnr
from linework.evaluation.style_scores import BUILT_IN_RIVALS, Example, Imitator, examples, most_unlike
from linework.extractor import Extractor
from linework.io.reading import read
from linework.models.loading import torch_device
from linework.models.perceptual import shared_lpips
from linework.pipelines.direct import DirectPipeline
from linework.runtime.model import Device
from linework.style.cleaning import dark_on_light
from linework.style.style import Style
from linework.training.data.pairs import Files, Say, by_stem, pairs_in, stem_of

OURS = "linework"
_MOST_EXAMPLES = 24  # of each other style


@dataclass(frozen=True)
class Protocol:
    style: Style | None = None  # None: the shipped model, with the next pair's sketch as each picture's reference
    rivals: Mapping[str, Path] = field(default_factory=dict)  # folders of other tools' drawings
    style_scores: bool = True
    four_styles: Sequence[str] = BUILT_IN_RIVALS
    other_styles: Sequence[str] = ()  # for dissimilarity; the four if none
    device: Device = "auto"


def _grey(path: Path) -> np.ndarray:
    return cv2.cvtColor(dark_on_light(read(path)), cv2.COLOR_RGB2GRAY)


def _drawings_of(folder: Path, pairs: list[Files]) -> list[Path]:
    found = by_stem(folder)
    stems = [stem_of(color, next(up for up in color.parents if up.name.casefold() == "color")) for color, _ in pairs]
    if missing := [color.name for (color, _), stem in zip(pairs, stems, strict=True) if stem not in found]:
        others = f" or {len(missing) - 1} more" if len(missing) > 1 else ""
        raise LineworkError(f"{folder}: no drawing of {missing[0]}{others}")
    return [found[stem] for stem in stems]


class _Scorer:
    def __init__(self, pairs: list[Files], protocol: Protocol) -> None:
        if taken := protocol.rivals.keys() & {OURS, *FILTERS}:
            raise LineworkError(f"the name {taken.pop()} is taken; give the compared tool another")
        style = protocol.style
        self._own = Extractor(style, device=protocol.device) if style and not style.is_bare_model else None
        if not self._own and len(pairs) < 2:
            raise LineworkError("a picture's reference is the next pair's sketch, so give two pairs or more, or -r")
        self._pairs, self._imitator = pairs, Imitator(style.own_model if style else None, protocol.device)
        self._rivals = {name: _drawings_of(folder, pairs) for name, folder in protocol.rivals.items()}
        self._example = lru_cache(4)(lambda index: Example.read(pairs[index % len(pairs)][1]))
        self._four: list[list[Example]] = []
        if protocol.style_scores and (not style or style.model.descriptor.takes_references):
            self._four = [examples(name, _MOST_EXAMPLES) for name in protocol.four_styles]
            others = [examples(name, _MOST_EXAMPLES) for name in protocol.other_styles] or self._four
            own = [self._example(index) for index in range(min(len(pairs), _MOST_EXAMPLES))]
            self._unlike = most_unlike(own, others, read(pairs[0][0]).colour)
        device = torch_device(protocol.device)
        self._lpips, self._inception = shared_lpips(device), Inception(device)

    def case(self, index: int) -> tuple[report.Case, np.ndarray]:
        """Also the Inception features of the truth and then of each method's drawing."""
        color, sketch = self._pairs[index]
        picture, truth = read(color).on(), _grey(sketch)
        extractor = self._own or self._imitator.extractor(self._example(index + 1))
        drawings = {OURS: drawn_or_blank(extractor, picture)} | {name: draw(picture) for name, draw in FILTERS.items()}
        drawings |= {name: _grey(paths[index]) for name, paths in self._rivals.items()}
        true, pages = page(truth), [page(drawing) for drawing in drawings.values()]
        scores = {
            name: {"lpips": distance, "line_f1": line_f1(ours, true), "psnr": psnr(ours, true)}
            for name, ours, distance in zip(drawings, pages, self._lpips.to(true, pages), strict=True)
        }
        if self._four:
            scores[OURS] |= self._style_scores(index, picture, true)
        references = extractor.style.references
        attention = extractor.pipeline.attention(picture) if isinstance(extractor.pipeline, DirectPipeline) else {}
        reference = 255 - references[0].ink if references else None
        features = self._inception([true, *pages])
        return report.case(color.name, scores, picture, reference, truth, drawings, attention), features

    def _style_scores(self, index: int, picture: np.ndarray, true: np.ndarray) -> dict[str, float]:
        four = [style[index % len(style)] for style in self._four]
        scores = {"style_identification": fmean(self._imitator.recognised(picture, four))}
        if len(self._pairs) > 1:
            neighbour = read(self._pairs[(index + 1) % len(self._pairs)][0]).on()
            cyclic = self._imitator.twice(self._example(index), neighbour, picture)
            unlike = self._imitator.twice(self._unlike[index % len(self._unlike)], picture, picture)
            scores["cyclic"], scores["dissimilarity"] = self._lpips.to(true, [page(cyclic), page(unlike)])
        return scores


def evaluate(pairs: list[Files], protocol: Protocol) -> tuple[report.Scores, list[report.Case]]:
    """Each method's figures, and the cases that they are the means of. Sketches are scored as they are."""
    scorer = _Scorer(pairs, protocol)
    indices = track(range(len(pairs)), "Scoring", console=Console(stderr=True), transient=True)
    cases, features = zip(*map(scorer.case, indices), strict=True)
    truths, *drawn = np.stack(features, axis=1)
    scores: report.Scores = {}
    for (method, figures), ours in zip(cases[0].scores.items(), drawn, strict=True):
        scores[method] = {name: fmean(case.scores[method][name] for case in cases) for name in figures}
        scores[method] |= {"fid": frechet(ours, truths), "fid_reliable": len(cases) >= RELIABLE_FROM}
    return scores, list(cases)


def write_report(folder: Path, output: Path, protocol: Protocol, say: Say, overwrite: bool = False) -> report.Scores:
    report.check_place(output, overwrite)
    scores, cases = evaluate(pairs_in(folder, say), protocol)
    report.write(output, folder.resolve().name, scores, cases, OURS, overwrite)
    return scores
