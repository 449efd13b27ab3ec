"""`linework evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linework.errors import LineworkError, needing
from linework.frontends.cli.messages import say
from linework.runtime.model import Device
from linework.style.style import Style


def evaluate(
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="A folder that holds color/ and sketch/.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for index.html and scores.json.")],
    reference: Annotated[
        list[Path] | None, Option("--reference", "-r", help="In place of the next pair's sketch; repeatable.")
    ] = None,
    style: Annotated[str | None, Option("--style", "-s", help="A built-in style or a .style file.")] = None,
    compare: Annotated[
        list[str] | None, Option(metavar="NAME=FOLDER", help="Another tool's drawings; repeatable.")
    ] = None,
    style_scores: Annotated[bool, Option(help="Cyclic, dissimilarity and identification.")] = True,
    identify: Annotated[
        list[str] | None, Option(help="Given four times: the styles to tell apart, as sketches, folders or names.")
    ] = None,
    unlike: Annotated[list[str] | None, Option(help="Dissimilarity takes the least alike; repeatable.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing report.")] = False,
    device: Annotated[Device, Option(help="auto is the CPU, or CUDA for torch if it has it.")] = "auto",
) -> None:
    """Score drawings against an artist's, beside Canny and XDoG."""
    parts = (each.partition("=") for each in compare or [])
    rivals = {name: Path(folder).expanduser() for name, _, folder in parts if name and folder}
    if len(rivals) != len(compare or []):
        raise LineworkError("--compare takes NAME=FOLDER, with a different name each time")
    if identify and len(identify) != 4:
        raise LineworkError(f"--identify must be given four times, not {len(identify)}")
    chosen = Style.choose(style, reference or None) if style or reference else None
    with needing("train", "evaluation"):
        from linework.evaluation.evaluate import Protocol, write_report

        protocol = Protocol(chosen, rivals, style_scores, other_styles=unlike or (), device=device)
        protocol = replace(protocol, four_styles=identify) if identify else protocol
        scores = write_report(pairs, output, protocol, say, overwrite)
    for method, row in scores.items():
        say(f"{method:12} LPIPS {row['lpips']:.4f}  line F1 {row['line_f1']:.3f}  PSNR {row['psnr']:.2f}")
    say(f"wrote {output / 'index.html'} and {output / 'scores.json'}")
