"""A whole run: prepare the material, train the finder, train the pen, export."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import torch
from accelerate import Accelerator

from linework.drawing.atomic import atomic
from linework.drawing.errors import LineworkError
from linework.drawing.model import Device
from linework.drawing.style import Style
from linework.learning.export import export
from linework.learning.finder_lesson import FinderLesson
from linework.learning.loop import fit
from linework.learning.pen_lesson import PenLesson
from linework.learning.perceptual import Perceptual
from linework.learning.settings import Material, Settings
from linework.learning.synthesis.crops import SceneStream
from linework.learning.synthesis.library import prepare
from linework.learning.synthesis.scenes import Scenes


def _accelerator(device: Device) -> Accelerator:
    if device == "cuda" and not torch.cuda.is_available():
        raise LineworkError("torch finds no CUDA device")
    on_cpu = device == "cpu" or not torch.cuda.is_available()
    # Without hardware for it, bfloat16 is many times slower than float32.
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported() if on_cpu else torch.cuda.is_bf16_supported(False)
    return Accelerator(cpu=on_cpu, mixed_precision="bf16" if has_bfloat16 else "no")


def _config(material: Material, settings: Settings, run: Path) -> str:
    """The run's settings as JSON. A folder may hold only this same run, though its steps may change."""
    config = json.dumps({**asdict(material), **asdict(settings)}, indent=1, default=lambda path: str(path.resolve()))
    if not (run / "config.json").exists():
        if any(path.name != "sheets" for path in run.glob("*")):
            raise LineworkError(f"{run}: holds other files; choose a new or empty folder")
        return config
    try:
        saved, wanted = (
            json.loads(text, object_hook=lambda table: table | {"steps": 0})
            for text in ((run / "config.json").read_bytes(), config)
        )
    except ValueError:
        raise LineworkError(f"{run / 'config.json'}: not the settings of a run") from None
    if changed := [key for key in wanted if saved.get(key) != wanted[key]]:
        raise LineworkError(f"{run}: holds a run with other settings ({', '.join(changed)}); choose another folder")
    return config


def train(material: Material, settings: Settings, run: Path, device: Device = "auto") -> None:
    """Leaves `model.style`, checkpoints and preview sheets in `run`. Calling it again resumes."""
    accelerator = _accelerator(device)
    with accelerator.main_process_first():
        config = _config(material, settings, run)
        training, validation = prepare(material, run / "sheets")
        with atomic(run / "config.json") as file:
            file.write(config.encode())
        # Fetched now, so that a missing download does not stop the run hours in.
        perceptual = Perceptual(accelerator.device) if settings.perceptual else None
    streams = (
        SceneStream(Scenes(training), (settings.seed, accelerator.process_index), settings.window),
        SceneStream(Scenes(validation), (0,), settings.window),
    )
    cv2.setNumThreads(torch.get_num_threads())
    torch.manual_seed(settings.seed)
    finding = FinderLesson(*streams, settings.finder.crop)
    inking = PenLesson(*streams, settings.pen.crop, finding, perceptual)
    fit(finding, settings.finder, accelerator, run / "finder.pt")
    fit(inking, settings.pen, accelerator, run / "pen.pt")
    if accelerator.is_main_process:
        model = export(finding.surveyor, finding.finder, inking.encoder, inking.pen)
        replace(Style.load("ink"), own_model=model).save(run / "model.style", overwrite=True)
    accelerator.end_training()
