"""Flattens an image into plateaus by weighted total variation (Rudin, Osher and Fatemi, 1992).

Every threshold of the result is the shortest outline that fits the image (Chambolle, 2005), where length is cheap
along small weights. So thresholds follow lines and edges, and leave no specks.
"""

import cv2
import numpy as np

_COARSEST = 48  # the short side at which halving stops
_ROUNDS = (14, 40, 70)  # at full size, at half, and at each smaller size
_STEP = 0.06  # of the primal variable


def _solve(image: np.ndarray, weight: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chambolle and Pock's primal-dual method, started from the answer at half the size."""
    size = image.shape[::-1]
    if min(size) > _COARSEST:
        half = ((size[0] + 1) // 2, (size[1] + 1) // 2)
        thin = cv2.erode(weight, np.ones((2, 2), np.uint8), anchor=(0, 0))
        small = (cv2.resize(plane, half, interpolation=cv2.INTER_AREA) for plane in (image, (thin + weight) / 4))
        flat, across, down = (cv2.resize(plane, size) for plane in _solve(next(small), next(small), depth + 1))
        across, down = 2 * across, 2 * down
    else:
        flat, across, down = image.copy(), np.zeros_like(image), np.zeros_like(image)
    across[:, -1] = down[-1] = 0
    ahead, pull, dual_step = flat, _STEP / (1 + _STEP), 1 / (8 * _STEP)
    for _ in range(_ROUNDS[min(depth, len(_ROUNDS) - 1)]):
        across[:, :-1] = cv2.scaleAdd(ahead[:, 1:] - ahead[:, :-1], dual_step, across[:, :-1])
        down[:-1] = cv2.scaleAdd(ahead[1:] - ahead[:-1], dual_step, down[:-1])
        shrink = weight / cv2.max(cv2.magnitude(across, down), weight)
        across *= shrink
        down *= shrink
        change = image - flat
        change += across
        change += down
        change[:, 1:] -= across[:, :-1]
        change[1:] -= down[:-1]
        flat, ahead = cv2.scaleAdd(change, pull, flat), cv2.scaleAdd(change, 2 * pull, flat)
    return flat, across, down


def flattened(image: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Both are (H, W) float32. Under a weight w, which must be above 0, a disc of radius r loses 2w/r of contrast."""
    return image if min(image.shape) < 5 else _solve(image, weight, 0)[0]
