"""Teaches the fusion modules an artist's portraits, in StyleSketch's two stages."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.perceptual import Clip, shared_lpips
from linework.models.portrait.fusion import Critic, Sketcher
from linework.models.portrait.priors import Prior
from linework.runtime.inputs import levels
from linework.runtime.tiling import GRID
from linework.training.loop import Batch, TrainingTask, muon_and_adam
from linework.training.losses import gan_losses, histogram_loss, range_loss, stepped_back
from linework.training.portrait.config import CRITIC_WIDTHS, Part, PortraitSettings

_FIRST_STAGE = 0.2
_WEIGHTS = {"pixel": 1.0, "tone": 0.04, "clip": 0.3, "adversarial": 0.02, "features": 1.0}  # beside VGG's 1
_CRITIC_RATE, _CLIP_EVERY = 1.0, 4
_REGIONS = ("whole", "face", "hair")


@dataclass(frozen=True)
class View:
    """A pair in the prior's window."""

    layers: np.ndarray  # (10, side, side) uint8: RGB, three of strands, ink, and masks of face, hair and features
    code: Tensor


def sketcher_for(prior: Prior, settings: PortraitSettings) -> Sketcher:
    widths = settings.fusion_widths(prior.side, len(prior.channels))
    return Sketcher(prior.start, prior.channels, widths, settings.has(Part.GATES))


class PortraitTask(TrainingTask):
    validation_examples = 8
    longest_step = None  # one gradient norm for both would let the discriminators slow the sketcher

    def __init__(
        self,
        training: list[View],
        validation: list[View],
        prior: Prior,
        settings: PortraitSettings,
        device: torch.device,
        seed: int,
    ) -> None:
        super().__init__()
        self.sketcher = sketcher_for(prior, settings)
        regions = _REGIONS[: settings.has(Part.ADVERSARIAL) * (3 if settings.has(Part.REGIONS) else 1)]
        self.critics = nn.ModuleDict({region: Critic(CRITIC_WIDTHS[settings.widths]) for region in regions})
        self._views, self._settings, self._seed, self._first_stage = (training, validation), settings, seed, False
        # Only the prior's methods are kept, so that its weights stay out of checkpoints.
        self._features, self._cut, self._crop = prior.forward, prior.cut, prior.crop
        self._lpips = shared_lpips(device) if settings.has(Part.VGG) else None
        self._clip = Clip(device, prior.crop) if settings.has(Part.CLIP) else None

    def optimisers(self) -> list[torch.optim.Optimizer]:
        critics = muon_and_adam(self.critics) if self.critics else []
        for group in (group for optimiser in critics for group in optimiser.param_groups):
            group.update(share=_CRITIC_RATE, momentum=0.5, betas=(0.5, 0.99))  # high momentum makes a GAN oscillate
        return [*muon_and_adam(self.sketcher), *critics]

    def rate(self, step: int, progress: float) -> float:
        return min((step + 1) / 20, 1, (1 - progress) / 0.7)

    def reach(self, progress: float) -> None:
        alone = not (self._lpips or self._clip or self.critics)
        self._first_stage = self._settings.has(Part.FIRST_STAGE) and (progress < _FIRST_STAGE or alone)

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        rng, views = np.random.default_rng([self._seed, number]), self._views[validation]
        view = views[rng.integers(len(views))]
        room = (view.layers.shape[1] - self._crop) // GRID
        top, left = rng.integers(room + 1, size=2) * GRID
        return {
            "layers": view.layers[:, top : top + self._crop, left : left + self._crop],
            "code": self._cut(view.code, top, left).numpy(),
            "number": np.array(number),
            "jitter": rng.uniform(-1, 1, 3).astype(np.float32),
        }

    def _draw(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            code = batch["code"].float()
            code = code.contiguous(memory_format=torch.channels_last) if code.ndim == 4 else code
            picture = batch["layers"][:, :6].float().contiguous(memory_format=torch.channels_last)
            features = self._features(code, picture)
        return self.sketcher(features)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, settings = self._draw(batch), self._settings
        probabilities = logits.sigmoid()
        photo, _, truth, face, hair, features = (batch["layers"] / 255).split([3, 3, 1, 1, 1, 1], dim=1)
        ink = levels(probabilities)
        losses = {"reach": range_loss(logits)}
        if self._first_stage and settings.has(Part.PIXEL):
            losses["pixel"] = _WEIGHTS["pixel"] * (probabilities - (truth * 0.9 + 0.05)).abs().mean()
        if settings.has(Part.TONE):
            losses["tone"] = _WEIGHTS["tone"] * histogram_loss(ink, truth)
        if self._lpips:
            weight = 1 + _WEIGHTS["features"] * features * settings.has(Part.FEATURES)
            losses["vgg"] = self._lpips(1 - stepped_back(ink), 1 - stepped_back(truth), weight).mean()
        if self._first_stage and losses.keys() & {"pixel", "vgg"}:
            return losses
        # The rest is costly, so its parts take turns, each on half of the batch.
        some, turn = -(-len(ink) // 2), int(batch["number"][0]) // len(ink)
        if self._clip and turn % _CLIP_EVERY == 0:
            losses["clip"] = _CLIP_EVERY * _WEIGHTS["clip"] * self._clip(ink[:some], truth[:some])
        if self.critics:
            region = _REGIONS[turn % len(self.critics)]
            mask = {"face": face, "hair": hair}.get(region, torch.ones_like(face))
            chosen = mask.sum((1, 2, 3)).topk(some).indices
            real, fake = (_augmented(photo[chosen], x[chosen], mask[chosen], batch["jitter"][0]) for x in (truth, ink))
            fooling, losses[f"critic_{region}"] = gan_losses(self.critics[region], real, fake, mask[chosen])
            losses[region] = len(self.critics) * _WEIGHTS["adversarial"] * fooling
        return losses

    def preview(self, batch: Batch) -> Tensor:
        """The photo, the regions, the drawing and the truth."""
        layers = batch["layers"] / 255
        papers = [1 - ink.expand(-1, 3, -1, -1) for ink in (levels(self._draw(batch).sigmoid()), layers[:, 6:7])]
        return torch.cat([layers[:, :3], layers[:, 7:], *papers], dim=3)


def _augmented(photo: Tensor, ink: Tensor, mask: Tensor, jitter: Tensor) -> Tensor:
    """What a discriminator sees. A shift and a change of tone keep it from memorising the few real drawings."""
    tone, down, right = jitter.tolist()
    seen = torch.cat([photo - 0.5, ink * 4 * (1 + 0.2 * tone)], dim=1) * mask
    return functional.pad(seen, (round(4 * right), -round(4 * right), round(4 * down), -round(4 * down)))
