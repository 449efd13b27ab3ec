"""The user's adjustments to a style."""

from dataclasses import dataclass
from typing import Literal, get_args

from linework.errors import LineworkError

Background = Literal["white", "transparent", "black"]
Kind = Literal["auto", "art", "photo"]
Svg = Literal["centre", "outline"]
RANGES = {"width": (0.1, 10), "line_px": (0.25, 500), "detail": (0, 1), "fill": (0, 1)}


@dataclass(frozen=True)
class Controls:
    width: float = 1.0  # times the style's line weight
    line_px: float | None = None  # or a line weight in pixels
    detail: float = 0.5  # 0 keeps the main contours alone, 1 adds every edge
    fill: float = 0.5  # 0 has no solid blacks, 0.5 the style's own, 1 fills every dark area
    background: Background = "white"
    kind: Kind = "auto"  # how the picture is read
    subject_only: bool = False  # leaves the background bare

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise LineworkError(f"{name.replace('_', '-')} must be between {least} and {most}, not {value}")
        if self.line_px is not None and self.width != 1:
            raise LineworkError("give either width or line-px, not both")
        if self.background not in get_args(Background):
            raise LineworkError(f"background must be white, transparent or black, not {self.background!r}")
        if self.kind not in get_args(Kind):
            raise LineworkError(f"kind must be auto, art or photo, not {self.kind!r}")
