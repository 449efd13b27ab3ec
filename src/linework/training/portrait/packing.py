"""Packs a portrait style's networks into the 50 MB that a style may hold. Large weights take a byte each."""

import torch
from torch import Tensor, nn

from linework.models.portrait.fusion import Sketcher, as_bytes
from linework.models.portrait.priors import Prior, StyleGanPrior
from linework.models.portrait.stylegan import Synthesis
from linework.models.quantised import pack_weights, unpack_weights
from linework.runtime.model import Model
from linework.training.export import ANY_SIZE, to_onnx
from linework.training.portrait.config import PortraitSettings
from linework.training.portrait.views import FaceDetector
from linework.training.quantising import with_byte_weights

_LEVELS = {"narrow": 127, "published": 13}  # coarser steps deflate to under five bits, which the published widths need


class _Portrait(nn.Module):
    def __init__(self, prior: Prior, sketcher: Sketcher) -> None:
        super().__init__()
        self.prior, self.sketcher = prior, sketcher

    def forward(self, picture: Tensor) -> Tensor:
        picture = picture.permute(2, 0, 1)[None].float()
        return as_bytes(self.sketcher(self.prior(self.prior.encode(picture[:, :3]), picture)))[0]


def as_stored(synthesis: Synthesis, settings: PortraitSettings) -> Synthesis:
    return Synthesis.of(unpack_weights(pack_weights(synthesis.state_dict(), _LEVELS[settings.widths])))


def model(
    face_detector: FaceDetector,
    prior: Prior,
    sketcher: Sketcher,
    settings: PortraitSettings,
    config: dict[str, float],
    directions: dict[str, Tensor],
) -> Model:
    graphs = {"faces": with_byte_weights(to_onnx(face_detector, picture=torch.zeros(*ANY_SIZE, 3).byte()))}
    if not isinstance(prior, StyleGanPrior):
        whole = to_onnx(_Portrait(prior, sketcher), picture=torch.zeros(prior.side, prior.side, 6).byte())
        return Model(graphs | {"portrait": with_byte_weights(whole)}, "portrait", config)
    parts = {"generator": prior.synthesis.state_dict(), "sketcher": sketcher.state_dict(), "directions": directions}
    tensors = {name: pack_weights(weights, _LEVELS[settings.widths]) for name, weights in parts.items()}
    return Model(graphs, "stylegan", config | {"inversion_steps": settings.inversion_steps}, tensors)
