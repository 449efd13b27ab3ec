"""How near a drawing is to an artist's, by the papers' protocol: grey, at 256 x 256."""

import numpy as np
import timm
import torch
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize
from torch.nn import functional

from linework.errors import NoFaceError
from linework.extractor import Extractor
from linework.models.loading import fetching
from linework.models.perceptual import shared_lpips
from linework.runtime.inputs import squared

RELIABLE_FROM = 2048  # with fewer pictures than features, the covariances are degenerate
_MODEL = "inception_v3.tv_in1k"
_TOLERANCE = 2  # pixels, between centre lines


def drawn_or_blank(extractor: Extractor, picture: np.ndarray) -> np.ndarray:
    """A face that is not found counts as a blank drawing."""
    try:
        return extractor(picture)
    except NoFaceError:
        return np.full(picture.shape[:2], 255, np.uint8)


def page(drawing: np.ndarray | Image.Image) -> np.ndarray:
    """An image or an (H, W) uint8 drawing as every score takes it: (256, 256) float32, 1 for paper."""
    grey = np.asarray(drawing.convert("L")) if isinstance(drawing, Image.Image) else drawing
    return squared(grey) / np.float32(255)


def psnr(a: np.ndarray, b: np.ndarray) -> float:
    """In dB, from differences that do not wrap around. Equal pages get 100."""
    return float(-10 * np.log10(max(np.square(a - b).mean(), 1e-10)))


def line_f1(a: np.ndarray, b: np.ndarray) -> float:
    """The harmonic mean of the shares of each page's centre lines that lie near the other's."""
    lines = [skeletonize(ink > max(0.08, np.percentile(ink, 99.5) / 4)) for ink in (1 - a, 1 - b)]
    if not all(each.any() for each in lines):
        return 0.0
    x, y = (np.mean(ndimage.distance_transform_edt(~there)[here] <= _TOLERANCE) for here, there in (lines, lines[::-1]))
    return float(2 * x * y / (x + y)) if x + y else 0.0


def score(drawing: np.ndarray | Image.Image, truth: np.ndarray | Image.Image) -> tuple[float, float]:
    """LPIPS and line F1."""
    ours, true = page(drawing), page(truth)
    return shared_lpips(torch.device("cpu")).to(true, [ours])[0], line_f1(ours, true)


class Inception:
    """Features for the Fréchet distance. The weights are torchvision's, so it is no published FID."""

    def __init__(self, device: torch.device) -> None:
        with fetching(f"timm/{_MODEL}"):
            self._model = timm.create_model(_MODEL, pretrained=True, num_classes=0).eval().to(device)
        self._device = device

    def __call__(self, pages: list[np.ndarray]) -> np.ndarray:
        """(N, 2048) features of pages in 0..1."""
        grey = functional.interpolate(torch.from_numpy(np.stack(pages))[:, None].to(self._device), 299, mode="bilinear")
        with torch.inference_mode():
            return self._model((grey * 2 - 1).expand(-1, 3, -1, -1)).cpu().numpy()


def frechet(a: np.ndarray, b: np.ndarray) -> float | None:
    """Between two (N, features) samples; None for a single picture."""
    if min(len(a), len(b)) < 2:
        return None
    # With covariances R'R, the trace of the root of their product is the nuclear norm of Ra Rb'.
    centred = ((x - x.mean(axis=0, dtype=float)) / (len(x) - 1) ** 0.5 for x in (a, b))
    ra, rb = (np.asarray(np.linalg.qr(x, mode="r")) for x in centred)
    spread = np.square(ra).sum() + np.square(rb).sum() - 2 * np.linalg.norm(ra @ rb.T, "nuc")
    return max(0.0, float(np.square(a.mean(axis=0) - b.mean(axis=0)).sum() + spread))
