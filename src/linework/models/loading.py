"""Where networks come from and where they run: the Hugging Face hub, and the torch device."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from linework.errors import LineworkError
from linework.runtime.model import Device


@contextmanager
def fetching(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LineworkError(f"cannot get {name} from the Hugging Face hub, which the first use needs") from error


def torch_device(device: Device) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise LineworkError("torch finds no CUDA device")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")
