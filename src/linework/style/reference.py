"""A reference sketch: its cleaned pixels, and the line weight and solid blacks that it asks for."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from linework.errors import LineworkError
from linework.imaging.inking.shading import Shading, shading_of, without_wash
from linework.imaging.lines.thinning import loose_ends, thin
from linework.imaging.measuring import Measures, looseness, measure, roughness
from linework.imaging.resizing import pen_scale, resized, restored, size_of
from linework.imaging.softness import at_first_size
from linework.imaging.tones.descreening import lines_of
from linework.io.reading import Source, name_of, read
from linework.style.cleaning import clean

_MEASURING_SIZE = 1400
_SAMPLE_SIDE = 768


@dataclass(frozen=True, eq=False)
class Reference:
    ink: np.ndarray  # (H, W) uint8, 0 is bare paper
    measures: Measures
    lines: np.ndarray  # the ink without any screentone, whose dots are not the pen's

    @classmethod
    def read(cls, source: Source) -> "Reference":
        picture = read(source)
        try:
            # An enlarged sketch's pen would count as a wider one.
            return cls.of(at_first_size(clean(picture)))
        except LineworkError as error:
            raise LineworkError(f"{name_of(source, 'the reference')}: {error}") from None

    @classmethod
    def of(cls, ink: np.ndarray) -> "Reference":
        """From cleaned ink."""
        lines = lines_of(ink)
        if not (measures := _measured(lines)):
            raise LineworkError("the page is blank, and a reference must show some lines")
        return cls(ink, measures, lines)

    def width_for(self, size: float, always_scale: bool) -> float:
        """Stroke width on a picture of this size."""
        ratio = size / size_of(self.ink.shape)
        return self.measures.width * (ratio if always_scale else pen_scale(ratio))

    @cached_property
    def grain(self) -> float:
        """0 for smooth ink, up to 0.3 for a dry pencil. A hairline's aliasing does not count as grain."""
        visible = np.clip(self.measures.width - 1.7, 0, 0.5)
        return float(np.interp(roughness(self.sample), (0.12, 0.2), (0, 0.3)) * visible * 2)

    @cached_property
    def looseness(self) -> float:
        return looseness(self.sample)

    @cached_property
    def density(self) -> float:
        """The length of all its strokes, in multiples of its own size."""
        measures = self.measures
        ink = cv2.sumElems(self.lines)[0] / 255 * (1 - measures.solids)
        return ink / (measures.width * measures.tone * measures.darkness) / size_of(self.ink.shape)

    @cached_property
    def blacks(self) -> float:
        """The share of its page that is solid black."""
        return cv2.mean(self.lines)[0] / 255 * self.measures.solids

    @cached_property
    def is_detailed_figure(self) -> bool:
        """Whether it stands clear of the page's edges, as a scene does not, and has open strokes among its outlines."""
        sides = self.ink[:2], self.ink[-2:], self.ink[:, :2], self.ink[:, -2:]
        if sum(int(each.max()) > 25 for each in sides) >= 2:
            return False
        lines = resized(self.lines, min(1, 2.5 / self.measures.width, _MEASURING_SIZE / size_of(self.ink.shape)))
        return cv2.countNonZero(loose_ends(thin(lines > 0.25 * lines.max(), 3))) > 2.5 * self.density

    @cached_property
    def shading(self) -> Shading | None:
        return shading_of(self.sample, min(self.measures.width, 5))

    @cached_property
    def sample(self) -> np.ndarray:
        """The busiest part, for the encoder: float32 with its darkest strokes at 1 and widths as in training."""
        ink = resized(self.lines, min(1, 5 / self.measures.width))
        edges = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, None)
        top, left = (_busiest(cv2.reduce(edges, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()) for axis in (1, 0))
        window = ink[top : top + _SAMPLE_SIDE, left : left + _SAMPLE_SIDE]
        return np.minimum(window / np.float32(255 * self.measures.darkness), 1)

    def sample_at(self, width: float) -> np.ndarray:
        """The sample with strokes of about this width, which is how the encoder met references in training."""
        zoom = width / min(self.measures.width, 5)
        if 0.8 < zoom < 1.25:
            return self.sample
        top, left = (max(0, side - round(_SAMPLE_SIDE / zoom)) // 2 for side in self.sample.shape)
        window = self.sample[top : len(self.sample) - top, left : self.sample.shape[1] - left]
        window = window if window.mean() > self.sample.mean() / 3 else self.sample
        shape = tuple(max(1, round(side * zoom)) for side in window.shape)
        return restored((window * 255).astype(np.uint8), shape) / np.float32(255)


def _measured(lines: np.ndarray) -> Measures | None:
    """A large drawing is measured on the smallest copy that still resolves its strokes."""
    zoom = min(1.0, _MEASURING_SIZE / size_of(lines.shape))
    while True:
        measures = measure(without_wash(resized(lines, zoom)) / np.float32(255))
        if zoom == 1 or (measures and measures.width >= 3):
            break
        zoom = min(1.0, zoom * 2)
    return replace(measures, width=measures.width / zoom) if measures and measures.darkness >= 0.1 else None


def _busiest(activity: np.ndarray) -> int:
    running = np.cumsum(activity)
    return int(np.argmax(running[_SAMPLE_SIDE:] - running[:-_SAMPLE_SIDE])) if len(running) > _SAMPLE_SIDE else 0
