"""CBAM (Woo et al., 2018), which both papers use. It pools over the whole picture, so it does not tile."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.blocks import Conv

_REDUCTION = 16


class Cbam(nn.Module):
    """Channel attention, then spatial attention. Gives the weighted features and the (B, 1, H, W) spatial map."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(2, channels // _REDUCTION)
        self.channel = nn.Sequential(Conv(channels, hidden, 1), nn.ReLU(), Conv(hidden, channels, 1, gain=0.1))
        self.spatial = Conv(2, 1, gain=0.1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        # These forms of pooling are the ones that are quick, forwards and backwards, with channels last.
        whole = (x.shape[2], x.shape[3])
        x = (
            x
            * (self.channel(functional.avg_pool2d(x, whole)) + self.channel(functional.max_pool2d(x, whole))).sigmoid()
        )
        cells = x.permute(0, 2, 3, 1)
        mean = cells @ cells.new_full([x.shape[1]], 1 / x.shape[1])
        where = self.spatial(torch.stack([mean, cells.max(3).values], dim=1)).sigmoid()
        return x * where, where
