"""A whole run: prepare the material, train, export."""

from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from accelerate import Accelerator
from torch import nn

from linework.errors import LineworkError
from linework.models.perceptual import Lpips, Perceptual
from linework.runtime.model import Device, Model
from linework.style.style import Style
from linework.training import export, run_folder
from linework.training.config import Material, Ref2SketchSettings, Settings
from linework.training.data.library import is_held_out, prepare
from linework.training.data.pairs import Say, pairs_in, read_pairs
from linework.training.loop import accelerator_for, fit
from linework.training.synthesis.crops import SceneStream
from linework.training.synthesis.scenes import Scenes
from linework.training.tasks.detector import DetectorTask
from linework.training.tasks.ref2sketch import Ref2SketchTask, greys
from linework.training.tasks.renderer import JointTask, RendererTask


def train(
    material: Material, settings: Settings | Ref2SketchSettings, run: Path, say: Say, device: Device = "auto"
) -> None:
    """Leaves `model.style`, checkpoints, logs and preview sheets in `run`. Calling it again resumes."""
    accelerator = accelerator_for(device)
    say = say if accelerator.is_main_process else lambda _: None
    run_folder.check(run, asdict(material) | asdict(settings))
    accelerator.wait_for_everyone()
    cv2.setNumThreads(torch.get_num_threads())
    if isinstance(settings, Settings):
        model = _traced(material, settings, run, accelerator, say)
    else:
        model = _ref2sketch(material, settings, run, accelerator, say)
    if accelerator.is_main_process:
        replace(Style.load("ink"), own_model=model).save(run / "model.style", overwrite=True)
        say(f"wrote {run / 'model.style'}")
    accelerator.end_training()


def _traced(material: Material, settings: Settings, run: Path, accelerator: Accelerator, say: Say) -> Model:
    start = Style.load(settings.start).model if settings.start else None
    if start and start.descriptor is not Model.shipped().descriptor:
        raise LineworkError(f"{settings.start}: --start takes a built-in style, or the result of the default preset")
    with accelerator.main_process_first():
        training, validation = prepare(material, run / "sheets", say)
        run_folder.claim(run, asdict(material) | asdict(settings))
        # Fetched now, so that a missing download does not stop the run hours in.
        lpips = Lpips(accelerator.device) if settings.perceptual else None
    seeded = ((training, (settings.seed, accelerator.process_index)), (validation, (0,)))
    learned, watched = (SceneStream(Scenes(library), seed, settings.window) for library, seed in seeded)
    torch.manual_seed(settings.seed)
    detection = DetectorTask(learned, watched, settings.finder.crop)
    rendering = RendererTask(learned, watched, settings.pen.crop, detection, lpips)
    networks: dict[str, nn.Module] = {"surveyor": detection.context_encoder, "finder": detection.detector}
    networks |= {"encoder": rendering.encoder, "pen": rendering.renderer}
    if start:
        export.restore(start, networks)
    fit(detection, settings.finder, accelerator, run / "finder.pt")
    fit(rendering, settings.pen, accelerator, run / "pen.pt")
    joint = JointTask(detection, rendering, settings.finder.crop)
    fit(joint, replace(settings.finder, steps=settings.joint_steps), accelerator, run / "joint.pt")
    scenes = (Scenes(training).draw(np.random.default_rng(seed)) for seed in range(max(10, settings.window // 6)))
    pictures = [scene.layers[..., :3].copy() for scene in scenes]
    return export.traced(networks, pictures)


def _ref2sketch(
    material: Material, settings: Ref2SketchSettings, run: Path, accelerator: Accelerator, say: Say
) -> Model:
    if material != Material(material.pairs):
        raise LineworkError("the preset ref2sketch learns from pairs alone")
    files = [pair for folder in material.pairs for pair in pairs_in(folder, say)]
    if not (pairs := read_pairs(files, say, greys)):
        raise LineworkError("none of the pairs can be used")
    training, validation = ([p for i, p in enumerate(pairs) if is_held_out(i) == held] for held in (False, True))
    with accelerator.main_process_first():
        perceptual = Perceptual(accelerator.device, scales=4) if settings.perceptual else None
        run_folder.claim(run, asdict(material) | asdict(settings))
    torch.manual_seed(settings.seed)
    task = Ref2SketchTask(training, validation or training, settings, perceptual, accelerator.process_index)
    fit(task, settings.schedule(len(training), accelerator.num_processes), accelerator, run / "ref2sketch.pt")
    return export.ref2sketch(task.generator)
