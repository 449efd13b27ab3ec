"""Edits a portrait's sketch by moving its StyleGAN2 latent before it is drawn."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from rich.console import Console
from rich.progress import track
from safetensors.torch import save
from torch import Tensor

from linework.drawing import on_background
from linework.errors import LineworkError, NoFaceError
from linework.extractor import Extractor
from linework.io.atomic import atomic, refuse_existing
from linework.io.raster import check_format, write
from linework.io.reading import pictures_in, read
from linework.jobs.planning import refuse_inputs
from linework.pipelines.portrait.pipeline import Sketches
from linework.pipelines.portrait.stylegan import StyleGanPipeline
from linework.training.data.pairs import Say
from linework.training.portrait.checkpoints import read_directions

_ANIMATIONS = {".gif": "GIF", ".webp": "WEBP"}
_FRAME_MS = 100


@dataclass(frozen=True)
class Edit:
    amounts: Mapping[str, float] = field(default_factory=dict)  # along named directions
    directions: Path | None = None  # beside, and before, those that the style holds
    examples: tuple[Path, Path] | None = None  # folders of photos without and with a trait
    amount: float = 1.0  # of that trait
    sweep: int | None = None  # frames, from no change to the full edit


@dataclass(frozen=True)
class Outputs:
    drawing: Path
    reconstruction: Path | None = None
    direction: Path | None = None  # the one that the examples give, under the file's stem
    overwrite: bool = False


def _mean_latent(pipeline: StyleGanPipeline, folder: Path, say: Say) -> Tensor:
    latents = []
    for path in track(pictures_in(folder), f"Inverting {folder.name}", console=Console(stderr=True), transient=True):
        try:
            colour = read(path).on()
            latents.append(pipeline.inverted(colour, pipeline.faces(colour)[0]))
        except NoFaceError:
            say(f"leaving out {path}: no face found")
    if not latents:
        raise LineworkError(f"{folder}: no face found in any photo")
    return torch.stack(latents).mean(0)


def _named_step(pipeline: StyleGanPipeline, edit: Edit) -> Tensor:
    given = read_directions(edit.directions, pipeline.prior.synthesis) if edit.directions else {}
    known = pipeline.directions | given
    if missing := sorted(edit.amounts.keys() - known.keys()):
        advice = f"choose from {', '.join(sorted(known))}" if known else "give a file of them with --directions"
        raise LineworkError(f"no direction named {missing[0]}; {advice}")
    return sum((amount * known[name] for name, amount in edit.amounts.items()), torch.zeros(()))


def _check(photo: Path, edit: Edit, outputs: Outputs, extractor: Extractor, style: Path) -> None:
    targets = [path for path in (outputs.drawing, outputs.reconstruction, outputs.direction) if path]
    if len({path.resolve() for path in targets}) < len(targets):
        raise LineworkError("each output needs a name of its own")
    if outputs.direction and not (edit.examples and outputs.direction.suffix == ".safetensors"):
        raise LineworkError("--save-direction needs --from and --to, and a name that ends in .safetensors")
    if not (edit.sweep and outputs.drawing.suffix.lower() in _ANIMATIONS):
        check_format(outputs.drawing.suffix[1:].lower(), extractor.controls.background)
    if outputs.reconstruction:
        check_format(outputs.reconstruction.suffix[1:].lower(), "white")
    examples = [path for folder in edit.examples or () for path in pictures_in(folder)]
    refuse_inputs(targets, [photo, style, *examples, *filter(None, [edit.directions])])
    for path in () if outputs.overwrite else targets:
        refuse_existing(path)


def _write_frames(frames: list[np.ndarray], dpi: tuple[float, float] | None, outputs: Outputs) -> None:
    if len(frames) > 1 and (format_ := _ANIMATIONS.get(outputs.drawing.suffix.lower())):
        first, *rest = map(Image.fromarray, frames + frames[-2:0:-1])  # there and back, so that it loops
        options: dict[str, Any] = {"duration": _FRAME_MS, "loop": 0, "lossless": True, "disposal": 2}
        first.save(packed := io.BytesIO(), format_, save_all=True, append_images=rest, **options)
        with atomic(outputs.drawing, outputs.overwrite) as file:
            file.write(packed.getbuffer())
        return
    strip = Image.fromarray(np.hstack(frames))
    strip.info["dpi"] = dpi
    write(strip, outputs.drawing, outputs.overwrite)


def edit_portrait(photo: Path, extractor: Extractor, style: Path, edit: Edit, outputs: Outputs, say: Say) -> None:
    """Every face in the photo is inverted once, whatever the number of frames."""
    pipeline = extractor.pipeline
    assert isinstance(pipeline, StyleGanPipeline)
    _check(photo, edit, outputs, extractor, style)
    step, picture = _named_step(pipeline, edit), read(photo)
    colour = picture.on()
    try:
        faces = pipeline.faces(colour)
    except NoFaceError as error:
        raise LineworkError(f"{photo}: {error}") from None
    if edit.examples:
        without, with_trait = (_mean_latent(pipeline, folder, say) for folder in edit.examples)
        step = step + edit.amount * (with_trait - without)
        if outputs.direction:
            with atomic(outputs.direction, outputs.overwrite) as file:
                file.write(save({outputs.direction.stem: with_trait - without}))
    latents = [pipeline.inverted(colour, face) for face in faces]
    frames = []
    for share in np.linspace(0, 1, edit.sweep).tolist() if edit.sweep else [1.0]:
        inks = [pipeline.made(latent + share * step)[0] for latent in latents]
        rendering = pipeline.render(Sketches(inks, faces, faces, colour.shape))
        frames.append(on_background(pipeline.finish(rendering).ink, extractor.controls.background))
    _write_frames(frames, picture.dpi, outputs)
    if outputs.reconstruction:  # a row for each face: its window, what the generator makes of it, and the edit
        rows = []
        for face, latent in zip(faces, latents, strict=True):
            window = pipeline.framing.cut(colour, face, pipeline.prior.side)
            rows.append(np.hstack([window, pipeline.made(latent)[1], pipeline.made(latent + step)[1]]))
        write(Image.fromarray(np.vstack(rows)), outputs.reconstruction, outputs.overwrite)
