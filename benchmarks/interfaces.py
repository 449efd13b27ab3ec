"""Every feature through every interface that has it, from an icon to a scan and from one file to 10,000."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image
from timing import at_megapixels, command, fastest, panel

import linework
from linework.frontends.comfyui import Linework


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


def _picture(data: Path, megapixels: float) -> Image.Image:
    """Not the page that speed was tuned on."""
    largest = max((data / "open/unpaired/peppercarrot").glob("*.jpg"), key=lambda path: path.stat().st_size)
    return at_megapixels(largest, megapixels)


def _report(label: str, *arguments: object) -> float:
    seconds, megabytes = command(*arguments)
    print(f"{label:44} {seconds:6.2f} s {megabytes:5.0f} MB", flush=True)
    return seconds


def commands(data: Path) -> None:
    with _scratch() as scratch:
        for megapixels in (0.004, 1, 24, 100):
            _picture(data, megapixels).save(path := scratch / "a.jpg")
            for options in ("", "--line-px 2", "--format svg", "--format psd", "--format ora"):
                _report(f"{megapixels} megapixels {options}", "extract", path, *options.split())
        panel(data, 1000).save(path := scratch / "panel.png")
        _report("comic panel, -r", "extract", path, "-r", min((data / "open/references/storybook").glob("*.png")))
        _report("comic panel, SVG", "extract", path, "--format", "svg")


def calls(data: Path) -> None:
    for megapixels in (0.004, 1, 24):
        picture = _picture(data, megapixels)
        batch = torch.from_numpy(np.array(picture))[None] / 255
        ways = {
            "Extractor": partial(linework.Extractor(), picture),
            "extract": partial(linework.extract, picture),
            "node": partial(Linework().draw, batch),
            "detector": partial(linework.LineartDetector(), picture),
        }
        print(megapixels, "megapixels:", *(f"{name} {fastest(way) * 1000:.0f} ms;" for name, way in ways.items()))


def _small_pictures(data: Path, folder: Path, count: int, side: int) -> Path:
    folder.mkdir()
    sources = [
        Image.open(path).convert("RGB").resize((side, side))
        for path in sorted((data / "open/unpaired/storybook").glob("*.jpg"))[:count]
    ]
    for index in range(count):
        sources[index % len(sources)].save(folder / f"{index}.jpg", quality=90)
    return folder


def folders(data: Path) -> None:
    with _scratch() as scratch:
        pictures, out = _small_pictures(data, scratch / "in", 100, 512), ("-o", scratch / "out")
        _report("extract, 100 of 512 px", "extract", pictures, "-o", scratch / "drawn")
        one, ten = (
            _report(f"dataset, 100 of 512 px, {n} styles", "dataset", pictures, *out, "--styles", n) for n in (1, 10)
        )
        print(f"ten styles cost {ten / one:.1f} times one")
        _report("the same ten on Ray", "dataset", pictures, *out, "--styles", 10, "--ray", "local")


def many(data: Path) -> None:
    with _scratch() as scratch:
        for count in (1000, 10_000):
            _report(
                f"dataset, {count} of 64 px",
                "dataset",
                _small_pictures(data, scratch / str(count), count, 64),
                "-o",
                scratch / f"out{count}",
            )
