"""Line drawings for studio portraits, from their landmarks and the teacher."""

import json
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline

from linework.drawing.faces import Face
from linework.learning.synthesis import strokes as st
from linework.learning.synthesis.sheet import Sheet, disc, to_bytes
from linework.learning.synthesis.teacher import Teacher, creases, strands

# Curves of the 189-point WebMorph template: points, stroke width, rank.
_EYES = [[18, 19, 20, 21, 22, 30, 29, 28], [23, 24, 25, 26, 27, 33, 32, 31]]
_IRISES = [[2, 3, 4, 5, 6, 7, 8, 9, 2], [10, 11, 12, 13, 14, 15, 16, 17, 10]]
_MOUTH = [87, 88, 89, 90, 91, 92, 93, 108, 107, 106, 105, 104]
_JAW = [109, 185, 110, 186, 111, 125, 126, 127, 128, 129, 130, 131, 132, 133, 114, 188, 113, 187, 112]
_HAIRLINE = list(range(134, 145))
_FEATURES = [
    ([18, 19, 20, 21, 22], 2.4, 0.0),  # eyelids
    ([23, 24, 25, 26, 27], 2.4, 0.0),
    ([18, 28, 29, 30, 22], 1.2, 0.15),
    ([23, 31, 32, 33, 27], 1.2, 0.15),
    ([34, 35, 36, 37, 38], 1.1, 0.38),  # creases above and below the eyes
    ([39, 40, 41, 42, 43], 1.1, 0.38),
    ([44, 45, 46], 1.0, 0.7),
    ([47, 48, 49], 1.0, 0.7),
    ([71, 72, 73, 74, 75, 76], 1.5, 0.05),  # eyebrows
    ([77, 78, 79, 80, 81, 82], 1.5, 0.05),
    ([71, 83, 84, 76], 1.4, 0.25),
    ([77, 85, 86, 82], 1.4, 0.25),
    ([51, 52, 53], 1.1, 0.7),  # the sides of the nose, of which an artist draws the shaded one
    ([56, 57, 58, 59], 1.1, 0.42),
    ([61, 62, 63, 64], 1.5, 0.1),  # its wings and base
    ([66, 67, 68, 69], 1.5, 0.1),
    ([65, 179, 180, 55, 181, 182, 70], 1.6, 0.05),
    (_JAW[2:-2], 1.8, 0.0),
    ([176, 177, 178], 1.1, 0.65),  # chin crease
]
_LIPS = [
    ([87, 88, 89, 90, 91, 92, 93], 1.2, 0.3),
    ([87, 94, 95, 96, 97, 98, 93], 2.0, 0.0),
    ([87, 104, 105, 106, 107, 108, 93], 1.3, 0.2),
]


def _curve(points: np.ndarray) -> np.ndarray:
    run = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T) ** 0.5 + 1e-3)])
    return make_interp_spline(run, points, k=2)(np.linspace(0, run[-1], 12 * len(points)))


def _area(points: np.ndarray, shape: tuple[int, ...], grow: float = 0) -> np.ndarray:
    mask = cv2.fillPoly(np.zeros(shape[:2], np.uint8), [np.rint(points).astype(np.int32)], 1)
    return (cv2.dilate if grow > 0 else cv2.erode)(mask, disc(abs(grow))) > 0


def _clear_of(strokes: np.ndarray, others: np.ndarray, shape: tuple[int, ...], gap: float) -> np.ndarray:
    """The parts of the strokes that keep their distance from the others, less any crumbs that leaves."""
    taken = cv2.dilate((st.heat(others, shape)[0] > 128).astype(np.uint8), disc(gap))
    strokes = strokes[st.under(strokes, taken) == 0]
    _, piece, stats, _ = cv2.connectedComponentsWithStats((st.heat(strokes, shape)[0] > 100).astype(np.uint8))
    return strokes[st.under(strokes, piece).astype(bool) & (stats[st.under(strokes, piece), 2:4].max(axis=1) > 13)]


