"""Orientation fields, and line integral convolution along them."""

import cv2
import numpy as np

from linework.imaging.texture import paper_texture

_STRAND_WIDTHS = (1.3, 3.0)
_REACHES = (7, 6, 5, 4, 3)  # unequal, or a pattern with the period of the samples would survive


def structure_tensor(plane: np.ndarray, scale: float, side: int = 0) -> np.ndarray:
    """(H, W, 3): the structure tensor of a float32 plane, with a Gaussian of this scale and optional kernel side."""
    gx, gy = cv2.Scharr(plane, -1, 1, 0), cv2.Scharr(plane, -1, 0, 1)
    return cv2.GaussianBlur(cv2.merge([gx * gx, gx * gy, gy * gy]), (side, side), scale)


def orientation_field(structure: np.ndarray, floor: float = 1e-4) -> tuple[np.ndarray, np.ndarray]:
    """The coherence of the local orientation, 0..1, and the angle along it. `floor` damps flat areas."""
    xx, xy, yy = cv2.split(structure)
    aligned, double_angle = cv2.cartToPolar(yy - xx, -2 * xy)
    return aligned / (xx + yy + floor), double_angle / 2


def line_integral_convolution(image: np.ndarray, reach: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """The float32 image, averaged at each pixel along a straight line that goes this far to either side."""
    step, flags = cv2.merge(cv2.polarToCart(reach, angle)), cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    total = image.copy()
    for thirds in (-3, -2, -1, 1, 2, 3):
        total += cv2.remap(image, step * (thirds / 3), None, flags, None, cv2.BORDER_REPLICATE)
    return total / 7


def with_strands(photo: np.ndarray) -> np.ndarray:
    """(H, W, 6) uint8: the photo, the paper texture, and fine and broad streaks along the photo's orientation field.

    Dark hair has too little contrast for a network to find strokes in, so the streaks offer it some.
    """
    half = cv2.cvtColor(cv2.pyrDown(photo), cv2.COLOR_RGB2GRAY)
    fine = structure_tensor(np.log(half + np.float32(12)), 1)
    fine /= (fine[..., :1] + fine[..., 2:] + 0.1) ** 0.75  # so that a strong edge does not overrule the grain beside it
    _, angle = orientation_field(cv2.GaussianBlur(fine, (0, 0), 4) + 0.6 * cv2.GaussianBlur(fine, (0, 0), 12))
    planes = [grain := paper_texture(0, 0, half.shape)]
    for width in _STRAND_WIDTHS:
        streaks = cv2.GaussianBlur(grain.astype(np.float32), (0, 0), width / 2)
        for reach in _REACHES:
            streaks = line_integral_convolution(streaks, np.full_like(angle, reach), angle)
            streaks -= 0.8 * cv2.GaussianBlur(streaks, (0, 0), width)
        streaks -= cv2.GaussianBlur(streaks, (0, 0), 2 * width)
        spread = np.sqrt(cv2.blur(streaks**2, (13, 13)).clip(1e-12))
        planes.append((128 + 50 * streaks / spread).clip(0, 255).astype(np.uint8))
    return np.dstack([photo, cv2.resize(cv2.merge(planes), photo.shape[1::-1], interpolation=cv2.INTER_CUBIC)])
