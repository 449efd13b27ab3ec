"""Finds the W+ latent from which a StyleGAN2 makes a given face."""

import torch
from torch import Tensor
from torch.nn import functional

from linework.models.perceptual import Lpips
from linework.models.portrait.stylegan import Synthesis

_RATE, _SHARED_FOR, _TOGETHER = 0.1, 0.3, 0.05


def invert(synthesis: Synthesis, picture: Tensor, lpips: Lpips, steps: int) -> Tensor:
    """(B, 3, side, side) in 0..255 to (B, rows, latent).

    There is no encoder to make a first guess. From the mean face one latent is fitted for all rows, which stays among
    real faces; then the rows part, on a leash that keeps the result editable.
    """
    target, side = picture.float() / 255, max(32, min(synthesis.side // 2, 256))
    shape = (len(picture), synthesis.rows, len(synthesis.latent_avg))
    shared, own = (
        torch.zeros(size, device=picture.device, requires_grad=True) for size in ((shape[0], 1, shape[2]), shape)
    )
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
