"""Ref2Sketch's colourisation experiment: which extractor makes the best training data for real sketches?

One small colouriser is trained for each source of sketches, with three seeds and for the same steps. It is given a
sketch and a 6 x 6 palette of the picture, as a colourist gives rough hints, and is scored on artists' own sketches.
"""

import shutil
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from quality import GROUPS
from torch import Tensor, nn
from torch.nn import functional

from linework.evaluation.baselines import FILTERS
from linework.io.reading import read
from linework.jobs.dataset.building import open_build
from linework.jobs.dataset.recipe import Recipe
from linework.models.blocks import Conv, Residual, Rise, halving
from linework.models.perceptual import shared_lpips
from linework.training.config import Schedule
from linework.training.data.pairs import pairs_in
from linework.training.loop import Batch, TrainingTask, accelerator_for, fit

RUNS = Path("runs/colouring")  # what is there is not made again
SIDE, HINTS, SCHEDULE = 256, 6, Schedule(steps=1200, batch=8, crop=96, learning_rate=2e-3)
SEEDS, PICTURES, TESTS = (0, 1, 2), 158, 12  # the last is for each set
ARTIST = "open/train/peppercarrot-ink/sketch"


def _square(image: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(image).resize((SIDE, SIDE), Image.Resampling.LANCZOS))


def _layers(colour: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    """(7, SIDE, SIDE) uint8: the sketch, the hints, and the picture."""
    hints = cv2.resize(cv2.resize(colour, (HINTS, HINTS), interpolation=cv2.INTER_AREA), (SIDE, SIDE))
    return np.dstack([_square(sketch), hints, _square(colour)]).transpose(2, 0, 1)


class Colouriser(TrainingTask):
    validation_examples = 8

    def __init__(self, pictures: list[list[np.ndarray]], seed: int) -> None:
        """Each picture has one set of layers for each of its sketches."""
        super().__init__()
        self.stem, self.down = (
            Conv(4, 24, 4, stride=2),
            nn.ModuleList([halving(24, 32), halving(32, 48), halving(48, 64)]),
        )
        self.bottom, self.rise = Residual(64), nn.ModuleList([Rise(64, 48), Rise(48, 32), Rise(32, 24)])
        self.up, self.head = nn.ModuleList([Residual(48), Residual(32), Conv(24, 24)]), Conv(24, 12, 1, gain=0.1)
        self._pictures, self._seed = pictures, seed

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self._seed, number])
        sketches, (top, left) = (
            self._pictures[rng.integers(len(self._pictures))],
            rng.integers(SIDE - SCHEDULE.crop, size=2),
        )
        return {
            "layers": sketches[rng.integers(len(sketches))][:, top : top + SCHEDULE.crop, left : left + SCHEDULE.crop]
        }

    def preview(self, batch: Batch) -> Tensor:
        given = batch["layers"][:, :4] / 255
        levels = [self.stem(given * 3 - 2).relu()]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = self.bottom(levels.pop())
        for rise, up in zip(self.rise, self.up, strict=True):
            x = up(rise(x, levels.pop()))
        return given[:, 1:] + functional.pixel_shuffle(self.head(x.relu()), 2)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return {"pixel": functional.l1_loss(self.preview(batch), batch["layers"][:, 4:] / 255)}


def _drawn(pictures: Path, name: str, styles: int, sketches: list[Path]) -> list[list[np.ndarray]]:
    recipe = Recipe.of(styles, 0, None, sketches, None, "white", "auto")
    with open_build(pictures, RUNS / name, recipe, None, False, print) as build:
        assert not any(outcome.error for outcome in list(build.run()))
    return [
        [np.asarray(Image.open(RUNS / name / f"conditioning/{entry.stem}-{index}.png")) for index in range(styles)]
        for entry in build.entries
    ]


def _scores(layers: list[list[np.ndarray]], tests: dict[str, list[np.ndarray]], seed: int, saved: Path) -> list[float]:
    """Trains one colouriser, and gives its LPIPS on each set. The seed sets its first weights and its crops."""
    torch.manual_seed(seed)
    task, lpips = Colouriser(layers, seed), shared_lpips(torch.device("cpu"))
    fit(task, SCHEDULE, accelerator_for("cpu"), saved)
    with torch.inference_mode():
        batches = (torch.from_numpy(np.stack(each)) for each in tests.values())
        return [float(lpips(task.preview({"layers": each}).clamp(0, 1), each[:, 4:] / 255).mean()) for each in batches]


def experiment(data: Path) -> None:
    pictures = RUNS / "pictures"
    pictures.mkdir(parents=True, exist_ok=True)
    sources = [
        *sorted(data.glob("open/train/peppercarrot-*/color/*")),
        *sorted(data.glob("open/unpaired/storybook/*.jpg")),
    ]
    for index, source in enumerate(sources[::2][:PICTURES]):
        shutil.copyfile(source, pictures / f"{index:04}{source.suffix}")
    colours = [read(path).on() for path in sorted(pictures.iterdir())]
    arms = {name: [[draw(colour)] for colour in colours] for name, draw in FILTERS.items()}
    arms["one-artist"] = _drawn(pictures, "one-artist", 1, sorted((data / ARTIST).iterdir())[:3])
    arms["ten-styles"] = _drawn(pictures, "ten-styles", 10, [])
    tests = {
        Path(name).name: [
            _layers(read(colour).on(), read(sketch).on()[..., 1])
            for colour, sketch in pairs_in(data / name, print)[:TESTS]
        ]
        for name in GROUPS["outlined"]
    }
    means = {}
    for name, sketches in arms.items():
        layers = [[_layers(colour, each) for each in its] for colour, its in zip(colours, sketches, strict=True)]
        scores = np.array([_scores(layers, tests, seed, RUNS / f"{name}-{seed}.pt") for seed in SEEDS])
        means[name] = scores.mean(axis=1)
        print(
            f"{name:11} LPIPS {scores.mean():.3f}, by seed {means[name].round(3)};",
            *(f"{test} {each:.3f}" for test, each in zip(tests, scores.mean(axis=0), strict=True)),
            flush=True,
        )
    for name, its in means.items():
        gains = 100 * (1 - its / means["xdog"])
        print(f"{name:11} gain over XDoG {gains.mean():+.1f}%, from {gains.min():+.1f} to {gains.max():+.1f}% by seed")
