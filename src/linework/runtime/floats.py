"""Rewrites an 8-bit graph in floats, with the same weights and with operators that accelerators have.

Each rule looks at one node, and gives the node to put in its place, or None. Weights that are merely stored as bytes
need no rule: ONNX Runtime folds their Cast and Mul before it hands the graph to a provider.
"""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

# The copies that training/quantising.py puts in place of a Resize, from last to first.
_DOUBLING = ("Transpose", "Reshape", "Reshape", "Tile", "Squeeze", "Unsqueeze", "Transpose")


class _Graph:
    """Look-ups in a graph as it was stored, and the constants that rules add to it."""

    def __init__(self, proto: onnx.GraphProto) -> None:
        self.constants = {each.name: each for each in proto.initializer}
        self.types = {each.name: each.type.tensor_type.elem_type for each in proto.value_info}
        self._producers = {name: node for node in proto.node for name in node.output}

    def array(self, name: str) -> np.ndarray:
        return numpy_helper.to_array(self.constants[name])

    def constant(self, values: np.ndarray | list[float]) -> str:
        name = f"floats.{len(self.constants)}"
        self.constants[name] = numpy_helper.from_array(np.asarray(values, np.float32), name)
        return name

    def chain(self, name: str, *operators: str) -> list[NodeProto]:
        """The nodes that lead to a value through their first inputs, last first, if they are these operators."""
        nodes = []
        for operator in operators:
            node = self._producers.get(name)
            if node is None or node.op_type != operator:
                return []
            nodes.append(node)
            name = node.input[0]
        return nodes


def _weight(graph: _Graph, node: NodeProto) -> NodeProto | None:
    if node.op_type != "DequantizeLinear" or node.input[0] not in graph.constants:
        return None
    steps, scale, *zero = map(graph.array, node.input)
    axis = next((each.i for each in node.attribute if each.name == "axis"), 1)
    shape = [-1 if index == axis else 1 for index in range(steps.ndim)]
    centred = steps.astype(np.float32) - (zero[0].reshape(shape) if zero else 0)
    return helper.make_node("Identity", [graph.constant(centred * scale.reshape(shape))], node.output)


def _activation(graph: _Graph, node: NodeProto) -> NodeProto | None:
    """A value is no longer rounded, but keeps to the range of its bytes, which is all that is left of a ReLU."""
    if node.op_type == "DequantizeLinear":
        return helper.make_node("Identity", node.input[:1], node.output)
    if node.op_type != "QuantizeLinear":
        return None
    scale, zero = map(graph.array, node.input[1:])
    limits = np.iinfo(zero.dtype)
    bounds = [graph.constant((limit - int(zero)) * scale) for limit in (limits.min, limits.max)]
    # The renderer repeats its conditioning along a row, which only speeds 8-bit sums and products. Floats broadcast.
    expanded = graph.chain(node.input[0], "Expand")
    return helper.make_node("Clip", [(expanded[0] if expanded else node).input[0], *bounds], node.output)


def _doubling(graph: _Graph, node: NodeProto) -> NodeProto | None:
    if not (copies := graph.chain(node.output[0], *_DOUBLING, "QuantizeLinear")):
        return None
    inputs = [copies[-1].output[0], "", graph.constant([1, 1, 2, 2])]
    return helper.make_node(
        "Resize", inputs, node.output, mode="nearest", nearest_mode="floor", coordinate_transformation_mode="asymmetric"
    )


def _matrix_product(graph: _Graph, node: NodeProto) -> NodeProto | None:
    """Dynamic quantisation rounds the input, multiplies integers, and scales the result by both their scales."""
    if not (steps := graph.chain(node.output[0], "Mul", "Cast", "MatMulInteger", "DynamicQuantizeLinear")):
        return None
    _, _, product, rounding = steps
    (scales,) = graph.chain(node.input[1], "Mul")
    centred = graph.array(product.input[1]).astype(np.float32) - graph.array(product.input[3])
    matrix = graph.constant(centred * graph.array(scales.input[1]))
    return helper.make_node("MatMul", [rounding.input[0], matrix], node.output)


def _coreml_equivalent(graph: _Graph, node: NodeProto) -> NodeProto | None:
    """CoreML has neither Min nor Expand."""
    if node.op_type not in ("Min", "Expand") or len(node.input) != 2 or node.input[1] not in graph.constants:
        return None
    if graph.types.get(node.output[0]) != onnx.TensorProto.FLOAT:
        return None
    source, operand = node.input[0], graph.array(node.input[1])
    if node.op_type == "Expand":
        return helper.make_node("Mul", [source, graph.constant(np.ones(operand))], node.output)
    return helper.make_node("Clip", [source, "", node.input[1]], node.output) if operand.ndim == 0 else None


_RULES: tuple[Callable[[_Graph, NodeProto], NodeProto | None], ...] = (
    _weight,
    _activation,
    _doubling,
    _matrix_product,
    _coreml_equivalent,
)


def in_floats(stored: bytes) -> bytes:
    """The graph keeps its inputs and outputs, so pictures still travel to the accelerator as bytes."""
    model = onnx.load_from_string(stored)
    graph, outputs = _Graph(model.graph), model.graph.output
    nodes, needed = [], {each.name for each in outputs}
    # Going backwards leaves out whatever only the replaced nodes used.
    for node in reversed(model.graph.node):
        if needed.intersection(node.output):
            nodes.append(next(filter(None, (rule(graph, node) for rule in _RULES)), node))
            needed.update(filter(None, nodes[-1].input))
    constants = [each for name, each in graph.constants.items() if name in needed]
    floats = helper.make_graph(nodes[::-1], model.graph.name, model.graph.input, outputs, constants)
    return helper.make_model(floats, ir_version=model.ir_version, opset_imports=model.opset_import).SerializeToString()
