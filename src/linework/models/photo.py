"""The networks that read a photo: the inker, and the classifier that tells a photo from art."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.blocks import Conv, Residual, UNet
from linework.models.detector import CONTEXT, ContextEncoder, LineDetector
from linework.runtime.photo_inputs import MASKS
from linework.runtime.tiling import GRID

_MEANING = 192


class PhotoInker(nn.Module):
    """Draws a photo, and finds its contours and what it shows. DINOv2's features are the U-Net's context."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.Dropout2d(0.1), Conv(features, _MEANING, 1, gain=0.7), nn.ReLU(), Residual(_MEANING)
        )
        self.unet = UNet((32, 64, 96, 128), _MEANING)
        self.finish = Conv(32, 32)
        self.head = Conv(32, 12, 1, gain=0.1)
        # The masks read DINOv2 by a path of their own, which the ink's losses cannot pull away from small classes.
        self.coarse_masks = nn.Sequential(
            nn.Dropout2d(0.15), Conv(features, 160, 1, gain=0.7), nn.ReLU(), Conv(160, len(MASKS), 1, gain=0.2)
        )
        self.fine_masks = Conv(64, len(MASKS), 1, gain=0.1)

    @torch.no_grad()
    def start_from(self, detector: LineDetector) -> None:
        """Makes the first channels of each layer the line detector's, which the others do not yet affect."""
        for name, ours in self.unet.named_modules():
            if isinstance(ours, Conv) and name != "context":
                theirs: Any = detector.get_submodule(name)
                outputs, *_, inputs = theirs.shape
                weight = ours.weight.view(ours.shape)
                weight[:outputs], ours.bias[:outputs] = 0, theirs.bias
                weight[:outputs, ..., :inputs] = theirs.weight.view(theirs.shape)
        self.finish.weight.mul_(0.1).view(self.finish.shape)[:, 1, 1] += torch.eye(32)
        planes = [*range(8, 12), *range(4), *range(4)]  # its own ink, then its centre lines twice
        self.head.weight[:], self.head.bias[:] = detector.head.weight[planes], detector.head.bias[planes]

    def forward(self, picture: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of ink, part contours and object contours in 2 x 2 cells, (B, 12, H/2, W/2); and at a quarter of the
        size, logits of MASKS.

        picture: (B, 3, H, W) in 0..255. features: DINOv2's, of the same view on a grid of any size.
        """
        meaning, cells = self.project(features), (picture.shape[2] // GRID, picture.shape[3] // GRID)
        context = functional.interpolate(meaning, cells, mode="bilinear")
        _, (_, quarter), (_, half) = self.unet.features(picture, context)
        coarse = functional.interpolate(self.coarse_masks(features), quarter.shape[2:], mode="bilinear")
        return self.head(self.finish(half).relu_()), coarse + self.fine_masks(quarter)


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
