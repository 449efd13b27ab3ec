"""How near a drawing is to an artist's, by the papers' protocol: grey, at 256 x 256."""

import warnings
from functools import cache

import lpips
import numpy as np
import torch
from scipy import ndimage
from skimage.morphology import skeletonize
from torch import Tensor
from torch.nn import functional

from linework.errors import NoFaceError
from linework.extractor import Extractor
from linework.models.perceptual import vgg16
from linework.pipelines.ref2sketch import squared

_TOLERANCE = 2  # pixels, between centre lines


def drawn_or_blank(extractor: Extractor, picture: np.ndarray) -> np.ndarray:
    """A face that is not found counts as a blank drawing."""
    try:
        return extractor(picture)
    except NoFaceError:
        return np.full(picture.shape[:2], 255, np.uint8)


def page(grey: np.ndarray) -> np.ndarray:
    """A uint8 drawing as every score takes it: (256, 256) float32, 1 for paper."""
    return squared(grey) / np.float32(255)


def stepped_back(ink: Tensor) -> Tensor:
    """A crop at about half size, as a reader sees a page. Not exactly half, or two-pixel patterns could hide."""
    return functional.interpolate(ink, max(32, ink.shape[-1] // 2 + 3), mode="bilinear", antialias=True)


def _unit(features: Tensor) -> Tensor:
    return features * (features.square().sum(1, keepdim=True) + 1e-12).rsqrt()


class Lpips:
    """LPIPS on VGG16 (Zhang et al., 2018), as a score and as a loss. Not a module, to stay out of checkpoints."""

    def __init__(self, device: torch.device) -> None:
        with warnings.catch_warnings(action="ignore"):  # of the way that it calls torchvision
            self._model = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
        for ours, trained in zip(self._model.net.parameters(), vgg16().parameters(), strict=True):
            ours.data = trained.data
        self._model.eval().requires_grad_(False).to(device, memory_format=torch.channels_last)
        self._device = device

    def __call__(self, a: Tensor, b: Tensor, weight: Tensor | None = None) -> Tensor:
        """(B,) distances between (B, 1 or 3, H, W) pictures in 0..1. `weight` is a (B, 1, H, W) map of what matters."""
        scaled = (
            self._model.scaling_layer(2 * each - 1).contiguous(memory_format=torch.channels_last) for each in (a, b)
        )
        distances = []
        for ours, theirs, mix in zip(*map(self._model.net, scaled), self._model.lins, strict=True):
            miss = mix((_unit(ours) - _unit(theirs)).square()).float()
            share = 1 if weight is None else functional.adaptive_avg_pool2d(weight, miss.shape[2:])
            distances.append((miss * share).mean((1, 2, 3)))
        return torch.stack(distances).sum(0)

    def to(self, truth: np.ndarray, pages: list[np.ndarray]) -> list[float]:
        """Each page's distance from the truth, which goes through VGG only once."""
        a, b = (torch.from_numpy(np.stack(each))[:, None].to(self._device) for each in (pages, [truth]))
        with torch.inference_mode():
            return self(a, b).tolist()


@cache
def shared_lpips(device: torch.device) -> Lpips:
    return Lpips(device)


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
