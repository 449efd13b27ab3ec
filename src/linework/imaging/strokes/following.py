"""Follows a skeleton's pixels as paths: first its branches, then whole strokes through its junctions."""

import cv2
import numpy as np

from linework.imaging.strokes.paths import Paths, ranges

_STRAIGHT = -0.6  # the largest cosine between two branches that make one stroke


def _degree(mask: np.ndarray) -> np.ndarray:
    return cv2.boxFilter(mask, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT) - mask


def branches(skeleton: np.ndarray) -> tuple[Paths, np.ndarray]:
    """The branches of a 0 or 1 uint8 skeleton, and for each point the number of its junction, or 0.

    Branches that meet end at exactly the same point, and a ring ends where it starts.
    """
    crossings = skeleton & (_degree(skeleton) > 2)
    arms = skeleton - crossings
    walks, nesting = cv2.findContours(arms, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not walks:
        return Paths(np.zeros(0, np.complex64), np.zeros(0, int)), np.zeros(0, int)
    walks = [walk for walk, parent in zip(walks, nesting[0, :, 3].tolist(), strict=True) if parent < 0]
    (x, y), lengths = np.concatenate(walks)[:, 0].T, np.array([len(walk) for walk in walks])
    starts, index, is_tip = np.cumsum(lengths) - lengths, np.arange(len(x)), _degree(arms)[y, x] < 2
    # A walk round a branch goes along it and back, so the stretch between its two tips is the branch in order.
    first = np.minimum.reduceat(np.where(is_tip, index, len(x)), starts)
    last = np.maximum.reduceat(np.where(is_tip, index, -1), starts)
    is_ring = last < 0
    first, last = np.where(is_ring, starts, first), np.where(is_ring, starts + lengths - 1, last)
    places, counts = (x + 1j * y).astype(np.complex64), last - first + 3  # with a point for the junction at each end
    paths = Paths(places.take(ranges(first - 1, counts), mode="clip"), counts)

    count, numbers = cv2.connectedComponents(crossings)
    rows, columns = np.divmod(np.flatnonzero(crossings.view(bool)), crossings.shape[1])
    own = numbers[rows, columns]
    centres = np.bincount(own, columns, count) + 1j * np.bincount(own, rows, count)
    centres /= np.bincount(own, minlength=count).clip(1)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(numbers, 1), (3, 3))
    before, after = (around[y[tip], x[tip]].reshape(-1, 9) for tip in (first, last))
    # A branch of one pixel may touch two junctions, so one end takes the highest number and the other the lowest.
    junction = np.zeros(len(paths.points), int)
    junction[paths.starts], junction[paths.stops] = before.max(1), np.where(after > 0, after, count).min(1) % count
    paths.points[paths.starts], paths.points[paths.stops] = places[first], places[np.where(is_ring, first, last)]
    np.copyto(paths.points, centres[junction], where=junction > 0)
    return paths, junction


def chained(paths: Paths, junction: np.ndarray, strength: np.ndarray) -> tuple[Paths, np.ndarray]:
    """Joins branches along the straightest ways, those of high `strength` (0..1) first. Also gives each point's index.

    Ends are numbered so that branch b has 2b and 2b + 1.
    """
    reach, tips = np.minimum(paths.counts - 1, 7), np.column_stack([paths.starts, paths.stops]).ravel()
    heading = paths.points[tips + np.column_stack([reach, -reach]).ravel()] - paths.points[tips]
    heading /= abs(heading) + 1e-6
    meets = junction[tips]
    order = np.argsort(meets, kind="stable")[np.count_nonzero(meets == 0) :]
    a, b = np.hstack([np.stack([order[:-gap], order[gap:]]) for gap in (1, 2, 3)])
    cosine = (heading[a] * heading[b].conj()).real
    fits = (meets[a] == meets[b]) & ((cosine < _STRAIGHT) | (np.bincount(meets, minlength=1)[meets[a]] == 2))
    cost = cosine - np.minimum(strength[a // 2], strength[b // 2])
    onward: dict[int, int] = {}
    for one, other in np.column_stack([a, b])[fits][np.argsort(cost[fits])].tolist():
        if one not in onward and other not in onward:
            onward[one], onward[other] = other, one

    entries, firsts, seen = [], [], set()
    for end in sorted(range(len(tips)), key=onward.__contains__):  # free ends first, which leaves only rings
        is_first = True
        while end // 2 not in seen:
            seen.add(end // 2)
            entries.append(end)
            firsts.append(is_first)
            end, is_first = onward.get(end ^ 1, end), False
    entry, skipped = np.array(entries, int), 1 - np.array(firsts, int)  # a junction's point is kept once
    counts = paths.counts[entry // 2] - skipped
    index = np.repeat(tips[entry], counts) + ranges(skipped, counts) * np.repeat(1 - entry % 2 * 2, counts)
    return Paths(paths.points[index], np.bincount(np.cumsum(1 - skipped) - 1, counts).astype(int)), index


def rejoined(paths: Paths, junction: np.ndarray) -> Paths:
    """After paths have moved, brings each end back to the stroke that runs through its junction."""
    at = np.flatnonzero(junction)
    weight, place = np.where(paths.from_ends()[at] > 0, 1, 1e-3), paths.points[at]
    total, x, y = (np.bincount(junction[at], weight * each)[junction[at]] for each in (1, place.real, place.imag))
    shift = np.zeros_like(paths.points)
    shift[at] = (x + 1j * y) / total - place
    return Paths(paths.points + paths.diffuse(shift, 8, junction == 0), paths.counts)
