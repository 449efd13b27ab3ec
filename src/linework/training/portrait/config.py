"""Everything that decides how a portrait style is learned."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from linework.errors import LineworkError

Widths = Literal["narrow", "published"]
# Of the fusion module at each side from 8 to 1024, and of a discriminator's first layer.
FUSION_WIDTHS = {"narrow": (96, 96, 96, 64, 48, 32, 16, 16), "published": (512, 512, 256, 256, 128, 128, 64, 64)}
CRITIC_WIDTHS = {"narrow": 16, "published": 64}


class Part(StrEnum):
    """What can be switched off."""

    PIXEL = "pixel"
    TONE = "tone"
    VGG = "vgg"
    CLIP = "clip"
    ADVERSARIAL = "adversarial"
    REGIONS = "regions"  # the two regional discriminators
    FEATURES = "features"  # the extra weight on eyes, nose and lips
    FIRST_STAGE = "first-stage"
    GATES = "gates"
    PRIOR = "prior"  # DINOv2's features


@dataclass(frozen=True)
class PortraitSettings:
    prior: Path | None = None  # a DINOv2 folder or a StyleGAN2 checkpoint; None is DINOv2-small from the hub
    directions: Path | None = None  # for editing, to keep in a StyleGAN2 style
    widths: Widths = "narrow"
    without: tuple[Part, ...] = ()
    inversion_steps: int = 200

    def __post_init__(self) -> None:
        if self.prior and not self.prior.exists():
            raise LineworkError(f"{self.prior}: no such file or folder")
        if self.directions and not self.is_stylegan:
            raise LineworkError("directions move a StyleGAN2's latents, so --directions needs --prior FILE")
        if self.is_stylegan and Part.PRIOR in self.without:
            raise LineworkError("a StyleGAN2 style has nothing to draw from without its prior")
        if not any(map(self.has, (Part.VGG, Part.CLIP, Part.ADVERSARIAL))) and not self.has_pixel_loss:
            raise LineworkError("every loss is switched off")

    def has(self, part: Part) -> bool:
        return part not in self.without

    @property
    def has_pixel_loss(self) -> bool:
        return self.has(Part.PIXEL) and self.has(Part.FIRST_STAGE)

    @property
    def is_stylegan(self) -> bool:
        return self.prior is not None and not self.prior.is_dir()

    def fusion_widths(self, side: int, levels: int) -> tuple[int, ...]:
        """For the levels that end at this side."""
        return FUSION_WIDTHS[self.widths][: side.bit_length() - 3][-levels:]
