"""Turns an ONNX graph's convolutions or matrix products into 8-bit arithmetic, and reads their weights back."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxscript.optimizer
import torch
from onnx import helper, numpy_helper
from onnxruntime import quantization

from linework.controls import RANGES, Controls
from linework.extractor import Extractor
from linework.models.quantised import LARGE_WEIGHT, SCALE_SUFFIX, quantised_weight
from linework.pipelines.look import pen_pixels
from linework.runtime.inputs import THICKEST
from linework.runtime.model import Device, Model
from linework.style.style import BUILT_IN, Style


def feeds_of(model: Model, pictures: Sequence[np.ndarray]) -> dict[str, list[dict[str, np.ndarray]]]:
    """What each graph is given as the pictures are drawn, in the built-in styles in turn and at many widths."""
    feeds = defaultdict(list)

    class Recording(Model):
        def run(self, graph: str, device: Device, **inputs: np.ndarray) -> np.ndarray:
            if graph == "pen":  # built-in styles never keep the picture's own lines, which a reference may
                feeds[graph].append(inputs | {"nib": inputs["nib"] * np.array([1, 1, -1, 1], np.float32)})
            feeds[graph].append(inputs)
            return model.run(graph, device, **inputs)

    styles = [replace(Style.load(name), own_model=Recording(model.graphs)) for name in BUILT_IN]
    for picture, style, width in zip(pictures, cycle(styles), cycle((1.2, 1.8, 2.7, 4.5, THICKEST)), strict=False):
        # Given in pixels, a width would make the pen even.
        times = width / pen_pixels(style, Controls(), picture.shape)
        Extractor(style, width=min(times, RANGES["width"][1]), device="cpu")(picture)
    return feeds


class _Feeds(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterator[dict[str, np.ndarray]]) -> None:
        self._feeds = feeds

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def _rearranging(source: str, target: str, steps: list[tuple[str, list[int]]]) -> Iterator[onnx.NodeProto]:
    """Nodes for these operators and their constants, with channels last, where the 8-bit convolutions keep them."""
    steps = [("Transpose", [0, 2, 3, 1]), *steps, ("Transpose", [0, 3, 1, 2])]
    names = [source, *(f"{target}.{index}" for index in range(1, len(steps))), target]
    for (kind, numbers), (before, after) in zip(steps, pairwise(names), strict=True):
        if kind == "Transpose":
            yield onnx.helper.make_node(kind, [before], [after], perm=numbers)
        else:
            yield onnx.helper.make_node("Constant", [], [f"{after}.by"], value_ints=numbers)
            yield onnx.helper.make_node(kind, [before, f"{after}.by"], [after])


def _doubling(source: str, target: str, channels: int) -> Iterator[onnx.NodeProto]:
    """Nearest-neighbour doubling as plain copies."""
    steps = [("Unsqueeze", [2]), ("Squeeze", [0]), ("Tile", [1, 2, 1, 2]), ("Reshape", [1, -1, 0, 0])]
    return _rearranging(source, target, [*steps, ("Reshape", [0, 0, -1, channels])])


def _in_pairs(graph: onnx.GraphProto, name: str) -> None:
    """Has a 3 x 3 convolution give two neighbouring cells at a time, as twice the channels of one wider kernel.

    ONNX Runtime's quick 8-bit kernel needs 16 output channels. With 8, this halves the layer's time.
    """
    making = {node.output[0]: node for node in graph.node}
    constants = {each.name: each for each in graph.initializer}
    conv = next(node for node in graph.node if node.name == name)
    rounding = next(node for node in graph.node if conv.output[0] in node.input)
    channels = constants[making[conv.input[1]].input[0]].dims[0]
    for stored in (constants[each] for operand in conv.input[1:] for each in making[operand].input):
        left = right = numpy_helper.to_array(stored)
        if left.ndim == 4:
            left, right = (np.pad(left, [(0, 0)] * 3 + [side]) for side in ((0, 1), (1, 0)))
        stored.CopyFrom(numpy_helper.from_array(np.concatenate([left, right]), stored.name))
    conv.ClearField("attribute")
    conv.attribute.extend([helper.make_attribute("strides", [1, 2]), helper.make_attribute("pads", [1] * 4)])
    target, after = rounding.output[0], list(graph.node).index(rounding) + 1
    rounding.input[0], rounding.output[0] = f"{name}.pairs", f"{name}.byte_pairs"
    conv.output[0] = rounding.input[0]
    for place, node in enumerate(_rearranging(rounding.output[0], target, [("Reshape", [0, 0, -1, channels])]), after):
        graph.node.insert(place, node)
    shapes = [each for each in graph.value_info if each.name not in constants and each.name not in conv.input[1:]]
    graph.ClearField("value_info")
    graph.value_info.extend(shapes)


def _without_resizes(graph: onnx.GraphProto) -> None:
    """ONNX Runtime resizes bytes one at a time, which would take a quarter of the detector's time."""
    channels = {each.name: each.type.tensor_type.shape.dim[1:2] for each in graph.value_info}
    making = {node.output[0]: node for node in graph.node if node.output}
    using = {node.input[0]: node for node in graph.node if node.input}
    nodes: list[onnx.NodeProto] = []
    dropped = []
    for node in graph.node:
        if node.op_type == "Resize" and helper.get_node_attr_value(node, "mode") == b"nearest":
            before, after = making[node.input[0]], using[node.output[0]]  # from bytes, and back to them
            nodes += _doubling(before.input[0], after.output[0], channels[node.output[0]][0].dim_value)
            dropped += [before, after]
        else:
            nodes.append(node)
    nodes = [node for node in nodes if node not in dropped]
    graph.ClearField("node")
    graph.node.extend(nodes)


