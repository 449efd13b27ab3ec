"""A data set's record of its settings and pictures. The index and the shards are derived from it."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from linework.errors import LineworkError
from linework.io.atomic import atomic
from linework.io.stamp import origin_of
from linework.jobs.dataset.records.captions import INDEX
from linework.jobs.dataset.records.entry import IMAGES, SPLITS, Entry
from linework.jobs.sources import DATA_SET_STATE

# Version 1 had only `settings`, `index` and `shards`, and kept its rows in the index alone. Version 2 has no splits.
_VERSION = 3


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _entries_of_index(out: Path) -> dict[str, Entry]:
    """Lines that linework did not write are skipped. Such an index is refused later, unless it may be replaced."""
    entries: dict[str, Entry] = {}
    splits = (split for split in SPLITS if not (split and (out / split / DATA_SET_STATE).exists()))  # or it is another
    indexes = {split: path.read_bytes() for split in splits if (path := out / split / INDEX).is_file()}
    for split, line in ((split, line) for split, content in indexes.items() for line in content.splitlines()):
        with suppress(ValueError, KeyError, TypeError):
            row = json.loads(line)
            stem = Path(row["file_name"]).relative_to(IMAGES).with_suffix("").as_posix()
            entry = entries.get(stem) or Entry(row["source"], stem, text=row["text"], split=split)
            origin = entry.origin or origin_of(out / entry.drawing(len(entry.styles))) or ""
            if ".." not in Path(stem).parts:
                entries[stem] = replace(entry, styles=(*entry.styles, row["style"]), origin=origin)
    return entries


@dataclass
class State:
    settings: str = ""  # the key that is hashed into every stamp
    recipe: str = ""  # the fingerprint of the user's choices
    index: list[str] = field(default_factory=list)  # the hashes that the index may have
    shards: bool = False  # whether the shards in the folder are linework's
    shard_size: int | None = None
    validation: float = 0.0  # the share of pictures that is held out
    entries: dict[str, Entry] = field(default_factory=dict)  # by stem, in the order of their rows

    @classmethod
    def load(cls, out: Path) -> "State":
        """Where the state is missing or damaged, the rows are recovered from the index, and nothing else is known."""
        with suppress(FileNotFoundError, json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, AttributeError):
            saved = json.loads((out / DATA_SET_STATE).read_bytes())
            version = saved.pop("version", 1)
            if version > _VERSION:
                raise LineworkError(f"{out}: a later version of linework made this data set; upgrade to add to it")
            if version == 1:
                return cls(**saved, entries=_entries_of_index(out))
            entries = (Entry(**each | {"styles": tuple(each["styles"])}) for each in saved.pop("entries"))
            return cls(**saved, entries={entry.stem: entry for entry in entries})
        return cls(entries=_entries_of_index(out))

    @property
    def splits(self) -> tuple[str, ...]:
        return SPLITS[1:] if self.validation or any(entry.split for entry in self.entries.values()) else SPLITS[:1]

    def save(self, out: Path) -> None:
        entries = [dict(vars(entry)) for entry in self.entries.values()]
        fields = {"version": _VERSION} | vars(self) | {"entries": entries}
        if self.splits == SPLITS[:1]:  # Without splits, the data set stays open to the versions that know of none.
            fields["version"] = 2
            del fields["validation"]
            for entry in entries:
                del entry["split"]
        with atomic(out / DATA_SET_STATE) as file:
            file.write(json.dumps(fields).encode())

    def owns_index(self, out: Path) -> bool:
        """Whether each index is absent or as linework left it."""
        paths = (out / split / INDEX for split in self.splits)
        return all(not path.exists() or _hash(path.read_bytes()) in self.index for path in paths)

    def save_with_index(self, out: Path, rows: dict[str, list[dict[str, str]]]) -> None:
        """`rows` are by split. Meanwhile the state allows both the old indexes and the new, in case of a kill."""
        contents = {split: "".join(json.dumps(row) + "\n" for row in its).encode() for split, its in rows.items()}
        hashes = [_hash(content) for content in contents.values()]
        self.index = [*self.index, *hashes]
        self.save(out)
        for split, content in contents.items():
            if split and not content:  # Hugging Face refuses a split that has no rows.
                (out / split / INDEX).unlink(missing_ok=True)
                continue
            with atomic(out / split / INDEX) as file:
                file.write(content)
        self.index = hashes
        self.save(out)
