"""`linework studio`."""

from typing import Annotated

from typer import Option

from linework.errors import needing
from linework.frontends.cli.messages import say
from linework.frontends.cli.options import DrawingDevice


def studio(
    port: Annotated[int | None, Option(min=1, max=65_535, help="The first free one from 7860 if none.")] = None,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    device: DrawingDevice = "auto",
) -> None:
    """Open a page to draw in, with a live preview. Only this computer can reach it."""
    with needing("studio", "the studio"):
        from linework.frontends.studio.server import serve

        serve(port, browser, device, say)
