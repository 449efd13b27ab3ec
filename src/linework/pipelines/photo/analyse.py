"""Looks at a photo, at a scale that the photo alone sets. Nothing here depends on the style."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from linework.imaging.resizing import resized
from linework.imaging.strokes.valleys import edge_strength, valleys
from linework.pipelines.photo.closeups import CloseUp, close_ups, face_mask
from linework.pipelines.photo.parsing import parse
from linework.pipelines.stages import LINES, PLANE
from linework.runtime.model import Device, Model

WORKING_SIZE = 704  # the square root of the area
VALLEY_STEPS = 50  # of a byte, for each unit of `valleys`
_MOST_ZOOM = 2.2  # an icon has no room for the lines of a larger picture


@dataclass(frozen=True, eq=False)
class Analysis:
    """The planes are uint8, at the working scale. All but the first three are probability maps."""

    shape: tuple[int, ...]  # of the photo
    close_ups: tuple[CloseUp, ...]
    grey: np.ndarray = field(metadata=PLANE)
    edges: np.ndarray = field(metadata=PLANE)
    valleys: np.ndarray = field(metadata=LINES)
    contours: np.ndarray = field(metadata=LINES)
    subject: np.ndarray = field(metadata=PLANE)
    texture: np.ndarray = field(metadata=PLANE)  # grass, foliage, ground and water
    living: np.ndarray = field(metadata=PLANE)  # people and animals
    skin: np.ndarray = field(metadata=PLANE)  # faces included
    face: np.ndarray = field(metadata=PLANE)
    hair: np.ndarray = field(metadata=PLANE)

    @property
    def zoom(self) -> float:
        """Working pixels for each of the photo's."""
        return max(self.grey.shape) / max(self.shape[:2])


def analyse(model: Model, device: Device, photo: np.ndarray) -> Analysis:
    colour = resized(photo, min(WORKING_SIZE / (photo.shape[0] * photo.shape[1]) ** 0.5, _MOST_ZOOM))
    (parts, objects), masks = parse(model, device, colour)
    size, grey, face = colour.shape[1::-1], cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), face_mask(masks)
    planes = {name: masks[name] for name in ("texture", "hair")}
    # Where nothing is surely the subject, the likeliest thing is.
    likeliest = np.clip(cv2.blur(masks["subject"], (9, 9)).max(), 120, 235)
    planes["subject"] = cv2.convertScaleAbs(masks["subject"], alpha=235 / likeliest)
    planes |= {"face": face, "skin": cv2.add(face, masks["skin"]), "living": ~cv2.add(masks["other"], masks["texture"])}
    planes = {name: cv2.resize(plane, size) for name, plane in planes.items()}
    depth = valleys(grey, planes["hair"])
    contours = cv2.resize(cv2.addWeighted(parts, 0.6, objects, 0.4, 0), size, interpolation=cv2.INTER_CUBIC)
    # A landscape has no clear contours, and then its faint ones are all there is to hold the drawing together.
    contours = cv2.convertScaleAbs(contours, alpha=130 / np.clip(np.percentile(contours[::3, ::3], 99.5), 75, 130))
    # Hair has no sharp edge, and an artist draws one smooth line through its fringe.
    fringe = cv2.resize(cv2.blur(cv2.dilate(masks["hair"], None, iterations=2), (3, 3)), size)
    fringe = cv2.multiply(fringe, np.interp(cv2.mean(masks["hair"])[0] / 255, (0.005, 0.06), (0.3, 1)))
    smooth = cv2.convertScaleAbs(cv2.GaussianBlur(contours, (15, 15), 3.2), alpha=1.5)
    contours = cv2.add(cv2.multiply(contours, ~fringe, scale=1 / 255), cv2.multiply(smooth, fringe, scale=1 / 255))
    # The edge of the subject's mask is coarse, but it carries the outline across places without contrast.
    rim = cv2.morphologyEx(cv2.blur(planes["subject"], (5, 5)), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    return Analysis(
        photo.shape,
        tuple(close_ups(model, device, photo, masks)),
        grey,
        cv2.max(edge_strength(colour), fringe),
        cv2.addWeighted(depth, VALLEY_STEPS, depth, 0, 0, dtype=cv2.CV_8U),
        cv2.add(contours, cv2.multiply(rim, ~contours, scale=0.2 / 255)),
        **planes,
    )
