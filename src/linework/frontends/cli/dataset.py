"""`linework dataset`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from linework.controls import Tones
from linework.frontends.cli.messages import complain, say, with_progress
from linework.frontends.cli.options import DrawingDevice, Overwrite, Paper, PictureKind, References, SubjectOnly
from linework.jobs.dataset.building import open_build
from linework.jobs.dataset.recipe import Recipe


def dataset(
    pictures: Annotated[Path, Argument(help="A folder, with any captions in NAME.txt or metadata.jsonl.")],
    output: Annotated[Path, Option("--output", "-o", help="The data set's folder, to make, resume or add to.")],
    styles: Annotated[int, Option(min=1, max=1000, help="Drawings of each picture.")] = 1,
    references: Annotated[Path | None, Option(help="Take the styles from the sketches in this folder.")] = None,
    reference: References = None,
    style: Annotated[str | None, Option("--style", "-s", help="Imitate this built-in style or .style file.")] = None,
    size: Annotated[str | None, Option(metavar="512|768x512px", help="Resize and crop each picture to this.")] = None,
    validation: Annotated[float | None, Option(metavar="SHARE", help="Hold out this share of the pictures.")] = None,
    detail: Annotated[float | None, Option(help="From 0 to 1, for every drawing. Otherwise it is sampled.")] = None,
    fill: Annotated[float | None, Option(help="Solid blacks, from 0 to 1. Otherwise they are sampled.")] = None,
    tones: Annotated[Tones | None, Option(help="The shading of every drawing. Otherwise it is sampled.")] = None,
    kind: PictureKind = "auto",
    subject_only: SubjectOnly = False,
    background: Paper = "white",
    seed: Annotated[int, Option(min=0)] = 0,
    shard_size: Annotated[int | None, Option(min=1, help="Also pack WebDataset shards of this many rows.")] = None,
    ray: Annotated[str | None, Option(metavar="local|ADDRESS", help="Start a Ray cluster, or join one.")] = None,
    overwrite: Overwrite = False,
    device: DrawingDevice = "auto",
) -> None:
    """Draw each picture in several styles, as a Hugging Face image folder."""
    recipe = Recipe.of(
        styles,
        seed,
        references,
        reference or [],
        style,
        background,
        device,
        kind,
        subject_only,
        size,
        detail,
        fill,
        tones,
    )
    failed = done = 0
    with (
        open_build(pictures, output, recipe, shard_size, overwrite, say, validation) as build,
        closing(build.run(ray)) as outcomes,
    ):
        for outcome in with_progress(outcomes, len(build.entries)):
            done += outcome.already_done
            if outcome.error:
                failed += 1
                complain(outcome.error)
    drawn = len(build.entries) - failed - done
    held_out = f", {build.validation_count} of them for validation" if build.validation_count else ""
    say(f"{drawn} drawn, {done} already done, {failed} failed; {build.row_count} rows in {output}{held_out}")
    raise typer.Exit(1 if failed else 0)
