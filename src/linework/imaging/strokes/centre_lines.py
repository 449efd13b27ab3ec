"""Reads strokes back from ink: their centre lines, with a width and a darkness at every point."""

from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from linework.imaging.lines.thinning import thin
from linework.imaging.measuring import sampled
from linework.imaging.resizing import resized
from linework.imaging.strokes.following import branches, chained, rejoined
from linework.imaging.strokes.paths import Paths
from linework.imaging.strokes.tidying import Tidy, is_closed, seam_index, tidied

_FAINTEST = 28
_CLEAR_STROKE = 3.5  # ink is traced at a scale where its median stroke is about this many pixels wide
_LARGE, _MOST_ENLARGED = 2e6, 12e6  # in pixels: from where a drawing may be reduced, and up to where enlarged
_ENLARGING = 1.7
_FINEST = 2  # a line narrower than this many pixels looks grey, however black the pen
_BLACK = 0.8  # a pen whose darkest strokes reach this is black
_FIRM, _MOST_FAINT = 150, 0.08  # the darkness of a firm stroke, and the share of a firm drawing's ink that is fainter
_SEAM = 14  # of the 81 pixels around one
_PINHOLE = 12  # the pixels around a hole that is only grain
_ROUNDS = 8  # of thinning
_HOOK = 4  # points at a free end, where thinning strays into a corner of the stroke's tip
_SAMPLES = 6  # on each side of a centre line
_THROUGH = -0.9  # the largest cosine between two branches that are plainly one stroke


@dataclass(frozen=True, eq=False)
class CentreLines:
    """At the scale at which the ink was traced. The arrays have one value for each point."""

    tidy: Tidy
    widths: np.ndarray
    darkness: np.ndarray  # 0..1
    shape: tuple[int, ...]


def is_soft(ink: np.ndarray) -> bool:
    """Whether some of the uint8 ink is grain or soft tone, which flat black cannot show."""
    faint = ink * (cv2.dilate(ink, np.ones((3, 3), np.uint8)) < _FIRM)
    return bool(cv2.sumElems(faint)[0] > _MOST_FAINT * cv2.sumElems(ink)[0])


def _for_tracing(ink: np.ndarray) -> np.ndarray:
    """Fine strokes are enlarged, since thinning cannot keep two lines apart without a pixel of paper between them."""
    width = measures.width if (measures := sampled(ink)) else _CLEAR_STROKE
    if width < 0.8 * _CLEAR_STROKE and ink.size * _ENLARGING**2 <= _MOST_ENLARGED:
        return resized(ink, _ENLARGING)
    if width > 1.3 * _CLEAR_STROKE and ink.size > _LARGE:
        return resized(ink, max(1.3 * _CLEAR_STROKE / width, (_LARGE / ink.size) ** 0.5))
    return ink


def _mask(ink: np.ndarray) -> np.ndarray:
    """Where the ink is about half as dark as its stroke, but for the pale seams between strokes that run together."""
    square = np.ones((5, 5), np.uint8)
    smooth = cv2.GaussianBlur(ink, (3, 3), 0.6)
    peak, closed = cv2.dilate(smooth, square), cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, square)
    level, dip = cv2.convertScaleAbs(peak, alpha=0.4).clip(_FAINTEST), closed - smooth
    # A seam is long, unlike a dip in a grainy stroke.
    is_dip = (dip > (peak >> 3).clip(8)).view(np.uint8)
    is_seam = cv2.boxFilter(is_dip, -1, (9, 9), normalize=False) > _SEAM
    cv2.copyTo(cv2.addWeighted(smooth, 1, dip, -2, 0), is_seam.view(np.uint8), smooth)
    mask = (smooth > level).view(np.uint8)
    walks, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    pinholes = [walk for index, walk in enumerate(walks) if len(walk) <= _PINHOLE and nesting[0, index, 3] >= 0]
    return cv2.fillPoly(mask, pinholes, 1).view(bool)


