"""Adds shading and solid blacks to a photo's strokes, and gives them the output's size."""

import cv2
import numpy as np

from linework.imaging.resizing import WorkingInk
from linework.imaging.shading import shaded
from linework.pipelines.photo.blacks import solid_blacks
from linework.pipelines.photo.render import Rendering
from linework.pipelines.stages import Finished


def finish(rendering: Rendering) -> Finished:
    analysis, look, lines = rendering.strokes.analysis, rendering.look, rendering.ink
    size, zoom = lines.shape[::-1], max(lines.shape) / max(analysis.grey.shape)

    def blacks(fill: float) -> np.ndarray:
        return cv2.resize(solid_blacks(analysis, rendering.strokes.segments, fill, rendering.subject_only), size)

    if look.shading:
        grey = cv2.cvtColor(cv2.resize(analysis.grey, size), cv2.COLOR_GRAY2RGB)
        lines = shaded(lines, blacks(1), grey, look.shading, rendering.pen)
    ink = lines
    if rendering.white is not None and lines.size > 4:  # OpenCV would take a smaller array for a scalar
        cover, gain = blacks(look.fill), max(1, 2.2 * zoom)
        solid = cv2.addWeighted(cover, gain, cover, 0, 128 * (1 - gain))
        # Inside a black, the contours and the longest folds and strands are drawn in white.
        inside = cv2.erode(solid, np.ones((2 * round(1.6 * rendering.pen + zoom) + 1,) * 2, np.uint8))
        ink = cv2.copyTo(~rendering.white, cv2.compare(inside, 250, cv2.CMP_GT), cv2.max(lines, solid))
    return Finished(WorkingInk(ink, look.darkness).at(rendering.shape), WorkingInk(lines, look.darkness))
