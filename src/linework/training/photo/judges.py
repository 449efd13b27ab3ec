"""What judges the photo inker's drawing, in place of an artist's drawing of the same photo.

The first three follow Informative Drawings (Chan, Durand and Isola, 2022). Ink is (B, 1, H, W) in 0..1.
"""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from linework.models.blocks import Conv, UNet
from linework.models.dino import Dino
from linework.runtime.tiling import GRID
from linework.training.photo.drawings import TILE

_FAINT = 0.22  # the darkness of a line that tracing may or may not keep
_THIRDS = 2  # of DINOv2's blocks; the last third costs time and knows little of where things are


class Critic(nn.Module):
    """A least-squares PatchGAN, which tells the drawing's lines from artists'."""

    def __init__(self) -> None:
        super().__init__()
        widths = (4, 64, 128, 192)
        layers = (spectral_norm(nn.Conv2d(a, b, 4, 2, 1)) for a, b in pairwise(widths))
        self.stages = nn.ModuleList(nn.Sequential(layer, nn.LeakyReLU(0.2)) for layer in layers)
        self.heads = nn.ModuleList(nn.Conv2d(width, 1, 3) for width in widths[2:])

    def forward(self, ink: Tensor) -> Tensor:
        """Scores of patches of about 36 and 76 px. Each tile is seen alone, as artists' pages are made of them."""
        side = min(TILE, ink.shape[-1])
        tiles = ink.unfold(2, side, side).unfold(3, side, side).reshape(-1, 1, side, side)
        x = functional.pixel_unshuffle((tiles + 0.03 * torch.randn_like(tiles)) * 6 - 0.5, 2)
        x, taps = x.contiguous(memory_format=torch.channels_last), []
        for stage in self.stages:
            taps.append(x := stage(x))
        fine, coarse = (head(tap).float().flatten(1) for head, tap in zip(self.heads, taps[1:], strict=True))
        return torch.cat([fine, coarse.repeat(1, 4)], dim=1)


class Rebuilder(UNet):
    """Makes the photo's fine detail from its drawing and a blurred copy."""

    def __init__(self) -> None:
        super().__init__((16, 32, 32, 48), 1, inputs=2)
        self.head = Conv(16, 4, gain=0.1)

    def forward(self, ink: Tensor, blurred: Tensor) -> Tensor:
        planes = (torch.cat([ink, blurred], dim=1) * 255).contiguous(memory_format=torch.channels_last)
        half = self.features(planes, planes.new_zeros(1, 1, 1, 1))[-1][1]
        return blurred + 0.2 * functional.pixel_shuffle(self.head(half), 2).float()


def _highest(plane: Tensor, side: int) -> Tensor:
    return functional.max_pool2d(plane, side, 1, side // 2)


def _opened(plane: Tensor, side: int) -> Tensor:
    return _highest(-_highest(-plane, side), side)


def as_traced(ink: Tensor) -> Tensor:
    """What tracing keeps of the ink: lines that are dark enough, and solid shapes. Washes and faint marks are lost."""
    broad = _opened(ink, 5)
    lines, solid = ink - broad, ((broad - 0.5) * 12).sigmoid()
    return solid + (1 - solid) * lines * ((_highest(lines, 3) - _FAINT) * 18).sigmoid()


def accents_of(grey: Tensor) -> Tensor:
    """The cover of a photo's small dark shapes, such as pupils, lashes and nostrils."""

    def blurred(plane: Tensor, side: int) -> Tensor:
        return functional.avg_pool2d(plane, side, 1, side // 2, count_include_pad=False)

    light = (grey + 0.05).log()
    half = functional.avg_pool2d(light, 2)
    ground = 0.45 * blurred(-_opened(-half, 11), 5) + 0.55 * blurred(half, 5)
    depth = functional.interpolate(ground, scale_factor=2.0, mode="bilinear") - light
    # A shape is measured against the darkest around it, so a pale eye has one and a shadowed eye is not all black.
    deepest = blurred(_highest(functional.max_pool2d(functional.avg_pool2d(depth, 2), 4), 5), 3)
    least = (0.36 * functional.interpolate(deepest, scale_factor=8.0, mode="bilinear")).clamp(min=0.15)
    return ((depth / least - 0.85) * 2.5).clamp(0, 1)


def accent_errors(ink: Tensor, accents: Tensor) -> Tensor:
    """A map of the accents that the ink lacks, and of its dark shapes that are none. Lines are free."""
    return (accents - ink).relu().square() + 0.3 * (_opened(ink, 3) - _highest(accents, 3)).relu().square()


def semantic_loss(dino: Dino, ink: Tensor, grey: Tensor, cell: int) -> Tensor:
    """How differently DINOv2 sees the drawing and the photo, on cells of this many pixels."""

    def features(page: Tensor) -> Tensor:
        side = max(2, page.shape[-1] // cell) * GRID
        page = functional.interpolate(255 * page, side, mode="bilinear", antialias=True)
        seen = dino(page.expand(-1, 3, -1, -1), _THIRDS).float()
        # The mean holds only what all photos, or all drawings, have in common.
        return (seen - seen.detach().mean((0, 2, 3), keepdim=True)).unflatten(1, (_THIRDS, -1))

    return 1 - functional.cosine_similarity(features(1 - ink), features(grey), dim=2).mean()


def roughness(ink: Tensor) -> Tensor:
    """How much the ink changes along its own direction. Specks, beads and wobbles have much; a long stroke has none."""
    across, down = ink.diff(dim=3), ink.diff(dim=2)
    x, y = across[:, :, 1:] + across[:, :, :-1], down[..., 1:] + down[..., :-1]
    tensor = functional.avg_pool2d(functional.avg_pool2d(torch.cat([x * x, x * y, y * y], dim=1), 4, 2), 3, 1)
    xx, xy, yy = tensor.unbind(1)
    lesser_eigenvalue = (xx + yy - ((xx - yy).square() + 4 * xy.square() + 1e-8).sqrt()) / 2
    return (lesser_eigenvalue + 1e-3).sqrt().mean()


def uncovered(ink: Tensor, distance: Tensor) -> Tensor:
    """How much of the labelled contours has no line within 3 px; the labels are no more exact than that.

    distance: (B, 2, H, W), in pixels to the contours of parts and of objects.
    """
    nearest = _highest(functional.avg_pool2d(ink, 3, 1, 1), 7)
    on_contour = 0.5 * (distance[:, :1] < 0.9) + (distance[:, 1:] < 0.9)
    return (on_contour * (0.7 - 1.5 * nearest).relu()).mean()


class Balanced(torch.autograd.Function):
    """Passes the ink on. Its gradient is weighted by a map and scaled to a set size, whatever the loss's own scale."""

    @staticmethod
    def forward(ctx: Any, ink: Tensor, weight: Tensor, size: float) -> Tensor:
        ctx.save_for_backward(weight)
        ctx.size = size
        return ink.view_as(ink)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        gradient = gradient * ctx.saved_tensors[0]
        return gradient * (ctx.size / gradient.numel() ** 0.5 / (gradient.norm() + 1e-20)), None, None
