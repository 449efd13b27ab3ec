"""The one training loop: any lesson, on CPU or CUDA, in one process or several, resumable."""

import time
from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from PIL import Image
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from torch import Tensor, nn

from linework.drawing.atomic import atomic
from linework.drawing.errors import LineworkError
from linework.learning.settings import Schedule

Batch = dict[str, Tensor]
CHECKPOINT_VERSION = 1
_SAVE_SECONDS = 150


class Lesson(nn.Module, ABC):
    """Networks with their data and losses. Calling it on a batch gives the weighted losses by name."""

    @abstractmethod
    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        """The same number always gives the same example."""

    @abstractmethod
    def preview(self, batch: Batch) -> Tensor:
        """(B, 3, H, W) in 0..1: a strip for each example that shows how learning is going."""


def _batch(lesson: Lesson, numbers: range, device: torch.device, validation: bool = False) -> Batch:
    examples = [lesson.example(number, validation) for number in numbers]
    return {key: torch.from_numpy(np.stack([example[key] for example in examples])).to(device) for key in examples[0]}


def _optimisers(lesson: Lesson) -> list[torch.optim.Optimizer]:
    """Muon for weight matrices, which learns small networks in far fewer steps, and Adam for the rest."""
    learned = [parameter for parameter in lesson.parameters() if parameter.requires_grad]
    return [
        torch.optim.Muon([p for p in learned if p.ndim == 2], weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([p for p in learned if p.ndim != 2], betas=(0.9, 0.99)),
    ]


def _rate(step: int, schedule: Schedule) -> float:
    """Level between a short warm-up and a long cool-down, so a run can be lengthened until that begins."""
    return schedule.learning_rate * min((step + 1) / 100, 1, (1 - step / schedule.steps) / 0.55)


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises many kinds for a damaged file
        raise LineworkError(f"{path}: not a readable checkpoint") from error
    if saved["version"] > CHECKPOINT_VERSION:
        raise LineworkError(f"{path}: saved by a newer linework; upgrade to resume it")
    return saved


def _validate(lesson: Lesson, accelerator: Accelerator, sheet: Path) -> str:
    batch = _batch(lesson, range(48), accelerator.device, validation=True)
    with torch.no_grad(), accelerator.autocast():
        losses = lesson(batch)
        strips = lesson.preview({key: value[:16] for key, value in batch.items()}).float().clamp(0, 1)
    page = torch.cat([torch.cat(list(half), dim=1) for half in strips.chunk(2)], dim=2)
    with atomic(sheet) as file:
        Image.fromarray((page * 255).byte().permute(1, 2, 0).cpu().numpy()).save(file, "PNG")
    return _summary({name: float(loss) for name, loss in losses.items()})


def _summary(losses: dict[str, float]) -> str:
    return " ".join(f"{name} {value:.4f}" for name, value in losses.items())


def fit(lesson: Lesson, schedule: Schedule, accelerator: Accelerator, checkpoint: Path) -> None:
    """Trains to `schedule.steps`, going on from the checkpoint if there is one. A preview sheet lies beside it."""
    lesson.to(accelerator.device)
    optimisers, start = _optimisers(lesson), 0
    if checkpoint.exists():
        saved = load_checkpoint(checkpoint)
        lesson.load_state_dict(saved["lesson"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        start = saved["step"]
    shared = accelerator.prepare(lesson)
    recent: dict[str, list[float]] = defaultdict(list)
    saved_at = time.monotonic()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not accelerator.is_main_process) as progress:
        bar = progress.add_task(checkpoint.stem, total=schedule.steps, completed=start)
        for step in range(start, schedule.steps):
            first = step * schedule.batch
            losses = shared(_batch(lesson, range(first, first + schedule.batch), accelerator.device))
            accelerator.backward(sum(losses.values()))
            accelerator.clip_grad_norm_(lesson.parameters(), 2.0)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _rate(step, schedule)
                optimiser.step()
                optimiser.zero_grad()
            for name, loss in losses.items():
                recent[name].append(loss.item())
            progress.advance(bar)

            due = time.monotonic() - saved_at > _SAVE_SECONDS or step + 1 == schedule.steps
            if due and accelerator.is_main_process:
                state = {"lesson": lesson.state_dict(), "optimisers": [each.state_dict() for each in optimisers]}
                with atomic(checkpoint) as file:
                    torch.save({"version": CHECKPOINT_VERSION, "step": step + 1, **state}, file)
                training = _summary({name: float(np.mean(values)) for name, values in recent.items()})
                validation = _validate(lesson, accelerator, checkpoint.with_suffix(".png"))
                progress.console.print(
                    f"{checkpoint.stem} {step + 1}: {training}; validation: {validation}", soft_wrap=True
                )
                recent.clear()
                saved_at = time.monotonic()
    accelerator.wait_for_everyone()
