"""The fine-tuning config of `linework learn`, and its default method, which adapts the shipped line detector."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import torch
from accelerate import Accelerator

from linework.imaging.lines.firming import even_pen
from linework.imaging.resizing import pen_scale, size_of
from linework.models.perceptual import shared_lpips
from linework.runtime.model import Model
from linework.training import export
from linework.training.config import Schedule
from linework.training.data.pairs import Pair, Say
from linework.training.loop import Report, TrainingTask, fit
from linework.training.tasks.freehand import FreehandTask

_LEAST_SHARE = 0.25
FEWEST, MOST = 4, 100  # pairs
_SMALLEST = 400  # smaller pictures are learned at this size
_BATCH, _CROP, _RATE = 4, 160, 1e-3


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
    size = median(pair.size for pair in job.training)
    zoom = _SMALLEST / size if size < 0.85 * _SMALLEST else median(_reduction(pair) for pair in job.training)
    groups = (job.training, job.validation)
    training, validation = ([(p, zoom / pen_scale(p.size / size) / _reduction(p)) for p in each] for each in groups)
    torch.manual_seed(job.seed)
    task = FreehandTask(training, validation, _CROP, shared_lpips(job.accelerator.device), job.seed)
    job.fit(task, _BATCH, _CROP, _RATE)
    pen = even_pen([pair.ink for pair, _ in training[:8]], median(own_zoom for _, own_zoom in training[:8]))
    return export.freehand(task.context_encoder, task.detector, {"size": size, "zoom": zoom} | pen)


def _reduction(pair: Pair) -> float:
    return size_of(pair.colour.shape) / pair.size