def _skeleton(mask: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """A few rounds thin the strokes. The many more that a pupil needs are run only on the rows near one."""
    skeleton, depth = thin(mask, _ROUNDS), radius.max(axis=1, keepdims=True)
    if (most := int(depth.max()) + 2) > _ROUNDS:
        is_deep = (depth >= _ROUNDS - 1).view(np.uint8)
        inner, outer = (cv2.dilate(is_deep, np.ones((2 * reach + 1, 1), np.uint8))[:, 0] > 0 for reach in (8, 12))
        # Rows that were apart now touch, so those at the joins are not taken back.
        skeleton[inner] = thin(skeleton[outer], most - _ROUNDS)[inner[outer]]
    return skeleton


def _kept(paths: Paths, junction: np.ndarray, chosen: np.ndarray) -> tuple[Paths, np.ndarray]:
    paths, index = paths.cut(paths.spread(chosen))
    return paths, junction[index]


def _without_spurs(paths: Paths, junction: np.ndarray, radius: np.ndarray) -> tuple[Paths, np.ndarray]:
    """Thinning leaves a spur at each corner and bulge, and a tiny loop round each pinhole."""
    first, last = junction[paths.starts], junction[paths.stops]
    is_short = paths.counts < 1.8 * np.maximum.reduceat(paths.sample(radius), paths.starts) + 3
    is_spur = is_short & ((first > 0) != (last > 0)) | ((first == last) & (first > 0) & (paths.counts < 8))
    # Where nothing but spurs meet, they are the whole mark.
    has_stem = np.bincount(np.append(first, last), np.tile(~is_spur, 2)) > 0
    return _kept(paths, junction, ~(is_spur & has_stem[np.maximum(first, last)]))


def _with_crossings_merged(paths: Paths, junction: np.ndarray, radius: np.ndarray) -> tuple[Paths, np.ndarray]:
    """Thinning splits a crossing into two junctions and a bridge. A bridge between two whole strokes is a rung."""
    tips = np.stack([paths.starts, paths.stops])
    ends, count = junction[tips], junction.max() + 1
    width = 2 * paths.mean(paths.sample(radius))
    is_bridge = (ends > 0).all(axis=0) & (ends[0] != ends[1]) & (paths.counts < 2 * width + 2)
    heading = paths.points[np.stack([paths.moved(14)[paths.starts], paths.moved(-14)[paths.stops]])]
    heading -= paths.points[tips]
    heading *= ~is_bridge / (abs(heading) + 1e-6)
    arms, x, y = (np.bincount(ends.ravel(), each.ravel(), count) for each in (abs(heading), heading.real, heading.imag))
    is_through = (np.rint(arms) == 2) & ((x**2 + y**2) / 2 - 1 < _THROUGH)
    is_rung = is_bridge & is_through[ends].all(axis=0)
    dropped = is_rung & (paths.counts < 1.5 * width + 2)
    number, place, taken = np.arange(count), np.zeros(count, np.complex64), set()
    place[ends] = paths.points[tips]
    bridges = np.flatnonzero(is_bridge & ~is_rung)
    for bridge in bridges[np.argsort(paths.counts[bridges], kind="stable")].tolist():
        a, b = ends[:, bridge].tolist()
        if a not in taken and b not in taken:
            taken |= {a, b}
            number[b], place[a], dropped[bridge] = a, (place[a] + place[b]) / 2, True
    junction = number[junction]
    return _kept(Paths(np.where(junction > 0, place[junction], paths.points), paths.counts), junction, ~dropped)


def _across(paths: Paths, ink: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From a cut across the stroke at each point: the way to its middle, its sum of ink, and its darkest ink."""
    heading = paths.points[paths.moved(3)] - paths.points[paths.moved(-3)] + 1e-6
    step = (radius + 2.5) / _SAMPLES * 1j * heading / abs(heading)
    offsets = np.arange(-_SAMPLES, _SAMPLES + 1, dtype=np.float32)
    spots = (paths.points[:, None] + step[:, None] * offsets).astype(np.complex64).view(np.float32)
    # OpenCV's maps have fewer than 2 ** 15 rows.
    maps = np.array_split(spots.reshape(len(spots), -1, 2), len(spots) // 30_000 + 1)
    cuts = np.concatenate([cv2.remap(ink, each, None, cv2.INTER_LINEAR) for each in maps]).T / np.float32(255)
    peak = cuts[_SAMPLES - 2 : _SAMPLES + 3].max(axis=0).clip(1e-3)
    for side in (cuts[_SAMPLES + 2 :], cuts[_SAMPLES - 2 :: -1]):
        is_own = np.ones(len(peak), bool)
        for inner, outer in pairwise(side):
            is_own &= (outer <= inner) | (inner > 0.8 * peak)  # ink that rises again is a neighbour's
            outer *= is_own
    total = cuts.sum(axis=0).clip(1e-3)
    return step * (offsets @ cuts / total).clip(-1.5, 1.5), total * abs(step), peak


def _clear_of_junctions(paths: Paths, junction: np.ndarray, radius: np.ndarray) -> np.ndarray:
    at, place = np.flatnonzero(junction), np.arange(len(junction))
    if not len(at):
        return np.ones(len(junction), bool)
    nearest, path = (
        at[np.rint(np.interp(place, at, np.arange(len(at)))).astype(int)],
        np.searchsorted(paths.stops, place),
    )
    return (abs(place - nearest) > 1.3 * radius[nearest] + 1) | (path != path[nearest])


def _unhooked(paths: Paths, known: np.ndarray, junction: np.ndarray) -> Paths:
    """Interpolates the points that are not known, and carries each free end straight on."""
    points, known = paths.points.copy(), known.copy()
    for ends, step in ((paths.starts, 1), (paths.stops, -1)):
        tips = ends[(junction[ends] == 0) & (paths.counts > 5 * _HOOK) & ~is_closed(paths)]
        near, far = points[tips + step * (_HOOK + 1)], points[tips + step * (2 * _HOOK + 2)]
        heading = (near - far) / (abs(near - far) + 1e-6)
        points[tips] = near + heading * ((points[tips] - near) * heading.conj()).real
        known[tips[:, None] + step * np.arange(_HOOK + 1)] = False
    return Paths(paths.bridged(points, known | (paths.from_ends() == 0)), paths.counts)


def _nearest_known(paths: Paths, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, itself or the nearest known point inside its path; and `known`, true throughout if none is."""
    known = known | paths.spread(paths.mean(known) == 0)
    index = np.arange(len(known))
    first = np.minimum.reduceat(np.where(known, index, len(index)), paths.starts)
    return index.clip(paths.spread(first), paths.spread(np.maximum.reduceat(index * known, paths.starts))), known


def centre_lines(given: np.ndarray) -> CentreLines | None:
    """Of (H, W) uint8 ink without solid blacks. At a junction a stroke carries on along the straightest way out."""
    ink = _for_tracing(given)
    mask = _mask(ink)
    radius = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    paths, junction = branches(_skeleton(mask, radius))
    if not len(paths.counts):
        return None
    paths, junction = _with_crossings_merged(*_without_spurs(paths, junction, radius), radius)
    if not len(paths.counts):
        return None
    arms = np.bincount(junction)
    paths, index = chained(paths, junction, np.zeros(len(paths.counts)))
    order = seam_index(paths)
    paths, junction = Paths(paths.points[order], paths.counts), junction[index[order]]
    junction *= arms[junction] > 2

    # Thinning bends a stroke as it nears a junction, and a cut there crosses other strokes, so both are interpolated.
    radius = paths.sample(radius)
    known = _clear_of_junctions(paths, junction, radius)
    shift, mass, peak = _across(paths, ink, radius)
    is_end = paths.from_ends() == 0
    centred = _unhooked(Paths(paths.points + shift * (known & ~is_end), paths.counts), known, junction)
    tidy = tidied(centred, reach := 4 + round(float(np.median(radius))), 12, 1.3)
    is_bent = np.convolve(np.pad(tidy.is_corner, reach), np.ones(2 * reach + 1), "valid") > 0
    inner, sound = _nearest_known(paths, known & ~is_bent & (paths.from_ends() > 1))
    darkest = float(np.percentile(peak, 98))
    darkest = 1 if darkest > _BLACK else darkest
    mass, peak = (paths.diffuse(paths.bridged(each[inner], sound | is_end), 30) for each in (mass, peak))
    is_fine = mass < _FINEST * max(1, len(ink) / len(given)) * darkest * (0 if is_soft(given) else 1)
    darkness = np.where(is_fine, np.maximum(peak, np.minimum(mass * len(given) / len(ink), darkest)), peak)

    joined = rejoined(tidy.paths, junction).points
    # Only the ends that meet another stroke move, so that what was ruled stays straight.
    points = np.where(
        tidy.is_ruled | (paths.from_ends() > 6) | paths.spread(is_closed(paths)), tidy.paths.points, joined
    )
    return CentreLines(replace(tidy, paths=Paths(points, paths.counts)), mass / darkness, darkness, ink.shape)
