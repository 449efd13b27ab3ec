"""Builds the ONNX graphs of the photo networks, and of the frozen backbone that they read."""

import logging
import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor
from torch.nn import functional

from linework.models.dino import Dino
from linework.models.photo import FaceInker, KindClassifier, SceneParser
from linework.runtime.inputs import THUMBNAIL_SHAPE
from linework.runtime.model import Model
from linework.training.export import ANY_SIZE, Graph, to_onnx
from linework.training.quantising import with_byte_weights

_PICTURE = torch.zeros(*ANY_SIZE, 3).byte()


def _batched(picture: Tensor) -> Tensor:
    return picture.permute(2, 0, 1)[None].float()


def _bytes(probabilities: Tensor) -> Tensor:
    return (probabilities * 255).round().byte().squeeze(0)


class _Backbone(Graph):
    def forward(self, picture: Tensor) -> Tensor:
        return self.network(_batched(picture))


class _Parser(Graph):
    def forward(self, picture: Tensor, features: Tensor) -> Tensor:
        """At a quarter of the size: the two contour maps in 4 x 4 cells, then the masks."""
        cells, masks = self.network(_batched(picture), features)
        contours = functional.pixel_unshuffle(cells, 2).sigmoid()
        return _bytes(torch.cat([contours, masks[:, :1].sigmoid(), masks[:, 1:].softmax(1)], dim=1))


class _Faces(Graph):
    def forward(self, picture: Tensor) -> Tensor:
        return _bytes(self.network(_batched(picture)).sigmoid())


class _QuickKind(Graph):
    network: KindClassifier

    def forward(self, thumbnail: Tensor) -> Tensor:
        return self.network.quick(thumbnail[None])


class _SureKind(Graph):
    network: KindClassifier

    def forward(self, quick: Tensor, features: Tensor) -> Tensor:
        return self.network.sure(quick, features)


def backbone(dino: Dino) -> bytes:
    """Its matrices are in 8 bits, and the activations that they multiply are rounded as they come."""
    model = onnx.load_from_string(to_onnx(_Backbone(dino), picture=_PICTURE))
    model.graph.ClearField("value_info")
    logging.disable(logging.WARNING)  # the quantiser advises an optimisation that the exporter has done
    try:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "graph.onnx"
            quantization.quantize_dynamic(model, path, ["MatMul"], per_channel=True, reduce_range=True)
            return with_byte_weights(path.read_bytes())
    finally:
        logging.disable(logging.NOTSET)


def photo_model(parser: SceneParser, faces: FaceInker, kind: KindClassifier, channels: int) -> Model:
    features = torch.zeros(1, channels, 7, 5)
    grid = {"features": {2: torch.export.Dim("feature_rows"), 3: torch.export.Dim("feature_columns")}}
    graphs = {
        "parser": to_onnx(_Parser(parser), grid, picture=_PICTURE, features=features),
        "faces": to_onnx(_Faces(faces), picture=_PICTURE),
        "quick_kind": to_onnx(_QuickKind(kind), thumbnail=torch.zeros(THUMBNAIL_SHAPE)),
        "sure_kind": to_onnx(_SureKind(kind), grid, quick=torch.zeros(1), features=features),
    }
    return Model({name: with_byte_weights(graph) for name, graph in graphs.items()}, "photo")
