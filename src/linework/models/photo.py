"""The networks that read a photo. Two are the line detector's U-Net with other heads, and start from its weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.blocks import Conv
from linework.models.detector import CONTEXT, ContextEncoder, LineDetector
from linework.runtime.photo_inputs import MASKS
from linework.runtime.tiling import GRID

_MEANING = 160


def _two_plane_head() -> Conv:
    head = Conv(32, 8, 1, gain=0.1)
    head.bias.data.fill_(-3)
    return head


class SceneParser(nn.Module):
    """Finds a photo's contours and what it shows. DINOv2's features take the place of the detector's context."""

    def __init__(self, detector: LineDetector, features: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout2d(0.15), Conv(features, _MEANING, 1, gain=0.7), nn.ReLU())
        self.unet = detector
        detector.context, detector.head = Conv(_MEANING, 96, 1, gain=0.2), _two_plane_head()
        self.coarse_masks = Conv(_MEANING, len(MASKS), 1, gain=0.2)
        self.fine_masks = Conv(48, len(MASKS), 1, gain=0.1)

    def forward(self, picture: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of part and object contours in 2 x 2 cells, (B, 8, H/2, W/2), and of MASKS at a quarter of the size.

        picture: (B, 3, H, W) in 0..255. features: DINOv2's, of the same view on a grid of any size.
        """
        meaning, cells = self.project(features), (picture.shape[2] // GRID, picture.shape[3] // GRID)
        context = functional.interpolate(meaning, cells, mode="bilinear")
        _, (_, quarter), (_, half) = self.unet.features(picture, context)
        coarse = functional.interpolate(self.coarse_masks(meaning), quarter.shape[2:], mode="bilinear")
        return self.unet.head(half), coarse + self.fine_masks(quarter)


class FaceInker(nn.Module):
    """Draws a close-up of a face: its lines, and its accents, the small dark shapes such as lashes and pupils."""

    def __init__(self, detector: LineDetector) -> None:
        super().__init__()
        head = _two_plane_head()
        head.weight.data[:4], head.bias.data[:4] = detector.head.weight[:4], detector.head.bias[:4]
        self.unet, detector.head = detector, head

    def forward(self, picture: Tensor) -> Tensor:
        """(B, 3, H, W) in 0..255 to the logits of both planes in 2 x 2 cells, (B, 8, H/2, W/2)."""
        return self.unet.cells(picture, picture.new_zeros(1, CONTEXT, 1, 1))


class KindClassifier(nn.Module):
    """Tells photos from drawn art. A quick guess needs only the context thumbnail, and a surer one DINOv2 too."""

    def __init__(self, encoder: ContextEncoder, features: int) -> None:
        super().__init__()
        self.encoder, self.guess = encoder, Conv(CONTEXT, 1, 1)
        self.correction = nn.Sequential(nn.Dropout(0.3), Conv(features, 32, 1), nn.ReLU(), Conv(32, 1, 1, gain=0.2))

    def quick(self, thumbnails: Tensor) -> Tensor:
        """The (B,) logits that each picture is a photo."""
        return 2 * self.guess(self.encoder(thumbnails)).flatten()

    def sure(self, quick: Tensor, features: Tensor) -> Tensor:
        return quick / 2 + self.correction(torch.mean(features, (2, 3), keepdim=True)).flatten()
