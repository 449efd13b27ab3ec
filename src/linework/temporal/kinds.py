"""Keeps a clip to one kind of picture, photo or art, unless what it shows plainly changes."""

from collections.abc import Callable

import cv2
import numpy as np

_PLAINLY = 2.5  # the logit that it takes to change kind
_CHANGED, _BLANK = 10, 8  # grey levels: the mean change that earns a new look, and the spread of a blank frame


class KindTracker:
    """Call it with each frame, for whether to draw it as a photo. `logit` gives one frame's, above 0 for a photo."""

    def __init__(self, logit: Callable[[np.ndarray], float]) -> None:
        self._logit, self._is_photo = logit, False
        self._judged: np.ndarray | None = None  # a thumbnail of the last frame that was looked at

    def __call__(self, colour: np.ndarray) -> bool:
        small, judged = cv2.blur(cv2.resize(colour, (64, 64)), (5, 5)), self._judged
        if judged is None:
            self._is_photo = self._logit(colour) > 0
        elif cv2.absdiff(small, judged).mean() <= _CHANGED or small.std(axis=(0, 1)).max() < _BLANK:
            return self._is_photo
        elif abs(logit := self._logit(colour)) > _PLAINLY:
            self._is_photo = logit > 0
        self._judged = small
        return self._is_photo
