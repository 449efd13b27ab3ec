"""What `linework learn` gives a way of learning, and the way that adapts the shipped network."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

import torch
from accelerate import Accelerator

from linework.imaging.firming import even_pen
from linework.imaging.resizing import pen_scale, size_of
from linework.models.perceptual import shared_lpips
from linework.runtime.model import Model
from linework.training import export
from linework.training.clock import Clock
from linework.training.config import Schedule
from linework.training.data.pairs import Pair, Say
from linework.training.loop import Report, TrainingTask, fit
from linework.training.tasks.freehand import FreehandTask

FEWEST, MOST = 4, 100  # pairs
_SMALLEST = 400  # smaller pictures are learned at this size
_BATCH, _CROP, _RATE = 4, 160, 1e-3


@dataclass(frozen=True)
class FineTuningConfig:
    training: list[Pair]
    validation: list[Pair]  # only watched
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
    training, validation = (
        [(pair, zoom / pen_scale(pair.size / size) / _reduction(pair)) for pair in pairs]
        for pairs in (job.training, job.validation)
    )
    torch.manual_seed(job.seed)
    task = FreehandTask(training, validation, _CROP, shared_lpips(job.accelerator.device), job.seed)
    job.fit(task, _BATCH, _CROP, _RATE)
    pen = even_pen([pair.ink for pair, _ in training[:8]], median(own_zoom for _, own_zoom in training[:8]))
    return export.freehand(task.context_encoder, task.detector, {"size": size, "zoom": zoom} | pen)


def _reduction(pair: Pair) -> float:
    return size_of(pair.colour.shape) / pair.size
