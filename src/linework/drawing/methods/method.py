"""What every way of drawing is given, and what it gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from linework.drawing.controls import Controls
from linework.drawing.model import Device
from linework.drawing.style import Style


@dataclass(eq=False)
class Method(ABC):
    style: Style
    controls: Controls
    device: Device
    tile: int

    @abstractmethod
    def ink(self, colour: np.ndarray) -> np.ndarray:
        """(H, W, 3) uint8 to (H, W) uint8, 0 for bare paper."""

    def run(self, graph: str, **inputs: np.ndarray) -> np.ndarray:
        return self.style.model.run(graph, self.device, **inputs)
