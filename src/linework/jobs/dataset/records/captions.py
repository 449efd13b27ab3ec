"""Captions, from a text file beside each picture or from a Hugging Face `metadata.jsonl`."""

import json
import posixpath
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from linework.errors import LineworkError

INDEX = "metadata.jsonl"
_NAME_KEYS = ("file_name", "image_file_name", "image_path", "image")
_TEXT_KEYS = ("text", "caption", "prompt")


def _text_of(path: Path, what: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise LineworkError(f"{path}: the {what} is not UTF-8; save it as that") from None


def beside(picture: Path) -> str:
    for path in (*map(picture.with_suffix, (".txt", ".TXT", ".caption")), picture.with_name(f"{picture.name}.txt")):
        if path.is_file():
            return _text_of(path, "caption").strip()
    return ""


def _key(path: Path) -> str:
    """The same for a name as Windows, macOS and Linux write it."""
    return unicodedata.normalize("NFC", posixpath.normpath(path.absolute().as_posix().replace("\\", "/")))


def _first(row: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((row[key] for key in keys if row.get(key) not in (None, "", [])), None)


def _rows(index: Path) -> Iterator[tuple[str, str]]:
    """Each row's file name and caption. Of a list of captions, the first is taken."""
    for number, line in enumerate(_text_of(index, "file").split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        if not (isinstance(row, dict) and isinstance(name := _first(row, _NAME_KEYS), str)):
            raise LineworkError(f"{index}: line {number} is not a JSON object with a file_name")
        text = _first(row, _TEXT_KEYS)
        text = text[0] if isinstance(text, list) else text
        if isinstance(text, dict | list):
            raise LineworkError(f"{index}: the caption on line {number} is not text")
        # JSON can spell half a surrogate pair, which a shard cannot hold.
        yield name, "" if text is None else str(text).strip().encode(errors="replace").decode()


def listed(folder: Path, pictures: list[Path]) -> tuple[dict[Path, str], list[str]]:
    """The captions in every `metadata.jsonl` from `folder` down to the pictures, and notices of those not used.

    A file name is relative to its own `metadata.jsonl`. The nearest file wins, and within it the first row.
    """
    by_key = {_key(path): path for path in pictures}
    folders = {folder / above for path in pictures for above in path.relative_to(folder).parents}
    captions: dict[Path, str] = {}
    notices = []
    for index in filter(Path.is_file, (each / INDEX for each in sorted(folders, reverse=True))):
        rows = [(name, text) for name, text in _rows(index) if text]
        unused = []
        for name, text in rows:
            picture = by_key.get(_key(index.parent / name))
            if picture is None or captions.setdefault(picture, text) != text:
                unused.append(name)
        if not rows:
            notices.append(f"{index}: no captions found under {', '.join(_TEXT_KEYS)}")
        elif unused:
            notices.append(f"{index}: {len(unused)} captions fit no picture or repeat one, such as that of {unused[0]}")
    return captions, notices
