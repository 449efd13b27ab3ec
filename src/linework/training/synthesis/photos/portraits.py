"""Line drawings for studio portraits, from their landmarks and the teacher."""

import json
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from linework.pipelines.portrait.faces import Face
from linework.training.synthesis import strokes as st
from linework.training.synthesis.photos.mouths import smile
from linework.training.synthesis.photos.teacher import Teacher, creases, strands
from linework.training.synthesis.sheet import Sheet, disc, own_ink, to_bytes

# Curves of the 189-point WebMorph template: points, stroke width, rank.
_EYES = [[18, 19, 20, 21, 22, 30, 29, 28], [23, 24, 25, 26, 27, 33, 32, 31]]
_IRISES = [[2, 3, 4, 5, 6, 7, 8, 9, 2], [10, 11, 12, 13, 14, 15, 16, 17, 10]]
_MOUTH = [87, 88, 89, 90, 91, 92, 93, 108, 107, 106, 105, 104]
_OUTER_LIPS, _SHUT_LIPS = [_MOUTH[:7], [87, 104, 105, 106, 107, 108, 93]], [87, 94, 95, 96, 97, 98, 93]
_EARS = [[109, 115, 116, 117, 118, 119, 111], [112, 120, 121, 122, 123, 124, 114]]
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
    ([176, 177, 178], 1.1, 0.65),  # chin crease
]


def _curve(points: np.ndarray) -> np.ndarray:
    run = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T) ** 0.5 + 1e-3)])
    return make_interp_spline(run, points, k=2)(np.linspace(0, run[-1], 12 * len(points)))


def _area(points: np.ndarray, shape: tuple[int, ...], grow: float = 0) -> np.ndarray:
    mask = cv2.fillPoly(np.zeros(shape[:2], np.uint8), [np.rint(points).astype(np.int32)], 1)
    return (cv2.dilate if grow > 0 else cv2.erode)(mask, disc(abs(grow))) > 0


def _outline(mask: np.ndarray) -> np.ndarray:
    return max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=cv2.contourArea)


def _clear_of(strokes: np.ndarray, others: np.ndarray, shape: tuple[int, ...], gap: float) -> np.ndarray:
    """The parts of the strokes that keep their distance from the others, without the fragments left over."""
    taken = cv2.dilate((st.probability_map(others, shape)[0] > 128).astype(np.uint8), disc(gap))
    clear = (st.probability_map(strokes[st.under(strokes, taken) == 0], shape)[0] > 100).astype(np.uint8)
    _, piece, stats, _ = cv2.connectedComponentsWithStats(clear)
    kept = clear & (stats[:, 2:4].max(axis=1) > 13)[piece]
    return strokes[st.under(strokes, cv2.dilate(kept, disc(gap))) > 0]  # grown back, so that one still meets another


