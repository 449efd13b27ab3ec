"""Losses that several tasks share. The GAN's are separate, so that one backward pass trains both networks."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def gan_losses(critic: nn.Module, real: Tensor, fake: Tensor, where: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Cross-entropy losses: the generator's, which trains only `fake`, and the critic's, which trains only it.

    where: (B, 1, H, W) in 0..1, the region whose patches count.
    """

    def over_patches(logits: Tensor) -> Tensor:
        loss = functional.softplus(logits.float())
        if where is None:
            return loss.mean()
        weight = functional.adaptive_avg_pool2d(where, (loss.shape[2], loss.shape[3]))
        return (loss * weight).sum() / (weight.sum() + 1)

    held = {name: parameter.detach() for name, parameter in critic.named_parameters()}
    fooling = over_patches(-torch.func.functional_call(critic, held, fake))
    return fooling, (over_patches(-critic(real)) + over_patches(critic(fake.detach()))) / 2


def overlap_loss(found: Tensor, true: Tensor) -> Tensor:
    """The soft Dice loss of (B, C, H, W) probabilities, over the whole batch."""
    return ((found - true).square().sum((0, 2, 3)) / ((found.square() + true.square()).sum((0, 2, 3)) + 50)).mean()


def range_loss(logits: Tensor) -> Tensor:
    """Clipped ink has no gradient, so its logits are penalised for moving far past the clip."""
    return 0.01 * (logits.abs() - 3.5).relu().square().mean()


_LEVELS = (0.0, 0.1, 0.25, 0.45, 0.65)


def histogram_loss(ink: Tensor, truth: Tensor) -> Tensor:
    """How far the amounts of ink above each grey level are from the artist's, wherever they lie."""

    def amounts(x: Tensor) -> Tensor:
        return torch.stack([(x - level).relu().mean() for level in _LEVELS])

    ours, theirs = amounts(ink), amounts(truth)
    return ((ours - theirs).abs() / (theirs + 0.15 * theirs[0] + 1e-3)).mean()


def stepped_back(ink: Tensor) -> Tensor:
    """A crop at about half size, as a reader sees a page. Not exactly half, or two-pixel patterns could hide."""
    return functional.interpolate(ink, max(32, ink.shape[-1] // 2 + 3), mode="bilinear", antialias=True)
