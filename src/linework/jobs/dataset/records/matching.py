"""Finds which pictures a data set already holds, and names the new ones."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from linework.errors import LineworkError
from linework.io.reading import page_count
from linework.io.stamp import origin, origin_of
from linework.jobs.dataset.records.entry import Entry
from linework.jobs.dataset.records.state import State
from linework.jobs.planning import Task, apart, page_name

# Hugging Face would take such a word in a path for the name of a split, and then miss the index.
_SPLIT_WORD = re.compile(r"(?<![^-._ 0-9/])(train(ing)?|val(id(ation)?)?|dev|test(ing)?|eval(uation)?)(?![^-._ 0-9/])")
# A name that is not Unicode, or holds a backslash or "::", would not come back out of the index.
_UNSAFE = re.compile(r"[\\\ud800-\udfff]|::")


def named(entries: list[Entry], taken: Iterable[str] = ()) -> list[Entry]:
    """Each entry with a safe stem, as near to the one it asks for as the others and those `taken` allow."""
    safe = (_SPLIT_WORD.sub(r"\1+", _UNSAFE.sub("_", f"{entry.stem}.png")) for entry in entries)
    tasks = [
        Task(Path(_UNSAFE.sub("_", entry.source)), Path(name), "png") for entry, name in zip(entries, safe, strict=True)
    ]
    targets = (task.target for task in apart(tasks, (Path(f"{stem}.png") for stem in taken)))
    return [replace(entry, stem=name.with_suffix("").as_posix()) for entry, name in zip(entries, targets, strict=True)]


def _same_picture(wanted: Entry, namesakes: list[Entry], source: Path, out: Path, settings: str) -> Entry | None:
    """Of the entries with the same source name: one with the same content, or else one from the same folder.

    So a folder may be moved, a picture that has changed is noticed, and another folder's namesake is a new picture.
    """
    from_folder = next((entry for entry in namesakes if entry.folder == wanted.folder), None)
    if namesakes in ([], [from_folder]):
        return from_folder
    with suppress(LineworkError, OSError):  # The worker reports a picture that cannot be read.
        made_from = origin(settings.encode(), [source], wanted.page)
        for entry in namesakes:
            if made_from == (entry.origin or origin_of(out / entry.drawing(0))):
                return entry
    # A row that was recovered from the index, and whose content cannot be checked, can only be known by its name.
    unchecked = (entry for entry in namesakes if not entry.folder and not (settings and entry.origin))
    return from_folder or next(unchecked, None)


def entries_for(pictures: Path, sources: list[Path], out: Path, state: State) -> list[Entry]:
    """An entry for each page of each source: the data set's own if it has one, and otherwise a new one."""
    folder = hashlib.sha256(os.fsencode(pictures.resolve())).hexdigest()[:16]
    by_name = defaultdict(list)
    for entry in state.entries.values():
        by_name[entry.source, entry.page].append(entry)
    known, new = [], []
    for source in sources:
        name, pages = source.relative_to(pictures), page_count(source)
        for page in range(pages):
            wanted = Entry(name.as_posix(), page_name(name, page, pages).with_suffix("").as_posix(), page, folder)
            if same := _same_picture(wanted, by_name[wanted.source, page], source, out, state.settings):
                known.append(replace(same, folder=same.folder or folder))
            else:
                new.append(wanted)
    return sorted([*known, *named(new, state.entries)], key=lambda entry: (Path(entry.source), entry.page))
