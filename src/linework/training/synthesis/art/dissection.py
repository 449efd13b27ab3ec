"""Takes a drawing apart into strokes and solid blacks."""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from skimage.morphology import skeletonize

from linework.imaging.resizing import resized
from linework.training.synthesis import strokes as st
from linework.training.synthesis.art.skeleton import branches, neighbours
from linework.training.synthesis.sheet import Sheet, disc, to_bytes


def _halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _depth(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5)


def _stroke_mask(ink: np.ndarray) -> np.ndarray:
    """Thresholds each stroke at half its own darkness, which keeps faint ones and separates neighbours."""
    ink = cv2.GaussianBlur(ink, (0, 0), 0.8)
    groove = cv2.morphologyEx(ink, cv2.MORPH_BLACKHAT, disc(2)) > 0.1
    stands_out = (ink > 0.75) | (ink > cv2.GaussianBlur(ink, (0, 0), 6) + 0.09)  # soft shading has no centre line
    return (ink > np.maximum(0.13, 0.55 * cv2.dilate(ink, disc(3)))) & stands_out & ~(groove & (ink < 0.7))


def centre_lines(mask: np.ndarray, tone: np.ndarray, smoothing: int = 8, shortest: float = 0) -> np.ndarray:
    """Smooth strokes through a mask of twice the picture's resolution, ranked from 0 (bold and long) to 1."""
    y, x = np.nonzero(skeletonize(mask))
    if len(y) < 2:
        return st.NO_STROKES
    width = _depth(mask)[y, x]  # half the width, in half pixels
    links = neighbours(y, x)
    branch, length = branches(links)
    degree = links.sum(1)
    piece = csgraph.connected_components(links, directed=False)[1]
    loose = np.bincount(branch, degree == 1) == 1
    is_speck = np.bincount(piece)[piece] < 2 * shortest
    spur = (loose[branch] & (length[branch] < 1.3 * width + 2 + shortest / 2)) | (is_speck)
    y, x, width, links = y[~spur], x[~spur], width[~spur], links[~spur][:, ~spur]
    if not links.nnz:
        return st.NO_STROKES

    degree = links.sum(1)
    mean = sparse.diags_array(1 / (degree + 1)) @ (links + sparse.eye_array(len(y)))
    points = np.stack([x / 2 - 0.25, y / 2 - 0.25, width, tone[y, x]], axis=1)
    for _ in range(smoothing):
        points = np.where(degree[:, None] == 1, points, mean @ points)
    ends = np.flatnonzero(degree == 1)
    to_end = csgraph.dijkstra(links, indices=ends, min_only=True, limit=200) * 0.55 if len(ends) else degree + 99

    branch, length = branches(links)
    piece = csgraph.connected_components(links, directed=False)[1]
    # A short link inside a large figure matters as much as the figure; a short loose mark does not.
    loose = np.bincount(branch, degree == 1) > 0
    reach = np.where(loose[branch], length[branch], np.bincount(piece)[piece])
    strength = (np.bincount(branch, points[:, 3]) / length)[branch] * np.minimum(reach / 70, 1) ** 0.5
    a, b = sparse.triu(links).nonzero()
    rank = 1 - np.maximum(strength[a], strength[b]).clip(0, 1)
    columns = [points[a, :2], points[b, :2], points[a, 2:], rank, np.minimum(to_end[a], 99)]
    return np.column_stack(columns).astype(np.float32)


def _hollow(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The inside of the solid blacks less a rim, the thin light lines that cross them, and the width of the rim."""
    mask = _stroke_mask(ink)
    depth = _depth(mask)
    ridge = depth[skeletonize(mask)]
    width = 2 * max(float(np.percentile(ridge, 45)) if ridge.size else 0, 1.5)
    dark = (ink > 0.62).astype(np.uint8)
    thick = cv2.morphologyEx(dark, cv2.MORPH_OPEN, disc(width * 0.9 + 2))
    light = (cv2.morphologyEx(thick, cv2.MORPH_CLOSE, disc(min(width * 0.6 + 1, 6))) > dark) & (ink < 0.5)
    depth = _depth(dark | light)
    count, part, stats, _ = cv2.connectedComponentsWithStats((depth > width).astype(np.uint8))
    deepest = np.zeros(count, np.float32)
    np.maximum.at(deepest, part[part > 0], depth[part > 0])
    # A pupil is a solid, but an outline of the same thickness is one heavy stroke.
    compact = stats[:, 2:4].max(axis=1) < 5 * deepest
    deep = depth > np.where(compact, 1.3 * width + 3, max(1.3 * width + 3, 12))[part]
    inside = (part > 0) & (_depth(~deep) < 2 * width + 14)
    # A thin rim keeps a solid's outline at its edge, where lineless art has it too, however heavy the pen.
    rim = min(width, 4.5)
    inside = (_depth(~inside) <= width - rim) & (depth > rim)
    return inside, light & (cv2.dilate(inside.astype(np.uint8), disc(rim)) > 0), rim


def dissect(picture: np.ndarray, ink: np.ndarray) -> Sheet:
    """The sheet of a picture and its drawing; ink is (H, W) float32 in 0..1. All its strokes rank below 0.5."""
    drawn = ink[ink > 0.1]
    ink = (ink / (np.percentile(drawn, 98) if drawn.size else 1)).clip(0, 1).astype(np.float32)
    large = resized(ink, 2).clip(0, 1)
    inside, light, width = _hollow(large)
    strokes_only = np.where(light, 1, np.where(inside, 0, large)).astype(np.float32)
    strokes = centre_lines(_stroke_mask(strokes_only), strokes_only)
    strokes[:, st.RANK] *= 0.42
    own = np.maximum(ink * (1 - _halved(inside)), _halved(light))
    solid = ink * _halved(cv2.dilate(inside.astype(np.uint8), disc(width + 2)))
    figure = _figure(ink)
    return Sheet(picture, strokes, to_bytes(own), to_bytes(solid), figure, ~figure, np.zeros_like(figure))


def _figure(ink: np.ndarray) -> np.ndarray:
    """Everything but the large stretches of paper that reach the edge."""
    walls = cv2.dilate((ink > 0.2).astype(np.uint8), disc(3))
    _, part, stats, _ = cv2.connectedComponentsWithStats(1 - walls, connectivity=4)
    rim = np.unique(np.concatenate([part[0], part[:, 0], part[:, -1]]))
    outside = np.isin(part, rim[(rim > 0) & (stats[rim, cv2.CC_STAT_AREA] > 0.04 * ink.size)])
    return 255 - cv2.dilate(outside.astype(np.uint8), disc(4)) * 255
