"""The Fréchet distance between Inception features. These are torchvision's, so it is no published FID."""

import numpy as np
import timm
import torch
from torch.nn import functional

from linework.models.loading import fetching

RELIABLE_FROM = 2048  # with fewer pictures than features, the covariances are degenerate
_MODEL = "inception_v3.tv_in1k"


class Inception:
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
    ra, rb = (
        np.asarray(np.linalg.qr((x - x.mean(axis=0, dtype=float)) / (len(x) - 1) ** 0.5, mode="r")) for x in (a, b)
    )
    spread = np.square(ra).sum() + np.square(rb).sum() - 2 * np.linalg.norm(ra @ rb.T, "nuc")
    return max(0.0, float(np.square(a.mean(axis=0) - b.mean(axis=0)).sum() + spread))
