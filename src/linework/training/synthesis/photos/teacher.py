"""Model-made labels for pictures that no artist drew."""

from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file

from linework.imaging.lines.ridges import ridge_mask
from linework.imaging.orientation import orientation_field, structure_tensor
from linework.models.loading import controlnet_aux
from linework.training.synthesis import strokes as st
from linework.training.synthesis.art.dissection import centre_lines


def _ridges(strength: np.ndarray, least: float, shortest: float) -> np.ndarray:
    """Strokes along the ridges of a soft map."""
    strokes = centre_lines(*ridge_mask(strength, least), smoothing=70, shortest=shortest)
    strokes[:, st.WIDTH] = 0.9 + 1.0 * strokes[:, st.TONE]
    strokes[:, st.TONE] = 0.55 + 0.45 * strokes[:, st.TONE]
    return strokes


class Teacher:
    """The MTEED edge detector, thinned to strokes."""

    def __init__(self, weights: Path) -> None:
        self.network = controlnet_aux().teed.ted.TED().eval()
        self.network.load_state_dict(load_file(weights))

    def edges(self, picture: np.ndarray) -> np.ndarray:
        """(H, W) edge probabilities of a uint8 RGB picture whose sides are multiples of 8."""
        with torch.inference_mode():
            outputs = self.network(torch.from_numpy(picture).permute(2, 0, 1)[None].float())
        return torch.stack(outputs).mean(0).sigmoid()[0, 0].numpy()

    def contours(self, picture: np.ndarray) -> np.ndarray:
        height, width = picture.shape[:2]
        size = (max(8, round(width / 8) * 8), max(8, round(height / 8) * 8))
        edges = self.edges(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
        return _ridges(cv2.resize(edges, (width, height), interpolation=cv2.INTER_CUBIC), 0.25, 14)


def _grooves(light: np.ndarray) -> np.ndarray:
    """How surely each pixel lies in a long dark groove, 0..1."""
    y, x = np.mgrid[-15:16, -15:16].astype(np.float32)
    responses = []
    for angle in np.linspace(0, np.pi, 16, endpoint=False):
        lengthwise, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        bells = [np.exp(-0.5 * ((lengthwise / 6) ** 2 + ((across + shift) / 1.7) ** 2)) for shift in (0, -3.5, 3.5)]
        middle, *sides = (cv2.filter2D(light, -1, bell / bell.sum()) for bell in bells)
        # A groove is darker than both its sides, which a mere edge is not.
        responses.append(np.minimum((np.minimum(*sides) - middle) * 3, (sides[0] + sides[1]) / 2 - middle))
    return np.tanh(np.max(responses, axis=0).clip(0) * 14)


def _light(picture: np.ndarray) -> np.ndarray:
    return np.log(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) + 25)


def creases(picture: np.ndarray) -> np.ndarray:
    """Strokes along wrinkles and folds."""
    return _ridges(_grooves(_light(picture)), 0.2, 18)


def strands(picture: np.ndarray, hair: np.ndarray) -> np.ndarray:
    """Long strokes that start in the deepest partings of the hair and follow its flow."""
    light = _light(picture)
    depth = _grooves(light) * hair
    fine = cv2.GaussianBlur(light, (0, 0), 0.8) - cv2.GaussianBlur(light, (0, 0), 3)
    coherence, angle = orientation_field(structure_tensor(fine, 5), 1e-12)
    flow = np.stack([np.cos(angle), np.sin(angle)], axis=-1)
    valley = cv2.GaussianBlur(light, (0, 0), 1.6)
    downhill = -np.stack([cv2.Sobel(valley, -1, x, 1 - x, scale=1 / 8) for x in (1, 0)], axis=-1)
    downhill /= cv2.GaussianBlur(np.hypot(*downhill.transpose(2, 0, 1)), (0, 0), 5)[..., None] + 0.002
    free = np.pad((hair & (coherence > 0.2))[2:-2, 2:-2], 2).astype(np.uint8)

    def follow(point: np.ndarray, heading: np.ndarray) -> list[np.ndarray]:
        path: list[np.ndarray] = []
        while len(path) < 90 and free[pixel := (round(point[1]), round(point[0]))]:
            step, pull = flow[pixel], downhill[pixel].clip(-1, 1)
            if abs(step @ heading) < 0.93:
                break
            heading = step * np.sign(step @ heading)
            point = point + heading + 0.25 * (pull - (pull @ step) * step)  # stays in the darkest part of the parting
            path.append(point)
        return path

    found = [st.NO_STROKES]
    seeds = np.argwhere((depth > 0.12) & (depth == cv2.dilate(depth, np.ones((3, 3), np.uint8))))
    for y, x in sorted(seeds, key=lambda seed: -depth[tuple(seed)]):
        start = np.array([x, y], np.float32)
        path = np.array([*follow(start, -flow[y, x])[::-1], start, *follow(start, flow[y, x])])
        if len(path) > 20:
            rank = 0.66 - 0.35 * depth[y, x] - len(path) / 400
            smooth = cv2.blur(path, (1, 11), borderType=cv2.BORDER_REPLICATE)
            found.append(st.along(smooth, np.array([0.8, 1.5, 1.5, 0.8]), 0.9, rank))
            cv2.polylines(free, [np.rint(path).astype(np.int32)], False, 0, 10)
    return np.concatenate(found)
