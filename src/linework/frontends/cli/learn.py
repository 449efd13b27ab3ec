"""`linework learn`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linework.errors import LineworkError, needing
from linework.frontends.cli.messages import emit, say
from linework.runtime.model import Device
from linework.training.portrait.config import Part, PortraitSettings, Widths


def learn(
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="A folder that holds color/ and sketch/.")],
    output: Annotated[Path, Option("--output", "-o", help="NAME.style")],
    portrait: Annotated[bool, Option("--portrait", help="The pairs are photos of faces and drawings of them.")] = False,
    prior: Annotated[Path | None, Option(help="Portraits: a DINOv2-small folder, or a StyleGAN2 checkpoint.")] = None,
    directions: Annotated[Path | None, Option(help="Portraits: StyleGAN2 directions to keep for editing.")] = None,
    widths: Annotated[Widths, Option(help="Portraits: published is for a GPU.")] = "narrow",
    without: Annotated[list[Part] | None, Option(help="Portraits: a part to switch off; repeatable.")] = None,
    inversion_steps: Annotated[int, Option(min=1, max=10_000, help="Portraits: for each face, with StyleGAN2.")] = 200,
    minutes: Annotated[float | None, Option(min=1, max=10_000, help="Time limit; 5, or 15 for portraits.")] = None,
    steps: Annotated[int | None, Option(min=1, help="In place of --minutes, for a repeatable result.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing style and preview.")] = False,
    device: Annotated[Device, Option(help="All but cpu use CUDA where torch has it.")] = "auto",
    as_json: Annotated[bool, Option("--json", help="Write messages and progress to stdout, as JSON lines.")] = False,
) -> None:
    """Learn an artist's style from 4 to 100 pairs of picture and sketch."""
    settings = PortraitSettings(prior, directions, widths, tuple(sorted(set(without or ()))), inversion_steps)
    if settings != PortraitSettings() and not portrait:
        raise LineworkError("--prior, --directions, --widths, --without and --inversion-steps need --portrait")
    with needing("train", "learning"):
        from linework.jobs import learn as job

        method = job.portrait_method(settings) if portrait else job.FREEHAND
        tell, report = (partial(emit, "message"), partial(emit, "progress")) if as_json else (say, None)
        job.learn(pairs, output, tell, method, minutes, steps, seed, overwrite, device, report)