def _chest(marks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return _area(np.array([*marks[[145, 157]], (marks[157, 0] + 90, shape[0]), (marks[145, 0] - 90, shape[0])]), shape)


def _figure_mask(photo: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Where the person is, against a plain backdrop: (H, W) uint8."""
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
    head = _area(marks[_JAW + _HAIRLINE[::-1]], photo.shape)
    known = head | _area(neck, photo.shape, -4) | _chest(marks, photo.shape)
    rough = cv2.morphologyEx(((difference > 26) | known).astype(np.uint8), cv2.MORPH_CLOSE, disc(4))
    rough[-1] = 1
    filled = cv2.fillPoly(np.zeros_like(rough), [_outline(rough)], 255)
    return to_bytes((cv2.GaussianBlur(filled, (0, 0), 2.2) / 255 - 0.6) * 4 + 0.5)


def _smooth_outline(mask: np.ndarray, width: float) -> np.ndarray:
    """Strokes round the mask, except along the picture's edge."""
    path = gaussian_filter1d(_outline(mask)[:, 0].astype(np.float32), 4, axis=0, mode="wrap")
    strokes = st.along(path, width, 1, 0, closed=True)
    inner = np.pad(np.ones((mask.shape[0] - 6, mask.shape[1] - 6), bool), 3)
    return strokes[st.under(strokes, inner)]


def _carried(marks: np.ndarray, neutral: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """Landmarks moved by optical flow to another photo of the same person."""
    a, b = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (neutral, photo))
    # Optical flow fails if the head has moved far, so the eyes and nose are matched first.
    left, top, width, height = cv2.boundingRect(marks[[71, 73, 80, 82, 55]])
    match = cv2.matchTemplate(b, a[top : top + height, left : left + width], cv2.TM_CCOEFF_NORMED)
    shift = np.subtract(cv2.minMaxLoc(match)[3], (left, top))
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    x, y = np.rint(marks).astype(int).clip(0, len(a) - 1).T
    rest = flow.calc(a, np.roll(b, -shift, (1, 0)), None)
    return marks + shift.astype(np.float32) + cv2.GaussianBlur(rest, (0, 0), 2)[y, x]


def landmarks(folder: Path) -> dict[str, np.ndarray]:
    """Each person's (189, 2) points in `neutral/`, by file name."""
    points = json.loads((folder / "landmarks.json").read_bytes())["landmarks"]
    return {Path(name).name: np.array(marks, np.float32) for name, marks in points.items()}


def regions(photo: np.ndarray, neutral: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, Face]:
    """(H, W, 3) uint8 masks of the inner face, the whole person and the features; and where the face is."""
    marks = marks if photo is neutral else _carried(marks, neutral, photo)
    parts = ([71, 73, 76, 22, 29, 18], [77, 79, 82, 27, 32, 23], [51, 62, 63, 55, 68, 67, 57], _MOUTH)
    features = np.any([_area(cv2.convexHull(marks[points])[:, 0], photo.shape, 6) for points in parts], axis=0)
    face = _area(marks[_JAW + _HAIRLINE[::-1]], photo.shape)
    eyes, mouth = (complex(*marks[points].mean(axis=0)) for points in ([0, 1], [87, 93]))
    masks = np.dstack([face * 255, _figure_mask(photo, marks), features * 255]).astype(np.uint8)
    return masks, Face((eyes + mouth) / 2, mouth - eyes)


def _bare_face(photo: np.ndarray, marks: np.ndarray, texture: np.ndarray) -> np.ndarray:
    """(H, W) uint8, 0 or 1: the face less the hair that lies on it. A beard counts as face."""
    shape, outline = photo.shape[:2], _curve(marks[[*_JAW, *_HAIRLINE[::-1], _JAW[0]]])
    light, red, _ = cv2.split(cv2.cvtColor(cv2.medianBlur(photo, 3), cv2.COLOR_RGB2Lab))
    clues = cv2.merge([light, cv2.convertScaleAbs(red, alpha=5, beta=-600), cv2.convertScaleAbs(texture, alpha=12)])
    rows = np.arange(shape[0])[:, None]
    above_ears, below_ears = rows < marks[[109, 112], 1].min() - 10, rows > marks[[110, 113], 1].mean() + 8
    face, core = _area(outline, shape), _area(cv2.convexHull(marks[[73, 80, 93, 87]])[:, 0], shape)
    labels = np.where(face, cv2.GC_PR_FGD, np.where(_area(outline, shape, 10) & above_ears, cv2.GC_PR_BGD, cv2.GC_BGD))
    labels = np.where(core | face & below_ears, cv2.GC_FGD, labels).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(_area(outline, shape, 22).view(np.uint8))
    head = np.s_[top : top + int(0.68 * height), left : left + width]
    cv2.setRNGSeed(0)
    labels[head] = cv2.grabCut(clues[head].copy(), labels[head].copy(), None, None, None, 3, cv2.GC_INIT_WITH_MASK)[0]
    rough = cv2.morphologyEx(labels & 1, cv2.MORPH_OPEN, disc(3))
    return cv2.fillPoly(np.zeros_like(rough), [_outline(cv2.morphologyEx(rough, cv2.MORPH_CLOSE, disc(5)))], 1)


def _ears(photo: np.ndarray, marks: np.ndarray, face: np.ndarray) -> list[np.ndarray]:
    """The rims of the ears that hair does not hide."""
    red = cv2.cvtColor(photo, cv2.COLOR_RGB2Lab)[..., 1].astype(int) - 128
    rims = [_curve(marks[points]) for points in _EARS]
    insides = [red[_area(rim, photo.shape, -1) & (face == 0)] for rim in rims]
    skin = 0.6 * np.median(red[face > 0])
    return [rim for rim, inside in zip(rims, insides, strict=True) if len(inside) > 80 and (inside > skin).mean() > 0.5]


def _features(photo: np.ndarray, marks: np.ndarray, at_rest: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The strokes of eyes, nose and mouth; where the irises are; and where no other stroke may go."""
    shape = photo.shape[:2]
    if marks is at_rest:
        outer, inner = [_curve(marks[points]) for points in _OUTER_LIPS], [_curve(marks[_SHUT_LIPS])]
    else:
        outer, inner = smile(photo, marks, at_rest)
    parts = [st.along(_curve(marks[points]), width, 1, rank) for points, width, rank in _FEATURES]
    parts += [st.along(lip, 1.25, 1, 0.25) for lip in outer]
    parts += [st.along(lip, 2.3 - len(inner) * 0.3, 1, 0) for lip in inner]
    irises, taken = np.zeros(shape, np.float32), _area(np.concatenate([outer[0], outer[1][::-1]]), shape, 3)
    for eye, iris in zip(_EYES, _IRISES, strict=True):
        opening, ring = _area(marks[eye], shape), _curve(marks[iris])
        pupil = ring.mean(axis=0) + (ring - ring.mean(axis=0)) * 0.27
        rings = np.concatenate([st.along(ring, 1.4, 1, 0.1), st.along(pupil, 2.2, 1, 0.36, closed=True)])
        parts.append(rings[st.under(rings, opening)])
        irises[opening & _area(ring, shape)] = 1
    for points in ([71, 73, 76, 22, 29, 18], [77, 79, 82, 27, 32, 23], [50, 62, 63, 55, 68, 67, 56]):
        taken |= _area(cv2.convexHull(marks[points])[:, 0], shape, 4)
    return np.concatenate(parts), to_bytes(cv2.GaussianBlur(irises, (0, 0), 0.7)), taken


def portrait(photo: np.ndarray, neutral: np.ndarray, at_rest: np.ndarray, teacher: Teacher) -> Sheet:
    """The landmarks `at_rest` belong to `neutral`. If `photo` is another picture of the person, it is a smile."""
    shape, grey = photo.shape[:2], cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    marks = at_rest if photo is neutral else _carried(at_rest, neutral, photo)
    texture = cv2.blur(cv2.absdiff(grey, cv2.medianBlur(grey, 5)).astype(np.float32), (7, 7))
    figure, face = _figure_mask(photo, marks), _bare_face(photo, marks, texture)
    features, irises, taken = _features(photo, marks, at_rest)
    drawn = np.concatenate([features, _smooth_outline(face, 1.7)])
    skin = (face > 0) | _area(marks[[125, 133, 157, 145]], shape, 4) | _chest(marks, shape)
    ears, grown = _ears(photo, marks, face), cv2.dilate(face, disc(1))
    for rim in ears:
        root = (rim[0] + rim[-1]) / 2
        ear = [st.along(rim, 1.7, 1, 0), st.along(root + (rim[10:-22] - root) * (0.55, 0.72), 1.2, 1, 0.38)]
        drawn = np.concatenate([drawn, *(each[st.under(each, grown) == 0] for each in ear)])
        skin |= _area(rim, shape)
        taken |= _area(rim, shape, 2)
    drawn = np.concatenate([drawn, _clear_of(_smooth_outline(figure // 128, 1.9), drawn, shape, 4)])
    taken |= (cv2.erode(figure, disc(2)) < 128) | (cv2.morphologyEx(face, cv2.MORPH_GRADIENT, disc(6)) > 0)

    above_ears = np.arange(shape[0])[:, None] < marks[110, 1]
    hair = (figure > 127) & ~skin & (above_ears | (cv2.medianBlur(grey, 9) < 110) & (texture > 1))
    hair = cv2.morphologyEx(hair.astype(np.uint8), cv2.MORPH_OPEN, disc(2))
    contours, grooves = teacher.contours(photo), creases(photo)
    cheeks = (face > 0) & (abs(np.arange(shape[1]) - marks[55, 0]) > 0.7 * (marks[1, 0] - marks[0, 0]))
    contours[:, st.RANK] = 0.8 * contours[:, st.RANK] + 0.25 * st.under(contours, cheeks)  # mostly edges of shade
    grooves[:, st.RANK] = 0.2 + 0.5 * grooves[:, st.RANK]
    # The teacher is unreliable inside hair, so only the hair's edge is kept.
    contours = contours[~st.under(contours, taken) & (st.under(contours, cv2.erode(hair, disc(4))) == 0)]
    grooves = grooves[~st.under(grooves, taken) & (st.under(grooves, cv2.dilate(hair, disc(3))) == 0)]
    for extra, gap in ((contours, 4), (strands(photo, cv2.erode(hair, disc(2)) > 0), 2), (grooves, 6)):
        drawn = np.concatenate([drawn, _clear_of(extra, drawn, shape, gap)])
    spared = cv2.GaussianBlur(~figure | to_bytes(skin.astype(np.float32)), (0, 0), 1)
    return Sheet(photo, drawn, own_ink(drawn, shape), irises, figure, spared, hair * 255)
