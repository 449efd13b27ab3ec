"""Everything that decides a training run. It is saved with the run."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from linework.errors import LineworkError
from linework.runtime.inputs import Attention
from linework.runtime.tiling import GRID


@dataclass(frozen=True)
class Material:
    pairs: tuple[Path, ...]
    line_art: Path | None = None  # drawings without colour, which are coloured in
    paintings: Path | None = None  # colour without drawings: backdrops, and with a teacher lineless art
    portraits: Path | None = None  # neutral/, smiling/ and landmarks.json; needs the teacher
    teacher: Path | None = None  # MTEED weights
    outlined: Path | None = None  # paintings for the anchor stage, of which those with dark outlines are used
    clips: Path | None = None  # rendered videos without people: backdrops for the face head, and examples of renders
    art: Path | None = None  # drawn art, for the photo preset to tell from photos
    points: Path | None = None  # a CSV file that gives the class of some points on the photos
    regions: Path | None = None  # SAM's regions for some of the photos, made earlier; the inker then learns from those
    drawings: tuple[Path, ...] | None = None  # folders of clean pen drawings, whose lines the photo inker imitates

    def allow_only(self, preset: str, *names: str) -> None:
        """Refuses material that the preset would ignore."""
        if unused := [name for name, path in vars(self).items() if path and name not in ("pairs", *names)]:
            raise LineworkError(f"the preset {preset} takes no --{unused[0].replace('_', '-')}")


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int  # crops per process
    crop: int
    learning_rate: float


@dataclass(frozen=True)
class Settings:
    finder: Schedule  # the line detector's; run folders store these two names
    pen: Schedule  # the renderer's
    joint_steps: int  # of both together, with the line detector's batch, crop and learning rate
    anchor_steps: int = 2_100  # likewise; taken only if the material has outlined paintings
    renderer_steps: int = 10_000  # of the renderer alone again, on the finished detector
    eyes_steps: int = 6_000  # of the eye finder, with the renderer's crop and learning rate and twice its batch
    perceptual: bool = True  # needs VGG16 from the Hugging Face hub
    window: int = 400  # how many scenes the crops of a step are drawn from
    seed: int = 0
    start: str | None = None  # a style whose networks are trained on, in place of random ones


@dataclass(frozen=True)
class Ref2SketchSettings:
    """The paper's values. Its ablations are `attention`, `sparse` and `perceptual`."""

    epochs: int = 1500
    steps: int | None = None  # in place of the epochs
    batch: int = 4
    crop: int = 256  # of a picture that is first resized to 256 x 256
    learning_rate: float = 2e-4
    attention: Attention = "all"
    sparse: float = 0.1
    perceptual: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if self.crop % 8 or not 32 <= self.crop <= 256:
            raise LineworkError(f"the crop must be a multiple of 8 from 32 to 256, not {self.crop}")
        if not 0 <= self.sparse < 1e6:
            raise LineworkError(f"the sparse weight must be 0 or more, not {self.sparse}")
        if self.sparse and self.attention == "none":
            raise LineworkError("the sparse loss acts on attention, so --attention none takes no --sparse")

    def schedule(self, pairs: int, processes: int) -> Schedule:
        steps = self.steps or -(-self.epochs * pairs // (self.batch * processes))
        return Schedule(steps, self.batch, self.crop, self.learning_rate)


@dataclass(frozen=True)
class FaceHeadSettings:
    steps: int = 2_500
    batch: int = 12
    composites: int = 2_400  # pictures of cut-out people among other things, made once
    learning_rate: float = 2e-3
    seed: int = 0


@dataclass(frozen=True)
class PhotoSettings:
    inker: Schedule = Schedule(6_400, 4, 192, 1.1e-3)
    kind: Schedule = Schedule(1_500, 48, 0, 2e-3)
    close_ups: float = 0.52  # the share of the inker's crops that show a face
    seed: int = 0
    start: str | None = None  # a style whose photo inker is trained on, in place of one made from the line detector

    def __post_init__(self) -> None:
        if self.inker.crop % GRID or self.inker.crop < 4 * GRID:
            raise LineworkError(f"the crop must be a multiple of {GRID} from {4 * GRID} up, not {self.inker.crop}")


AnySettings = Settings | Ref2SketchSettings | FaceHeadSettings | PhotoSettings
PRESETS: dict[str, AnySettings] = {
    "default": Settings(finder=Schedule(52_000, 8, 144, 2e-3), pen=Schedule(13_000, 8, 96, 2e-3), joint_steps=4_000),
    "renderer": Settings(Schedule(0, 8, 144, 2e-3), Schedule(0, 8, 96, 2e-3), joint_steps=0, start="ink"),
    "smoke": Settings(Schedule(20, 2, 64, 2e-3), Schedule(20, 2, 64, 2e-3), 5, 5, 5, 2, perceptual=False, window=4),
    "ref2sketch": Ref2SketchSettings(),
    "face-head": FaceHeadSettings(),
    "photo": PhotoSettings(),
}


def preset_settings(name: str, **overrides: Any) -> AnySettings:
    """The preset with every override that is not None."""
    if name not in PRESETS:
        raise LineworkError(f"no preset named {name!r}; choose from {', '.join(PRESETS)}")
    preset = PRESETS[name]
    given = {key: value for key, value in overrides.items() if value is not None}
    for stage in (name for name, value in vars(preset).items() if isinstance(value, Schedule)):
        if steps := given.pop(f"{stage}_steps", None):
            given[stage] = replace(getattr(preset, stage), steps=steps)
    if isinstance(preset, PhotoSettings):
        sizes = {name: given.pop(name) for name in ("batch", "crop") if name in given}
        given["inker"] = replace(given.get("inker", preset.inker), **sizes)
    if foreign := sorted(given.keys() - {field.name for field in fields(preset)}):
        raise LineworkError(f"the preset {name} takes no --{foreign[0].replace('_', '-')}")
    if given.get("attention") == "none":
        given.setdefault("sparse", 0.0)
    return replace(preset, **given)
