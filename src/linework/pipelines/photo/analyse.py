"""Looks at a photo, at a scale that the photo alone sets. Nothing here depends on the style."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from linework.imaging.components import disc
from linework.imaging.resizing import resized
from linework.imaging.strokes.valleys import with_locks
from linework.pipelines.photo.closeups import CloseUp, close_ups, face_mask
from linework.pipelines.photo.parsing import parse
from linework.pipelines.stages import LINES, PLANE
from linework.runtime.model import Device, Model

WORKING_SIZE = 704  # the square root of the area
_MOST_ZOOM = 2.2  # an icon has no room for the lines of a larger picture
_BY_CONTRAST = np.interp(np.arange(256), (1, 7), (0, 255)).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Analysis:
    """The planes are uint8, at the working scale. All but the first two are probability maps."""

    shape: tuple[int, ...]  # of the photo
    close_ups: tuple[CloseUp, ...]
    grey: np.ndarray = field(metadata=PLANE)
    ink: np.ndarray = field(metadata=LINES)  # the inker's own drawing
    contours: np.ndarray = field(metadata=LINES)
    subject: np.ndarray = field(metadata=PLANE)
    texture: np.ndarray = field(metadata=PLANE)  # grass, foliage, ground and water
    living: np.ndarray = field(metadata=PLANE)  # people and animals
    skin: np.ndarray = field(metadata=PLANE)  # faces included
    face: np.ndarray = field(metadata=PLANE)
    heads: np.ndarray = field(metadata=PLANE)  # those so small that their close-ups draw them whole
    mouth: np.ndarray = field(metadata=PLANE)
    hair: np.ndarray = field(metadata=PLANE)
    fringe: np.ndarray = field(metadata=PLANE)  # the hair and its surroundings, where a line need not follow the ink

    @property
    def zoom(self) -> float:
        """Working pixels for each of the photo's."""
        return max(self.grey.shape) / max(self.shape[:2])


def _with_open_shadows(colour: np.ndarray) -> np.ndarray:
    """The inker draws little in the dark, so a dark photo is lightened until its median is nearer mid-grey."""
    median = np.clip(np.median(colour[::8, ::8]), 1, 200)
    gamma = np.clip(np.log(115 / 255) / np.log(median / 255), 0.55, 0.85)
    return cv2.LUT(colour, np.rint(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))


def _lay_head(face: CloseUp, zoom: float, ink: np.ndarray, contours: np.ndarray, heads: np.ndarray) -> None:
    """Puts a small head's close-up into the maps, so that its outline has a nose and a chin, and marks its place."""
    part, inside = face.window.laid(face.inside, heads, zoom)
    np.maximum(part, inside, out=part)
    reach = disc(round(len(face.ink) / (face.window.side * zoom)) | 1)  # so that lines are no fainter when reduced
    share = inside / np.float32(255)
    for plane, own in ((ink, face.ink), (contours, face.contours)):
        part, laid = face.window.laid(cv2.dilate(own, reach), plane, zoom)
        part[:] = part * (1 - share) + laid * share


def analyse(model: Model, device: Device, photo: np.ndarray) -> Analysis:
    colour = resized(photo, min(WORKING_SIZE / (photo.shape[0] * photo.shape[1]) ** 0.5, _MOST_ZOOM))
    (ink, parts, objects), masks = first = parse(model, device, _with_open_shadows(colour))
    size, grey, face = colour.shape[1::-1], cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), face_mask(masks)
    planes = {name: masks[name] for name in ("texture", "hair", "mouth")}
    # Where nothing is surely the subject, the likeliest thing is.
    likeliest = np.clip(cv2.blur(masks["subject"], (9, 9)).max(), 120, 235)
    planes["subject"] = cv2.convertScaleAbs(masks["subject"], alpha=235 / likeliest)
    planes |= {"face": face, "skin": cv2.add(face, masks["skin"]), "living": ~cv2.add(masks["other"], masks["texture"])}
    planes = {name: cv2.resize(plane, size) for name, plane in planes.items()}
    contours = cv2.addWeighted(parts, 0.6, objects, 0.4, 0)
    # A landscape has no clear contours, and then its faint ones are all there is to hold the drawing together.
    contours = cv2.convertScaleAbs(contours, alpha=130 / np.clip(np.percentile(contours[::3, ::3], 99.5), 75, 130))
    # Hair has no sharp edge, and an artist draws one smooth line through its fringe.
    fringe = cv2.resize(cv2.blur(cv2.dilate(masks["hair"], None, iterations=2), (3, 3)), size)
    fringe = cv2.multiply(fringe, np.interp(cv2.mean(masks["hair"])[0] / 255, (0.005, 0.06), (0.3, 1)))
    smooth = cv2.convertScaleAbs(cv2.GaussianBlur(contours, (15, 15), 3.2), alpha=1.5)
    contours = cv2.add(cv2.multiply(contours, ~fringe, scale=1 / 255), cv2.multiply(smooth, fringe, scale=1 / 255))
    # The edge of the subject's mask is coarse, but it carries the outline across places without contrast.
    rim = cv2.morphologyEx(cv2.blur(planes["subject"], (5, 5)), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    # So does the edge of a face's along a soft hairline.
    hairline = cv2.morphologyEx(
        cv2.resize(cv2.blur(face, (3, 3)), size), cv2.MORPH_GRADIENT, np.ones((15, 15), np.uint8)
    )
    rim = cv2.max(rim, cv2.multiply(hairline, fringe, scale=1.6 / 255))
    contours = cv2.add(contours, cv2.multiply(rim, ~contours, scale=0.2 / 255))
    # A step of two or three grey levels is only a block of a compressed file.
    contrast = cv2.morphologyEx(colour, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))
    is_real = cv2.LUT(np.maximum.reduce(cv2.split(contrast)), _BY_CONTRAST)
    ink, contours = (cv2.multiply(plane, is_real, scale=1 / 255) for plane in (ink, contours))
    faces, planes["heads"] = tuple(close_ups(model, device, photo, first)), np.zeros_like(ink)
    for small in (each for each in faces if each.is_small):
        _lay_head(small, max(size) / max(photo.shape[:2]), ink, contours, planes["heads"])
    return Analysis(
        photo.shape, faces, grey, with_locks(ink, grey, planes["hair"]), contours=contours, fringe=fringe, **planes
    )
