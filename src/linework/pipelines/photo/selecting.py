"""Chooses which of a photo's strokes are drawn: up to which rank, and none on top of another."""

from dataclasses import dataclass
from statistics import geometric_mean

import cv2
import numpy as np

from linework.imaging.resizing import size_of
from linework.imaging.strokes.paths import Paths, nearest_pixels
from linework.pipelines.photo.trace import USUAL_RANK, Lines, Strokes
from linework.pipelines.stages import Setup

# The rank up to which strokes are drawn, however sparse the reference. A lone figure is sparse only for its bare page.
_LEAST, _LEAST_FOR_FIGURE = -0.35, 0.16
_MOST_DENSITY = 85  # see `Reference.density`; a busier drawing would be hard to read
_BROAD, _SPARSE = 3, 0.45  # a pen in working pixels, and a last rank
_FACE_PENS = (55, 95)  # an animal's or a person's face that is fewer pen widths across gets a finer pen


@dataclass(frozen=True, eq=False)
class Chosen:
    """Strokes at the working scale. The arrays have one value for each point."""

    paths: Paths
    weight: np.ndarray
    pen_share: np.ndarray  # below 1 in a small face
    contour_points: int  # which come first


def _last_rank(setup: Setup, strokes: Strokes, pen: float) -> float:
    own = float(np.interp(pen, (2.4, 6, 12), (0.5, 0.2, 0)))  # a broad pen leaves out what it would blot
    ranks = np.sort(np.concatenate([strokes.contours.rank, strokes.details.rank, [1]]))
    in_faces = 0.8 * sum(np.count_nonzero(lines.rank < 0.45) for _, lines in strokes.faces)

    def rank_for(density: float) -> float:
        points = density * size_of(strokes.analysis.grey.shape) - in_faces
        return float(ranks[int(np.clip(points, 0, len(ranks) - 1))])

    if setup.style.is_built_in:  # a built-in style is a pen, and says nothing of how much to draw
        own = float(np.clip(rank_for(_MOST_DENSITY), own - 0.2, own))
    else:
        density = geometric_mean(each.density for each in setup.style.references)
        # A plain photo gets fewer strokes than a sparse reference has, and not its background and its specks.
        most = own + float(np.interp(density, (25, 50), (-0.07, 0.15)))
        least = _LEAST_FOR_FIGURE if any(each.is_detailed_figure for each in setup.style.references) else _LEAST
        own = float(np.clip(rank_for(density), least, most))
    return float(np.interp(setup.controls.detail, (0, 0.5, 1), (min(0, own - 0.15), own, 1)))


def _near(paths: Paths, reach: float, shape: tuple[int, ...]) -> np.ndarray:
    marks, side = np.zeros(shape, np.uint8), 2 * round(min(reach, 12)) + 1
    marks[nearest_pixels(paths.points, shape)] = 255
    return cv2.dilate(marks, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))


def _clear_of(taken: np.ndarray, lines: Lines, wanted: np.ndarray, shortest: float = 5) -> tuple[Paths, np.ndarray]:
    """The wanted strokes without the stretches that are taken, nor the crumbs that leaves; and tapered weights."""
    # A stroke that runs along the edge of what is taken goes too, or it would be left as a row of dashes.
    is_taken, is_near = (lines.paths.sample(each) > 0 for each in (taken, cv2.dilate(taken, None)))
    is_taken |= is_near & (lines.paths.diffuse(is_near, 25) > 0.85)
    paths, index = lines.paths.cut(wanted & ~is_taken)
    paths, long = paths.cut(paths.spread(paths.counts >= shortest))
    return paths, lines.weight[index[long]] * np.interp(paths.from_ends(), (0, 4), (0.65, 1))


def choose(setup: Setup, strokes: Strokes, pen: float, accents: np.ndarray) -> Chosen:
    """Contours go first, then faces, details and textures. `pen` and the uint8 `accents` are at the working scale."""
    last, reach = _last_rank(setup, strokes, pen), 1.1 + 0.6 * pen

    def wanted(lines: Lines, last: float) -> np.ndarray:
        return (lines.rank <= last) & (lines.in_subject | (not setup.controls.subject_only))

    contours, index = strokes.contours.paths.cut(wanted(strokes.contours, last))
    parts, shares = [(contours, strokes.contours.weight[index])], [1.0]
    taken, solid = _near(contours, reach, accents.shape), cv2.compare(accents, 128, cv2.CMP_GT)
    for close_up, lines in strokes.faces:
        room = close_up.size * strokes.analysis.zoom / pen / _FACE_PENS[close_up.is_person]
        # A brow or a lid that is drawn as a dark shape needs no outline around it.
        ring = cv2.dilate(solid, np.ones((3 + 2 * round(min(1.4 * room, 4)),) * 2, np.uint8)) & ~solid
        is_spare = lines.paths.spread(lines.paths.mean(lines.paths.sample(ring)) > 125)
        # A face keeps its lines longer than the rest does, as far as it has room for them.
        rank = min(max(last, 0.35 + 0.4 * last), float(np.interp(room, (0.06, 0.2, 1), (0, 0.4, 1))))
        # A large face has room for its own jaw line to run beside the contour, where it would look doubled.
        beside = _near(contours, reach + 3.5, accents.shape) if room > 1.5 else taken & ~strokes.analysis.heads
        parts.append(_clear_of(beside, lines, wanted(lines, rank) & ~is_spare))
        shares.append(min(1, room**0.55))
    # The details were traced with the contours, so only a broad pen or a sparse drawing keeps them apart.
    rivals = [paths for paths, _ in parts[0 if pen > _BROAD or last < _SPARSE else 1 :]]
    shortest = float(np.interp(last, (0.3, USUAL_RANK), (12, 5)))
    taken = cv2.dilate(solid, None) | (_near(Paths.joined(rivals), reach, accents.shape) if rivals else 0)
    parts.append(_clear_of(taken, strokes.details, wanted(strokes.details, last), shortest))
    if last > USUAL_RANK:
        taken |= _near(Paths.joined([paths for paths, _ in parts]), reach, accents.shape)
        parts.append(_clear_of(taken, strokes.textures(), wanted(strokes.textures(), last)))
    paths, weights = zip(*parts, strict=True)
    pen_share = np.repeat(shares + [1] * (len(parts) - len(shares)), [len(each) for each in weights])
    return Chosen(Paths.joined(paths), np.concatenate(weights), pen_share, len(contours.points))
