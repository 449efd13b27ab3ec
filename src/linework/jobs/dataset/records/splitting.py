"""Holds out a share of a data set's pictures for validation."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace

from linework.jobs.dataset.records.entry import TRAIN, VALIDATION, Entry


def with_splits(entries: list[Entry], held: Iterable[Entry], share: float, seed: int) -> list[Entry]:
    """The entries, each in a split. Those that the data set already `held` never move, so it can grow without leaks.

    New pictures bring the whole as near to the share as they can. A file's pages and drawings stay together.
    """
    splits = {(entry.folder, entry.source): entry.split for entry in (*held, *entries) if entry.split}
    new = {(entry.folder, entry.source) for entry in entries} - splits.keys()
    total = len(splits) + len(new)
    wanted = min(max(round(share * total), share > 0), total - 1) - list(splits.values()).count(VALIDATION)
    shuffled = sorted(new, key=lambda key: hashlib.sha256(os.fsencode(f"{seed}/{key[1]}")).digest())
    splits |= {key: VALIDATION if place < wanted else TRAIN for place, key in enumerate(shuffled)}
    return [replace(entry, split=entry.split or splits[entry.folder, entry.source]) for entry in entries]
