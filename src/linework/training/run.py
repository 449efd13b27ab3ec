"""A whole run: prepare the material, train, export."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from accelerate import Accelerator
from torch import nn

from linework.errors import LineworkError
from linework.io.atomic import atomic
from linework.models.dino import Dino
from linework.models.perceptual import Lpips, Perceptual
from linework.runtime.model import Device, Model, set_threads
from linework.style import stylefile
from linework.style.style import Style
from linework.training import export, run_folder
from linework.training.config import (
    AnySettings,
    FaceHeadSettings,
    Material,
    PhotoSettings,
    Ref2SketchSettings,
    Schedule,
    Settings,
)
from linework.training.data.library import is_held_out, prepare
from linework.training.data.pairs import Say, pairs_in, read_pairs
from linework.training.loop import accelerator_for, fit
from linework.training.photo import export as photo_export
from linework.training.photo.run import train_photo
from linework.training.synthesis.crops import SceneStream
from linework.training.synthesis.scenes import Scenes
from linework.training.tasks import face_head
from linework.training.tasks.anchor import AnchorTask, outlined_paintings, snapshot_saver
from linework.training.tasks.detector import DetectorTask
from linework.training.tasks.eyes import EyeTask, backdrops
from linework.training.tasks.ref2sketch import Ref2SketchTask, greys
from linework.training.tasks.renderer import JointTask, RendererTask

Results = dict[str, bytes]  # what a run makes, by file name


def train(material: Material, settings: AnySettings, run: Path, say: Say, device: Device = "auto") -> None:
    """Leaves the result, checkpoints, logs and preview sheets in `run`. Calling it again resumes."""
    accelerator = accelerator_for(device)
    say = say if accelerator.is_main_process else lambda _: None
    run_folder.check(run, asdict(material) | asdict(settings))
    accelerator.wait_for_everyone()
    set_threads(torch.get_num_threads())
    results = _TRAINERS[type(settings)](material, settings, run, accelerator, say)
    if accelerator.is_main_process:
        for name, content in results.items():
            with atomic(run / name) as file:
                file.write(content)
            say(f"wrote {run / name}")
    accelerator.end_training()


def _as_style(model: Model) -> Results:
    ink = Style.load("ink")
    return {"model.style": stylefile.encode(ink.references, model, ink.scales_with_size)}


def _ranked(material: Material, settings: Settings, run: Path, accelerator: Accelerator, say: Say) -> Results:
    material.allow_only("default", "line_art", "paintings", "portraits", "teacher", "outlined")
    start = Style.load(settings.start).model if settings.start else None
    if start and start.descriptor.pipeline != "reference":
        raise LineworkError(f"{settings.start}: --start takes a built-in style, or the result of the default preset")
    outlined = outlined_paintings(material.outlined, settings.finder.crop) if material.outlined else []
    with accelerator.main_process_first():
        training, validation = prepare(material, run / "sheets", say)
        run_folder.claim(run, asdict(material) | asdict(settings))
        # Fetched now, so that a missing download does not stop the run hours in.
        lpips = Lpips(accelerator.device) if settings.perceptual else None
    seed = (settings.seed, accelerator.process_index)
    learned = SceneStream(Scenes(training), seed, settings.window)
    watched = SceneStream(Scenes(validation), (0,), settings.window)
    torch.manual_seed(settings.seed)
    detection = DetectorTask(learned, watched, settings.finder.crop)
    rendering = RendererTask(learned, watched, settings.pen.crop, detection, lpips)
    networks: dict[str, nn.Module] = {"surveyor": detection.context_encoder, "finder": detection.detector}
    networks |= {"encoder": rendering.encoder, "pen": rendering.renderer}
    if start:
        export.restore(start, networks)
    save_snapshot = snapshot_saver(detection, run / "snapshot.pt") if outlined and accelerator.is_main_process else None
    fit(detection, settings.finder, accelerator, run / "finder.pt", report=save_snapshot)
    fit(rendering, settings.pen, accelerator, run / "pen.pt")
    joint = JointTask(detection, rendering, settings.finder.crop)
    fit(joint, replace(settings.finder, steps=settings.joint_steps), accelerator, run / "joint.pt")
    if outlined:
        say(f"anchoring the line detector on {len(outlined)} outlined paintings")
        anchor = AnchorTask(joint, run / "snapshot.pt", outlined, seed)
        fit(anchor, replace(settings.finder, steps=settings.anchor_steps), accelerator, run / "anchor.pt")
    fit(rendering, replace(settings.pen, steps=settings.renderer_steps), accelerator, run / "renderer.pt")
    eyes = EyeTask(backdrops(training, material.paintings), settings.pen.crop, sum(seed))
    fit(
        eyes,
        replace(settings.pen, steps=settings.eyes_steps, batch=2 * settings.pen.batch),
        accelerator,
        run / "eyes.pt",
    )
    scenes = (Scenes(training).draw(np.random.default_rng(number)) for number in range(max(10, settings.window // 6)))
    pictures = [scene.layers[..., :3].copy() for scene in scenes]
    model = export.ranked(networks | {"eyes": eyes.finder}, pictures)
    if start and "steering" in start.graphs and not (settings.finder.steps or settings.joint_steps or outlined):
        # An untrained detector is kept as it was, since quantising it again would round it again.
        model = Model({**start.graphs, **{name: model.graphs[name] for name in ("encoder", "pen", "eyes")}})
    return _as_style(model)


def _ref2sketch(
    material: Material, settings: Ref2SketchSettings, run: Path, accelerator: Accelerator, say: Say
) -> Results:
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
    return _as_style(export.ref2sketch(task.generator))


def _face_head(
    material: Material, settings: FaceHeadSettings, run: Path, accelerator: Accelerator, say: Say
) -> Results:
    """`material.pairs` are folders of studio portraits."""
    material.allow_only("face-head", "paintings", "clips")
    people = [person for folder in material.pairs for person in face_head.portraits_in(folder)]
    if len(people) < 2 or not material.paintings:
        raise LineworkError("the preset face-head needs portraits of two people or more, and --paintings")
    backdrops = face_head.backdrops(material.paintings, material.clips)
    with accelerator.main_process_first():
        dino = Dino.load().to(accelerator.device)
        run_folder.claim(run, asdict(material) | asdict(settings))
    torch.manual_seed(settings.seed)
    task = face_head.task_for(dino, people, backdrops, settings.composites, accelerator)
    fit(task, Schedule(settings.steps, settings.batch, 0, settings.learning_rate), accelerator, run / "faces.pt")
    weights = {name: weight.half().cpu() for name, weight in task.head.state_dict().items()}
    return {"face_head.safetensors": safetensors.torch.save(weights)}


def _photo(material: Material, settings: PhotoSettings, run: Path, accelerator: Accelerator, say: Say) -> Results:
    material.allow_only("photo", "art", "paintings", "line_art", "portraits", "clips", "points", "regions", "drawings")
    if not (material.art or material.paintings or material.line_art):
        raise LineworkError("the preset photo needs --art, to learn to tell it from photos")
    if not material.drawings:
        raise LineworkError("the preset photo needs --drawings, to learn what an artist's lines look like")
    start = (Style.load(settings.start).own_model or Model.shipped("photo")) if settings.start else None
    if start and start.descriptor.pipeline != "photo":
        raise LineworkError(f"{settings.start}: --start takes a built-in style, or the result of the preset photo")
    with accelerator.main_process_first():
        backbone = photo_export.backbone(dino := Dino.load())
        run_folder.claim(run, asdict(material) | asdict(settings))
    return _as_style(train_photo(material, settings, start, dino, run, accelerator)) | {"dinov2.onnx": backbone}


_TRAINERS: dict[type, Callable[..., Results]] = {
    Settings: _ranked,
    Ref2SketchSettings: _ref2sketch,
    FaceHeadSettings: _face_head,
    PhotoSettings: _photo,
}
