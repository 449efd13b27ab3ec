"""The fine-tuning config of `linework learn`, and its default method, which adapts the shipped networks."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import torch
from accelerate import Accelerator

from linework.imaging.lines.firming import even_pen
from linework.imaging.resizing import pen_scale, resized, size_of
from linework.models.perceptual import shared_lpips
from linework.pipelines.photo.parsing import photo_logit
from linework.runtime.model import Model
from linework.training import export
from linework.training.config import Schedule
from linework.training.data.pairs import Pair, Say
from linework.training.loop import Report, TrainingTask, fit
from linework.training.tasks.freehand import FreehandTask, Page, Pages
from linework.training.tasks.guided import GuidedTask

_LEAST_SHARE = 0.25
FEWEST, MOST = 4, 100  # pairs
_SMALLEST_ART, _SMALLEST_PHOTO = 400, 512  # smaller pictures are learned at this size
_BATCH, _CROP, _RATE = 4, 160, 1e-3
_GUIDED_BATCH, _GUIDED_CROP, _GUIDED_RATE = 2, 192, 2e-3
_GUIDED_FINISHING = 20  # seconds more to export and score the larger network


class Clock:
    def __init__(self, seconds: float) -> None:
        self._whole, self._end = seconds, time.monotonic() + seconds

    def set_aside(self, seconds: float) -> None:
        self._end -= seconds

    def left(self) -> float:
        """Never less than a share of the whole: a late result is better than one that learned nothing."""
        return max(self._end - time.monotonic(), _LEAST_SHARE * self._whole)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._end += time.monotonic() - began


@dataclass(frozen=True)
class FineTuningConfig:
    training: list[Pair]
    validation: list[Pair]  # for previews and logs; never trained on
    folder: Path  # for checkpoints and previews
    steps: int
    clock: Clock
    seed: int
    accelerator: Accelerator
    say: Say
    report: Report | None = None

    def fit(self, task: TrainingTask, batch: int, crop: int, rate: float) -> None:
        self.say(f"learning; previews go to {self.folder / 'learning.png'}, and the same command resumes")
        schedule = Schedule(self.steps, batch, crop, rate)
        fit(task, schedule, self.accelerator, self.folder / "learning.pt", self.clock.left(), self.report)


def learn_freehand(job: FineTuningConfig) -> Model:
    """The line detector alone is enough for outlined art, and far quicker to draw with. A photo needs the inker too."""
    has_photos = any(photo_logit(Model.shipped("photo"), "cpu", pair.colour) > 0 for pair in job.training)
    size, smallest = median(pair.size for pair in job.training), _SMALLEST_PHOTO if has_photos else _SMALLEST_ART
    zoom = smallest / size if size < 0.85 * smallest else median(_reduction(pair) for pair in job.training)
    job.clock.set_aside(_GUIDED_FINISHING if has_photos else 0)

    def own_zoom(pair: Pair) -> float:
        return zoom / pen_scale(pair.size / size) / _reduction(pair)

    def pages_of(pairs: list[Pair]) -> list[Page]:
        return [Page.of(resized(pair.colour, own_zoom(pair)), resized(pair.ink, own_zoom(pair))) for pair in pairs]

    pen = even_pen([pair.ink for pair in job.training[:8]], median(map(own_zoom, job.training[:8])))
    pages = pages_of(job.training), pages_of(job.validation)
    return (learn_guided if has_photos else _learn_detector)(job, pages, {"size": size, "zoom": zoom} | pen)


def _learn_detector(job: FineTuningConfig, pages: Pages, config: dict[str, float]) -> Model:
    torch.manual_seed(job.seed)
    task = FreehandTask(pages, _CROP, shared_lpips(job.accelerator.device), job.seed)
    job.fit(task, _BATCH, _CROP, _RATE)
    return export.freehand(task.context_encoder, task.detector, config)


def learn_guided(job: FineTuningConfig, pages: Pages, config: dict[str, float]) -> Model:
    torch.manual_seed(job.seed)
    task = GuidedTask(pages, _GUIDED_CROP, shared_lpips(job.accelerator.device), job.seed)
    job.fit(task, _GUIDED_BATCH, _GUIDED_CROP, _GUIDED_RATE)
    return export.guided(task.network, config)


def _reduction(pair: Pair) -> float:
    return size_of(pair.colour.shape) / pair.size
