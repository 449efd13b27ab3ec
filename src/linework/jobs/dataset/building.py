"""One run that makes a data set or adds to it. Every refusal comes before the first change."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import cv2

from linework.errors import LineworkError, needing
from linework.io.atomic import sweep
from linework.io.locks import holding, lock_file_of
from linework.jobs import sources
from linework.jobs.dataset import cluster
from linework.jobs.dataset.recipe import Recipe
from linework.jobs.dataset.records import captions, shards
from linework.jobs.dataset.records.captions import INDEX
from linework.jobs.dataset.records.entry import DRAWINGS, IMAGES, SPLITS, VALIDATION, Entry
from linework.jobs.dataset.records.matching import entries_for
from linework.jobs.dataset.records.splitting import with_splits
from linework.jobs.dataset.records.state import State
from linework.jobs.dataset.worker import Outcome, Worker
from linework.runtime.digest import code_digest
from linework.runtime.model import one_core_each
from linework.runtime.threads import in_order

Say = Callable[[str], None]
_PARTS = (IMAGES, DRAWINGS, shards.FOLDER)


def _select(pictures: Path, out: Path, recipe: Recipe, validation: float | None) -> tuple[list[Path], list[str]]:
    """The pictures to draw, and notices of what is left out."""
    if not pictures.is_dir():
        raise LineworkError(f"{pictures}: not a folder")
    if out.exists() and not out.is_dir():
        raise LineworkError(f"{out}: the output must be a folder")
    has_splits = validation or State.load(out).splits != SPLITS[:1]
    ours = [(out / part).resolve() for part in (*_PARTS, *(SPLITS[1:] if has_splits else ()))]

    def is_ours(path: Path) -> bool:
        return any(map(path.resolve().is_relative_to, ours))

    found = sources.select_pictures(pictures, out)
    left_out = {path: reason for path, reason in found.left_out.items() if not is_ours(path)}
    if not found.sources:
        raise sources.nothing_found(pictures, "pictures", left_out)
    if out.resolve() == pictures.resolve() or any(map(is_ours, (*found.sources, *recipe.files))):
        raise LineworkError(f"{out}: the data set would be written among its own inputs; choose another folder")
    return found.sources, [*recipe.notices, *sources.notices(left_out), *sources.first_frame_notices(found.sources)]


class Build:
    """Get one from `open_build`, which holds the data set's lock."""

    def __init__(self, worker: Worker, state: State, entries: list[Entry], say: Say) -> None:
        self._worker, self._state, self._out, self._say = worker, state, worker.out, say
        self.entries = entries
        self.row_count = self.validation_count = 0  # of the whole data set, once the run has finished

    def run(self, ray: str | None = None) -> Generator[Outcome]:
        """One outcome for each entry, in order. The index and the shards are brought up to date at the end."""
        entries, out = self._state.entries, self._out
        with ExitStack() as stack:
            if ray:
                with needing("ray", "--ray"):
                    stack.enter_context(cluster.connected(ray))
                outcomes = cluster.outcomes(self._worker, self.entries)
            else:
                stack.enter_context(one_core_each())
                outcomes = in_order(self._worker, self.entries, cv2.getNumberOfCPUs())
            # New names are reserved first, so that no later run gives them to other pictures if this one is killed.
            entries |= {entry.stem: entry for entry in self.entries if entry.stem not in entries}
            self._state.save(out)
            stack.callback(self._state.save, out)
            for entry, outcome in zip(self.entries, stack.enter_context(closing(outcomes)), strict=True):
                if outcome.entry:
                    entries[entry.stem] = outcome.entry
                yield outcome
        self._finish()

    def _finish(self) -> None:
        state, out = self._state, self._out
        below = {Path(stem).parent for stem in state.entries}
        state.entries = {
            stem: entry for stem, entry in state.entries.items() if entry.styles or (out / entry.drawing(0)).exists()
        }
        rows: dict[str, list[dict[str, str]]] = {split: [] for split in state.splits}
        for entry in state.entries.values():
            rows[entry.split] += [row for row in entry.rows() if _has_files(out / entry.split, row)]
        state.save_with_index(out, rows)
        for split, its in rows.items():
            if state.shard_size:
                shards.pack(out / split, its, state.shard_size)
            for folder in (Path(), *(part / each for part in _PARTS for each in below)):
                sweep(out / split / folder)
        sweep(out)
        self.row_count, self.validation_count = sum(map(len, rows.values())), len(rows.get(VALIDATION, ()))
        self._report()

    def _report(self) -> None:
        entries, ours = self._state.entries.values(), {entry.stem for entry in self.entries}
        troubles = {
            "were drawn by another version of linework, and are kept; --overwrite redraws them": [
                entry for entry in entries if entry.stem in ours and entry.styles and entry.code != self._worker.code
            ],
            "are not in the index, since their run was killed; repeat it to add them": [
                entry for entry in entries if entry.stem not in ours and not entry.styles
            ],
            "have lost files, and those rows are left out of the index": _damaged(self._out, entries),
        }
        for trouble, some in troubles.items():
            if some:
                self._say(f"{len(some)} pictures, such as {some[0].source}, {trouble}")


