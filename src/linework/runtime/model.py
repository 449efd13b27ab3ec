"""A set of trained networks as ONNX graphs, and how to run them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from linework.errors import LineworkError
from linework.runtime.devices import Device, Session, one_line
from linework.runtime.kinds import KINDS, Kind

_threads = 0  # The threads that one drawing may use, where 0 means all. `set_threads` changes it.


class _Files(Mapping[str, bytes]):
    """The graphs in a folder. ONNX Runtime loads one from its file with two copies fewer than from bytes."""

    def __init__(self, folder: Path) -> None:
        self.paths = {path.stem: path for path in sorted(folder.glob("*.onnx"))}

    def __getitem__(self, name: str) -> bytes:
        return self.paths[name].read_bytes()

    def __contains__(self, name: object) -> bool:
        return name in self.paths

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)


@dataclass(frozen=True, eq=False)
class Model:
    graphs: Mapping[str, bytes] = field(repr=False)
    kind: str = "ranked"
    config: Mapping[str, float] = field(default_factory=dict)
    tensors: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    _sessions: dict[tuple[str, Device, int], Session] = field(default_factory=dict, repr=False)

    @staticmethod
    @cache
    def shipped(kind: Literal["ranked", "photo", "backbone"] = "ranked") -> "Model":
        """The networks that draw art, those that read photos, or the DINOv2 backbone that the second need."""
        folder = Path(__file__).with_name("weights") / ("" if kind == "ranked" else kind)
        return Model(_Files(folder), kind)

    @property
    def descriptor(self) -> Kind:
        return KINDS[self.kind]

    def load(self, device: Device) -> None:
        for graph in self.graphs:
            self._session(graph, device)

    def _session(self, graph: str, device: Device) -> Session:
        key = (graph, device, _threads)
        if key not in self._sessions:
            stored = self.graphs.paths[graph] if isinstance(self.graphs, _Files) else self.graphs[graph]
            self._sessions[key] = Session(stored, device, _threads)
        return self._sessions[key]

    def run(self, graph: str, device: Device, **inputs: np.ndarray) -> np.ndarray:
        session = self._session(graph, device)
        try:
            return session.run(inputs)
        except Exception as error:  # ONNX Runtime's errors have no narrower base class.
            raise LineworkError(f"the model's {graph} failed: {one_line(error)}") from error


def pixel_shuffle(cells: np.ndarray) -> np.ndarray:
    """Rearranges (4 C, H, W) cells as (C, 2 H, 2 W) planes, which ONNX Runtime does far more slowly."""
    _, height, width = cells.shape
    planes = np.empty((len(cells) // 4, height, 2, 2 * width), cells.dtype)
    for index, pair in enumerate(cells.reshape(-1, 2, height, width)):
        planes[index // 2, :, index % 2] = cv2.merge(list(pair)).reshape(height, -1)
    return planes.reshape(-1, 2 * height, 2 * width)


def set_threads(count: int) -> None:
    """Sets how many threads ONNX Runtime and OpenCV use for one drawing, in the whole process. 0 means all."""
    global _threads
    _threads = count
    # To OpenCV, -1 is its default and 0 is no thread pool. On macOS it supports no other value.
    cv2.setNumThreads({0: -1, 1: 0}.get(count, count))


@contextmanager
def one_core_each() -> Iterator[None]:
    """Keeps each drawing on the thread that asks for it, for jobs that draw several pictures in parallel."""
    before = _threads
    set_threads(1)
    try:
        yield
    finally:
        set_threads(before)
