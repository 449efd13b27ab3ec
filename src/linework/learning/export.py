"""Builds the ONNX graphs that drawing runs from the torch networks."""

import logging
import warnings

import onnx_ir.passes.common
import torch
from torch import Tensor, nn

from linework.drawing import survey
from linework.drawing.model import Model
from linework.drawing.nib import SETTINGS
from linework.drawing.tiling import GRID
from linework.learning.networks.finder import CONTEXT, Finder, Surveyor
from linework.learning.networks.pen import CODE, Pen, ReferenceEncoder


class _Graph(nn.Module):
    """One picture at a time, and bytes in and out, which is how drawing holds its planes."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network


class _Surveyor(_Graph):
    def forward(self, survey: Tensor) -> Tensor:
        return self.network(survey[None])


class _Finder(_Graph):
    network: Finder

    def forward(self, picture: Tensor, context: Tensor, controls: Tensor) -> Tensor:
        logits = self.network.cells(picture.permute(2, 0, 1)[None].float(), context, controls.view(1, 2, 1, 1))
        return (logits.sigmoid() * 255).byte().squeeze(0)


class _Encoder(_Graph):
    def forward(self, ink: Tensor) -> Tensor:
        return self.network(ink[None, None])


class _Pen(_Graph):
    network: Pen

    def forward(self, planes: Tensor, nib: Tensor, code: Tensor) -> Tensor:
        return (
            (self.network.cells(planes[None].float(), nib.view(1, -1, 1, 1), code) * 255)
            .clamp(0, 255)
            .byte()
            .squeeze(0)
        )


def _onnx(graph: _Graph, **inputs: Tensor) -> bytes:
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


def export(surveyor: Surveyor, finder: Finder, encoder: ReferenceEncoder, pen: Pen) -> Model:
    size = (8 * GRID, 6 * GRID)
    context, code = torch.zeros(1, CONTEXT, 1, 1), torch.zeros(1, CODE, 1, 1)
    graphs = {
        "surveyor": _onnx(_Surveyor(surveyor), survey=torch.zeros(survey.PLANES, survey.SIDE, survey.SIDE)),
        "finder": _onnx(
            _Finder(finder), picture=torch.zeros(*size, 3).byte(), context=context, controls=torch.zeros(2)
        ),
        "encoder": _onnx(_Encoder(encoder), ink=torch.zeros(size)),
        "pen": _onnx(_Pen(pen), planes=torch.zeros(3, *size).byte(), nib=torch.zeros(SETTINGS), code=code),
    }
    return Model(graphs)
