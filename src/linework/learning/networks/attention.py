"""CBAM (Woo et al., 2018), which both papers use. It pools over the whole picture, so it does not tile."""

import torch
from torch import Tensor, nn

from linework.learning.networks.blocks import Conv

_REDUCTION = 16


class Cbam(nn.Module):
    """Channel attention, then spatial attention. Gives the weighted features and the (B, 1, H, W) spatial map."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(2, channels // _REDUCTION)
        self.channel = nn.Sequential(Conv(channels, hidden, 1), nn.ReLU(), Conv(hidden, channels, 1, gain=0.1))
        self.spatial = Conv(2, 1, gain=0.1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = x * (self.channel(x.mean((2, 3), keepdim=True)) + self.channel(x.amax((2, 3), keepdim=True))).sigmoid()
        where = self.spatial(torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], dim=1)).sigmoid()
        return x * where, where
