"""File locks between runs. The operating system releases a lock when its process dies."""

import errno
import hashlib
import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

PREFIX = ".linework-"
_NO_LOCKS = (errno.ENOLCK, errno.ENOTSUP)  # Some network file systems answer every lock with one of these.


def name_key(path: Path | str) -> str:
    """Equal for names that some file system takes for the same, by letter case or Unicode normalisation."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _remove(lock: FileLock) -> None:
    # On Unix the file must go before it is unlocked. Windows refuses that, and there filelock removes it afterwards.
    with suppress(OSError):
        Path(lock.lock_file).unlink()
    lock.release()


@contextmanager
def holding(lock_file: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Waits for the lock and holds it for the block. Where the file system has no locks, the block runs without."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            on_wait()
            lock.acquire()
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            lock_file.unlink(missing_ok=True)
        yield
    finally:
        if lock.is_locked:
            _remove(lock)


def lock_file_of(path: Path) -> Path:
    """The lock that runs take in turn to make `path`."""
    return path.parent / f"{PREFIX}{hashlib.sha256(os.fsencode(name_key(path.name))).hexdigest()[:32]}.lock"


def remove_abandoned(lock_file: Path, guarded: Path) -> None:
    """Removes a lock file and the file that it guards, unless a live run holds the lock."""
    lock = FileLock(lock_file)
    with suppress(OSError):  # Timeout is an OSError.
        lock.acquire(timeout=0)
        try:
            guarded.unlink(missing_ok=True)
        finally:
            _remove(lock)
