"""A thumbnail that tells the finder what kind of picture it has: outlined art, lineless art or a photo."""

import cv2
import numpy as np

SIDE = 64
PLANES = 5
_LOOKING_PIXELS = 512 * 512


def survey(picture: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8 to (PLANES, SIDE, SIDE) float32: brightness, thin and wide dark lines, light lines, edges.

    Lines vanish in a plain thumbnail, so they are found first and then averaged.
    """
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    shrink = round((grey.size / _LOOKING_PIXELS) ** 0.5)
    if shrink > 1:
        size = (max(1, grey.shape[1] // shrink), max(1, grey.shape[0] // shrink))
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    probes = [(cv2.MORPH_BLACKHAT, 4), (cv2.MORPH_BLACKHAT, 11), (cv2.MORPH_TOPHAT, 4), (cv2.MORPH_GRADIENT, 3)]
    planes = [grey] + [cv2.morphologyEx(grey, probe, np.ones((side | 1,) * 2, np.uint8)) for probe, side in probes]
    small = np.stack([cv2.resize(plane, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for plane in planes])
    return np.sqrt(small.astype(np.float32) / 255)
