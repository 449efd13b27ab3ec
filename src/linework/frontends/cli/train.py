"""`linework train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linework.errors import needing
from linework.frontends.cli.messages import say
from linework.runtime.inputs import Attention
from linework.runtime.model import Device
from linework.training.config import PRESETS, Material, preset_settings


def train(
    pairs: Annotated[list[Path], Argument(metavar="PAIRS...", help="Folders of color/ and sketch/, or of photos.")],
    output: Annotated[Path, Option("--output", "-o", help="The run's folder. The same command resumes it.")],
    preset: Annotated[str, Option(help=f"One of {', '.join(PRESETS)}; smoke tries the setup.")] = "default",
    start: Annotated[str | None, Option(help="A style whose model to train on from; ink is the shipped one.")] = None,
    finder_steps: Annotated[int | None, Option(min=1, help="In place of the preset's.")] = None,
    pen_steps: Annotated[int | None, Option(min=1, help="In place of the preset's.")] = None,
    joint_steps: Annotated[int | None, Option(min=1, help="In place of the preset's.")] = None,
    anchor_steps: Annotated[int | None, Option(min=1, help="In place of the preset's; needs --outlined.")] = None,
    renderer_steps: Annotated[int | None, Option(min=1, help="In place of the preset's.")] = None,
    eyes_steps: Annotated[int | None, Option(min=1, help="In place of the preset's.")] = None,
    line_art: Annotated[Path | None, Option(help="A folder of drawings without colour.")] = None,
    paintings: Annotated[Path | None, Option(help="A folder of colour pictures without drawings.")] = None,
    portraits: Annotated[Path | None, Option(help="Studio portraits with landmarks; needs --teacher.")] = None,
    teacher: Annotated[Path | None, Option(help="MTEED weights, to label paintings and portraits.")] = None,
    outlined: Annotated[Path | None, Option(help="Paintings with dark outlines, for the anchor stage.")] = None,
    clips: Annotated[Path | None, Option(help="face-head and photo: rendered MP4 files without people.")] = None,
    art: Annotated[Path | None, Option(help="photo: a folder of drawn art, to tell from photos.")] = None,
    points: Annotated[Path | None, Option(help="photo: a CSV file of labelled points on the photos.")] = None,
    regions: Annotated[Path | None, Option(help="photo: SAM's regions, made earlier, in place of labelling.")] = None,
    drawings: Annotated[list[Path] | None, Option(help="photo: a folder of pen drawings; repeatable.")] = None,
    inker_steps: Annotated[int | None, Option(min=1, help="photo: in place of the preset's.")] = None,
    kind_steps: Annotated[int | None, Option(min=1, help="photo: in place of the preset's.")] = None,
    composites: Annotated[int | None, Option(min=1, help="face-head: how many pictures to make; 2400.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="ref2sketch: passes over the pairs; 1500.")] = None,
    steps: Annotated[int | None, Option(min=1, help="ref2sketch and face-head: the length of the run.")] = None,
    batch: Annotated[int | None, Option(min=1, help="ref2sketch and photo: crops per step.")] = None,
    crop: Annotated[int | None, Option(help="ref2sketch and photo: the side of a crop.")] = None,
    attention: Annotated[Attention | None, Option(help="ref2sketch: which CBAMs it has; all.")] = None,
    sparse: Annotated[float | None, Option(help="ref2sketch: the sparse loss's weight; 0.1.")] = None,
    perceptual: Annotated[bool | None, Option(help="The VGG16 loss; on, except in smoke.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    device: Annotated[Device, Option(help="All but cpu use CUDA where torch has it.")] = "auto",
) -> None:
    """Train a whole model. OUTPUT/model.style can then be given to -s."""
    paper = {"epochs": epochs, "steps": steps, "batch": batch, "crop": crop, "attention": attention, "sparse": sparse}
    lengths = {"finder_steps": finder_steps, "pen_steps": pen_steps, "joint_steps": joint_steps}
    lengths |= {
        "anchor_steps": anchor_steps,
        "renderer_steps": renderer_steps,
        "eyes_steps": eyes_steps,
        "composites": composites,
    }
    lengths |= {"inker_steps": inker_steps, "kind_steps": kind_steps}
    for_photos = (art, points, regions, tuple(drawings) if drawings else None)
    material = Material(tuple(pairs), line_art, paintings, portraits, teacher, outlined, clips, *for_photos)
    settings = preset_settings(preset, perceptual=perceptual, seed=seed, start=start, **lengths, **paper)
    with needing("peers" if teacher or preset == "photo" else "train", "training"):
        from linework.training import run

        run.train(material, settings, output, say, device)
