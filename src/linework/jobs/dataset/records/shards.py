"""Packs a finished data set as WebDataset shards."""

import json
import tarfile
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from linework.io.atomic import atomic

FOLDER = "shards"
_USUAL_SIZE = 1000


def existing(out: Path) -> set[Path]:
    return set((out / FOLDER).glob("[0-9]" * 6 + ".tar"))


def size_of_existing(out: Path) -> int:
    """The rows in each shard. A lone shard may not be full, so it gives only a lower bound."""
    first, *others = sorted(existing(out))
    try:
        with tarfile.open(first) as archive:
            rows = sum(name.endswith(".json") for name in archive.getnames())
    except tarfile.TarError:
        return _USUAL_SIZE
    return rows if others and rows else max(rows, _USUAL_SIZE)


def _members(out: Path, row: dict[str, str]) -> dict[str, bytes]:
    # Every sample needs the same keys, so a PNG is also stored as `jpg`. Readers detect the format from the content.
    return {
        "jpg": (out / row["file_name"]).read_bytes(),
        "conditioning.png": (out / row["conditioning_image_file_name"]).read_bytes(),
        "txt": row["text"].encode(),
        "json": json.dumps({key: row[key] for key in ("style", "source")}).encode(),
    }


def pack(out: Path, rows: Iterable[dict[str, str]], size: int) -> None:
    from webdataset import TarWriter  # It is slow to import, since it loads torch wherever that is installed.

    stale = existing(out)
    for shard, samples in groupby(enumerate(rows), lambda sample: sample[0] // size):
        path = out / FOLDER / f"{shard:06}.tar"
        with atomic(path) as file, TarWriter(file, encoder=False, mtime=0) as archive:
            for number, row in samples:
                archive.write({"__key__": f"{number:09}", **_members(out, row)})
        stale.discard(path)
    for path in stale:
        path.unlink()
