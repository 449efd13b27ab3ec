"""The options and the format that the user has chosen, and which choices go together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from linework.controls import PRESETS, Controls, Svg
from linework.errors import LineworkError
from linework.io.formats import VECTOR_FORMATS, check_format, vector_kind
from linework.page import OWN_SIZE
from linework.style.style import Style

# Each of the page's formats is an extension, and a kind of curves where that is not the usual one.
FORMATS: dict[str, tuple[str, Svg | None]] = {
    **{name: (name, None) for name in ("png", "jpg", "webp", "tiff", "psd", "ora", "svg", "pdf", "dxf")},
    "svg outline": ("svg", "outline"),
    "svg plotter": ("svg", "plotter"),
}
_TYPES = {name: TypeAdapter(hint) for name, hint in get_type_hints(Controls).items()}
_RIVALS = {"width": "line_px", "line_px": "width"}
# The choices that others can rule out, which the page then does not offer.
_CONTESTED = [
    *(("format", each) for each in FORMATS),
    ("background", "transparent"),
    ("bilevel", True),
]


def _shown(controls: Controls) -> dict[str, Any]:
    return vars(controls) | {"size": controls.size or OWN_SIZE}


@dataclass(frozen=True)
class Settings:
    given: Mapping[str, Any] = field(default_factory=dict)  # the preset, and whatever differs from it
    format: str = "png"

    def changed(self, name: str, value: Any) -> "Settings":
        """None restores the preset's value, or the default. It raises if the result could not be drawn."""
        if name == "format" and value in FORMATS:
            result = replace(self, format=value)
        elif name in _TYPES:
            value = None if value is None else _TYPES[name].validate_python(value)
            result = self._with_preset(value) if name == "preset" else self._with_option(name, value)
        else:
            raise LineworkError(f"{name} cannot be {value!r}")
        extension, svg = FORMATS[result.format]
        check_format(extension, Controls.of(**result.options()), svg)
        return result

    def _with_option(self, name: str, value: Any) -> "Settings":
        given = {key: each for key, each in self.given.items() if key not in (name, _RIVALS.get(name))}
        if value not in (None, _shown(Controls.of(given.get("preset")))[name]):
            given[name] = value
        return replace(self, given=given)

    def _with_preset(self, name: str | None) -> "Settings":
        """It replaces the options that it names, and the format if it needs its own. The others stay."""
        old, new = PRESETS.get(self.given.get("preset", "")), PRESETS.get(name or "")
        replaced = {"preset", *(new.controls if new else ())}
        given = {key: each for key, each in self.given.items() if key not in replaced}
        before, after = (each.format if each else Settings.format for each in (old, new))
        format_ = after if self.format == before or after != Settings.format else self.format
        return Settings(({"preset": name} if name else {}) | given, format_)

    def _idle(self, style: Style | None) -> dict[str, str]:
        """The options that would do nothing as things are, and why. Each keeps its value until it is of use again."""
        reasons, usual = {}, Controls.of(self.given.get("preset"))
        if style and not style.model.descriptor.takes_fill:
            reasons["fill"] = "this style places solid blacks as it learned to"
        if style and not style.references:
            reasons["kind"] = "this style reads every picture as it learned to"
        if self.given.get("size", usual.size) in (None, OWN_SIZE):
            reasons["margin"] = "choose a size first"
        if (tones := self.given.get("tones", usual.tones)) in ("none", "grey"):
            reasons["lpi"] = "for screentone only"
        if tones == "grey":
            reasons["bilevel"] = "not with flat greys; choose screentone"
        extension, svg = FORMATS[self.format]
        if extension in VECTOR_FORMATS and vector_kind(extension, usual, svg) == "plotter":
            reasons["flats"] = "a plotter's file has no fills"
        return reasons

    def options(self, style: Style | None = None) -> dict[str, Any]:
        """Keywords for `Extractor`."""
        idle = self._idle(style)
        return {name: value for name, value in self.given.items() if name not in idle}

    def values(self, style: Style) -> dict[str, Any]:
        """What each control is to show."""
        return _shown(Controls.of(**self.options(style))) | {"format": self.format}

    def unavailable(self, style: Style) -> dict[str, str]:
        """Why each cannot be chosen now, by an option's name or by "name=value"."""
        reasons = self._idle(style)
        for name, value in _CONTESTED:
            try:
                self.changed(name, value)
            except LineworkError as error:
                reasons[name if value is True else f"{name}={value}"] = str(error)
        return reasons
