"""A picture as a method meets it. A kind of subject lets one drawing build on another."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

Made = TypeVar("Made")
Number = TypeVar("Number", float, np.ndarray)
Find = Callable[[np.ndarray], list[np.ndarray]]
_MOST_BYTES = 300e6


class Subject:
    """A picture that is drawn once, on its own."""

    def __init__(self, colour: np.ndarray) -> None:
        self.colour = colour  # (H, W, 3) uint8

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Work that the picture and the key decide. The result must not be changed."""
        return make()

    def eased(self, name: str, value: Number) -> Number:
        """A measure of the whole picture, which in a clip must not jump."""
        return value

    def followed(self, key: Hashable, find: Find, colour: np.ndarray, halo: int) -> list[np.ndarray]:
        """The planes that `find` gives for the picture at some size. It sees no further than `halo`."""
        return find(colour)


class Shared(Subject):
    """A picture that is drawn in several styles, which share all the work that they can."""

    def __init__(self, colour: np.ndarray) -> None:
        super().__init__(colour)
        self._made: OrderedDict[Hashable, Any] = OrderedDict()

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        made = self._made[key] = self._made.pop(key) if key in self._made else make()
        while sum(getattr(each, "nbytes", 0) for each in self._made.values()) > _MOST_BYTES:
            self._made.popitem(last=False)
        return made
