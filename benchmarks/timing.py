"""Time and memory. Run these on an otherwise idle machine."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
from PIL import Image

import linework

PAGE = "open/unpaired/peppercarrot-page.jpg"
# A child's peak memory starts from its parent's, so a small process stands between this one and the command.
_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def _page(data: Path, side: int) -> Image.Image:
    return Image.open(data / PAGE).crop((0, 0, 992, 992)).resize((side, side), Image.Resampling.BICUBIC)


def _command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one `linework extract`."""
    command = [sys.executable, "-c", _WATCH, sys.executable, "-m", "linework", "extract", *map(str, arguments)]
    seconds, megabytes = map(float, subprocess.check_output([*command, "--overwrite"]).split())
    return seconds, megabytes


def speed(data: Path, judge: ModuleType) -> None:
    picture = _page(data, 1024)
    ours = {name: judge.fastest(partial(linework.Extractor(name), picture)) for name in ("ink", "manga")}
    time.sleep(1)
    for peer, seconds in judge.network_seconds().items():
        ratios = ", ".join(f"{name} {own * 1000:.0f} ms ({seconds / own:.1f}x)" for name, own in ours.items())
        print(f"{peer} {seconds * 1000:.0f} ms; {ratios}")


def cold(data: Path, judge: ModuleType) -> None:
    reference = min((data / "open/references/storybook").glob("*.png"))
    with tempfile.TemporaryDirectory() as scratch:
        _page(data, 1000).save(path := Path(scratch) / "page.png")
        print(f"1 megapixel, one reference: {np.median([_command(path, '-r', reference)[0] for _ in range(5)]):.2f} s")


def sizes(data: Path, judge: ModuleType) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for megapixels in (0.004, 12.5, 50, 150):
            _page(data, round(megapixels**0.5 * 1000)).save(path := Path(scratch) / "page.jpg")
            for options in ((), ("--line-px", 2)):  # the second is drawn at full resolution, in tiles
                print(
                    "{:6} megapixels {:16} {:5.1f} s {:5.0f} MB".format(
                        megapixels, str(options), *_command(path, *options)
                    )
                )


def folder(data: Path, judge: ModuleType) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        seconds, megabytes = _command(data / "open/unpaired/storybook", "-o", scratch)
        print(f"{len(list(Path(scratch).iterdir())) / seconds:.1f} pictures a second, {megabytes:.0f} MB")
