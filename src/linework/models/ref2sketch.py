"""Ref2Sketch's generator and discriminator (Ashtari et al., 2022). Pictures are grey, -1 black to 1 white."""

import torch
from torch import Tensor, nn

from linework.models.blocks import Cbam, Conv, normed
from linework.runtime.inputs import ATTENTION_PLACES, Attention

_PLACES = {"all": ATTENTION_PLACES, "correspondence": ATTENTION_PLACES[2:], "none": ()}


class Generator(nn.Module):
    def __init__(self, attention: Attention = "all") -> None:
        super().__init__()
        encoders = {name: nn.Sequential(normed(1, 32, 7), normed(32, 64, 4, stride=2)) for name in ATTENTION_PLACES[:2]}
        self.encoders = nn.ModuleDict(encoders)
        self.attention = nn.ModuleDict({name: Cbam(64 if name in encoders else 128) for name in _PLACES[attention]})
        self.blocks = nn.ModuleList(
            nn.Sequential(normed(128, 128), Conv(128, 128), nn.BatchNorm2d(128)) for _ in range(4)
        )
        coarse = normed(256, 256), normed(256, 128)
        self.decoder = nn.Sequential(*coarse, nn.Upsample(scale_factor=2), normed(128, 32), Conv(32, 1, 7, gain=0.2))

    def forward(self, picture: Tensor, reference: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The drawing, and the half-size spatial map of each CBAM by its place. Inputs are (B, 1, H, W)."""
        maps: dict[str, Tensor] = {}

        def attend(place: str, x: Tensor) -> Tensor:
            if place in self.attention:
                x, maps[place] = self.attention[place](x)
            return x

        inputs = zip(self.encoders.items(), (picture, reference), strict=True)
        x = joint = torch.cat([attend(place, encoder(each)) for (place, encoder), each in inputs], dim=1)
        for block in self.blocks:
            x = x + block(x)
        return self.decoder(torch.cat([x, attend("correspondence", joint)], dim=1)).float().tanh(), maps


class Discriminator(nn.Sequential):
    """A 70 px PatchGAN: the picture and a drawing of it, as two channels, to a logit for each patch."""

    def __init__(self) -> None:
        super().__init__(Conv(2, 64, 4, stride=2), nn.LeakyReLU(0.2))
        self.extend(normed(width, 2 * width, 4, stride, leak=0.2) for width, stride in ((64, 2), (128, 2), (256, 1)))
        self.append(Conv(512, 1, 4, gain=0.2))
