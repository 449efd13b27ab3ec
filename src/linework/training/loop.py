"""The one training loop: any task, on CPU or CUDA, in one process or several, resumable."""

import math
import os
import sys
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
import torch
from accelerate import Accelerator
from PIL import Image
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter

from linework.errors import LineworkError
from linework.io.atomic import atomic
from linework.models.loading import torch_device
from linework.runtime.model import Device
from linework.training.config import Schedule
from linework.training.muon import Muon

Batch = dict[str, Tensor]
Report = Callable[[float], None]  # is told after each step how much of the run is done, 0..1
CHECKPOINT_VERSION = 2
# What version 1 called a task's networks.
_RENAMED = dict(finding="detection", inking="rendering", surveyor="context_encoder", finder="detector", pen="renderer")  # noqa: C408
_SAVE_SECONDS = 60
_LOG_STEPS = 10


class TrainingTask(nn.Module, ABC):
    """Networks with their data and losses. Calling it on a batch gives the weighted losses by name."""

    longest_step: float | None = 2.0  # the gradient's norm is clipped to this
    validation_examples = 48
    workers = 0  # how many processes may make examples beside a GPU, where `example` needs nothing but its number

    @abstractmethod
    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        """The same number always gives the same example."""

    @abstractmethod
    def preview(self, batch: Batch) -> Tensor:
        """(B, 3, H, W) in 0..1: a strip for each example that shows how learning is going."""

    def optimisers(self) -> list[torch.optim.Optimizer]:
        """A group's "share", if it has one, scales its learning rate."""
        return muon_and_adam(self)

    def rate(self, step: int, progress: float) -> float:
        """The share of the learning rate. It is constant until a long decay, so a run can be lengthened till then."""
        return min((step + 1) / 100, 1, (1 - progress) / 0.55)

    def reach(self, progress: float) -> None:
        """Told before each step how much of the run is done, 0..1."""


