"""Runs `linework learn` for the studio, in a process of its own so that the sliders stay quick."""

import atexit
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from linework.errors import LineworkError

COMMAND = [sys.executable, "-m", "linework", "learn"]


def learning(pairs: Path, style: Path, portrait: bool, minutes: float, device: str) -> Iterator[tuple[float, str]]:
    """About once a second: the share that is done, and the last thing said."""
    options = ["-o", str(style), "--minutes", str(minutes), "--device", device, *["--portrait"] * portrait]
    log, began, lines = pairs / "log.txt", time.monotonic(), ["starting"]
    with log.open("wb") as file, subprocess.Popen([*COMMAND, str(pairs), *options], stderr=file) as process:
        atexit.register(process.kill)
        try:
            while process.returncode is None:
                time.sleep(1)
                process.poll()
                text = log.read_text(errors="replace")
                # The lesson reports once a minute, and a clock holds it to its minutes.
                shares = [int(each) / 100 for each in re.findall(r"\((\d+)%\):", text)]
                lines = [line for line in text.splitlines() if "%" not in line or "LPIPS" in line] or lines
                yield min(0.99, max([(time.monotonic() - began) / 60 / minutes, *shares])), lines[-1]
        finally:
            process.kill()
    if process.returncode:
        raise LineworkError(lines[-1].removeprefix("linework: "))
    yield 1, "; ".join(line for line in lines if line and not line.startswith("wrote "))
