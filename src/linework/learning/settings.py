"""Everything that decides a training run. It is saved with the run."""

from dataclasses import dataclass, replace
from pathlib import Path

from linework.drawing.errors import LineworkError


@dataclass(frozen=True)
class Material:
    pairs: tuple[Path, ...]
    line_art: Path | None = None  # drawings without colour, which are coloured in
    paintings: Path | None = None  # colour without drawings: backdrops, and with a teacher lineless art
    portraits: Path | None = None  # neutral/, smiling/ and landmarks.json; needs the teacher
    teacher: Path | None = None  # MTEED weights


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int  # crops per process
    crop: int
    learning_rate: float


@dataclass(frozen=True)
class Settings:
    finder: Schedule
    pen: Schedule
    perceptual: bool = True  # needs VGG16 from the Hugging Face hub
    window: int = 400  # how many scenes the crops of a step are drawn from
    seed: int = 0


PRESETS = {
    "default": Settings(finder=Schedule(38_000, 8, 144, 2e-3), pen=Schedule(9_500, 8, 96, 2e-3)),
    "smoke": Settings(finder=Schedule(20, 2, 64, 2e-3), pen=Schedule(20, 2, 64, 2e-3), perceptual=False, window=4),
}


def preset_settings(
    name: str, finder_steps: int | None = None, pen_steps: int | None = None, seed: int = 0
) -> Settings:
    if name not in PRESETS:
        raise LineworkError(f"no preset named {name!r}; choose from {', '.join(PRESETS)}")
    preset = PRESETS[name]
    finder = replace(preset.finder, steps=finder_steps or preset.finder.steps)
    return replace(preset, finder=finder, pen=replace(preset.pen, steps=pen_steps or preset.pen.steps), seed=seed)
