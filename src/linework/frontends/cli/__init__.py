"""The `linework` command."""

import atexit
import gc
import signal
import sys
import warnings
from importlib import import_module

import typer

from linework.errors import LineworkError
from linework.frontends.cli.messages import complain

_COMMANDS = ("extract", "styles", "studio", "dataset", "learn", "edit", "train", "evaluate")


def _app(first_word: str) -> typer.Typer:
    """Only the command that was typed is imported, since the others' imports would slow every start."""
    app = typer.Typer(
        help="Turn colour pictures into line art, in the style of a sketch you show.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)  # or Typer would take a lone command for the program itself
    for name in [first_word] if first_word in _COMMANDS else _COMMANDS:
        app.command()(getattr(import_module(f"{__name__}.{name}"), name))
    return app


def _hasten_exit() -> None:
    """Spares Python a last search of every module for cycles, which is a tenth of a short command's time."""
    if not {"torch", "onnx"} & sys.modules.keys():  # their bindings would report what is left as leaks
        gc.freeze()


def main() -> None:
    atexit.register(_hasten_exit)
    # Pillow warns of large pictures and odd metadata, both of which reading deals with.
    warnings.filterwarnings("ignore", module="PIL")
    # SIGTERM acts as Ctrl-C, so that unfinished files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(_app("".join(sys.argv[1:2]))(standalone_mode=False))
    except typer.TyperException as error:
        if len(sys.argv) > 1:
            complain(error.format_message())
        else:
            typer.echo(error.format_message(), err=True)
        sys.exit(2)
    except LineworkError as error:
        complain(str(error))
    except MemoryError:
        complain("not enough memory")
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    sys.exit(1)
