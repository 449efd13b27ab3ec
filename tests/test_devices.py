"""Devices, and the float graphs that accelerators get. No accelerator is needed: the CPU stands in for each."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pictures import agreement, ink_of, scene

import linework
from linework.runtime import devices
from linework.runtime.model import Model

onnx = pytest.importorskip("onnx")

from linework.runtime.floats import in_floats  # noqa: E402

ROOT = Path(__file__).parents[1]
WEIGHTS = ROOT / "src/linework/runtime/weights"
CPU = "CPUExecutionProvider"
PROVIDERS = {"cuda": "CUDAExecutionProvider", "coreml": "CoreMLExecutionProvider", "directml": "DmlExecutionProvider"}
onnxruntime, floats_of = devices.onnxruntime, cache(in_floats)

# The operators at opset 18 that our networks might use, by the type of their first input. CUDA's and DirectML's are
# from docs/OperatorKernels.md in ONNX Runtime's repository at 008eeb9, and CoreML's from
# tools/ci_build/github/apple/coreml_supported_mlprogram_ops.md at 04f568d, which gives no types.
MOVES = "Cast Concat Reshape Shape Slice Split Squeeze Transpose Unsqueeze"
ARITHMETIC = "Add Div Max Mul Sub"
LAYERS = """AveragePool Clip Conv ConvTranspose DepthToSpace Erf Gemm GlobalAveragePool InstanceNormalization
    LayerNormalization LeakyRelu MatMul MaxPool ReduceMax ReduceMean ReduceSum Relu Resize Round Sigmoid Softmax Sqrt
    Tanh Tile"""
CUDA_AND_DIRECTML = {
    "FLOAT": f"{MOVES} {ARITHMETIC} {LAYERS} Expand Gather Min Pad ReduceL2",
    "INT64": f"{MOVES} {ARITHMETIC} ConstantOfShape Expand Gather Min",
    "UINT8": f"{MOVES} Expand Gather",
}
LISTED = {
    "cuda": CUDA_AND_DIRECTML,
    "directml": CUDA_AND_DIRECTML,
    # The CPU turns the picture's bytes into floats and back, and works out sizes.
    "coreml": {"FLOAT": f"{MOVES} {ARITHMETIC} {LAYERS}", "INT64": f"{MOVES} {ARITHMETIC}", "UINT8": MOVES},
}


def nodes_of(graph, folder):
    """Each operator and type that a provider is offered, after ONNX Runtime has folded the constants."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folder / "folded.onnx")
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
    options.add_session_config_entry("session.disable_prepacking", "1")
    onnxruntime.InferenceSession(graph, options, [CPU])
    model = onnx.shape_inference.infer_shapes(onnx.load(options.optimized_model_filepath, load_external_data=False))
    assert next(each.version for each in model.opset_import if not each.domain) == 18
    types = {each.name: each.data_type for each in model.graph.initializer}
    types |= {each.name: each.type.tensor_type.elem_type for each in (*model.graph.input, *model.graph.value_info)}
    return {(node.op_type, onnx.TensorProto.DataType.Name(types[node.input[0]])) for node in model.graph.node}


def unlisted(nodes, device):
    return {(operator, kind) for operator, kind in nodes if operator not in LISTED[device].get(kind, "").split()}


@pytest.mark.parametrize("path", sorted(WEIGHTS.rglob("*.onnx")), ids=lambda path: path.stem)
def test_every_node_is_one_that_each_provider_lists(path, tmp_path):
    nodes = nodes_of(floats_of(path.read_bytes()), tmp_path)
    assert nodes and not any(unlisted(nodes, device) for device in LISTED), {d: unlisted(nodes, d) for d in LISTED}


def test_a_stored_style_is_listed_only_once_it_is_in_floats(tmp_path):
    for name in ("finder", "pen"):
        graph = linework.Style.load(ROOT / "tests/released/3-traced.style").model.graphs[name]
        assert {("Tile", "UINT8"), ("DequantizeLinear", "INT32")} <= unlisted(nodes_of(graph, tmp_path), "cuda")
        assert not any(unlisted(nodes_of(floats_of(graph), tmp_path), device) for device in LISTED)


@pytest.fixture
def accelerated(monkeypatch):
    """A build with every provider, each played by the CPU. Gives the providers that sessions asked for."""
    asked = []

    class Session(onnxruntime.InferenceSession):
        def __init__(self, graph, options, providers, **others):
            asked.append(providers[0] if providers[0] == CPU else providers[0][0])
            self.provider = asked[-1]
            super().__init__(graph, options, [CPU])

        def get_providers(self):
            return [self.provider, CPU]

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [*PROVIDERS.values(), CPU])
    monkeypatch.setattr("linework.runtime.floats.in_floats", floats_of)
    Model.shipped.cache_clear()
    yield asked
    Model.shipped.cache_clear()
    devices._load_cuda_libraries.cache_clear()


