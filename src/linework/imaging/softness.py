"""Tells how much a picture has been enlarged or blurred, from the spectrum of its edges."""

import cv2
import numpy as np

_WINDOW, _ROWS = 128, 96
# In a sharp picture of any kind, this share of the gradient's power lies below about this frequency, in cycles a pixel.
_SHARE, _FREQUENCY = 0.8, 0.335
_ENLARGED = 2.6  # a soft pencil or a phone's photo is blurred less than this
_CLEAR_PEAK = 12


def enlargement(grey: np.ndarray) -> float:
    """About 1 for a sharp (H, W) uint8 picture, and 4 for one that was enlarged four times."""
    power = np.zeros(_WINDOW // 2 + 1)
    for plane in (grey, grey.T):
        slopes = np.diff(plane[:: len(plane) // _ROWS + 1].astype(np.float32))
        windows = slopes[:, : slopes.shape[1] // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
        power += np.square(abs(np.fft.rfft(windows * np.hanning(_WINDOW).astype(np.float32)))).sum(axis=0)
    if not power.any():
        return 1
    return _FREQUENCY * _WINDOW / float(np.interp(_SHARE * power.sum(), np.cumsum(power), np.arange(len(power)) + 0.5))


def _period(grey: np.ndarray, about: float) -> float:
    """The exact enlargement, if interpolation has left its period in the second differences (Gallagher, 2005)."""
    bends = abs(np.diff(grey[:: len(grey) // (8 * _ROWS) + 1].astype(np.float32), 2)).mean(axis=0)
    ripple = bends / (cv2.blur(bends[None], (4 * round(about) + 1, 1))[0] + 0.05) - 1
    size, frequencies = 8 * len(ripple), np.fft.rfftfreq(8 * len(ripple))
    spectrum = abs(np.fft.rfft(ripple, size))
    peak = np.argmax(spectrum * (frequencies > 1 / (1.5 * about)) * (frequencies < 1.5 / about))
    return float(1 / frequencies[peak]) if spectrum[peak] > _CLEAR_PEAK * np.median(spectrum) else about


def at_first_size(grey: np.ndarray) -> np.ndarray:
    """An (H, W) uint8 picture that was plainly enlarged, reduced again. Any other is returned as it is."""
    if (times := enlargement(grey)) < _ENLARGED:
        return grey
    size = np.rint(np.divide(grey.shape[::-1], _period(grey, times))).clip(1).astype(int)
    # It has no detail that could alias. Averaging would blur it a second time, and widen its strokes.
    return cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_CUBIC)
