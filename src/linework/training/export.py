"""Builds the ONNX graphs that drawing runs from the torch networks."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx_ir.passes.common
import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.errors import LineworkError
from linework.models.detector import CONTEXT, ContextEncoder, LineDetector, conditioned
from linework.models.guided import GuidedInker
from linework.models.ref2sketch import Generator
from linework.models.renderer import CODE, Renderer
from linework.runtime.inputs import ATTENTION_PLACES, CONDITIONING_SIZE, REF2SKETCH_SIDE, THUMBNAIL_SHAPE
from linework.runtime.model import Model
from linework.runtime.photo_inputs import BACKBONE_CELLS
from linework.runtime.tiling import GRID
from linework.training.quantising import convolutions, feeds_of, quantised, with_byte_weights

ANY_SIZE = (8 * GRID, 6 * GRID)
ANY_GRID = {"features": {2: torch.export.Dim("feature_rows"), 3: torch.export.Dim("feature_columns")}}
_DETECTOR_INPUTS = {"picture": torch.zeros(*ANY_SIZE, 3).byte(), "context": torch.zeros(1, CONTEXT, 1, 1)}


class Graph(nn.Module):
    """Takes one picture at a time, as bytes. The arguments of `forward` name the graph's stored inputs."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network


class _ContextEncoder(Graph):
    def forward(self, survey: Tensor) -> Tensor:
        return self.network(survey[None])


class _Detector(Graph):
    network: LineDetector

    def forward(self, picture: Tensor, context: Tensor) -> Tensor:
        return self.network.cells(picture.permute(2, 0, 1)[None].float(), context)


class _ConditioningHead(nn.Module):
    def forward(self, logits: Tensor, controls: Tensor) -> Tensor:
        return (conditioned(logits, controls.view(1, 2, 1, 1)).sigmoid() * 255).byte().squeeze(0)


class _ConditionedDetector(Graph):
    def forward(self, picture: Tensor, context: Tensor, controls: Tensor) -> Tensor:
        return _ConditioningHead()(_Detector(self.network)(picture, context), controls)


