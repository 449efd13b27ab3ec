"""A small head on DINOv2's features that finds faces, and the regions of a portrait."""

from importlib.resources import files

import torch
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn import functional

from linework.errors import LineworkError
from linework.models.blocks import Conv, Residual
from linework.runtime.inputs import VOTE_PLANES

_WIDTH = 384
THIRDS = 2  # of DINOv2's blocks
REGIONS = ("face", "figure", "features")  # the last are the eyes, brows, nose and lips
REGION_CELLS = 4  # along each side of a feature's cell


class FaceHead(nn.Module):
    typical: Tensor  # the mean feature of a face's middle, of unit length

    def __init__(self, width: int = _WIDTH) -> None:
        super().__init__()
        narrow = Conv(THIRDS * width, 64, 1, gain=0.5)
        self.body = nn.Sequential(narrow, nn.ReLU(inplace=True), Residual(64), Residual(64))
        self.votes = Conv(64, VOTE_PLANES, 1, gain=0.1)
        self.regions = Conv(64, len(REGIONS) * REGION_CELLS**2, 1, gain=0.1)
        self.register_buffer("typical", torch.zeros(width))

    @classmethod
    def shipped(cls, width: int) -> "FaceHead":
        if width != _WIDTH:
            raise LineworkError(f"the face detector needs DINOv2-small; this prior's width is {width}, not {_WIDTH}")
        head = cls()
        head.load_state_dict(load((files(__package__) / "face_head.safetensors").read_bytes()))
        return head.requires_grad_(False)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's vote, as VOTE_PLANES describes it, and the logits of REGIONS."""
        x, deepest = self.body(features), features[:, -len(self.typical) :].float()
        # The head saw only frontal faces. Similarity to their mean is also high for a profile, and low for a cat.
        around = (deepest, functional.avg_pool2d(deepest, 3, 1, 1))
        likeness = [(functional.normalize(each) * self.typical[:, None, None]).sum(1, keepdim=True) for each in around]
        votes = torch.cat([self.votes(x).float(), *likeness], dim=1)
        return votes, functional.pixel_shuffle(self.regions(x), REGION_CELLS).float()
