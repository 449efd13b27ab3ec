"""`linework train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linework.drawing.errors import LineworkError
from linework.drawing.model import Device
from linework.learning.settings import Material, preset_settings


def train(
    pairs: Annotated[list[Path], Argument(metavar="PAIRS...", help="Folders that hold color/ and sketch/.")],
    output: Annotated[Path, Option("--output", "-o", help="The run's folder. The same command resumes it.")],
    preset: Annotated[str, Option(help="default, or smoke to try the setup in a minute.")] = "default",
    finder_steps: Annotated[int | None, Option(min=1, help="In place of the preset's.")] = None,
    pen_steps: Annotated[int | None, Option(min=1, help="In place of the preset's.")] = None,
    line_art: Annotated[Path | None, Option(help="A folder of drawings without colour.")] = None,
    paintings: Annotated[Path | None, Option(help="A folder of colour pictures without drawings.")] = None,
    portraits: Annotated[Path | None, Option(help="Studio portraits with landmarks; needs --teacher.")] = None,
    teacher: Annotated[Path | None, Option(help="MTEED weights, to label paintings and portraits.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    device: Annotated[Device, Option(help="auto uses CUDA where torch has it.")] = "auto",
) -> None:
    """Train a model from scratch. OUTPUT/model.style can then be given to -s."""
    settings = preset_settings(preset, finder_steps, pen_steps, seed)
    try:
        from linework.learning import training

        training.train(Material(tuple(pairs), line_art, paintings, portraits, teacher), settings, output, device)
    except ModuleNotFoundError as error:
        extra = "peers" if teacher else "train"
        raise LineworkError(
            f'training needs {error.name}; in the linework folder, run: pip install ".[{extra}]"'
        ) from None