def _sitter(photo: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Where the sitter is, against a plain backdrop: (H, W) uint8."""
    height, width = photo.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32) / height - 0.5
    terms = np.stack([x**i * y**j for i in range(5) for j in range(3)], axis=-1)
    smooth = cv2.GaussianBlur(photo, (0, 0), 1).astype(np.float32)
    backdrop = ((np.abs(x) > 0.36) & (y < 0.2)) | (y < -0.47)
    for _ in range(3):
        fit = np.linalg.lstsq(terms[backdrop][::23], smooth[backdrop][::23], rcond=None)[0]
        miss = smooth - terms @ fit
        difference = np.abs(miss).max(axis=2) + 2 * np.ptp(miss, axis=2)
        backdrop = (difference < 12) & (y < 0.3)
    neck = marks[[126, 132, 157, 145]]
    chest = np.array([marks[145], marks[157], (marks[157, 0] + 90, height), (marks[145, 0] - 90, height)])
    known = _area(marks[_JAW + _HAIRLINE[::-1]], photo.shape) | _area(neck, photo.shape, -4) | _area(chest, photo.shape)
    rough = cv2.morphologyEx(((difference > 26) | known).astype(np.uint8), cv2.MORPH_CLOSE, disc(4))
    rough[-1] = 1
    outline = max(cv2.findContours(rough, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=cv2.contourArea)
    filled = cv2.fillPoly(np.zeros_like(rough), [outline], 255)
    return to_bytes((cv2.GaussianBlur(filled, (0, 0), 2.2) / 255 - 0.6) * 4 + 0.5)


def _silhouette(figure: np.ndarray) -> np.ndarray:
    outline = max(cv2.findContours((figure > 127).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    path = cv2.GaussianBlur(outline[:, 0].astype(np.float32), (1, 21), 0, sigmaY=4)
    strokes = st.along(path, 1.9, 1, 0, closed=True)
    inner = np.pad(np.ones((figure.shape[0] - 6, figure.shape[1] - 6), bool), 3)
    return strokes[st.under(strokes, inner)]


def _carried(marks: np.ndarray, neutral: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """Landmarks moved by optical flow to another photo of the same sitter."""
    a, b = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (neutral, photo))
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    x, y = np.rint(marks).astype(int).clip(0, len(a) - 1).T
    return marks + cv2.GaussianBlur(flow.calc(a, b, None), (0, 0), 2)[y, x]


def _smiling_lips(photo: np.ndarray, marks: np.ndarray) -> list[np.ndarray]:
    """The outer edges of both lips: the arcs between the mouth's corners across which redness falls most."""
    light, red, _ = cv2.split(cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2Lab).astype(np.float32), (0, 0), 1.3))
    corners = []
    for corner, outwards in ((marks[87], -1), (marks[93], 1)):  # each is the darkest spot near where flow put it
        x, y = np.rint(corner + np.array([outwards * 2, -2])).astype(int)
        window = light[y - 7 : y + 8, x - 7 : x + 8] - outwards * 2 * np.arange(15)
        corners.append(np.array([x - 7, y - 7]) + np.unravel_index(window.argmin(), window.shape)[::-1])
    t = np.linspace(0, 1, 40)
    chord = corners[0] + t[:, None] * (corners[1] - corners[0])
    bow = 2.0 * np.exp(-(((t - 0.5) / 0.06) ** 2))

    def best(sags: np.ndarray, outwards: int) -> tuple[np.ndarray, float]:
        arcs = [chord + np.outer(sag * (1 - abs(2 * t - 1) ** 2.1) + bow * (outwards < 0), (0, 1)) for sag in sags]
        spots = (np.rint(arc[6:-6]).astype(int).T for arc in arcs)
        choice = np.argmax([(red[y - 2 * outwards, x] - red[y + 2 * outwards, x]).mean() for x, y in spots])
        return arcs[choice], sags[choice]

    upper, rise = best(np.arange(-14, 4), -1)
    return [upper, best(np.arange(rise + 14, 40), 1)[0]]


def landmarks(folder: Path) -> dict[str, np.ndarray]:
    """Each sitter's (189, 2) points in `neutral/`, by file name."""
    points = json.loads((folder / "landmarks.json").read_bytes())["landmarks"]
    return {Path(name).name: np.array(marks, np.float32) for name, marks in points.items()}


def regions(photo: np.ndarray, neutral: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, Face]:
    """(H, W, 3) uint8 masks of the inner face, the whole sitter and the features; and where the face is."""
    marks = marks if photo is neutral else _carried(marks, neutral, photo)
    parts = ([71, 73, 76, 22, 29, 18], [77, 79, 82, 27, 32, 23], [51, 62, 63, 55, 68, 67, 57], _MOUTH)
    features = np.any([_area(cv2.convexHull(marks[points])[:, 0], photo.shape, 6) for points in parts], axis=0)
    face = _area(marks[_JAW + _HAIRLINE[::-1]], photo.shape)
    eyes, mouth = (complex(*marks[points].mean(axis=0)) for points in ([0, 1], [87, 93]))
    masks = np.dstack([face * 255, _sitter(photo, marks), features * 255]).astype(np.uint8)
    return masks, Face((eyes + mouth) / 2, mouth - eyes)


