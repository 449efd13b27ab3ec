"""The `linework` command."""

import signal
import sys
import warnings

import typer

from linework.errors import LineworkError
from linework.frontends.cli.dataset import dataset
from linework.frontends.cli.edit import edit
from linework.frontends.cli.evaluate import evaluate
from linework.frontends.cli.extract import extract
from linework.frontends.cli.learn import learn
from linework.frontends.cli.messages import complain
from linework.frontends.cli.studio import studio
from linework.frontends.cli.styles import styles
from linework.frontends.cli.train import train

app = typer.Typer(
    help="Turn colour pictures into line art, in the style of a sketch you show.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (extract, styles, studio, dataset, learn, edit, train, evaluate):
    app.command()(command)


def main() -> None:
    # Pillow warns of large pictures and odd metadata, both of which reading deals with.
    warnings.filterwarnings("ignore", module="PIL")
    # SIGTERM acts as Ctrl-C, so that unfinished files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        if len(sys.argv) > 1:
            complain(error.format_message())
        else:
            typer.echo(error.format_message(), err=True)
        sys.exit(2)
    except LineworkError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    sys.exit(1)
