"""A set of trained networks as ONNX graphs, and how to run them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

# ONNX Runtime reads this as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import onnxruntime

from linework.errors import LineworkError
from linework.runtime.kinds import KINDS, Kind

Device = Literal["auto", "cpu", "cuda"]
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_threads = 0  # The threads that one drawing may use, where 0 means all. `set_threads` changes it.

onnxruntime.disable_telemetry_events()


@dataclass(frozen=True, eq=False)
class Model:
    graphs: Mapping[str, bytes] = field(repr=False)
    kind: str = "traced"
    config: Mapping[str, float] = field(default_factory=dict)
    tensors: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    _sessions: dict[tuple[str, Device, int], onnxruntime.InferenceSession] = field(default_factory=dict, repr=False)

    @staticmethod
    @cache
    def shipped(kind: Literal["traced", "photo", "backbone"] = "traced") -> "Model":
        """The networks that draw art, those that read photos, or the DINOv2 backbone that the second need."""
        folder = Path(__file__).with_name("weights") / ("" if kind == "traced" else kind)
        return Model({path.stem: path.read_bytes() for path in sorted(folder.glob("*.onnx"))}, kind)

    @property
    def descriptor(self) -> Kind:
        return KINDS[self.kind]

    def load(self, device: Device) -> None:
        for graph in self.graphs:
            self._session(graph, device)

    def _session(self, graph: str, device: Device) -> onnxruntime.InferenceSession:
        key = (graph, device, _threads)
        if key not in self._sessions:
            self._sessions[key] = _session(self.graphs[graph], device, _threads)
        return self._sessions[key]

    def run(self, graph: str, device: Device, **inputs: np.ndarray) -> np.ndarray:
        session = self._session(graph, device)
        try:
            return session.run(None, inputs)[0]
        except Exception as error:  # ONNX Runtime's errors have no narrower base class.
            raise LineworkError(f"the model's {graph} failed: {' '.join(str(error).split())}") from error


def pixel_shuffle(cells: np.ndarray) -> np.ndarray:
    """Rearranges (4 C, H, W) cells as (C, 2 H, 2 W) planes, which ONNX Runtime does far more slowly."""
    _, height, width = cells.shape
    planes = np.empty((len(cells) // 4, height, 2, 2 * width), cells.dtype)
    for index, pair in enumerate(cells.reshape(-1, 2, height, width)):
        planes[index // 2, :, index % 2] = cv2.merge(list(pair)).reshape(height, -1)
    return planes.reshape(-1, 2 * height, 2 * width)


def providers(device: Device) -> list[str]:
    if device not in ("auto", "cpu", "cuda"):
        raise LineworkError(f"device must be auto, cpu or cuda, not {device!r}")
    has_cuda = _CUDA in onnxruntime.get_available_providers()
    if device == "cuda" and not has_cuda:
        raise LineworkError("this ONNX Runtime has no CUDA; install onnxruntime-gpu in place of onnxruntime")
    return [_CUDA, _CPU] if has_cuda and device != "cpu" else [_CPU]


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


def _session(graph: bytes, device: Device, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads of one graph must not spin while another graph, or OpenCV, needs the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # It would keep a memory block for every picture size it has seen.
    wanted = providers(device)
    try:
        session = onnxruntime.InferenceSession(graph, options, wanted)
    except Exception as error:
        raise LineworkError(f"the model cannot be loaded: {' '.join(str(error).split())}") from error
    if device == "cuda" and _CUDA not in session.get_providers():
        raise LineworkError("ONNX Runtime could not start CUDA; check the driver, or use --device cpu")
    return session
