"""Builds the ONNX graphs that drawing runs from the torch networks."""

import logging
import warnings

import onnx
import onnx_ir.passes.common
import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.drawing import survey
from linework.drawing.methods.ref2sketch import PLACES, SIDE
from linework.drawing.model import Model
from linework.drawing.nib import SETTINGS
from linework.drawing.tiling import GRID
from linework.learning.networks.blocks import Conv
from linework.learning.networks.finder import CONTEXT, Finder, Surveyor
from linework.learning.networks.pen import CODE, Pen, ReferenceEncoder
from linework.learning.networks.ref2sketch import Generator

ANY_SIZE = (8 * GRID, 6 * GRID)


class Graph(nn.Module):
    """One picture at a time, and bytes in and out, which is how drawing holds its planes."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network


class _Surveyor(Graph):
    def forward(self, survey: Tensor) -> Tensor:
        return self.network(survey[None])


class _Finder(Graph):
    network: Finder

    def forward(self, picture: Tensor, context: Tensor, controls: Tensor) -> Tensor:
        logits = self.network.cells(picture.permute(2, 0, 1)[None].float(), context, controls.view(1, 2, 1, 1))
        return (logits.sigmoid() * 255).byte().squeeze(0)


class _Encoder(Graph):
    def forward(self, ink: Tensor) -> Tensor:
        return self.network(ink[None, None])


class _Pen(Graph):
    network: Pen

    def forward(self, planes: Tensor, nib: Tensor, code: Tensor) -> Tensor:
        return (
            (self.network.cells(planes[None].float(), nib.view(1, -1, 1, 1), code) * 255)
            .clamp(0, 255)
            .byte()
            .squeeze(0)
        )


class _Generator(Graph):
    def forward(self, picture: Tensor, reference: Tensor) -> Tensor:
        drawing, maps = self.network(*(grey[None, None] / 127.5 - 1 for grey in (picture, reference)))
        planes = [
            functional.interpolate(maps[place], (SIDE, SIDE)) if place in maps else 0 * drawing for place in PLACES
        ]
        return torch.cat([(1 - drawing) / 2, *planes], dim=1)[0]


def to_onnx(graph: nn.Module, **inputs: Tensor) -> bytes:
    """Sides of 8 or 6 grid cells in the example inputs stand for any multiple of the grid."""
    free = {8 * GRID: GRID * torch.export.Dim("rows"), 6 * GRID: GRID * torch.export.Dim("columns")}
    shapes = {name: {axis: free[n] for axis, n in enumerate(x.shape) if n in free} for name, x in inputs.items()}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            graph.cpu().eval(), kwargs=inputs, dynamic_shapes=shapes, opset_version=18, dynamo=True, verbose=False
        )
    assert program
    # The exporter records stack traces, and with them the paths of this computer.
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
    proto = program.model_proto
    for value in (*proto.graph.input, *proto.graph.output, *proto.graph.value_info, *proto.graph.initializer):
        value.ClearField("metadata_props")
    return proto.SerializeToString()


def _finding(surveyor: Surveyor, finder: Finder) -> dict[str, bytes]:
    picture, context = torch.zeros(*ANY_SIZE, 3).byte(), torch.zeros(1, CONTEXT, 1, 1)
    return {
        "surveyor": to_onnx(_Surveyor(surveyor), survey=torch.zeros(survey.PLANES, survey.SIDE, survey.SIDE)),
        "finder": to_onnx(_Finder(finder), picture=picture, context=context, controls=torch.zeros(2)),
    }


def traced(surveyor: Surveyor, finder: Finder, encoder: ReferenceEncoder, pen: Pen) -> Model:
    planes, code = torch.zeros(3, *ANY_SIZE).byte(), torch.zeros(1, CODE, 1, 1)
    inking = {
        "encoder": to_onnx(_Encoder(encoder), ink=torch.zeros(ANY_SIZE)),
        "pen": to_onnx(_Pen(pen), planes=planes, nib=torch.zeros(SETTINGS), code=code),
    }
    return Model(_finding(surveyor, finder) | inking)


def freehand(surveyor: Surveyor, finder: Finder, facts: dict[str, float]) -> Model:
    return Model(_finding(surveyor, finder), "freehand", facts)


def ref2sketch(generator: Generator) -> Model:
    picture, reference = (torch.zeros(SIDE, SIDE).byte() for _ in range(2))
    return Model({"generator": to_onnx(_Generator(generator), picture=picture, reference=reference)}, "ref2sketch")


def finding_from(model: Model) -> tuple[Surveyor, Finder]:
    """The way back, so that the shipped weights are stored once. Convolutions are matched in the order they run."""
    surveyor, finder, ran = Surveyor(), Finder(), []
    convolutions = [each for network in (surveyor, finder) for each in network.modules() if isinstance(each, Conv)]
    hooks = [each.register_forward_hook(lambda conv, *_: ran.append(conv)) for each in convolutions]
    context = surveyor(torch.zeros(1, survey.PLANES, survey.SIDE, survey.SIDE))
    finder(torch.zeros(1, 3, GRID, GRID), context, torch.zeros(1, 2, 1, 1))
    for hook in hooks:
        hook.remove()
    stored = []
    for graph in (onnx.load_from_string(model.graphs[name]).graph for name in ("surveyor", "finder")):
        arrays = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
        for node in graph.node:
            if node.op_type == "Conv":
                stored.append([arrays[name] for name in node.input[1:]])
            elif node.input[0] in arrays:  # the exporter leaves a large weight a matrix, and reshapes it in the graph
                arrays[node.output[0]] = arrays[node.input[0]]
    for conv, (weight, bias) in zip(ran, stored, strict=True):
        matrix = weight.permute(0, 2, 3, 1).flatten(1) if weight.ndim == 4 else weight
        conv.load_state_dict({"weight": matrix, "bias": bias})
    return surveyor, finder
