"""Packs a portrait style's networks into the 50 MB that a style may hold. Large weights take a byte each."""

from collections.abc import Mapping

import onnx
import torch
from onnx import helper, numpy_helper
from safetensors.torch import load, save
from torch import Tensor, nn

from linework.models.portrait.fusion import Sketcher
from linework.models.portrait.priors import Prior, StyleGanPrior
from linework.models.portrait.stylegan import Synthesis
from linework.pipelines.direct import levels
from linework.runtime.model import Model
from linework.training.export import ANY_SIZE, to_onnx
from linework.training.portrait.config import PortraitSettings
from linework.training.portrait.views import FaceFinder

_LARGE = 16_384
_LEVELS = {"narrow": 127, "published": 13}  # coarser steps deflate to under five bits, which the published widths need
_SCALE = ".scale"


class _Portrait(nn.Module):
    def __init__(self, prior: Prior, sketcher: Sketcher) -> None:
        super().__init__()
        self.prior, self.sketcher = prior, sketcher

    def forward(self, picture: Tensor) -> Tensor:
        picture = picture.permute(2, 0, 1)[None].float()
        return as_bytes(self.sketcher(self.prior(self.prior.encode(picture[:, :3]), picture)))[0]


def as_bytes(logits: Tensor) -> Tensor:
    """A sketcher's (B, 1, H, W) logits as (B, H, W) uint8 ink."""
    return (levels(logits[:, 0].sigmoid()) * 255).round().byte()


def _quantised(weight: Tensor, most: int = 127) -> tuple[Tensor, Tensor]:
    """Int8 steps, and their size along whichever axis loses least."""
    axes = [axis for axis, length in enumerate(weight.shape) if length * 32 <= weight.numel()]
    scales = (
        weight.abs().amax([other for other in range(weight.ndim) if other != axis], keepdim=True) for axis in axes
    )
    scale = min(scales, key=lambda each: float(each.square().mean()), default=weight.abs().max()) / most + 1e-12
    return (weight / scale).round().to(torch.int8).contiguous(), scale.contiguous()


def _shrunk(graph: bytes) -> bytes:
    """ONNX Runtime turns the steps back into floats as it loads, so drawing is as fast and nearly as exact."""
    model = onnx.load_from_string(graph)
    for stored in list(model.graph.initializer):
        if stored.data_type == onnx.TensorProto.FLOAT and len(stored.raw_data) >= 4 * _LARGE:
            name, (steps, scale) = stored.name, _quantised(torch.tensor(numpy_helper.to_array(stored)))
            stored.CopyFrom(numpy_helper.from_array(steps.numpy(), f"{name}.steps"))
            model.graph.initializer.append(numpy_helper.from_array(scale.numpy(), name + _SCALE))
            model.graph.node.insert(0, helper.make_node("Mul", [f"{name}.wide", name + _SCALE], [name]))
            model.graph.node.insert(
                0, helper.make_node("Cast", [f"{name}.steps"], [f"{name}.wide"], to=onnx.TensorProto.FLOAT)
            )
    return model.SerializeToString()


def _packed(weights: Mapping[str, Tensor], most: int) -> bytes:
    small: dict[str, Tensor] = {}
    for name, weight in ((name, each.detach().cpu().contiguous()) for name, each in weights.items()):
        small |= (
            dict(zip((name, name + _SCALE), _quantised(weight, most), strict=True))
            if weight.numel() >= _LARGE
            else {name: weight}
        )
    return save(small)


def _unpacked(packed: bytes) -> dict[str, Tensor]:
    small = load(packed)
    return {
        name: each * small[name + _SCALE] if name + _SCALE in small else each
        for name, each in small.items()
        if not name.endswith(_SCALE)
    }


def as_stored(synthesis: Synthesis, settings: PortraitSettings) -> Synthesis:
    return Synthesis.of(_unpacked(_packed(synthesis.state_dict(), _LEVELS[settings.widths])))


def model(
    finder: FaceFinder,
    prior: Prior,
    sketcher: Sketcher,
    settings: PortraitSettings,
    facts: dict[str, float],
    directions: dict[str, Tensor],
) -> Model:
    graphs = {"faces": _shrunk(to_onnx(finder, picture=torch.zeros(*ANY_SIZE, 3).byte()))}
    if not isinstance(prior, StyleGanPrior):
        whole = to_onnx(_Portrait(prior, sketcher), picture=torch.zeros(prior.side, prior.side, 6).byte())
        return Model(graphs | {"portrait": _shrunk(whole)}, "portrait", facts)
    parts = {"generator": prior.synthesis.state_dict(), "sketcher": sketcher.state_dict(), "directions": directions}
    tensors = {name: _packed(weights, _LEVELS[settings.widths]) for name, weights in parts.items()}
    return Model(graphs, "stylegan", facts | {"inversion_steps": settings.inversion_steps}, tensors)


def stylegan_of(model: Model) -> tuple[StyleGanPrior, Sketcher, dict[str, Tensor]]:
    """The way back, for a style that torch has to draw."""
    generator, weights, directions = (
        _unpacked(model.tensors[name]) for name in ("generator", "sketcher", "directions")
    )
    prior = StyleGanPrior(Synthesis.of(generator), round(model.facts["inversion_steps"]))
    gated = any(".gate." in name for name in weights)
    widths = [len(weights[f"fusions.{level}.rise.1.0.bias"]) for level in range(len(prior.channels))]
    sketcher = Sketcher(prior.start, prior.channels, widths, gated)
    sketcher.load_state_dict(weights)
    return prior, sketcher.requires_grad_(False).eval(), directions