def muon_and_adam(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for weight matrices, which learns small networks in far fewer steps, and Adam for the rest."""
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    muon = Muon([p for p in learned if p.ndim == 2], weight_decay=0.03, adjust_lr_fn="match_rms_adamw")
    return [muon, torch.optim.Adam([p for p in learned if p.ndim != 2], betas=(0.9, 0.99))]


def accelerator_for(device: Device) -> Accelerator:
    on_cpu = torch_device(device).type == "cpu"
    # Without hardware for it, bfloat16 is many times slower than float32.
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported() if on_cpu else torch.cuda.is_bf16_supported(False)
    torch.backends.cudnn.benchmark = True
    return Accelerator(cpu=on_cpu, mixed_precision="bf16" if has_bfloat16 else "no")


def _batch(task: TrainingTask, numbers: range, device: torch.device, validation: bool = False) -> Batch:
    examples = [task.example(number, validation) for number in numbers]
    return {key: torch.from_numpy(np.stack([example[key] for example in examples])).to(device) for key in examples[0]}


def _batches(task: TrainingTask, schedule: Schedule, first_step: int, device: torch.device) -> Iterator[Batch]:
    """The batch of each step. Worker processes take the steps in turn, and do not change what a step gets."""
    workers = min(task.workers, os.cpu_count() or 1) if device.type == "cuda" and sys.platform == "linux" else 0
    numbers = [range(step * schedule.batch, (step + 1) * schedule.batch) for step in range(first_step, schedule.steps)]
    loader: DataLoader[Any] = DataLoader(
        cast(Dataset[range], numbers),
        batch_size=None,
        num_workers=workers,
        collate_fn=partial(_batch, task, device=torch.device("cpu")),
        pin_memory=workers > 0,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        multiprocessing_context="fork" if workers else None,  # which shares the data, where spawning would copy it
        generator=torch.Generator(),
    )
    return ({key: value.to(device, non_blocking=True) for key, value in batch.items()} for batch in loader)


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises many kinds for a damaged file
        raise LineworkError(f"{path}: not a readable checkpoint") from error
    if saved["version"] > CHECKPOINT_VERSION:
        raise LineworkError(f"{path}: saved by a newer linework; upgrade to resume it")
    if saved["version"] == 1:
        keys = (".".join(_RENAMED.get(part, part) for part in key.split(".")) for key in saved["lesson"])
        saved["lesson"] = dict(zip(keys, saved["lesson"].values(), strict=True))
    return saved


def _validate(task: TrainingTask, accelerator: Accelerator, sheet: Path, log: SummaryWriter, step: int) -> str:
    batch = _batch(task, range(task.validation_examples), accelerator.device, validation=True)
    task.eval()  # or batch norms would learn from it, at moments that depend on the clock
    with torch.no_grad(), accelerator.autocast():
        losses = {name: float(loss) for name, loss in task(batch).items()}
        strips = task.preview({key: value[:16] for key, value in batch.items()}).float().clamp(0, 1)
    task.train()
    page = torch.cat([torch.cat(list(half), dim=1) for half in strips.chunk(2)], dim=2)
    with atomic(sheet) as file:
        Image.fromarray((page * 255).byte().permute(1, 2, 0).cpu().numpy()).save(file, "PNG")
    log.add_image("preview", page, step)
    for name, loss in losses.items():
        log.add_scalar(f"validation/{name}", loss, step)
    log.flush()
    return _summary(losses)


def _summary(losses: dict[str, float]) -> str:
    return " ".join(f"{name} {value:.4f}" for name, value in losses.items())


def fit(
    task: TrainingTask,
    schedule: Schedule,
    accelerator: Accelerator,
    checkpoint: Path,
    seconds: float = math.inf,
    report: Report | None = None,
) -> None:
    """Trains to `schedule.steps`, going on from the checkpoint if there is one.

    A preview sheet and TensorBoard's `logs` lie beside it. On a machine too slow to take the steps in `seconds`, the
    whole schedule is squeezed into that time; this is for one process only.
    """
    task.to(accelerator.device).train()
    if not schedule.steps:
        return
    optimisers, step, done = task.optimisers(), 0, 0.0
    if checkpoint.exists():
        saved = load_checkpoint(checkpoint)
        task.load_state_dict(saved["lesson"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        step, done = saved["step"], saved.get("time_used", 0.0)
    shared, is_main = accelerator.prepare(task), accelerator.is_main_process
    log = SummaryWriter(str(checkpoint.parent / "logs" / checkpoint.stem), purge_step=step + 1) if is_main else None
    recent: dict[str, list[Tensor]] = defaultdict(list)  # as tensors, since reading one waits for the GPU
    batches = _batches(task, schedule, step, accelerator.device)
    began = saved_at = time.monotonic()
    time_used, progress = done, max(step / schedule.steps, done)
    with Progress(console=Console(stderr=True), disable=not is_main) as display:
        bar = display.add_task(checkpoint.stem, total=1)
        while progress < 1:
            task.reach(progress)
            losses = shared(next(batches))
            accelerator.backward(sum(losses.values()))
            if task.longest_step:
                accelerator.clip_grad_norm_(task.parameters(), task.longest_step)
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = schedule.learning_rate * task.rate(step, progress) * group.get("share", 1)
                optimiser.step()
                optimiser.zero_grad()
            step, time_used = step + 1, done + (time.monotonic() - began) / seconds
            progress = max(step / schedule.steps, time_used)
            display.update(bar, completed=progress)
            if report:
                report(min(progress, 1))
            if not log:
                continue
            for name, loss in losses.items():
                recent[name].append(loss.detach())
                if step % _LOG_STEPS == 0 or progress >= 1:
                    log.add_scalar(f"training/{name}", torch.stack(recent[name][-_LOG_STEPS:]).mean(), step)
            if time.monotonic() - saved_at > _SAVE_SECONDS or progress >= 1:
                state = {"lesson": task.state_dict(), "optimisers": [each.state_dict() for each in optimisers]}
                with atomic(checkpoint) as file:
                    torch.save({"version": CHECKPOINT_VERSION, "step": step, "time_used": time_used, **state}, file)
                training = _summary({name: float(torch.stack(values).mean()) for name, values in recent.items()})
                validation = _validate(task, accelerator, checkpoint.with_suffix(".png"), log, step)
                line = f"{checkpoint.stem} {step} ({min(progress, 1):.0%}): {training}; validation: {validation}"
                display.console.print(line, soft_wrap=True)
                recent.clear()
                saved_at = time.monotonic()
    if log:
        log.close()
    accelerator.wait_for_everyone()
