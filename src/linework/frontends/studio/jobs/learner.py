"""The process that learns for the studio. Each line that it writes is JSON, with news for the job."""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from linework.errors import needing
from linework.frontends.studio.failures import sentence

_DOWNLOADS = {"vgg16": ("VGG16", 553), "dinov2": ("DINOv2", 88), "clip": ("CLIP", 605)}  # names and megabytes
_LEFT_OUT = "leaving out "


def _tell(**news: Any) -> None:
    sys.stdout.write(json.dumps(news) + "\n")
    sys.stdout.flush()


def _end_with_the_studio() -> None:
    """Standard input closes however the studio ends, so no learning is left running without it."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _partial_downloads(cache: Path) -> dict[Path, int]:
    try:
        return {path: path.stat().st_size for path in cache.glob("models--*/blobs/*.incomplete")}
    except OSError:  # one was renamed on being finished
        return {}


def _watch_downloads(cache: Path) -> None:
    """The libraries that fetch the networks report no progress, but their partial files grow."""
    before, growing = _partial_downloads(cache), None
    while True:
        time.sleep(0.25)
        sizes = _partial_downloads(cache)
        for path in (path for path, size in sizes.items() if size != before.get(path)):
            for name, whole in (each for key, each in _DOWNLOADS.items() if key in path.parents[1].name):
                growing, done = path, sizes[path] / 1e6
                _tell(message=f"Downloading {name}, this once: {done:.0f} of {whole} MB", progress=min(1, done / whole))
        if growing and growing not in sizes:
            growing = None
            _tell(message="Getting ready", progress=None)
        before = sizes


def _learn(folder: Path, style: Path, portrait: bool, minutes: float, device: Any) -> None:
    with needing("train", "learning"):
        from huggingface_hub.constants import HF_HUB_CACHE

        from linework.jobs import learn as job
        from linework.training.portrait.config import PortraitSettings
    threading.Thread(target=_watch_downloads, args=[Path(HF_HUB_CACHE)], daemon=True).start()
    notes = []

    def say(line: str) -> None:
        if line.startswith(_LEFT_OUT):
            notes.append(f"Left out {line.removeprefix(_LEFT_OUT)}".replace(f"{folder}{os.sep}", ""))
            _tell(notes=notes)

    def report(share: float) -> None:
        _tell(message="Learning" if share < 1 else "Comparing before and after", progress=share)

    _tell(message="Reading your pairs")
    method = job.portrait_method(PortraitSettings()) if portrait else job.FREEHAND
    _tell(message=job.learn(folder, style, say, method, minutes, device=device, report=report).in_words())


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a partial download is removed
    threading.Thread(target=_end_with_the_studio, daemon=True).start()
    folder, style, portrait, minutes, device = json.loads(sys.argv[1])
    try:
        _learn(Path(folder), Path(style), portrait, minutes, device)
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:
        _tell(status="failed", message=sentence(error).removeprefix(f"{folder}: ").replace(f"{folder}{os.sep}", ""))
        sys.exit(1)


if __name__ == "__main__":
    main()
