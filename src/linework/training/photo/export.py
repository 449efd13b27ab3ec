"""Builds the ONNX graphs of the photo networks, and of the frozen backbone that they read."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.models.dino import Dino
from linework.models.photo import KindClassifier, PhotoInker
from linework.pipelines.photo.parsing import features_of
from linework.runtime.inputs import THUMBNAIL_SHAPE
from linework.runtime.model import Model
from linework.runtime.photo_inputs import LOGIT_STEPS, on_grid
from linework.training.export import ANY_GRID, ANY_SIZE, Graph, to_onnx
from linework.training.quantising import quantised, with_byte_weights, with_quantised_matrices

_PICTURE = torch.zeros(*ANY_SIZE, 3).byte()
_CALIBRATION_CELLS = 32


def _features(channels: int) -> Tensor:
    return torch.zeros(1, channels, 7, 5)


def _batched(picture: Tensor) -> Tensor:
    return picture.permute(2, 0, 1)[None].float()


def _bytes(probabilities: Tensor) -> Tensor:
    return (probabilities * 255).round().byte().squeeze(0)


class _Backbone(Graph):
    def forward(self, picture: Tensor) -> Tensor:
        return self.network(_batched(picture))


class _Inker(Graph):
    def forward(self, picture: Tensor, features: Tensor) -> Tensor:
        """At a quarter of the size: the logits of ink and of the two contour maps in 4 x 4 cells, then the masks."""
        cells, masks = self.network(_batched(picture), features)
        logits = (functional.pixel_unshuffle(cells, 2) * LOGIT_STEPS + 128).clamp(0, 255) / 255
        return _bytes(torch.cat([logits, masks[:, :1].sigmoid(), masks[:, 1:].softmax(1)], dim=1))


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
    return with_byte_weights(with_quantised_matrices(to_onnx(_Backbone(dino), picture=_PICTURE)))


def inker_graph(inker: PhotoInker, photos: Sequence[np.ndarray]) -> bytes:
    """Its U-Net is quantised, with ranges from these photos."""
    pictures = [on_grid(photo, _CALIBRATION_CELLS) for photo in photos]
    feeds = [{"picture": picture, "features": features_of(picture)} for picture in pictures]
    graph = to_onnx(_Inker(inker), ANY_GRID, picture=_PICTURE, features=_features(feeds[0]["features"].shape[1]))
    return with_byte_weights(quantised(graph, feeds, "unet.down4.0.0", "head", "fine_masks", tight=True))


def photo_model(inker: bytes, kind: KindClassifier, channels: int) -> Model:
    graphs = {
        "quick_kind": to_onnx(_QuickKind(kind), thumbnail=torch.zeros(THUMBNAIL_SHAPE)),
        "sure_kind": to_onnx(_SureKind(kind), ANY_GRID, quick=torch.zeros(1), features=_features(channels)),
    }
    return Model({"inker": inker} | {name: with_byte_weights(graph) for name, graph in graphs.items()}, "photo")
