"""Makes a page to colour in: closed areas that a crayon fits, a bold subject on a plain background, and a frame."""

from dataclasses import replace

import cv2
import numpy as np

from linework.controls import PRESETS
from linework.imaging.measuring import sampled
from linework.imaging.strokes.paths import Paths, nearest_pixels
from linework.imaging.strokes.regions import flood, region_means
from linework.pipelines.photo.pipeline import PhotoPipeline
from linework.pipelines.photo.render import Rendering
from linework.pipelines.photo.trace import Lines, Strokes
from linework.pipelines.stages import Finished

# Each pair is for the background, then the subject.
_WEAKEST = (34, 30)  # the level of a border that parts two areas
_LEAST_AREA = (0.001, 0.0006)  # as a share of the picture
_LEAST_RADIUS = (3.5, 3)  # of the largest circle in an area, in working pixels
_WEIGHTS = (0.57, 1.1)
_OUTLINE_WEIGHT, _DETAIL_WEIGHT = 1.7, 0.7
_MOST_DETAILS, _SHORTEST_DETAIL = 12, 30  # open strokes on the subject, and the points in one
_FIRM_RANKS = ((-0.5, 0), (200, 48))  # and the levels that they stand for
_LONE_RANK, _SHORTEST_LONE = 0.0, 110  # of a contour that parts no two areas: its last rank, and its points
_ALWAYS = -1.0  # a rank


def _areas(strokes: Strokes, plainness: float) -> np.ndarray:
    """Labels at the working scale. An area that is too small joins the neighbour beyond its weakest border."""
    paths, segments = strokes.contours.paths, strokes.segments
    level = paths.sample(cv2.dilate(cv2.max(segments.levels, segments.outline()), np.ones((5, 5), np.uint8)))
    in_face = cv2.erode(strokes.analysis.face, np.ones((13, 13), np.uint8)) > 150
    # Smoothing may have carried a firm contour off its border.
    level = np.maximum(paths.diffuse(level, 4), np.interp(strokes.contours.rank, *_FIRM_RANKS, right=0)).round()
    level *= ~paths.sample(in_face) | (level > 250)
    walls = np.zeros_like(segments.levels)
    level *= level >= np.take(_WEAKEST, strokes.contours.in_subject)
    np.maximum.at(walls, nearest_pixels(paths.points, walls.shape), level.astype(np.uint8))
    walls = cv2.dilate(walls, None)
    is_open = (walls == 0).view(np.uint8)
    cells = cv2.connectedComponents(is_open, connectivity=4)[1]
    radius = np.zeros(cells.max() + 1, np.float32)
    np.maximum.at(radius, cells.ravel(), cv2.distanceTransform(is_open, cv2.DIST_L2, 3).ravel())
    side = region_means(cells, segments.subject) > 127
    is_roomy = np.bincount(cells.ravel()) > np.take(_LEAST_AREA, side) * plainness * cells.size
    is_roomy &= radius > np.take(_LEAST_RADIUS, side) * plainness**0.5
    return flood(walls, cells * is_roomy[cells])


def _borders(strokes: Strokes, plainness: float) -> Lines:
    """The contours between two areas, with their wobble smoothed away."""
    areas, lines = _areas(strokes, plainness).astype(np.float32), strokes.contours
    square = np.ones((5, 5), np.uint8)
    on_outline = lines.paths.sample(cv2.dilate(strokes.segments.outline(), square)) > 0
    on_outline = lines.paths.diffuse(on_outline, 6) > 0.5
    is_border = lines.paths.sample(cv2.morphologyEx(areas, cv2.MORPH_GRADIENT, square)) > 0
    # A long, firm contour stays even if a gap somewhere joins its two sides, or the whole thing would vanish.
    firm, index = lines.paths.cut(lines.rank <= _LONE_RANK)
    is_border[index[firm.spread(firm.counts > _SHORTEST_LONE)]] = True
    paths, index = lines.paths.cut(is_border | on_outline)
    # Where a dropped contour met a kept one, it has left a stub.
    paths, long = paths.cut(paths.spread(paths.counts > 7) | paths.spread(_spans_a_gap(paths, areas)))
    index = index[long]
    meetings = np.zeros(areas.shape, np.uint8)
    meetings[nearest_pixels(paths.points[np.append(paths.starts, paths.stops)], areas.shape)] = 1
    analysis = strokes.analysis
    is_soft = paths.sample(cv2.max(analysis.living, analysis.texture) & ~cv2.dilate(analysis.face, square)) / 255
    paths = paths.smoothed(120, is_soft * (1 - paths.sample(cv2.dilate(meetings, square))))
    weight = np.where(on_outline[index], _OUTLINE_WEIGHT, np.take(_WEIGHTS, lines.in_subject[index]))
    return replace(
        lines,
        paths=paths,
        rank=np.full(len(index), _ALWAYS),
        weight=paths.diffuse(weight, 8),
        in_subject=lines.in_subject[index],
    )


def _spans_a_gap(paths: Paths, areas: np.ndarray) -> np.ndarray:
    """For each path, whether the areas on its two sides differ."""
    first, last = paths.points[paths.starts], paths.points[paths.stops]
    across = 3j * (last - first) / (abs(last - first) + 1e-6)
    left, right = (areas[nearest_pixels((first + last) / 2 + way, areas.shape)] for way in (across, -across))
    return left != right


def _few_details(details: Lines, most: int) -> Lines:
    """The subject's clearest long folds and strands."""
    paths = details.paths
    merit = np.where(
        (paths.counts >= _SHORTEST_DETAIL) & (paths.mean(details.in_subject) > 0.9), -paths.mean(details.rank), -1
    )
    is_chosen = (np.argsort(np.argsort(-merit)) < most) & (merit > -0.3)
    rank = np.where(paths.spread(is_chosen), _ALWAYS, np.inf)
    return replace(details, rank=rank, weight=np.full(len(rank), _DETAIL_WEIGHT))


class ColouringPipeline(PhotoPipeline):
    """`detail` sets how small an area may be, and how many open strokes there are."""

    def render(self, strokes: Strokes) -> Rendering:
        more = self.controls.detail - PRESETS["colouring"].controls["detail"]
        borders, details = _borders(strokes, 40**-more), _few_details(strokes.details, round(_MOST_DETAILS * 20**more))
        return super().render(replace(strokes, contours=borders, details=details))


def framed(finished: Finished) -> Finished:
    """With a line round the picture, which closes the areas that its edge cuts."""
    share = (measures.width if (measures := sampled(finished.ink)) else 2) / max(finished.ink.shape)

    def frame(ink: np.ndarray) -> np.ndarray:
        width = max(2, round(share * max(ink.shape)))
        ink = ink.copy()
        ink[:width] = ink[-width:] = ink[:, :width] = ink[:, -width:] = 255
        return ink

    unfilled = finished.unfilled and replace(finished.unfilled, ink=frame(finished.unfilled.ink))
    return replace(finished, ink=frame(finished.ink), unfilled=unfilled)
