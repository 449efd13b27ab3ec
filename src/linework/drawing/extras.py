"""What a feature says when its extra is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from linework.drawing.errors import LineworkError


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise LineworkError(
            f'{purpose} needs {error.name}; in the linework folder, run: pip install ".[{extra}]"'
        ) from None
