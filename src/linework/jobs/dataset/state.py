"""A data set's record of its settings and pictures. The index and the shards are derived from it."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from linework.errors import LineworkError
from linework.io.atomic import atomic
from linework.io.stamp import origin_of
from linework.jobs.dataset.captions import INDEX
from linework.jobs.dataset.entry import IMAGES, Entry
from linework.jobs.sources import DATA_SET_STATE

_VERSION = 2  # Version 1 had only `settings`, `index` and `shards`, and kept its rows in the index alone.


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _entries_of_index(out: Path) -> dict[str, Entry]:
    """Lines that linework did not write are skipped. Such an index is refused later, unless it may be replaced."""
    entries: dict[str, Entry] = {}
    for line in (out / INDEX).read_bytes().splitlines() if (out / INDEX).is_file() else ():
        with suppress(ValueError, KeyError, TypeError):
            row = json.loads(line)
            stem = Path(row["file_name"]).relative_to(IMAGES).with_suffix("").as_posix()
            entry = entries.get(stem) or Entry(row["source"], stem, text=row["text"])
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

    def save(self, out: Path) -> None:
        fields = {"version": _VERSION} | vars(self) | {"entries": [vars(entry) for entry in self.entries.values()]}
        with atomic(out / DATA_SET_STATE) as file:
            file.write(json.dumps(fields).encode())

    def owns_index(self, out: Path) -> bool:
        """Whether the index is absent or as linework left it."""
        return not (out / INDEX).exists() or _hash((out / INDEX).read_bytes()) in self.index

    def save_with_index(self, out: Path, rows: list[dict[str, str]]) -> None:
        """The state allows both the old index and the new while one replaces the other, in case the run is killed."""
        content = "".join(json.dumps(row) + "\n" for row in rows).encode()
        self.index = [*self.index, _hash(content)]
        self.save(out)
        with atomic(out / INDEX) as file:
            file.write(content)
        self.index = self.index[-1:]
        self.save(out)
