"""Finds files in folders."""

from collections.abc import Iterator
from pathlib import Path

from linework.errors import LineworkError
from linework.io.reading import is_picture_name


def walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files and folders below one, in order, without hidden ones or those that macOS adds to an archive.

    Links are followed, except back up the tree.
    """
    above |= {folder.resolve()}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not path.name.startswith((".", "__MACOSX")):
            yield path
            if path.is_dir() and path.resolve() not in above:
                yield from walk(path, above)


def pictures_in(folder: Path) -> list[Path]:
    if not (found := [path for path in walk(folder) if is_picture_name(path) and not path.is_dir()]):
        raise LineworkError(f"{folder}: no pictures found")
    return found
