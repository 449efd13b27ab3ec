"""The options that mean the same to every command that draws."""

from pathlib import Path
from typing import Annotated

from typer import Option

from linework.controls import Background, Kind
from linework.runtime.model import Device

References = Annotated[list[Path] | None, Option("--reference", "-r", help="A sketch to imitate; repeatable.")]
Paper = Annotated[Background, Option("--background", help="black gives ControlNet's white on black.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace existing outputs.")]
DrawingDevice = Annotated[Device, Option("--device", help="auto is the CPU. The GPU ones are untested.")]
PictureKind = Annotated[Kind, Option("--kind", help="How to read each picture; auto decides.")]
SubjectOnly = Annotated[bool, Option("--subject-only", help="Leave the background bare.")]
