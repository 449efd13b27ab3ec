"""Time and memory. Run these on an otherwise idle machine."""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image
from torch.utils.flop_counter import FlopCounterMode

import linework
from linework.models.detector import LineDetector
from linework.models.loading import controlnet_aux
from linework.models.renderer import Renderer
from linework.runtime.model import Model
from linework.training.synthesis.photos.teacher import Teacher

PAGE = "open/unpaired/peppercarrot-page.jpg"
PHOTO = "open/photos/large/friends.jpg"
# A child's peak memory starts from its parent's, so a small process stands between this one and the command.
_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def panel(data: Path, side: int) -> Image.Image:
    return Image.open(data / PAGE).crop((0, 0, 992, 992)).resize((side, side), Image.Resampling.BICUBIC)


def at_megapixels(path: Path, megapixels: float) -> Image.Image:
    source = Image.open(path)
    zoom = (megapixels * 1e6 / source.width / source.height) ** 0.5
    return source.resize([round(side * zoom) for side in source.size], Image.Resampling.BICUBIC)


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one `linework` command."""
    watched = [sys.executable, "-c", _WATCH, sys.executable, "-m", "linework", *map(str, arguments), "--overwrite"]
    seconds, megabytes = map(float, subprocess.check_output(watched).split())
    return seconds, megabytes


def fastest(run: Callable[[], object], repeats: int = 3) -> float:
    """Seconds, after one call to warm up."""
    run()
    return min(timeit.repeat(run, number=1, repeat=repeats))


def _peer_seconds(data: Path) -> dict[str, float]:
    """At 1024 x 1024. Anime2Sketch's weights are not needed: a forward pass costs the same with random ones."""
    networks = {
        "anime2sketch": controlnet_aux()
        .lineart_anime.UnetGenerator(3, 1, 8, 64, norm_layer=torch.nn.InstanceNorm2d)
        .eval(),
        "mteed": Teacher(data / "models/mteed.safetensors").network,
    }
    with torch.inference_mode():
        return {name: fastest(partial(network, torch.rand(1, 3, 1024, 1024))) for name, network in networks.items()}


def speed(data: Path, rounds: int = 3) -> None:
    comic, photo = panel(data, 1024), at_megapixels(data / PHOTO, 1024**2 / 1e6)
    cases = {"ink": ("ink", comic), "manga": ("manga", comic), "photo": ("ink", photo)}
    for _ in range(rounds):
        ours = {name: fastest(partial(linework.Extractor(style), picture)) for name, (style, picture) in cases.items()}
        for peer, seconds in _peer_seconds(data).items():
            ratios = ", ".join(f"{name} {own * 1000:.0f} ms ({seconds / own:.1f}x)" for name, own in ours.items())
            print(f"{peer} {seconds * 1000:.0f} ms; {ratios}")
        time.sleep(1)  # until torch's threads stop spinning
    with TemporaryDirectory() as scratch:
        for megapixels in (1, 24):
            at_megapixels(data / PHOTO, megapixels).save(path := Path(scratch) / "photo.jpg")
            print(
                "the command on a {} megapixel photo: {:.2f} s, {:.0f} MB".format(megapixels, *command("extract", path))
            )


def arithmetic(data: Path) -> None:
    """The networks' rate, beside that of a large matrix product in floats and in bytes, which stands for the peak."""
    rates, plane = {}, np.zeros((1024, 1024), np.uint8)
    context, conditioning, code = (np.zeros(shape, np.float32) for shape in ((1, 16, 1, 1), 4, (1, 8, 1, 1)))
    feeds = {
        "finder": {"picture": np.dstack([plane] * 3), "context": context},
        "pen": {"planes": np.stack([plane] * 3), "nib": conditioning, "code": code},
    }
    for name, network, others in (
        ("finder", LineDetector, [context]),
        ("pen", Renderer, [conditioning[None, :, None, None], code]),
    ):
        with FlopCounterMode(display=False) as counter, torch.device("meta"):
            network().cells(torch.empty(1, 3, 1024, 1024), *(torch.empty(each.shape) for each in others))
        seconds = fastest(partial(Model.shipped().run, name, "cpu", **feeds[name]), 10)
        rates[f"{name} ({counter.get_total_flops() / 1e9:.1f} G in {seconds * 1000:.0f} ms)"] = (
            counter.get_total_flops() / seconds
        )
    floats, small = np.ones((3072, 3072), np.float32), torch.ones(3072, 3072, dtype=torch.int8)
    for name, product in (
        ("float product", partial(np.matmul, floats, floats)),
        ("byte product", partial(torch._int_mm, small, small)),
    ):
        rates[name] = 2 * 3072**3 / fastest(product, 5)
    for name, rate in rates.items():
        print(f"{name:28} {rate / 1e9:5.0f} G operations a second")
