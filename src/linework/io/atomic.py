"""Files that appear whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from linework.errors import LineworkError


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise LineworkError(f"{path}: already exists; use --overwrite to replace it")


@contextmanager
def atomic(path: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file to write to, which takes the name `path` only if the block succeeds."""
    partial = path.parent / f".linework-{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not overwrite:
                refuse_existing(path)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise LineworkError(f"{path}: cannot write ({error.strerror or error})") from error


def sweep(folder: Path, before: float) -> None:
    """Removes the hidden halves of files that a killed run was writing."""
    for partial in folder.glob(".linework-*.part"):
        with suppress(OSError):
            if partial.stat().st_mtime < before:
                partial.unlink()
