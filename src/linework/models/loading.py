"""Where networks come from and where they run: the Hugging Face hub, and the torch device."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from unittest.mock import patch

import torch

from linework.errors import LineworkError
from linework.runtime.devices import Device, check_name


@contextmanager
def fetching(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LineworkError(f"cannot get {name} from the Hugging Face hub, which the first use needs") from error


def controlnet_aux() -> ModuleType:
    """The package with the peers' networks. It marks a few functions for TorchScript, which torch no longer has."""
    with patch.object(torch.jit, "script", lambda function: function, create=True):
        return import_module("controlnet_aux")


def torch_device(device: Device) -> torch.device:
    """CoreML and DirectML are for ONNX graphs only, so to torch they mean `auto`: CUDA if it has it, or the CPU."""
    check_name(device)
    if device == "cuda" and not torch.cuda.is_available():
        raise LineworkError("torch finds no CUDA device")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")
