"""A set of trained networks as ONNX graphs, and how to run them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Literal

# ONNX Runtime reads this as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import onnxruntime

from linework.drawing.errors import LineworkError

Device = Literal["auto", "cpu", "cuda"]
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"

onnxruntime.disable_telemetry_events()


@dataclass(frozen=True)
class Kind:
    graphs: tuple[str, ...]
    takes_references: bool
    facts: tuple[str, ...] = ()  # the positive numbers that its method needs besides
    tensors: tuple[str, ...] = ()  # weights for torch, as safetensors


PEN_FACTS = ("pen_width", "pen_darkness")  # which a learned model has besides, if its artist has one even pen
KINDS = {
    "traced": Kind(("surveyor", "finder", "encoder", "pen"), True),
    "freehand": Kind(("surveyor", "finder"), False, ("size", "zoom")),
    "ref2sketch": Kind(("generator",), True),
    "portrait": Kind(("faces", "portrait"), False, ("units", "above", "size")),
    "stylegan": Kind(
        ("faces",), False, ("units", "above", "size", "inversion_steps"), ("generator", "sketcher", "directions")
    ),
}


@dataclass(frozen=True, eq=False)
class Model:
    graphs: Mapping[str, bytes] = field(repr=False)
    kind: str = "traced"
    facts: Mapping[str, float] = field(default_factory=dict)
    tensors: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    _sessions: dict[tuple[str, Device], onnxruntime.InferenceSession] = field(default_factory=dict, repr=False)

    @staticmethod
    @cache
    def shipped() -> "Model":
        folder = files("linework.drawing") / "weights"
        return Model({name: (folder / f"{name}.onnx").read_bytes() for name in KINDS["traced"].graphs})

    @property
    def takes_references(self) -> bool:
        return KINDS[self.kind].takes_references

    def load(self, device: Device) -> None:
        for graph in self.graphs:
            if (graph, device) not in self._sessions:
                self._sessions[graph, device] = _session(self.graphs[graph], device)

    def run(self, graph: str, device: Device, **inputs: np.ndarray) -> np.ndarray:
        self.load(device)
        try:
            return self._sessions[graph, device].run(None, inputs)[0]
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise LineworkError(f"the model's {graph} failed: {' '.join(str(error).split())}") from error


def unpacked(cells: np.ndarray) -> np.ndarray:
    """The finder's or pen's (4 C, H, W) cells as (C, 2 H, 2 W) planes. ONNX Runtime is far slower at this."""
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


def _session(graph: bytes, device: Device) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Idle threads of one graph must not spin while another graph, or OpenCV, needs the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # it would keep a block for every picture size it has seen
    wanted = providers(device)
    try:
        session = onnxruntime.InferenceSession(graph, options, wanted)
    except Exception as error:
        raise LineworkError(f"the model cannot be loaded: {' '.join(str(error).split())}") from error
    if device == "cuda" and _CUDA not in session.get_providers():
        raise LineworkError("ONNX Runtime could not start CUDA; check the driver, or use --device cpu")
    return session
