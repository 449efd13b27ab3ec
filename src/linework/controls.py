"""The user's adjustments to a style, and the presets that name sets of them."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from linework.errors import LineworkError
from linework.page import OWN_SIZE, PRINT_DPI, Layout, Page

Background = Literal["white", "transparent", "black"]
Kind = Literal["auto", "art", "photo"]
Svg = Literal["centre", "outline", "plotter"]
Tones = Literal["none", "grey", "screen"]
PresetName = Literal["colouring", "background", "plotter", "controlnet"]
RANGES = {
    "width": (0.1, 10),
    "line_px": (0.25, 500),
    "detail": (0, 1),
    "fill": (0, 1),
    "lpi": (5, 300),
    "dpi": (10, 4800),
    "margin": (0, 1000),
}
FINEST_PITCH = 3  # in pixels; a finer screen has no room for round dots


@dataclass(frozen=True)
class Preset:
    description: str
    style: str
    controls: dict[str, Any] = field(default_factory=dict)
    format: str | None = None  # for outputs whose name does not say


PRESETS = {
    "colouring": Preset(
        "the subject in bold closed outlines, on A4",
        "bold",
        {"detail": 0.2, "fill": 0, "subject_only": True, "tones": "none", "size": "A4", "dpi": 300},
    ),
    "background": Preset(
        "fine straight lines, blacks and screentone, on B4",
        "fine",
        {"detail": 0.7, "fill": 0.6, "tones": "screen", "size": "B4", "bilevel": True},
    ),
    "plotter": Preset(
        "one pen, hatching and little pen-up travel, on A4",
        "fine",
        {"background": "transparent", "size": "A4", "dpi": 300},
        "svg",
    ),
    "controlnet": Preset("white lines on black", "ink", {"background": "black", "fill": 0, "tones": "none"}),
}


def _check_choice(name: str, value: object, choices: Any) -> None:
    *others, last = get_args(choices)
    if value not in (*others, last):
        raise LineworkError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")


def preset_named(name: str) -> Preset:
    _check_choice("preset", name, PresetName)
    return PRESETS[name]


@dataclass(frozen=True)
class Controls:
    width: float = 1.0  # times the style's line weight
    line_px: float | None = None  # or a line weight in the output's pixels
    detail: float = 0.5  # 0 keeps the main contours alone, 1 adds every edge
    fill: float = 0.5  # 0 has no solid blacks, 0.5 the style's own, 1 fills every dark area
    background: Background = "white"
    kind: Kind = "auto"  # how the picture is read
    subject_only: bool = False  # leaves the background bare
    tones: Tones | None = None  # None is a screen if the reference has one
    lpi: float = 60.0  # the screen's lines of dots to the inch
    flats: bool = False  # adds a layer of flat colours
    size: str | None = None  # of the sheet; None is the picture's
    dpi: float | None = None  # None is 600 on a sheet, and else the picture's
    margin: float | None = None  # in millimetres; None is 10 on a named paper, and else 0
    bilevel: bool = False  # pure black and white
    preset: PresetName | None = None  # the one that `Controls.of` started from

    @classmethod
    def of(cls, preset: PresetName | None = None, **given: Any) -> "Controls":
        """A preset's controls, under those that are given. None counts as not given."""
        given = {name: value for name, value in given.items() if value is not None}
        own = dict(preset_named(preset).controls) if preset else {}
        if "line_px" in given:
            own.pop("width", None)
        if given.get("tones") == "grey":
            own.pop("bilevel", None)
        if given.get("size") == OWN_SIZE:
            own.pop("dpi", None)
        return cls(**own | given, preset=preset)

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise LineworkError(f"{name.replace('_', '-')} must be between {least} and {most}, not {value}")
        if self.line_px is not None and self.width != 1:
            raise LineworkError("give either width or line-px, not both")
        _check_choice("background", self.background, Background)
        _check_choice("kind", self.kind, Kind)
        _check_choice("tones", self.tones or "none", Tones)
        if self.preset is not None:
            preset_named(self.preset)
        if self.bilevel and self.tones == "grey":
            raise LineworkError("bilevel has no greys; choose --tones screen")
        if not self.page and self.margin:
            raise LineworkError("a margin needs a size, such as --size A4")
        dpi = self.dpi or (self.page and PRINT_DPI)
        if self.tones == "screen" and dpi and dpi < FINEST_PITCH * self.lpi:
            least = FINEST_PITCH * self.lpi
            raise LineworkError(f"a screen of {self.lpi:g} lpi needs at least {least:g} dpi, not {dpi:g}")

    @property
    def page(self) -> Page | None:
        """None if the output has the picture's size."""
        return None if self.size in (None, OWN_SIZE) else Page.parse(str(self.size), self.dpi, self.margin)

    def layout(self, shape: tuple[int, ...]) -> Layout:
        """Where a picture of this shape is drawn."""
        return page.layout(shape) if (page := self.page) else Layout((shape[0], shape[1]), (shape[0], shape[1]))

    def zoom(self, shape: tuple[int, ...]) -> float:
        """The output's pixels for each of a picture's."""
        return max(self.layout(shape).drawn) / max(shape[:2])

    def in_pixels_of(self, shape: tuple[int, ...]) -> "Controls":
        """For a pipeline that draws at the picture's size, and whose drawing is then enlarged or reduced."""
        least, most = RANGES["line_px"]
        return replace(self, line_px=self.line_px and min(max(self.line_px / self.zoom(shape), least), most))
