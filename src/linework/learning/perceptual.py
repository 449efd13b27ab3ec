"""The perceptual loss: L1 between VGG16 activations."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

_TAPS = (3, 8, 15)  # relu1_2, relu2_2 and relu3_3


class Perceptual:
    """Not a module, so that VGG's weights stay out of checkpoints."""

    def __init__(self, device: torch.device, pretrained: bool = True) -> None:
        features = timm.create_model("vgg16.tv_in1k", pretrained=pretrained).get_submodule("features")
        layers = nn.Sequential(*list(features.children())[: _TAPS[-1] + 1]).requires_grad_(False)
        self._layers = layers.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _activations(self, ink: Tensor) -> list[Tensor]:
        x, taps = (2.3 - 4.4 * ink).expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last), []
        for index, layer in enumerate(self._layers):
            x = layer(x)
            if index in _TAPS:
                taps.append(x)
        return taps

    def __call__(self, ink: Tensor, truth: Tensor) -> Tensor:
        """Both (B, 1, H, W) in 0..1. They are halved first, as a reader sees a page from a step away."""
        ours, theirs = (self._activations(functional.avg_pool2d(each, 2)) for each in (ink, truth))
        return torch.stack([(a - b).abs().mean().float() for a, b in zip(ours, theirs, strict=True)]).mean()
