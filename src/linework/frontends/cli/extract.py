"""`linework extract`."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from linework.drawing.controls import Background
from linework.drawing.extractor import Extractor
from linework.drawing.model import Device
from linework.drawing.style import Style, style_path
from linework.frontends.cli.messages import complain, say
from linework.jobs import batch, planning

_LOG_SECONDS = 10


def extract(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Pictures and folders.")],
    reference: Annotated[
        list[Path] | None, Option("--reference", "-r", help="A sketch to imitate; repeatable.")
    ] = None,
    style: Annotated[
        str | None, Option("--style", "-s", help="A built-in style or a .style file; ink if none.")
    ] = None,
    output: Annotated[str | None, Option("--output", "-o", help="A file or folder; NAME-lines if none.")] = None,
    width: Annotated[float, Option(help="Line weight, as a multiple of the style's.")] = 1.0,
    line_px: Annotated[float | None, Option(help="Line weight in pixels, in place of --width.")] = None,
    detail: Annotated[float, Option(help="How many lines, 0 to 1.")] = 0.5,
    fill: Annotated[float, Option(help="Solid blacks: 0 none, 0.5 the style's, 1 every dark area.")] = 0.5,
    background: Annotated[Background, Option(help="black gives ControlNet's white on black.")] = "white",
    format_: Annotated[str | None, Option("--format", help="png, jpg, webp or tiff.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing outputs.")] = False,
    device: Annotated[Device, Option(help="auto uses CUDA where ONNX Runtime has it.")] = "auto",
) -> None:
    """Draw pictures as line art."""
    plan = planning.plan(inputs, output, format_, [*(reference or []), *([style_path(style)] if style else [])])
    chosen = Style.choose(style, reference or None)
    extractor = Extractor(
        chosen, width=width, line_px=line_px, detail=detail, fill=fill, background=background, device=device
    )
    outcomes = batch.run(plan, extractor, overwrite)
    if plan.passed_over:
        say(f"passing over {len(plan.passed_over)} of linework's own drawings, such as {plan.passed_over[0]}")
    failed = done = 0
    for outcome in outcomes if plan.single else _with_progress(outcomes, len(plan.tasks)):
        done += outcome.already_done
        if outcome.error:
            failed += 1
            complain(outcome.error)
    if not plan.single:
        say(f"{len(plan.tasks) - failed - done} drawn, {done} already done, {failed} failed")
    elif not failed:
        say(f"wrote {plan.tasks[0].target}")
    raise typer.Exit(1 if failed else 0)


def _with_progress(outcomes: Iterator[batch.Outcome], total: int) -> Iterator[batch.Outcome]:
    """A bar on a terminal; in a log, a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console  # slow to import, and one picture has no need of it
        from rich.progress import track

        yield from track(outcomes, "Drawing", total, console=Console(stderr=True), transient=True)
        return
    said_at = time.monotonic()
    for number, outcome in enumerate(outcomes, start=1):
        yield outcome
        if time.monotonic() - said_at > _LOG_SECONDS:
            say(f"{number} of {total}")
            said_at = time.monotonic()
