"""Keeps a network from hedging. Where unsure it would draw a grey smudge, and an artist commits: ink or paper."""

import torch
from torch import Tensor

_LEVELS = (0.0, 0.1, 0.25, 0.45, 0.65)


def tone_gap(ink: Tensor, truth: Tensor) -> Tensor:
    """How far the amounts of ink above each grey level are from the artist's, wherever they lie."""

    def amounts(x: Tensor) -> Tensor:
        return torch.stack([(x - level).relu().mean() for level in _LEVELS])

    ours, theirs = amounts(ink), amounts(truth)
    return ((ours - theirs).abs() / (theirs + 0.15 * theirs[0] + 1e-3)).mean()
