"""Atomic writes: a file appears whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from linework.errors import LineworkError
from linework.io.locks import PREFIX, holding, remove_abandoned
from linework.io.stamp import seal


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise LineworkError(f"{path}: already exists; use --overwrite to replace it")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Reports an OSError in the block as a failure to write `path`."""
    try:
        yield
    except OSError as error:
        raise LineworkError(f"{path}: cannot write ({error.strerror or error})") from error


@contextmanager
def atomic(path: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Gives a temporary file, which is renamed to `path` if the block succeeds. A stamp in it is sealed first."""
    partial = path.parent / f"{PREFIX}{uuid.uuid4().hex}.part"
    with writing(path), holding(partial.with_suffix(".lock")):
        try:
            with partial.open("x+b") as file:
                yield file
                seal(file)
                file.flush()
                os.fsync(file.fileno())
            if not overwrite:
                refuse_existing(path)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def sweep(folder: Path) -> None:
    """Removes the temporary files and locks that killed runs left in a folder. Those of live runs stay."""
    for path in folder.glob(f"{PREFIX}*"):
        if path.suffix in (".part", ".lock"):
            remove_abandoned(path.with_suffix(".lock"), path.with_suffix(".part"))
