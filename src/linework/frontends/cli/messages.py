"""What the commands say on standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator

_LOG_SECONDS = 10


def say(message: str) -> None:
    """Prints one line. Control characters, which a file's name may hold, are escaped."""
    print("".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr)


def emit(key: str, value: object) -> None:
    """One JSON line on standard output, for another program to read."""
    print(json.dumps({key: value}), flush=True)


def complain(message: str) -> None:
    say(f"linework: {message}")


def with_progress[Item](items: Iterable[Item], total: int) -> Iterator[Item]:
    """Shows a progress bar on a terminal, and otherwise logs the count every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console  # It is slow to import, and one picture does not need it.
        from rich.progress import track

        yield from track(items, "Drawing", total or None, console=Console(stderr=True), transient=True)
        return
    said_at = time.monotonic()
    for number, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - said_at > _LOG_SECONDS:
            say(f"{number} of {max(number, total)}")
            said_at = time.monotonic()
