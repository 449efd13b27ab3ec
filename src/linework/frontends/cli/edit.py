"""`linework edit`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linework.controls import Background
from linework.errors import LineworkError, needing
from linework.extractor import Extractor
from linework.frontends.cli.messages import say
from linework.runtime.model import Device
from linework.style.style import Style, style_path


def edit(
    portrait: Annotated[Path, Argument(help="A photo.")],
    style: Annotated[str, Option("--style", "-s", help="A style learned with a StyleGAN2 prior.")],
    output: Annotated[Path | None, Option("--output", "-o", help="NAME-edited.png if none.")] = None,
    smile: Annotated[float | None, Option(help="How far to move along this direction.")] = None,
    age: Annotated[float | None, Option(help="Likewise.")] = None,
    pose: Annotated[float | None, Option(help="Likewise.")] = None,
    along: Annotated[list[str] | None, Option(metavar="NAME=AMOUNT", help="Any other direction; repeatable.")] = None,
    directions: Annotated[Path | None, Option(help="A .safetensors file of named directions.")] = None,
    from_: Annotated[Path | None, Option("--from", help="A folder of photos without a trait.")] = None,
    to: Annotated[Path | None, Option(help="A folder of photos with it.")] = None,
    amount: Annotated[float, Option(help="How much of that trait to add.")] = 1.0,
    save_direction: Annotated[Path | None, Option(help="Keep its direction as NAME.safetensors.")] = None,
    sweep: Annotated[int | None, Option(min=2, max=120, help="Frames: a strip, or in GIF or WebP a loop.")] = None,
    reconstruction: Annotated[Path | None, Option(help="Also write what the generator makes of the face.")] = None,
    background: Annotated[Background, Option()] = "white",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing outputs.")] = False,
    device: Annotated[Device, Option(help="auto is the CPU, or CUDA for torch if it has it.")] = "auto",
) -> None:
    """Draw a portrait with a smile, another age or another pose."""
    named = {"smile": smile, "age": age, "pose": pose}
    try:
        amounts = {name: float(value) for name, _, value in (each.rpartition("=") for each in along or [])}
    except ValueError:
        raise LineworkError("--along takes NAME=AMOUNT, such as glasses=1.5") from None
    amounts |= {name: value for name, value in named.items() if value is not None}
    if not all(map(math.isfinite, [amount, *amounts.values()])):
        raise LineworkError("an amount must be a finite number")
    if bool(from_) != bool(to):
        raise LineworkError("--from and --to go together")
    if not (amounts or to or reconstruction):
        raise LineworkError("say what to change: --smile, --age, --pose, --along, or --from and --to")
    chosen = Style.load(style)
    if not chosen.model.descriptor.editable:
        raise LineworkError(f"{style}: only a style learned with --portrait --prior STYLEGAN2 can be edited")
    output = output or portrait.with_name(f"{portrait.stem}-edited.png")
    with needing("train", "editing"):
        from linework.jobs.editing import Edit, Outputs, edit_portrait

        change = Edit(amounts, directions, (from_, to) if from_ and to else None, amount, sweep)
        outputs = Outputs(output, reconstruction, save_direction, overwrite)
        extractor = Extractor(chosen, background=background, device=device)
        edit_portrait(portrait, extractor, style_path(style), change, outputs, say)
    say(f"wrote {output}")
