"""Draws with the network of the Ref2Sketch paper, which sees a grey picture and reference at 256 x 256."""

import numpy as np
from PIL import Image

from linework.pipelines.cache import Subject
from linework.pipelines.retouching import retouched
from linework.pipelines.stages import Method

SIDE = 256
PLACES = ("picture", "reference", "correspondence")  # of the three CBAMs
_HAZE = 4  # a tanh never reaches white


def squared(grey: np.ndarray) -> np.ndarray:
    """An (H, W) uint8 plane at the paper's size, whatever its proportions."""
    return np.asarray(Image.fromarray(grey).resize((SIDE, SIDE), Image.Resampling.LANCZOS))


def seen(colour: np.ndarray) -> np.ndarray:
    return squared(np.asarray(Image.fromarray(colour).convert("L")))


class Ref2Sketch(Method):
    def _planes(self, colour: np.ndarray) -> np.ndarray:
        """(4, SIDE, SIDE) in 0..1: ink, then a map for each of PLACES, all 0 where the network has no CBAM."""
        references = (squared(255 - reference.ink) for reference in self.style.references)
        picture = seen(colour)
        return np.mean([self.run("generator", picture=picture, reference=each) for each in references], axis=0)

    def ink(self, subject: Subject) -> np.ndarray:
        planes = subject.once((self.style.model, self.style.references), lambda: self._planes(subject.colour))
        ink = np.rint(planes[0] * 255).astype(np.uint8)
        return retouched(ink * (ink > _HAZE), self.controls, subject.colour.shape)

    def attention(self, colour: np.ndarray) -> dict[str, np.ndarray]:
        return {place: plane for place, plane in zip(PLACES, self._planes(colour)[1:], strict=True) if plane.any()}
