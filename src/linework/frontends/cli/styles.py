"""`linework styles`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linework.errors import LineworkError
from linework.frontends.cli.messages import say
from linework.frontends.cli.options import DrawingDevice
from linework.io.raster import check_format, write
from linework.jobs.planning import refuse_inputs
from linework.jobs.sampler import sampler
from linework.style.style import BUILT_IN, Style


def styles(
    picture: Annotated[Path | None, Argument(help="Show every built-in style and preset on this picture.")] = None,
    reference: Annotated[list[Path] | None, Option("--reference", "-r", help="Save this sketch's style.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The sheet, or with -r NAME.style.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output.")] = False,
    device: DrawingDevice = "auto",
) -> None:
    """List the built-in styles, show them on a picture, or save a style of your own."""
    if reference:
        if picture or not output or output.suffix != ".style":
            raise LineworkError("to save a style: linework styles -r SKETCH -o NAME.style")
        refuse_inputs([output], reference)
        Style.from_reference(reference).save(output, overwrite)
    elif picture:
        output = output or picture.parent / f"{picture.stem}-styles.png"
        check_format(output.suffix[1:].lower(), "white")
        refuse_inputs([output], [picture])
        write(sampler(picture, device), output, overwrite)
    elif output:
        raise LineworkError("-o needs a picture to show the styles on, or -r and a sketch to save")
    else:
        print("\n".join(f"{name:8}{description}" for name, description in BUILT_IN.items()))
        return
    say(f"wrote {output}")
