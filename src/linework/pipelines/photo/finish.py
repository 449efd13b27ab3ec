"""Adds shading and solid blacks to a photo's strokes, and gives them the output's size."""

import cv2
import numpy as np

from linework.imaging.filters import blurred, log_light, sharpened
from linework.imaging.inking.shading import shaded
from linework.imaging.resizing import WorkingInk
from linework.pipelines.photo.blacks import solid_blacks
from linework.pipelines.photo.render import Rendering
from linework.pipelines.stages import Finished


def _shadows(rendering: Rendering, on_skin: bool) -> np.ndarray:
    """Float32 in 0..1: how much darker each place on the subject is than its surroundings. Marks would scar skin."""
    analysis, subject = rendering.strokes.analysis, rendering.strokes.segments.subject / np.float32(255)
    light = blurred(log_light(analysis.grey, 25), 2)
    around = cv2.blur(light * subject, (81, 81)) / (cv2.blur(subject, (81, 81)) + 1e-3)
    return (
        ((around - light + 0.05) * 2).clip(0, 1)
        * subject
        * (1 - analysis.skin * np.float32(0.0015 if on_skin else 1 / 255))
    )


def finish(rendering: Rendering) -> Finished:
    analysis, look, lines = rendering.strokes.analysis, rendering.look, rendering.ink
    size, zoom = lines.shape[::-1], max(lines.shape) / max(analysis.grey.shape)

    def blacks(fill: float) -> np.ndarray:
        return cv2.resize(solid_blacks(analysis, rendering.strokes.segments, fill, rendering.subject_only), size)

    if look.shading:
        shadows = _shadows(rendering, bool(look.shading.wash))
        lines = shaded(lines, blacks(1), shadows, cv2.resize(analysis.grey, size), look.shading, rendering.pen)
    ink = lines
    if rendering.white is not None and lines.size > 4:  # OpenCV would take a smaller array for a scalar
        solid = sharpened(blacks(look.fill), max(1, 2.2 * zoom))
        # Inside a black, the contours and the longest folds and strands are drawn in white.
        inside = cv2.erode(solid, np.ones((2 * round(1.6 * rendering.pen + zoom) + 1,) * 2, np.uint8))
        ink = cv2.copyTo(~rendering.white, cv2.compare(inside, 250, cv2.CMP_GT), cv2.max(lines, solid))
    return Finished(WorkingInk(ink, look.darkness).at(rendering.shape), WorkingInk(lines, look.darkness))
