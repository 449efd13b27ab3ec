"""Pretrained networks come from the Hugging Face hub, once; after that they are in its cache."""

from collections.abc import Iterator
from contextlib import contextmanager

from linework.errors import LineworkError


@contextmanager
def fetching(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LineworkError(f"cannot get {name} from the Hugging Face hub, which the first use needs") from error
