"""A whole data set: which pictures go in, who draws them, and the index."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import cv2

from linework.errors import LineworkError, needing
from linework.io.atomic import atomic, sweep
from linework.io.stamp import origin
from linework.jobs.dataset import shards
from linework.jobs.dataset.entry import DRAWINGS, IMAGES, Entry, Outcome, Worker
from linework.jobs.dataset.recipe import Recipe
from linework.jobs.planning import Task, apart, sources_in
from linework.jobs.threads import in_order
from linework.runtime.model import one_core_each

_INDEX, _STATE = "metadata.jsonl", ".linework.json"
# Hugging Face would take such a word in a path for the name of a split, and then miss the index.
_SPLIT_WORD = re.compile(r"(?<![^-._ 0-9/])(train(ing)?|val(id(ation)?)?|dev|test(ing)?|eval(uation)?)(?![^-._ 0-9/])")


def _entries(pictures: Path, sources: list[Path]) -> list[Entry]:
    names = [path.relative_to(pictures) for path in sources]
    # A name that is not Unicode, or holds a backslash or "::", would not come back out of the index.
    safe = (re.sub(r"[\\\ud800-\udfff]|::", "_", name.with_suffix(".png").as_posix()) for name in names)
    tasks = (Task(name, Path(_SPLIT_WORD.sub(r"\1+", each)), "png") for name, each in zip(names, safe, strict=True))
    return [Entry(task.source.as_posix(), task.target.with_suffix("").as_posix()) for task in apart(list(tasks))]


class Build:
    def __init__(self, pictures: Path, out: Path, recipe: Recipe, shard_size: int | None, overwrite: bool) -> None:
        if not pictures.is_dir():
            raise LineworkError(f"{pictures}: not a folder")
        if out.exists() and not out.is_dir():
            raise LineworkError(f"{out}: the output must be a folder")
        if not (sources := sources_in(pictures, out)[0]):
            raise LineworkError(f"{pictures}: no pictures found")
        ours = [(out / part).resolve() for part in (IMAGES, DRAWINGS, shards.FOLDER)]
        folders = {path.resolve().parent for path in (*sources, *recipe.files)}
        if out.resolve() == pictures.resolve() or any(each.is_relative_to(own) for each in folders for own in ours):
            raise LineworkError(f"{out}: the data set would be written among its own inputs; choose another folder")
        self.entries, self._out, self._shard_size = _entries(pictures, sources), out, shard_size
        self._worker = Worker(pictures.absolute(), out.absolute(), recipe, overwrite)
        self._state = {"settings": recipe.fingerprint, "index": self._index_hashes(), "shards": bool(shard_size)}
        if not overwrite:
            self._check_folder()

    def _index_hashes(self) -> list[str]:
        return [origin(b"", [self._out / _INDEX])] if (self._out / _INDEX).exists() else []

    def _check_folder(self) -> None:
        """The index and the shards are written anew each time, which is safe only if they are this job's own."""
        try:
            saved = json.loads((self._out / _STATE).read_bytes())
        except (FileNotFoundError, ValueError):
            saved = self._state | {"index": [], "shards": False}
        if saved["settings"] != self._state["settings"] and (self._out / DRAWINGS).exists():
            problem = "holds a data set with other settings"
        elif not set(self._index_hashes()) <= set(saved["index"]):
            problem = f"its {_INDEX} is not as linework left it"
        elif self._shard_size and not saved["shards"] and shards.existing(self._out):
            problem = "holds shards that linework did not pack"
        else:
            self._state["shards"] = self._state["shards"] or saved["shards"]
            return
        raise LineworkError(f"{self._out}: {problem}; choose another folder, or use --overwrite")

    def _save_state(self, *hashes: str) -> None:
        with atomic(self._out / _STATE) as file:
            file.write(json.dumps(self._state | {"index": [*self._index_hashes(), *hashes]}).encode())

    def _outcomes(self, ray: str | None) -> Iterator[Outcome]:
        if ray:
            with needing("ray", "--ray"):
                from linework.jobs.dataset.cluster import outcomes

                yield from outcomes(ray, self._worker, self.entries)
            return
        with one_core_each():
            yield from in_order(self._worker, self.entries, cv2.getNumberOfCPUs())

    def run(self, ray: str | None = None) -> Iterator[Outcome]:
        """One outcome for each picture, in order. The index appears when all are done."""
        self._save_state()
        with atomic(self._out / _INDEX) as index:
            for outcome in self._outcomes(ray):
                index.write(outcome.rows.encode())
                yield outcome
            index.flush()
            self._save_state(origin(b"", [Path(index.name)]))
        if self._shard_size:
            shards.pack(self._out, self._out / _INDEX, self._shard_size)
        below = {Path(entry.stem).parent for entry in self.entries}
        for folder in (Path(), Path(shards.FOLDER), *(part / each for part in (IMAGES, DRAWINGS) for each in below)):
            sweep(self._out / folder)
