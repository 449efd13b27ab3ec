"""The errors for bad input and for a missing extra."""

from collections.abc import Iterator
from contextlib import contextmanager


class LineworkError(ValueError):
    """Something the user can put right. The message is one line that names the cause."""


class NoFaceError(LineworkError):
    def __init__(self) -> None:
        super().__init__("no face found, and a portrait style draws only faces")


def cause(error: LineworkError | OSError | MemoryError, source: object) -> str:
    """The line to show for a picture that could not be drawn."""
    if isinstance(error, MemoryError):
        return f"{source}: not enough memory"
    if isinstance(error, OSError):
        return f"{error.filename or source}: {error.strerror or error}"
    return f"{source}: {error}" if isinstance(error, NoFaceError) else str(error)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts the file's name before the message of any `LineworkError`."""
    try:
        yield
    except LineworkError as error:
        raise LineworkError(f"{source}: {error}") from None


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        install = f'pip install ".[{extra}]"'
        raise LineworkError(f"{purpose} needs {error.name}; in the linework folder, run: {install}") from None