class _Guided(Graph):
    def forward(self, picture: Tensor, features: Tensor) -> Tensor:
        features = functional.interpolate(features, [side // GRID for side in picture.shape[:2]], mode="bilinear")
        return (self.network(picture.permute(2, 0, 1)[None].float(), features).sigmoid() * 255).round().byte()[0, 0]


class _Encoder(Graph):
    def forward(self, ink: Tensor) -> Tensor:
        return self.network(ink[None, None])


class _Renderer(Graph):
    network: Renderer

    def forward(self, planes: Tensor, nib: Tensor, code: Tensor) -> Tensor:
        ink = self.network.cells(planes[None].float(), nib.view(1, -1, 1, 1), code)
        return (ink * 255).clamp(0, 255).byte().squeeze(0)


class _EyeFinder(Graph):
    def forward(self, picture: Tensor) -> Tensor:
        return (self.network(picture.permute(2, 0, 1)[None].float()).sigmoid() * 255).byte().squeeze(0)


class _Generator(Graph):
    def forward(self, picture: Tensor, reference: Tensor) -> Tensor:
        drawing, maps = self.network(*(grey[None, None] / 127.5 - 1 for grey in (picture, reference)))
        large = {place: functional.interpolate(each, REF2SKETCH_SIDE) for place, each in maps.items()}
        planes = [large.get(place, 0 * drawing) for place in ATTENTION_PLACES]
        return torch.cat([(1 - drawing) / 2, *planes], dim=1)[0]


def to_onnx(graph: nn.Module, free_axes: dict[str, Any] | None = None, /, **inputs: Tensor) -> bytes:
    """Sides of 8 or 6 grid cells in the example inputs stand for any multiple of the grid, unless `free_axes` says."""
    free = {8 * GRID: GRID * torch.export.Dim("rows"), 6 * GRID: GRID * torch.export.Dim("columns")}
    shapes = {name: {axis: free[n] for axis, n in enumerate(x.shape) if n in free} for name, x in inputs.items()}
    shapes |= free_axes or {}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        graph.cpu().eval()
        program = torch.onnx.export(graph, kwargs=inputs, dynamic_shapes=shapes, opset_version=18, verbose=False)
    assert program
    # The exporter records stack traces, and with them the paths of this computer.
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
    proto = program.model_proto
    for value in (*proto.graph.input, *proto.graph.output, *proto.graph.value_info, *proto.graph.initializer):
        value.ClearField("metadata_props")
    return proto.SerializeToString()


def _context_encoder(context_encoder: ContextEncoder) -> bytes:
    return to_onnx(_ContextEncoder(context_encoder), survey=torch.zeros(THUMBNAIL_SHAPE))


def ranked(networks: dict[str, Any], pictures: Sequence[np.ndarray]) -> Model:
    """The detector and the renderer are quantised, with ranges from drawing these pictures in the built-in styles.

    The conditioning head is a graph of its own, so that styles can share the detector's output.
    """
    planes, code = torch.zeros(3, *ANY_SIZE).byte(), torch.zeros(1, CODE, 1, 1)
    graphs = {
        "surveyor": _context_encoder(networks["surveyor"]),
        "finder": to_onnx(_Detector(networks["finder"]), **_DETECTOR_INPUTS),
        "steering": to_onnx(_ConditioningHead(), logits=torch.zeros(1, 20, *ANY_SIZE), controls=torch.zeros(2)),
        "encoder": to_onnx(_Encoder(networks["encoder"]), ink=torch.zeros(ANY_SIZE)),
        "pen": to_onnx(_Renderer(networks["pen"]), planes=planes, nib=torch.zeros(CONDITIONING_SIZE), code=code),
        "eyes": with_byte_weights(to_onnx(_EyeFinder(networks["eyes"]), picture=_DETECTOR_INPUTS["picture"])),
    }
    feeds = feeds_of(Model(graphs), pictures)
    # With the detector's first layer in bytes too, a faint shape on a dark ground would be lost.
    graphs["finder"] = quantised(graphs["finder"], feeds["finder"], "down4.0.0", "head", tight=True)
    # A barely trained detector would give the renderer little to draw, so its ranges come from the shipped one's lines.
    inking = Model({**Model.shipped().graphs, "encoder": graphs["encoder"], "pen": graphs["pen"]})
    inked = feeds_of(inking, pictures)["pen"]
    graphs["pen"] = quantised(graphs["pen"], inked, "stem", "finish.2", tight=False, paired=True)
    return Model(graphs)


def freehand(context_encoder: ContextEncoder, detector: LineDetector, config: dict[str, float]) -> Model:
    detection = to_onnx(_ConditionedDetector(detector), **_DETECTOR_INPUTS, controls=torch.zeros(2))
    return Model({"surveyor": _context_encoder(context_encoder), "finder": detection}, "freehand", config)


def guided(network: GuidedInker, config: dict[str, float]) -> Model:
    """It holds a copy of the shipped DINOv2, so that it draws the same when that changes."""
    inputs = {"picture": torch.zeros(*ANY_SIZE, 6).byte(), "features": torch.zeros(1, network.channels, 7, 5)}
    graph = to_onnx(_Guided(network), ANY_GRID, **inputs)
    graphs = {**Model.shipped("backbone").graphs, "guided": with_byte_weights(graph)}
    return Model(graphs, "guided", config | {"cells": BACKBONE_CELLS})


def ref2sketch(generator: Generator) -> Model:
    picture, reference = (torch.zeros(REF2SKETCH_SIDE, REF2SKETCH_SIDE).byte() for _ in range(2))
    return Model({"generator": to_onnx(_Generator(generator), picture=picture, reference=reference)}, "ref2sketch")


def restore(model: Model, networks: dict[str, nn.Module]) -> None:
    """Loads each network with the weights of the graph of its name, so that weights are stored only once."""
    for name, network in networks.items():
        state: dict[str, Tensor] = {}
        for layer, (weight, bias) in convolutions(model.graphs[name]).items():
            matrix = weight.transpose(0, 2, 3, 1).reshape(len(weight), -1) if weight.ndim == 4 else weight
            state |= {f"{layer}.weight": torch.tensor(matrix), f"{layer}.bias": torch.tensor(bias)}
        try:
            Graph(network).load_state_dict(state)
        except RuntimeError as error:
            raise LineworkError(f"the model's {name} is not the network that this linework trains") from error


def detector_from(model: Model) -> tuple[ContextEncoder, LineDetector]:
    context_encoder, detector = ContextEncoder(), LineDetector()
    restore(model, {"surveyor": context_encoder, "finder": detector})
    return context_encoder, detector
