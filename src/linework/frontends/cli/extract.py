"""`linework extract`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from linework.controls import PRESETS, Background, PresetName, Svg, Tones
from linework.extractor import Extractor
from linework.frontends.cli.messages import complain, say, with_progress
from linework.frontends.cli.options import DrawingDevice, Overwrite, PictureKind, References
from linework.jobs import batch, planning
from linework.style.style import Style, style_path


def extract(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Pictures, videos and folders.")],
    reference: References = None,
    style: Annotated[str | None, Option("--style", "-s", help="A built-in style or .style file; else ink.")] = None,
    output: Annotated[
        str | None, Option("--output", "-o", help="A file, a folder, or one PDF; else NAME-lines.")
    ] = None,
    preset: Annotated[PresetName | None, Option(help="A named set of options; any that you give wins.")] = None,
    width: Annotated[float | None, Option(help="Line weight, as a multiple of the style's; else 1.")] = None,
    line_px: Annotated[float | None, Option(help="Line weight in the output's pixels, in place of --width.")] = None,
    detail: Annotated[float | None, Option(help="How many lines, 0 to 1; else 0.5.")] = None,
    fill: Annotated[float | None, Option(help="Solid blacks: 0 none, 0.5 the style's, 1 every dark area.")] = None,
    tones: Annotated[
        Tones | None, Option(help="Shading as flat greys or screentone; else as in the reference.")
    ] = None,
    lpi: Annotated[float | None, Option(help="The screen's lines of dots to the inch; else 60.")] = None,
    flats: Annotated[bool, Option("--flats", help="Add a layer with one flat colour for each closed area.")] = False,
    kind: PictureKind = "auto",
    subject_only: Annotated[bool | None, Option(help="Leave the background bare.")] = None,
    mask: Annotated[Path | None, Option(help="Draw only where this picture is white.")] = None,
    background: Annotated[
        Background | None, Option(help="black gives ControlNet's white on black; else white.")
    ] = None,
    size: Annotated[str | None, Option(help="A4, letter, B4, 180x120mm, 2000x1500px and so on; else input.")] = None,
    dpi: Annotated[float | None, Option(help="The output's resolution; else 600 with --size, or the input's.")] = None,
    margin: Annotated[float | None, Option(metavar="MM", help="With --size; else 10 on a named paper.")] = None,
    bilevel: Annotated[bool, Option("--bilevel", help="Pure black and white.")] = False,
    format_: Annotated[
        str | None,
        Option("--format", help="png, jpg, webp, tiff, svg, pdf, dxf, psd or ora; mp4, mov, mkv, webm or gif."),
    ] = None,
    svg: Annotated[
        Svg | None, Option(help="In SVG, PDF and DXF: centre lines, filled outlines, or one pen with hatching.")
    ] = None,
    frames: Annotated[bool, Option("--frames", help="Each folder holds the frames of one clip.")] = False,
    fps: Annotated[float, Option(min=0.01, max=1000, help="The rate of a folder of frames.")] = 24.0,
    steady: Annotated[bool, Option(help="Hold a clip's lines steady, or draw each frame alone.")] = True,
    overwrite: Overwrite = False,
    device: DrawingDevice = "auto",
) -> None:
    """Draw pictures and videos as line art."""
    protected = [*(reference or []), *([style_path(style)] if style else []), *([mask] if mask else [])]
    plan = planning.plan(inputs, output, format_, protected, frames, PRESETS[preset].format if preset else "png")
    extractor = Extractor(
        Style.choose(style, reference) if reference else style,
        preset=preset,
        width=width,
        line_px=line_px,
        detail=detail,
        fill=fill,
        tones=tones,
        lpi=lpi,
        flats=flats,
        kind=kind,
        subject_only=subject_only,
        mask=mask,
        background=background,
        size=size,
        dpi=dpi,
        margin=margin,
        bilevel=bilevel,
        device=device,
    )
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
