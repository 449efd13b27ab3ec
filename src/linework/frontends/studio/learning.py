"""Runs `linework learn` for the studio, in a process of its own so that previews stay responsive."""

import atexit
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from linework.errors import LineworkError

COMMAND = [sys.executable, "-m", "linework", "learn"]


def learning(pairs: Path, style: Path, portrait: bool, minutes: float, device: str) -> Iterator[tuple[float, str]]:
    """Yields about once a second the share that is done and the last message."""
    options = ["-o", str(style), "--minutes", str(minutes), "--device", device, "--json"]
    command = [*COMMAND, str(pairs), *options, *(["--portrait"] if portrait else [])]
    out, errors, began = pairs / "events.jsonl", pairs / "errors.txt", time.monotonic()
    with out.open("wb") as log, errors.open("wb") as err, subprocess.Popen(command, stdout=log, stderr=err) as process:
        atexit.register(process.kill)
        try:
            while process.returncode is None:
                time.sleep(1)
                process.poll()
                events = [json.loads(line) for line in out.read_text().split("\n")[:-1] if line.startswith("{")]
                messages = [event["message"] for event in events if "message" in event] or ["starting"]
                # The job stops at its time limit, so elapsed time counts as progress too.
                shares = [(time.monotonic() - began) / 60 / minutes, *(event.get("progress", 0) for event in events)]
                yield min(0.99, max(shares)), messages[-1]
        finally:
            process.kill()
    if process.returncode:
        last = errors.read_text(errors="replace").strip().rpartition("\n")[2]
        raise LineworkError(last.removeprefix("linework: ") or "learning stopped before it was done")
    yield 1, "; ".join(each for each in messages if not each.startswith("wrote "))