def _has_files(out: Path, row: dict[str, str]) -> bool:
    return (out / row["file_name"]).is_file() and (out / row["conditioning_image_file_name"]).is_file()


def _damaged(out: Path, entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if not all(_has_files(out / entry.split, row) for row in entry.rows())]


def _packed(out: Path, state: State) -> list[Path]:
    """The folders of the splits that have shards."""
    return [out / split for split in state.splits if shards.existing(out / split)]


def _split(out: Path, state: State, entries: list[Entry], share: float | None, seed: int) -> list[Entry]:
    """The entries in their splits, if the data set has any. Without a share, it keeps the one that it has."""
    if share is not None and not 0 <= share < 1:
        raise LineworkError(f"validation must be at least 0 and less than 1, not {share}")
    state.validation = state.validation if share is None else share
    if state.splits == SPLITS[:1]:
        return entries
    if (out / INDEX).exists() or any(not entry.split for entry in state.entries.values()):
        raise LineworkError(f"{out}: holds a data set without a validation share; choose another folder")
    return with_splits(entries, state.entries.values(), state.validation, seed)


def _has_other_settings(state: State, recipe: Recipe) -> bool:
    if state.recipe:
        return state.recipe != recipe.fingerprint
    return bool(state.settings) and state.settings != recipe.released_fingerprint()


def _check(out: Path, state: State, recipe: Recipe, entries: list[Entry], packs: bool, overwrite: bool) -> None:
    """Refuses a run that would lose a row, mix settings, or replace what linework did not write."""
    stems = {entry.stem for entry in entries}
    others = [entry for entry in state.entries.values() if entry.styles and entry.stem not in stems]
    other_settings = _has_other_settings(state, recipe) and any((out / split / DRAWINGS).exists() for split in SPLITS)
    if other_settings and others:
        problem = f"holds pictures with other settings that this run would not redraw, such as {others[0].source}"
        raise LineworkError(f"{out}: {problem}; choose another folder, or give the same options as before")
    if overwrite:
        return
    if other_settings:
        problem = "holds a data set with other settings"
    elif not state.owns_index(out):
        problem = f"its {INDEX} is not as linework left it"
    elif packs and not state.shards and _packed(out, state):
        problem = "holds shards that linework did not pack"
    elif state.shards and _packed(out, state) and (lost := _damaged(out, others)):
        problem = f"the files of {lost[0].source} are missing, so packing the shards again would lose its rows"
    else:
        return
    raise LineworkError(f"{out}: {problem}; choose another folder, or use --overwrite")


@contextmanager
def open_build(
    pictures: Path,
    out: Path,
    recipe: Recipe,
    shard_size: int | None,
    overwrite: bool,
    say: Say,
    validation: float | None = None,
) -> Iterator[Build]:
    """Plans a run, and keeps other runs out of the data set until the block ends. They wait their turn."""
    files, notices = _select(pictures, out, recipe, validation)
    texts, unused = captions.listed(pictures, files)
    with holding(lock_file_of(out / INDEX), on_wait=lambda: say(f"waiting for another run to finish with {out}")):
        state = State.load(out)
        entries = entries_for(pictures, files, out, state)
        entries = [replace(entry, text=texts.get(pictures / entry.source, entry.text)) for entry in entries]
        entries = _split(out, state, entries, validation, recipe.seed)
        _check(out, state, recipe, entries, bool(shard_size), overwrite)
        if not state.settings or _has_other_settings(state, recipe):
            state.settings = recipe.fingerprint
        state.recipe = recipe.fingerprint
        if not shard_size and state.shards and (packed := _packed(out, state)):
            shard_size = state.shard_size or shards.size_of_existing(packed[0])
        state.shards, state.shard_size = bool(shard_size), shard_size
        for notice in (*notices, *unused):
            say(notice)
        worker = Worker(
            pictures.absolute(), out.absolute(), recipe, state.settings, code_digest().hex()[:16], overwrite
        )
        yield Build(worker, state, entries, say)
