"""What the commands say on standard error."""

import sys


def say(message: str) -> None:
    """Always one line, and control characters in a file's name stay text."""
    print("".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr)


def complain(message: str) -> None:
    say(f"linework: {message}")
