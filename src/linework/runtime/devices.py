"""The devices that a graph can run on, and the ONNX Runtime session for each."""

import ctypes
import io
import os
import re
import sys
import threading
from contextlib import nullcontext, redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, get_args

# ONNX Runtime reads this as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

from linework.errors import LineworkError

Device = Literal["auto", "cpu", "cuda", "coreml", "directml"]
_CPU = "CPUExecutionProvider"
_FATAL_ONLY = 4  # a severity of ONNX Runtime's log

onnxruntime.disable_telemetry_events()


@dataclass(frozen=True)
class _Provider:
    name: str
    title: str
    remedy: str  # what to do if this build of ONNX Runtime lacks it
    options: dict[str, str] = field(default_factory=dict)
    thread_safe: bool = True  # several threads may run one session at once


# `auto` is not here, and so means the CPU, until one of these has been measured faster. See docs/devices.md.
_ACCELERATORS = {
    "cuda": _Provider(
        "CUDAExecutionProvider",
        "CUDA",
        "install onnxruntime-gpu in place of onnxruntime",
        {"cudnn_conv_algo_search": "HEURISTIC"},  # The default tries every algorithm at each new picture size.
    ),
    "coreml": _Provider("CoreMLExecutionProvider", "CoreML", "it runs on macOS only", {"ModelFormat": "MLProgram"}),
    "directml": _Provider(
        "DmlExecutionProvider",
        "DirectML",
        "on Windows, install onnxruntime-directml in place of onnxruntime",
        thread_safe=False,
    ),
}


def check_name(device: Device) -> None:
    if device not in get_args(Device):
        raise LineworkError(f"device must be one of {', '.join(get_args(Device))}, not {device!r}")


@cache
def _share_one_arena() -> None:
    """Otherwise each graph keeps working memory of its own, which is slow to touch for the first time."""
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    # Once glibc has freed a block this large, it keeps smaller ones for reuse, so planes are not paged in anew.
    np.empty(30 * 2**20, np.uint8)
    # Large blocks are split exactly, where by default up to 128 MB of each may lie idle.
    arena = onnxruntime.OrtArenaCfg({"initial_chunk_size_bytes": 2**27, "max_dead_bytes_per_chunk": 2**16})
    with suppress(RuntimeError):  # the program that imports linework, or another thread, has registered one
        onnxruntime.create_and_register_allocator(memory, arena)


class Session:
    """One graph, loaded on one device. An accelerator gets the graph in floats."""

    def __init__(self, graph: bytes | Path, device: Device, threads: int) -> None:
        check_name(device)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _FATAL_ONLY
        # Idle threads of one graph must not spin while another graph, or OpenCV, needs the cores.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # It would keep a memory block for every picture size it has seen, and DirectML does not allow it.
        options.enable_mem_pattern = False
        _share_one_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        provider = _ACCELERATORS.get(device)
        self._turn = threading.Lock() if provider and not provider.thread_safe else nullcontext()
        try:
            if provider:
                self._session = _accelerated(
                    graph.read_bytes() if isinstance(graph, Path) else graph, options, provider
                )
            else:
                self._session = onnxruntime.InferenceSession(graph, options, [_CPU])
        except LineworkError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no narrower base class.
            raise LineworkError(f"the model cannot be loaded: {one_line(error)}") from error

    def run(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        with self._turn:
            return self._session.run(None, inputs)[0]


def one_line(error: Exception) -> str:
    """ONNX Runtime's message. An error from CUDA is cut down to its cause, without the C++ signatures around it."""
    message = " ".join(str(error).split())
    words = re.search(r"CU[A-Z]+ failure \d+: (.+?) ;", message) or re.search(r"(cuDNN is unavailable.*)", message)
    return words[1] if words else message


def _accelerated(
    graph: bytes, options: onnxruntime.SessionOptions, provider: _Provider
) -> onnxruntime.InferenceSession:
    if provider.name not in onnxruntime.get_available_providers():
        raise LineworkError(f"this ONNX Runtime has no {provider.title}; {provider.remedy}")
    try:
        from linework.runtime.floats import in_floats
    except ModuleNotFoundError:
        # Installing the extra now would put onnxruntime back over the build that has the provider.
        raise LineworkError(f"{provider.title} needs onnx; run: pip install onnx") from None
    floats, is_cuda = in_floats(graph), provider is _ACCELERATORS["cuda"]
    unloaded = _load_cuda_libraries() if is_cuda else []
    # A provider that cannot start writes to the process's log, whatever the session's options say.
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    try:
        session = onnxruntime.InferenceSession(
            floats, options, [(provider.name, provider.options), _CPU], enable_fallback=False
        )
    except Exception as error:
        raise LineworkError(f"{provider.title} cannot start: {one_line(error)}") from error
    # If the provider's own library does not load, ONNX Runtime takes the CPU and raises nothing.
    if provider.name not in session.get_providers():
        missing = _missing_for_cuda(unloaded) if is_cuda else ""
        raise LineworkError(f"{provider.title} cannot start: {missing or 'its libraries do not load'}")
    session.disable_fallback()
    return session


@cache
def _load_cuda_libraries() -> list[str]:
    """Loads CUDA and cuDNN, from pip's packages too, where the system does not look. Gives the names that failed."""
    with redirect_stdout(io.StringIO()) as printed:
        if hasattr(onnxruntime, "preload_dlls"):  # 1.20 lacks it
            onnxruntime.preload_dlls()
    paths = re.findall(r"^Failed to load (.+?): ", printed.getvalue(), re.MULTILINE)
    return list(dict.fromkeys(re.split(r"[/\\]", path)[-1] for path in paths))


def _has_nvidia_driver() -> bool:
    with suppress(OSError):
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        return True
    return False


def _missing_for_cuda(unloaded: list[str]) -> str:
    causes = [] if _has_nvidia_driver() else ["no NVIDIA driver is installed"]
    if unloaded:
        causes.append(f'missing {", ".join(unloaded)} (pip install "onnxruntime-gpu[cuda,cudnn]")')
    return "; ".join(causes)
