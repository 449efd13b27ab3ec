"""Finds the pictures and pairs in training folders."""

from pathlib import Path

from linework.drawing.errors import LineworkError
from linework.drawing.reading import is_picture_name


def pictures_in(folder: Path) -> list[Path]:
    found = sorted(filter(is_picture_name, folder.rglob("*")))
    if not found:
        raise LineworkError(f"{folder}: no pictures found")
    return found


def pairs_in(folder: Path) -> list[tuple[Path, Path]]:
    """(colour, sketch) files matched by stem, from every `color/` and `sketch/` at or below the folder."""
    sets = sorted(color.parent for color in folder.rglob("color") if (color.parent / "sketch").is_dir())
    if not sets:
        raise LineworkError(f"{folder}: expected the folders color/ and sketch/ in it")
    pairs = []
    for root in sets:
        colors, sketches = (_by_stem(root / side) for side in ("color", "sketch"))
        if unmatched := [str((colors | sketches)[stem]) for stem in sorted(colors.keys() ^ sketches.keys())]:
            raise LineworkError(f"no partner with the same stem for {', '.join(unmatched)}")
        pairs += [(color, sketches[stem]) for stem, color in colors.items()]
    return pairs


def _by_stem(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in pictures_in(folder):
        if (first := found.setdefault(str(path.relative_to(folder).with_suffix("")).casefold(), path)) != path:
            raise LineworkError(f"{first} and {path} have the same stem")
    return found
