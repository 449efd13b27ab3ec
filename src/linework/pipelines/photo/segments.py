"""Divides a photo into closed regions, and says which of them are its subject."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.components import disc, hysteresis
from linework.imaging.strokes.regions import basins_of, border_levels, crests, region_means
from linework.pipelines.photo.analyse import Analysis

CLOSED = 40  # the level from which a border parts two things


@dataclass(frozen=True, eq=False)
class Segments:
    """Uint8 planes at the working scale."""

    levels: np.ndarray  # of the borders between regions; see `border_levels`
    subject: np.ndarray  # 255 on the subject, whose edge lies on borders

    def outline(self) -> np.ndarray:
        """255 along the subject's edge, on the same pixels as the borders."""
        return cv2.morphologyEx(self.subject, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8), anchor=(0, 0))

    def holds(self, point: complex) -> bool:
        """Whether x + iy is on the subject."""
        return bool(self.subject[*np.clip([point.imag, point.real], 0, np.subtract(self.subject.shape, 1)).astype(int)])


def _subject(analysis: Analysis, basins: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """A thing is in or out as a whole. A person's or an animal's mask is surer, and decides basin by basin."""
    things = cv2.connectedComponents(cv2.compare(levels, CLOSED, cv2.CMP_LT), connectivity=4)[1]
    # Every other pixel is enough for a mean, but each basin must keep its number.
    count, sample = int(basins.max()) + 1, np.s_[::2, ::2]
    some, things, subject = basins[sample], things[sample], analysis.subject[sample]
    thing_of = np.zeros(count, int)
    thing_of[some[things > 0]] = things[things > 0]
    own, living = (region_means(some, plane, count) for plane in (subject, analysis.living[sample]))
    whole = np.where(thing_of > 0, region_means(things, subject)[thing_of], own)
    is_alive = np.maximum(living, region_means(things, analysis.living[sample])[thing_of]) > 110
    is_inside = np.where(is_alive, own, whole) > 120
    # A pole or a strap across the subject is part of it, or the outline would cross it again and again.
    closed = cv2.morphologyEx(is_inside.view(np.uint8).take(some), cv2.MORPH_CLOSE, disc(11))
    inside = np.where(region_means(some, closed, count) > 0.9, np.uint8(255), np.uint8(0)).take(basins)
    missed = cv2.compare(cv2.min(analysis.subject, analysis.living), 190, cv2.CMP_GT) & ~inside
    inside |= cv2.dilate(cv2.morphologyEx(missed, cv2.MORPH_OPEN, np.ones((11, 11), np.uint8)), None, iterations=2)
    # Doubtful scraps of subject are background, and small doubtful holes are subject.
    support = analysis.subject
    if cv2.mean(analysis.living & inside)[0] > 8:  # beside a person or an animal, only a large thing counts
        support = cv2.min(support, cv2.add(analysis.living, 141))
    inside = hysteresis(inside, support, 0.1 * inside.size, above=135)
    return ~hysteresis(~inside, ~analysis.subject, 0.02 * inside.size, above=120, connectivity=4)


def segment(analysis: Analysis) -> Segments:
    basins = basins_of(analysis.contours, cv2.max(cv2.GaussianBlur(analysis.ink, (3, 3), 0), analysis.fringe))
    levels = border_levels(basins, crests(analysis.contours))
    return Segments(levels, _subject(analysis, basins, levels))