def _between(graph: onnx.GraphProto, first: str, last: Sequence[str]) -> list[str]:
    """The nodes that follow from one layer on, up to but without some others."""
    ends = {f"network.{layer}.bias" for layer in last}
    nodes, reached = [], set[str]()
    for node in graph.node:
        if ends.isdisjoint(node.input) and {f"network.{first}.bias", *reached} & {*node.input}:
            nodes.append(node.name)
            reached.update(node.output)
    return nodes


def _through(quantiser: Callable[..., None], model: onnx.ModelProto, **options: Any) -> onnx.ModelProto:
    """Runs one of ONNX Runtime's quantisers. Weights get 7 bits, or sums overflow on processors without VNNI."""
    logging.disable(logging.WARNING)  # it advises an optimisation that has been done
    try:
        with tempfile.TemporaryDirectory() as scratch:
            onnx.save(model, path := Path(scratch) / "graph.onnx")
            quantiser(path, path, per_channel=True, reduce_range=True, **options)
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)


def with_quantised_matrices(graph: bytes) -> bytes:
    """For a transformer, whose activations have outliers and so get their ranges as they come, not from feeds."""
    model = onnx.load_from_string(graph)
    model.graph.ClearField("value_info")
    return _through(quantization.quantize_dynamic, model, op_types_to_quantize=["MatMul"]).SerializeToString()


def quantised(
    graph: bytes, feeds: list[dict[str, np.ndarray]], first: str, *last: str, tight: bool, paired: bool = False
) -> bytes:
    """From the layer `first` on. The `last` stay in floats, for precision, unless `paired`: see `_in_pairs`.

    A layer's range is the widest that the feeds give it or, if `tight`, their mean, which keeps fainter signals.
    """
    model = onnxscript.optimizer.optimize(onnx.load_from_string(graph), input_size_limit=2**24, output_size_limit=2**24)
    in_pairs = [node.name for node in model.graph.node if paired and f"network.{last[0]}.bias" in node.input]
    model = _through(
        quantization.quantize_static,
        model,
        calibration_data_reader=_Feeds(iter(feeds)),
        op_types_to_quantize=["Conv", "Add", "Mul", "Relu", "Resize"],
        nodes_to_quantize=_between(model.graph, first, last) + in_pairs,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": tight},
    )
    _without_resizes(model.graph)
    for name in in_pairs:
        _in_pairs(model.graph, name)
    for each in (*model.graph.node, *model.graph.initializer, *model.graph.value_info):
        each.ClearField("metadata_props")
    return model.SerializeToString()


def _unpaired(weight: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    half = len(bias) // 2
    return (weight[:half, ..., :3], bias[:half]) if weight.shape[2:] == (3, 4) else (weight, bias)


def convolutions(graph: bytes) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each layer's float weight and bias, by the name that it had in torch."""
    proto = onnx.load_from_string(graph).graph
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in proto.initializer}
    for node in (node for node in proto.node if node.input and node.input[0] in arrays):
        values = arrays[node.input[0]]
        if node.op_type == "DequantizeLinear":
            values = (values.T * arrays[node.input[1]]).T.astype(np.float32)
        elif node.op_type == "Mul" and node.input[1].endswith(SCALE_SUFFIX):
            values = values * arrays[node.input[1]]
        arrays[node.output[0]] = values  # the exporter leaves a large weight a matrix, and reshapes it in the graph
    inputs = (node.input for node in proto.node if node.op_type == "Conv" and len(node.input) == 3)
    return {bias.partition(".bias")[0]: _unpaired(arrays[weight], arrays[bias]) for _, weight, bias in inputs}


def with_byte_weights(graph: bytes) -> bytes:
    """ONNX Runtime turns the int8 weights back into floats as it loads, so the graph is smaller but no faster."""
    model = onnx.load_from_string(graph)
    for stored in list(model.graph.initializer):
        if stored.data_type == onnx.TensorProto.FLOAT and len(stored.raw_data) >= 4 * LARGE_WEIGHT:
            name, (steps, scale) = stored.name, quantised_weight(torch.tensor(numpy_helper.to_array(stored)))
            stored.CopyFrom(numpy_helper.from_array(steps.numpy(), f"{name}.steps"))
            model.graph.initializer.append(numpy_helper.from_array(scale.numpy(), name + SCALE_SUFFIX))
            model.graph.node.insert(0, helper.make_node("Mul", [f"{name}.wide", name + SCALE_SUFFIX], [name]))
            cast = helper.make_node("Cast", [f"{name}.steps"], [f"{name}.wide"], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return model.SerializeToString()
