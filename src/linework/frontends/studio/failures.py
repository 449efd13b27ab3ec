"""Turns any failure into one sentence for the page."""

import traceback
from pathlib import Path

from linework.errors import LineworkError, NoFaceError, cause
from linework.frontends.studio.state.inputs import without_folders


def sentence(error: Exception, *files: Path) -> str:
    """`files` are those that were in hand. A fault of linework's own also leaves its traceback in the terminal."""
    if isinstance(error, LineworkError | OSError | MemoryError):
        named = files and not isinstance(error, NoFaceError)
        return without_folders(cause(error, files[0] if named else "this picture"), *files)
    traceback.print_exception(error)
    return f"linework failed ({error!r}); the terminal has more"
