"""One layer of a layered file."""

from typing import NamedTuple

from PIL import Image


class Layer(NamedTuple):
    name: str
    image: Image.Image
    visible: bool = True
