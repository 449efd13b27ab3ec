"""Packs a finished data set as WebDataset shards."""

import json
from itertools import groupby
from pathlib import Path

from linework.io.atomic import atomic

FOLDER = "shards"


def existing(out: Path) -> set[Path]:
    return set((out / FOLDER).glob("[0-9]" * 6 + ".tar"))


def _members(out: Path, row: dict[str, str]) -> dict[str, bytes]:
    # Readers pick a decoder by the extension but go by the content, and a column must not come and go between samples.
    return {
        "jpg": (out / row["file_name"]).read_bytes(),
        "conditioning.png": (out / row["conditioning_image_file_name"]).read_bytes(),
        "txt": row["text"].encode(),
        "json": json.dumps({key: row[key] for key in ("style", "source")}).encode(),
    }


def pack(out: Path, index: Path, size: int) -> None:
    from webdataset import TarWriter  # slow to import, since it loads torch wherever that is installed

    stale = existing(out)
    with index.open() as lines:
        for shard, rows in groupby(enumerate(lines), lambda row: row[0] // size):
            path = out / FOLDER / f"{shard:06}.tar"
            with atomic(path) as file, TarWriter(file, encoder=False, mtime=0) as archive:
                for number, line in rows:
                    archive.write({"__key__": f"{number:09}", **_members(out, json.loads(line))})
            stale.discard(path)
    for path in stale:
        path.unlink()