def portrait(photo: np.ndarray, neutral: np.ndarray, marks: np.ndarray, teacher: Teacher) -> Sheet:
    """`marks` belong to `neutral`. If `photo` is another picture of the sitter, it is taken to be smiling."""
    shape = photo.shape[:2]
    curves = _FEATURES + _LIPS
    if photo is not neutral:
        marks, curves = _carried(marks, neutral, photo), _FEATURES
    parts = [st.along(_curve(marks[points]), width, 1, rank) for points, width, rank in curves]
    lips = [] if photo is neutral else _smiling_lips(photo, marks)
    parts += [st.along(lip, 1.3, 1, 0.25) for lip in lips]
    solid = np.zeros(shape, np.float32)
    for eye, iris in zip(_EYES, _IRISES, strict=True):
        opening, ring = _area(marks[eye], shape), st.along(_curve(marks[iris]), 1.4, 1, 0.1)
        parts.append(ring[st.under(ring, opening)])
        solid[opening & _area(_curve(marks[iris]), shape)] = 1

    figure = _sitter(photo, marks)
    drawn = np.concatenate(parts)
    drawn = np.concatenate([drawn, _clear_of(_silhouette(figure), drawn, shape, 3)])
    spoken_for = figure < 128
    for points in ([71, 73, 76, 22, 29, 18], [77, 79, 82, 27, 32, 23], [50, 62, 63, 55, 68, 67, 56]):
        spoken_for |= _area(cv2.convexHull(marks[points])[:, 0], shape, 4)
    spoken_for |= cv2.dilate(st.heat(st.along(_curve(marks[_JAW[4:-4]]), 1, 1, 0), shape)[0], disc(8)) > 128
    if photo is neutral:
        spoken_for |= _area(marks[_MOUTH], shape, 2)

    contours, grooves = teacher.contours(photo), creases(photo)
    contours[:, st.RANK] *= 0.8
    grooves[:, st.RANK] = 0.2 + 0.5 * grooves[:, st.RANK]
    face = _area(marks[_JAW + _HAIRLINE[::-1]], shape, 7)
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    texture = cv2.blur(cv2.absdiff(grey, cv2.medianBlur(grey, 5)), (9, 9))
    hair = (cv2.erode(figure, disc(2)) > 127) & ~spoken_for & (texture > np.where(face, 4, 1))
    hair &= (cv2.medianBlur(grey, 9) < np.where(face, 70, 110)) | (np.arange(shape[0])[:, None] < marks[109, 1]) & ~face
    hair &= ~_area(marks[115:120], shape, 5) & ~_area(marks[120:125], shape, 5)
    hair = cv2.morphologyEx(hair.astype(np.uint8), cv2.MORPH_OPEN, disc(3))
    # Inside hair the teacher wanders, so it keeps only the hair's edge.
    contours = contours[st.under(contours, cv2.erode(hair, disc(6))) == 0]
    grooves = grooves[st.under(grooves, cv2.dilate(hair, disc(3)) | _area(marks[_MOUTH], shape, 4)) == 0]
    if lips:
        in_mouth = st.under(contours, _area(np.concatenate([lips[0], lips[1][::-1]]), shape, -1))
        drawn = np.concatenate([drawn, _clear_of(contours[in_mouth], drawn, shape, 1)])
    for extra, gap in ((contours, 4), (strands(photo, hair > 0), 3), (grooves, 6)):
        drawn = np.concatenate([drawn, _clear_of(extra[~st.under(extra, spoken_for)], drawn, shape, gap)])
    ink = st.inked(drawn[drawn[:, st.RANK] < 0.6], shape)
    skin = _area(marks[_JAW + _HAIRLINE[::-1]], shape) | _area(marks[[125, 133, 157, 184, 183, 145]], shape, 4)
    skin |= _area(marks[115:120], shape, 5) | _area(marks[120:125], shape, 5)
    spared = cv2.GaussianBlur(~figure | to_bytes((skin & (hair == 0)).astype(np.float32)), (0, 0), 1)
    return Sheet(photo, drawn, to_bytes(ink), to_bytes(cv2.GaussianBlur(solid, (0, 0), 0.7)), figure, spared)
