"""The two frozen priors, behind one interface: a face is encoded once, and its features then come cheaply."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.detector import ContextEncoder, LineDetector
from linework.models.dino import Dino
from linework.models.perceptual import Lpips, shared_lpips
from linework.models.portrait.fusion import Features
from linework.models.portrait.stylegan import Synthesis
from linework.runtime.inputs import PORTRAIT_SIDE
from linework.runtime.tiling import GRID

_RATE, _SHARED_FOR, _TOGETHER = 0.1, 0.3, 0.05


class Prior(nn.Module, ABC):
    """Pictures are (B, 6, side, side) in 0..255, as `with_strands` makes them; encoding takes the RGB."""

    side: int
    crop: int  # the side of the parts that it can be trained on
    views: int  # how many differently framed copies of the pairs are worth encoding, in all
    start: int  # the channels of `Features.start`, and of each level's two features
    channels: list[tuple[int, int]]

    @abstractmethod
    def encode(self, picture: Tensor) -> Tensor:
        """Each picture's code. This is the costly step, so it runs once for each view."""

    @abstractmethod
    def forward(self, code: Tensor, picture: Tensor) -> Features: ...

    def cut(self, code: Tensor, top: int, left: int) -> Tensor:
        """One picture's code, for the crop at these multiples of GRID."""
        return code


class DinoPrior(Prior):
    """DINOv2 says what is where, on a coarse grid. The line detector's features give the finer levels."""

    side, crop, views = PORTRAIT_SIDE, 192, 200
    context: Tensor

    def __init__(
        self, dino: Dino, encoder: ContextEncoder, detector: LineDetector, thumbnails: Tensor, blind: bool
    ) -> None:
        """`thumbnails` are of typical portraits. `blind` drops DINOv2, to measure what it adds."""
        super().__init__()
        self.dino, self._blind = dino, blind
        self.detector = detector
        self.register_buffer("context", encoder(thumbnails).mean(0, keepdim=True).detach())
        self.start = dino.width
        self.channels = [(dino.width, dino.width), (dino.width, 128), (48, 48), (32, 35), (5, 3)]
        self.requires_grad_(False).eval()

    def encode(self, picture: Tensor) -> Tensor:
        if self._blind:
            return torch.zeros_like(picture[:, :1, ::GRID, ::GRID]).expand(-1, 3 * self.dino.width, -1, -1)
        return self.dino(picture)

    def cut(self, code: Tensor, top: int, left: int) -> Tensor:
        return code[:, top // GRID : (top + self.crop) // GRID, left // GRID : (left + self.crop) // GRID]

    def forward(self, code: Tensor, picture: Tensor) -> Features:
        picture, strands = picture[:, :3], picture[:, 3:] / 50 - 2.56
        early, middle, late = code.chunk(3, dim=1)
        eighth, quarter, half = self.detector.features(picture, self.context)
        cells = self.detector.head(half[1])
        lines = functional.pixel_shuffle(torch.cat([cells[:, :4], cells[:, 8:12]], dim=1), 2).sigmoid() * 4
        rgb = picture / 127.5 - 1
        fine = 5 * (rgb - functional.interpolate(functional.avg_pool2d(rgb, 4), scale_factor=4.0, mode="bilinear"))
        coarse = functional.interpolate(early, scale_factor=2.0, mode="bilinear"), torch.cat(eighth, dim=1)
        half = half[0], torch.cat([half[1], 2 * functional.avg_pool2d(strands, 2).to(half[1].dtype)], dim=1)
        whole = torch.cat([lines, strands], dim=1), fine
        return Features(functional.avg_pool2d(late, 2), [(middle, late), coarse, quarter, half, whole], rgb)


class StyleGanPrior(Prior):
    """As published: the photo is inverted, and only what the generator makes of it is seen."""

    views = 0  # the generator can make only aligned faces
    spreads: Tensor

    def __init__(self, synthesis: Synthesis, inversion_steps: int) -> None:
        super().__init__()
        self.synthesis, self._steps = synthesis, inversion_steps
        self.side = self.crop = synthesis.side
        self.start, self.channels = synthesis.channels[0], [(each, each) for each in synthesis.channels[1:]]
        # A generator's layers differ a hundredfold in size, so each is scaled by what it gives for the mean face.
        features, _ = synthesis(synthesis.latent_avg.expand(1, synthesis.rows, -1))
        self.register_buffer("spreads", torch.stack([each.square().mean().sqrt() + 1e-6 for each in features]))

    def encode(self, picture: Tensor) -> Tensor:
        return invert(self.synthesis, picture, shared_lpips(picture.device), self._steps)

    def forward(self, code: Tensor, picture: Tensor | None = None) -> Features:
        raw, rgb = self.synthesis(code)
        start, *rest = (each / spread for each, spread in zip(raw, self.spreads, strict=True))
        return Features(start, list(zip(rest[::2], rest[1::2], strict=True)), rgb.clamp(-1, 1))


def invert(synthesis: Synthesis, picture: Tensor, lpips: Lpips, steps: int) -> Tensor:
    """(B, 3, side, side) in 0..255 to (B, rows, latent).

    There is no encoder to make a first guess. From the mean face one latent is fitted for all rows, which stays among
    real faces; then each layer's latent may move, with a penalty on its distance from their mean, which keeps the
    result editable.
    """
    target, side = picture.float() / 255, max(32, min(synthesis.side // 2, 256))
    shape = (len(picture), synthesis.rows, len(synthesis.latent_avg))
    shared = torch.zeros(shape[0], 1, shape[2], device=picture.device, requires_grad=True)
    own = torch.zeros(shape, device=picture.device, requires_grad=True)
    optimiser = torch.optim.Adam([shared, own])
    with torch.enable_grad():
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = _RATE * min(1, (step + 1) / 10, 2 * (1 - step / steps))
            parted = own * (step >= _SHARED_FOR * steps)
            made = (synthesis(synthesis.latent_avg + shared + parted)[1] + 1) / 2
            small = (functional.interpolate(each, side, mode="area") for each in (made, target))
            loss = lpips(*small).mean() + 3 * (made - target).square().mean()
            (loss + _TOGETHER * (parted.square().mean() + 0.2 * shared.square().mean())).backward()
            optimiser.step()
            optimiser.zero_grad()
    return (synthesis.latent_avg + shared + own).detach()
