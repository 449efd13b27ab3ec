"""The pictures and drawings to learn from, matched by name as they arrive."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

from linework.frontends.studio.state.inputs import Source
from linework.training.data.pairs import stem_of

Side = Literal["color", "sketch"]
FEWEST, MOST = 4, 100  # as in `linework learn`, whose module is too slow to import here


def place_of(path: str, side: Side) -> tuple[Side, str]:
    """The side and the stem of a dropped file. Inside a dropped folder, color/ and sketch/ decide the side."""
    *folders, name = (part for part in path.split("/") if part.strip("."))
    inner = []
    for folder in folders[1:]:
        if folder.casefold() in get_args(Side):
            side = "color" if folder.casefold() == "color" else "sketch"
        else:
            inner.append(folder)
    return side, stem_of(Path(" - ".join([*inner, name])), Path())


@dataclass(frozen=True)
class Pairs:
    color: Mapping[str, Source] = field(default_factory=dict)  # by stem
    sketch: Mapping[str, Source] = field(default_factory=dict)

    def side(self, side: Side) -> Mapping[str, Source]:
        return self.color if side == "color" else self.sketch

    def with_side(self, side: Side, sources: Mapping[str, Source]) -> "Pairs":
        return replace(self, **{str(side): sources})

    @property
    def matched(self) -> list[str]:
        return sorted(self.color.keys() & self.sketch.keys())

    def unmatched(self, side: Side) -> list[str]:
        matched = self.matched
        return sorted(source.name for stem, source in self.side(side).items() if stem not in matched)

    @property
    def fault(self) -> str | None:
        """Why learning cannot start."""
        count = len(self.matched)
        if FEWEST <= count <= MOST:
            return None
        return f"learning takes {FEWEST} to {MOST} pairs with matching names, and you have {count}"

    def write(self, folder: Path) -> None:
        """Lays the matched pairs out as `linework learn` reads them."""
        for side in get_args(Side):
            (folder / side).mkdir(parents=True)
            for stem in self.matched:
                path = self.side(side)[stem].path
                shutil.copyfile(path, folder / side / f"{stem}{path.suffix}")
