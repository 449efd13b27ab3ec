"""`linework extract`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from linework.controls import Controls, Svg
from linework.extractor import Extractor
from linework.frontends.cli.messages import complain, say, with_progress
from linework.frontends.cli.options import DrawingDevice, Overwrite, Paper, PictureKind, References, SubjectOnly
from linework.jobs import batch, planning
from linework.style.style import Style, style_path


def extract(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Pictures, videos and folders.")],
    reference: References = None,
    style: Annotated[str | None, Option("--style", "-s", help="A built-in style or .style file; else ink.")] = None,
    output: Annotated[str | None, Option("--output", "-o", help="A file or folder; NAME-lines if none.")] = None,
    width: Annotated[float, Option(help="Line weight, as a multiple of the style's.")] = 1.0,
    line_px: Annotated[float | None, Option(help="Line weight in pixels, in place of --width.")] = None,
    detail: Annotated[float, Option(help="How many lines, 0 to 1.")] = 0.5,
    fill: Annotated[float, Option(help="Solid blacks: 0 none, 0.5 the style's, 1 every dark area.")] = 0.5,
    kind: PictureKind = "auto",
    subject_only: SubjectOnly = False,
    mask: Annotated[Path | None, Option(help="Draw only where this picture is white.")] = None,
    background: Paper = "white",
    format_: Annotated[
        str | None, Option("--format", help="png, jpg, webp, tiff, svg, psd or ora; mp4, mov, mkv, webm or gif.")
    ] = None,
    svg: Annotated[Svg, Option(help="Strokes as centre lines, or as filled outlines.")] = "centre",
    frames: Annotated[bool, Option("--frames", help="Each folder holds the frames of one clip.")] = False,
    fps: Annotated[float, Option(min=0.01, max=1000, help="The rate of a folder of frames.")] = 24.0,
    steady: Annotated[bool, Option(help="Hold a clip's lines steady, or draw each frame alone.")] = True,
    overwrite: Overwrite = False,
    device: DrawingDevice = "auto",
) -> None:
    """Draw pictures and videos as line art."""
    protected = [*(reference or []), *([style_path(style)] if style else []), *([mask] if mask else [])]
    plan = planning.plan(inputs, output, format_, protected, frames)
    chosen = Style.choose(style, reference or None)
    controls = Controls(width, line_px, detail, fill, background, kind, subject_only)
    extractor = Extractor(chosen, mask=mask, device=device, **vars(controls))
    outcomes = batch.run(plan, extractor, batch.Options(overwrite, svg, steady, fps), with_progress)
    for notice in plan.notices:
        say(notice)
    failed = done = 0
    counts_frames = plan.single or any(task.clip for task in plan.tasks)
    for outcome in outcomes if counts_frames else with_progress(outcomes, len(plan.tasks)):
        done += outcome.already_done
        if outcome.error:
            failed += 1
            complain(outcome.error)
        if outcome.lost_sound:
            say(f"{outcome.task.target} cannot hold the sound of {outcome.task.source}")
    if not plan.single:
        say(f"{len(plan.tasks) - failed - done} drawn, {done} already done, {failed} failed")
    elif not failed:
        say(f"wrote {plan.tasks[0].target}")
    raise typer.Exit(1 if failed else 0)
