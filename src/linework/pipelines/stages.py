"""What every way of drawing is given, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from linework.controls import Controls
from linework.pipelines.cache import Subject
from linework.runtime.model import Device
from linework.style.style import Style


@dataclass(eq=False)
class Method(ABC):
    style: Style
    controls: Controls
    device: Device
    tile: int

    @abstractmethod
    def ink(self, subject: Subject) -> np.ndarray:
        """(H, W) uint8, 0 for bare paper."""

    def layers(self, subject: Subject) -> tuple[np.ndarray, Callable[[], np.ndarray] | None]:
        """The ink and, from a method that lays solid blacks last, a way to have it without them."""
        return self.ink(subject), None

    def run(self, graph: str, **inputs: np.ndarray) -> np.ndarray:
        return self.style.model.run(graph, self.device, **inputs)