@pytest.mark.parametrize("kind", ["art", "photo"])
def test_float_graphs_agree_with_the_stored_ones(accelerated, monkeypatch, kind):
    errors, run = {}, Model.run

    def both(model, graph, device, **inputs):
        stored, floats = run(model, graph, "cpu", **inputs), run(model, graph, "cuda", **inputs)
        assert (floats.shape, floats.dtype) == (stored.shape, stored.dtype)
        error = np.linalg.norm(floats.astype(float) - stored) / max(np.linalg.norm(stored), 1e-6)
        errors[graph] = max(error, errors.get(graph, 0))
        return stored

    monkeypatch.setattr(Model, "run", both)
    picture = pytest.importorskip("skimage.data").astronaut() if kind == "photo" else scene()
    linework.extract(picture, kind=kind)
    assert all(errors[graph] > 0 for graph in (("finder", "pen") if kind == "art" else ("dinov2",)))
    # DINOv2's own rounding is coarse: its 8-bit features move by 12% when a few pixels change by one level.
    assert errors.pop("dinov2", 0) < 0.2 and max(errors.values()) < 0.05, errors


@pytest.mark.parametrize(
    "device, style",
    [("cuda", "ink"), ("coreml", "3-traced"), ("directml", "3-freehand"), ("cuda", "3-ref2sketch")],
)
def test_an_accelerator_draws_what_the_cpu_draws(accelerated, device, style):
    style = style if style == "ink" else ROOT / f"tests/released/{style}.style"
    theirs, ours = (linework.extract(scene(), style=style, kind="art", device=each) for each in (device, "cpu"))
    assert PROVIDERS[device] in accelerated
    assert agreement(theirs, ours) > 0.98 and ink_of(theirs).sum() == pytest.approx(ink_of(ours).sum(), rel=0.03)


def test_auto_is_the_cpu_even_where_there_are_accelerators(accelerated):
    linework.Extractor(device="auto")(scene(64))
    assert set(accelerated) == {CPU}


def test_directml_runs_a_session_on_one_thread_at_a_time(accelerated, monkeypatch):
    def run(*_):
        try:
            meeting.wait(patience)
        except threading.BrokenBarrierError:
            return ["alone"]
        return ["together"]

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", run)
    graph = min(WEIGHTS.rglob("*.onnx"), key=lambda path: path.stat().st_size).read_bytes()
    for device, patience, expected in (("cuda", 30, "together"), ("directml", 0.1, "alone")):  # noqa: B007
        meeting, session = threading.Barrier(2), devices.Session(graph, device, 1)
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(session.run, [{}, {}])) == [expected] * 2


@pytest.mark.parametrize(
    "device, remedy", [("cuda", "onnxruntime-gpu"), ("coreml", "macOS"), ("directml", "onnxruntime-directml")]
)
def test_a_provider_that_the_build_lacks_is_refused_in_one_line(command, monkeypatch, device, remedy):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CPU])
    code, (line,) = command("extract", ROOT / "samples/cat.png", "-o", "a.png", "--device", device)
    assert code and remedy in line and not Path("a.png").exists()


def test_only_an_accelerator_needs_onnx(accelerated, monkeypatch):
    monkeypatch.delitem(sys.modules, "linework.runtime.floats")
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert ink_of(linework.extract(scene(64), kind="art")).any()
    with pytest.raises(linework.LineworkError, match="CoreML needs onnx; run: pip install onnx"):
        linework.Extractor(device="coreml")


@pytest.mark.parametrize("has_driver", [True, False])
def test_cuda_names_what_is_missing(accelerated, command, monkeypatch, has_driver):
    printed = "Failed to load libcublas.so.13: libcublas.so.13: cannot open shared object file\nPlease follow"
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print(printed), raising=False)
    monkeypatch.setattr(onnxruntime.InferenceSession, "get_providers", lambda _: [CPU])
    monkeypatch.setattr(devices, "_has_nvidia_driver", lambda: has_driver)
    code, (line,) = command("extract", ROOT / "samples/cat.png", "-o", "a.png", "--device", "cuda")
    assert code and not command.stdout
    assert "missing libcublas.so.13 (" in line and ("driver" in line) != has_driver


@pytest.mark.parametrize(
    "around, cause",
    [("CUDA failure 2: {} ; GPU=0 ; file=a.cc", "out of memory"), ("NOT_IMPLEMENTED : {}", "cuDNN is unavailable")],
)
def test_an_error_from_cuda_is_given_in_its_own_words(accelerated, monkeypatch, around, cause):
    def fail(*_, **__):
        raise RuntimeError("cuda_call.cc:154 CudaCall(ERRTYPE)\n" + around.format(cause))

    monkeypatch.setattr(onnxruntime, "InferenceSession", fail)
    with pytest.raises(linework.LineworkError, match=f"^CUDA cannot start: {cause}$"):
        linework.Extractor(device="cuda")


def test_a_damaged_graph_is_refused_on_an_accelerator(accelerated):
    with pytest.raises(linework.LineworkError, match="the model cannot be loaded"):
        Model({"finder": b"not a graph"}, "traced").load("cuda")


def test_torch_takes_the_other_accelerators_as_auto(monkeypatch):
    torch = pytest.importorskip("torch")
    from linework.models.loading import torch_device

    for has_cuda, best in ((True, "cuda"), (False, "cpu")):
        monkeypatch.setattr(torch.cuda, "is_available", lambda has_cuda=has_cuda: has_cuda)
        assert [torch_device(name).type for name in ("auto", "coreml", "directml", "cpu")] == [best] * 3 + ["cpu"]
    for name, cause in (("cuda", "no CUDA"), ("tpu", "device must be")):
        with pytest.raises(linework.LineworkError, match=cause):
            torch_device(name)
