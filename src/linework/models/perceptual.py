"""The perceptual loss: L1 between VGG16 activations."""

import timm
import torch
from torch import Tensor, nn

from linework.models.hub import fetching

RELUS = (3, 8, 15, 22, 29)  # the last activation at each of VGG's five scales


def vgg16() -> nn.Module:
    with fetching("timm/vgg16.tv_in1k"):
        return timm.create_model("vgg16.tv_in1k", pretrained=True).get_submodule("features")


class Perceptual:
    """Compares VGG's first `scales`. Not a module, so that VGG's weights stay out of checkpoints."""

    def __init__(self, device: torch.device, scales: int = 3) -> None:
        layers = nn.Sequential(*list(vgg16().children())[: RELUS[scales - 1] + 1]).requires_grad_(False)
        self._layers = layers.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _activations(self, x: Tensor) -> list[Tensor]:
        x, taps = x.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last), []
        for index, layer in enumerate(self._layers):
            x = layer(x)
            if index in RELUS:
                taps.append(x)
        return taps

    def __call__(self, ink: Tensor, truth: Tensor) -> Tensor:
        """Both (B, 1, H, W) in 0..1."""
        ours, theirs = (self._activations(2.3 - 4.4 * each) for each in (ink, truth))
        return torch.stack([(a - b).abs().mean().float() for a, b in zip(ours, theirs, strict=True)]).mean()
