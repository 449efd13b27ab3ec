"""The time that a job has left."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LEAST_SHARE = 0.25


class Clock:
    def __init__(self, seconds: float) -> None:
        self._whole, self._end = seconds, time.monotonic() + seconds

    def set_aside(self, seconds: float) -> None:
        self._end -= seconds

    def left(self) -> float:
        """Never less than a share of the whole: a late result is better than one that learned nothing."""
        return max(self._end - time.monotonic(), _LEAST_SHARE * self._whole)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._end += time.monotonic() - began
