"""The user's adjustments to a style, and the presets that name sets of them."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from linework.errors import LineworkError
from linework.page import OWN_SIZE, PRINT_DPI, Dpi, Layout, Page, is_physical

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
_USUAL_PITCH = 5  # on a picture that states no resolution


@dataclass(frozen=True)
class Preset:
    description: str
    style: str
    controls: dict[str, Any] = field(default_factory=dict)
    format: str = "png"  # for outputs whose name does not say


PRESETS = {
    "colouring": Preset(
        "closed outlines, boldest on the subject, on A4",
        "bold",
        {"width": 1.2, "detail": 0.3, "fill": 0, "tones": "none", "size": "A4", "dpi": 300},
    ),
    "background": Preset(
        "fine straight lines, blacks and screentone, on B4",
        "manga",
        {"width": 0.75, "detail": 0.8, "fill": 0.45, "tones": "screen", "size": "B4"},
    ),
    "plotter": Preset(
        "one pen, hatching and little pen-up travel, on A4",
        "manga",
        {"size": "A4", "dpi": 300},
        "svg",
    ),
    "controlnet": Preset("white lines on black", "ink", {"background": "black", "fill": 0, "tones": "none"}),
}


def check_choice(name: str, value: object, choices: Any) -> None:
    *others, last = get_args(choices)
    if value not in (*others, last):
        raise LineworkError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")


def preset_named(name: str) -> Preset:
    check_choice("preset", name, PresetName)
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
        check_choice("background", self.background, Background)
        check_choice("kind", self.kind, Kind)
        check_choice("tones", self.tones or "none", Tones)
        if self.preset is not None:
            preset_named(self.preset)
        if self.bilevel and self.tones == "grey":
            raise LineworkError("bilevel has no greys; choose --tones screen")
        if not self.page and self.margin:
            raise LineworkError("a margin needs a size, such as --size A4")
        self.resolution(None)

    @property
    def page(self) -> Page | None:
        """None if the output has the picture's size."""
        return None if self.size in (None, OWN_SIZE) else Page.parse(str(self.size), self.dpi, self.margin)

    def layout(self, shape: tuple[int, ...]) -> Layout:
        """Where a picture of this shape is drawn."""
        if page := self.page:
            return page.layout(shape)
        sides = shape[0], shape[1]
        return Layout(sides, sides, (sides[0] / self.dpi, sides[1] / self.dpi) if self.dpi else None)

    def resolution(self, stated: Dpi) -> Dpi:
        """The output's dpi, given the picture's. Refuses a screen that is too fine for it."""
        own = self.dpi or (PRINT_DPI if self.page else None)
        if self.tones != "screen":
            return (own, own) if own else stated
        if not own and not is_physical(stated):
            own = _USUAL_PITCH * max(self.lpi, Controls.lpi)
        dpi = (own, own) if own else stated
        if dpi and round(min(dpi)) < (least := FINEST_PITCH * self.lpi):
            raise LineworkError(f"a screen of {self.lpi:g} lpi needs at least {least:g} dpi, not {min(dpi):.0f}")
        return dpi

    def with_screen(self, stated: Dpi) -> "Controls":
        """With a screen that the user did not ask for, and so one that is no finer than the output can hold."""
        dpi = self.resolution(stated if is_physical(stated) else None)
        lpi = min(self.lpi, min(dpi) / (FINEST_PITCH + 1)) if dpi else self.lpi
        return replace(self, tones="screen", lpi=lpi) if lpi >= RANGES["lpi"][0] else self

    def zoom(self, shape: tuple[int, ...]) -> float:
        """The output's pixels for each of a picture's."""
        return max(self.layout(shape).drawn) / max(shape[:2])

    def in_pixels_of(self, shape: tuple[int, ...]) -> "Controls":
        """For a pipeline that draws at the picture's size, and whose drawing is then enlarged or reduced."""
        least, most = RANGES["line_px"]
        return replace(self, line_px=self.line_px and min(max(self.line_px / self.zoom(shape), least), most))
