"""Turns an ONNX graph's convolutions into 8-bit arithmetic, and reads their weights back."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxscript.optimizer
from onnxruntime import quantization


class _Feeds(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterator[dict[str, np.ndarray]]) -> None:
        self._feeds = feeds

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantised(graph: bytes, feeds: Iterator[dict[str, np.ndarray]]) -> bytes:
    """The feeds set the range of each layer. The last convolution stays in floats, to keep edges smooth."""
    model = onnxscript.optimizer.optimize(onnx.load_from_string(graph), input_size_limit=2**24, output_size_limit=2**24)
    logging.disable(logging.WARNING)  # the quantiser advises a step that the line above has taken
    try:
        with tempfile.TemporaryDirectory() as scratch:
            onnx.save(model, path := Path(scratch) / "graph.onnx")
            quantization.quantize_static(
                path,
                path,
                _Feeds(feeds),
                op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
                nodes_to_exclude=[[node.name for node in model.graph.node if node.op_type == "Conv"][-1]],
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # or sums overflow on processors without VNNI
            )
            model = onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)
    for each in (*model.graph.node, *model.graph.initializer, *model.graph.value_info):
        each.ClearField("metadata_props")
    return model.SerializeToString()


def convolutions(graph: bytes) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each layer's float weight and bias, by the name that it had in torch."""
    proto = onnx.load_from_string(graph).graph
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in proto.initializer}
    for node in (node for node in proto.node if node.input and node.input[0] in arrays):
        values = arrays[node.input[0]]
        if node.op_type == "DequantizeLinear":
            values = (values.T * arrays[node.input[1]]).T.astype(np.float32)
        arrays[node.output[0]] = values  # the exporter leaves a large weight a matrix, and reshapes it in the graph
    inputs = (node.input for node in proto.node if node.op_type == "Conv")
    return {bias.partition(".bias")[0]: (arrays[weight], arrays[bias]) for _, weight, bias in inputs}
