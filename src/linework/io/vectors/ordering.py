"""Orders paths so that a pen travels little between them: nearest first, then improved by 2-opt.

Path p has the ends 2p and 2p + 1. A tour is the list of ends in the order in which the pen meets them.
"""

import cv2
import numpy as np

_NEIGHBOURS = 10
_EXACT_KD_TREE = {"algorithm": 4}
_LONGEST_REVERSAL = 5000  # ends; a longer one costs more time than it saves travel


def _neighbours(spots: np.ndarray) -> list[list[int]]:
    """For each spot the nearest ones, nearest first."""
    points = spots.astype(np.complex64).view(np.float32).reshape(-1, 2)
    tree = cv2.flann_Index(points, _EXACT_KD_TREE)
    return tree.knnSearch(points, min(_NEIGHBOURS, len(points)), params={})[0].tolist()


def _nearest_first(spots: np.ndarray, near: list[list[int]], start: complex) -> np.ndarray:
    used, left = bytearray(len(spots)), np.arange(len(spots))
    tour: list[int] = []
    while len(tour) < len(spots):
        end = next((each for each in near[tour[-1]] if not used[each]), None) if tour else None
        if end is None:
            left = left[~np.frombuffer(used, bool)[left]]
            way = spots[left] - (spots[tour[-1]] if tour else start)
            end = int(left[(way.real**2 + way.imag**2).argmin()])
        used[end] = used[end ^ 1] = True
        tour += end, end ^ 1
    return np.array(tour)


def _untangle(tour: np.ndarray, spots: np.ndarray, near: list[list[int]], passes: int) -> None:
    """Reverses any stretch of the tour that makes the two hops at its ends shorter."""
    place, points = np.argsort(tour), spots.tolist()
    ends, places = tour.data, place.data  # which give Python's integers, far faster than NumPy's

    def improve(end: int) -> bool:
        here = places[end]
        step = 1 if here % 2 else -1  # towards the other end of its hop
        if not 0 <= here + step < len(tour):
            return False
        a, b = points[end], points[ends[here + step]]
        for other in near[end]:
            there, gain = places[other], abs(a - b) - abs(a - points[other])
            if gain <= 0:
                break
            if (there - here) % 2 or not 0 < abs(there - here) < _LONGEST_REVERSAL or not 0 <= there + step < len(tour):
                continue
            beyond = points[ends[there + step]]
            if gain + abs(points[other] - beyond) - abs(b - beyond) > 1e-6:
                low, high = (each + (step > 0) for each in sorted((here, there)))
                tour[low:high] = tour[low:high][::-1]
                place[tour[low:high]] = np.arange(low, high)
                return True
        return False

    for _ in range(passes):
        if not sum(map(improve, range(len(tour)))):
            break


def short_tour(ends: np.ndarray, start: complex = 0, passes: int = 3) -> tuple[np.ndarray, np.ndarray]:
    """From the (N, 2) complex ends of paths: their order, and for each in that order whether to draw it backwards."""
    if not len(ends):
        return np.zeros(0, int), np.zeros(0, bool)
    spots = ends.ravel()
    near = _neighbours(spots)
    tour = _nearest_first(spots, near, start)
    _untangle(tour, spots, near, passes)
    return tour[::2] // 2, tour[::2] % 2 == 1
