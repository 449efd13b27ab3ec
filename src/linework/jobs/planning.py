"""Decides which pictures to draw and where each drawing goes, before anything is written."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from linework.drawing.errors import LineworkError
from linework.drawing.reading import is_picture_name
from linework.drawing.writing import origin_of

# Extensions that make OUT a file although they cannot be written, so that they get a message and not a folder.
_OTHER_FORMATS = {".svg", ".psd", ".ora", ".pdf", ".style"}


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    format: str
    single: bool  # one picture, as opposed to a run that can be resumed
    passed_over: list[Path] = field(default_factory=list)  # drawings from other runs, found among the pictures


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def refuse_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Files are compared by identity, which sees through links and letter case."""
    taken = {identity: path for path in inputs if (identity := _identity(path))}
    for target in targets:
        if (identity := _identity(target.resolve())) in taken:
            raise LineworkError(f"{target}: the output would replace the input {taken[identity]}")


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Pictures at or below the folder. Links are followed, except back up the tree."""
    above |= {folder.resolve()}
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if is_picture_name(path):
                yield path
        elif not path.name.startswith(".") and path.resolve() not in above:
            yield from _walk(path, above)


def _pictures(folder: Path, out: Path) -> tuple[list[Path], list[Path], set[Path]]:
    """The pictures to draw, the originals that must not be replaced, and earlier drawings."""
    found = list(_walk(folder))
    # Earlier drawings are passed over, unless the user points at a folder of nothing else.
    originals = [path for path in found if origin_of(path) is None] or found
    real_out = out.resolve()
    inside = not folder.resolve().is_relative_to(real_out)
    drawn = [path for path in originals if not (inside and path.parent.resolve().is_relative_to(real_out))]
    if not drawn:
        raise LineworkError(f"{folder}: no pictures found")
    return drawn, originals, set(found) - set(originals)


def _key(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()


def _apart(tasks: list[Task]) -> Iterator[Task]:
    """Of `a.jpg` and `a.png`, the one in the output's format keeps the plain name, and the other is `a.jpg.png`."""
    wanted = Counter(_key(task.target) for task in tasks)
    given: set[str] = set()
    for task in tasks:
        target = task.target
        if wanted[_key(target)] > 1:
            if task.source.suffix.lower() != target.suffix or _key(target) in given:
                stem = target.stem + task.source.suffix * (task.source.suffix.lower() != target.suffix)
                names = (target.with_stem(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
                target = next(name for name in names if _key(name) not in wanted and _key(name) not in given)
            given.add(_key(target))
        yield Task(task.source, target)


def _beside(source: Path, suffix: str = "") -> Path:
    named = source if source.name not in ("", "..") else source.resolve()
    return named.parent / f"{named.stem if suffix else named.name}-lines{suffix}"


def plan(inputs: Sequence[Path], out: str | None, format_: str | None, protected: Sequence[Path] = ()) -> Plan:
    """`protected` are the other files that the job reads: references and styles."""
    inputs = list({path.parent.resolve() / path.name: path for path in inputs}.values())
    folders = [path for path in inputs if path.is_dir()]
    single = len(inputs) == 1 and not folders
    format_ = format_ and format_.lower().lstrip(".")
    place = Path(out) if out else None
    names_a_file = bool(out and place and place.suffix and not place.is_dir() and not out.endswith(("/", os.sep)))

    if place and single and names_a_file:
        if format_ and format_[:2] != place.suffix[1:3].lower():
            raise LineworkError(f"{place}: the extension contradicts --format {format_}")
        refuse_inputs([place], [*inputs, *protected])
        return Plan([Task(inputs[0], place)], place.suffix[1:].lower(), single)
    if place and (place.is_file() or (names_a_file and (is_picture_name(place) or place.suffix in _OTHER_FORMATS))):
        raise LineworkError(f"{place}: the output must be a folder here")

    suffix, tasks, kept = f".{format_ or 'png'}", [], [*inputs, *protected]
    earlier: set[Path] = set()
    for source in inputs:
        if source not in folders:
            tasks.append(Task(source, place / (source.stem + suffix) if place else _beside(source, suffix)))
            continue
        root = place or _beside(source)
        drawn, originals, drawings = _pictures(source, root)
        root = root / source.resolve().name if place and len(folders) > 1 else root
        tasks += [Task(path, root / path.relative_to(source).with_suffix(suffix)) for path in drawn]
        kept += originals
        earlier |= drawings
    tasks = list(_apart(tasks))
    refuse_inputs((task.target for task in tasks), kept)
    return Plan(tasks, suffix[1:], single, sorted(earlier - {task.target for task in tasks}))
