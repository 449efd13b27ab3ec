import json
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import ball_stroke, scene, sketch

import linework
from linework.frontends.comfyui import Linework
from linework.models.loading import controlnet_aux

ROOT = Path(__file__).parents[1]
# As ComfyUI does it: by path, under the folder's name or its whole path, with the package not installed.
LOAD_NODE = """
import importlib.metadata, importlib.util, sys, torch
name, root = sys.argv[1:]
sys.path[:] = [place for place in sys.path if not place.startswith(root + "/src")]
importlib.metadata.version = None
sys.modules.update(dict.fromkeys(["pillow_heif", "psd_tools", "tifffile", "imagecodecs", "skimage", "scipy"]))
spec = importlib.util.spec_from_file_location(name, root + "/__init__.py")
module = sys.modules[name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
node = module.NODE_CLASS_MAPPINGS["Linework"]
print(*getattr(node(), node.FUNCTION)(image=torch.rand(2, 30, 20, 3))[0].shape)
"""


def batch(*pictures):
    return torch.from_numpy(np.stack([each.convert("RGB") for each in pictures])) / 255


def levels(image):
    return (image[..., 0] * 255).round().byte().numpy()


@pytest.mark.parametrize("name", ["linework", "/ComfyUI/custom_nodes/linework"])
def test_the_repository_loads_as_a_custom_node(name, tmp_path):
    assert (
        subprocess.check_output([sys.executable, "-c", LOAD_NODE, name, ROOT], cwd=tmp_path).split()
        == b"2 30 20 3".split()
    )


def test_the_node_draws_each_picture_as_the_library_does():
    pictures, options = [scene(), scene().rotate(90)], {"width": 1.5, "detail": 0.6, "fill": 0.8, "background": "black"}
    # Load Image gives this mask for a picture without transparency.
    lines, ink = Linework().draw(batch(*pictures), reference=batch(sketch(4)), mask=torch.zeros(1, 64, 64), **options)
    assert (lines.shape, lines.dtype, ink.shape) == ((2, 320, 320, 3), torch.float32, (2, 320, 320))
    for drawn, picture in zip(lines, pictures, strict=True):
        assert np.array_equal(levels(drawn), linework.extract(picture, sketch(4), **options))


def test_masks_are_transparency():
    mask = torch.zeros(320, 320)
    mask[:, 190:] = 1
    layer = 1 - batch(sketch(5))
    lines, _ = Linework().draw(batch(scene()), mask=mask, reference=0 * layer, reference_mask=1 - layer[..., 0])
    assert levels(lines[0])[:, 200:].min() == 255 and ball_stroke(levels(lines[0]))[0] == pytest.approx(5, rel=0.2)


def test_style_files_come_from_the_models_folder_alone(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "folder_paths", SimpleNamespace(models_dir=tmp_path))
    linework.Style.load("bold").save(path := tmp_path / "linework/mine.style")
    assert "mine.style" in Linework.INPUT_TYPES()["required"]["style"][0]
    assert torch.equal(*(Linework().draw(batch(scene(96)), style)[0] for style in ("mine.style", "bold")))
    with pytest.raises(linework.LineworkError, match="models/linework"):
        Linework().draw(batch(scene(96)), str(path))


def test_the_example_workflow_fits_the_node():
    (node,) = [
        each
        for each in json.loads((ROOT / "example_workflows/linework.json").read_text())["nodes"]
        if each["type"] == "Linework"
    ]
    inputs = Linework.INPUT_TYPES()["required"] | Linework.INPUT_TYPES()["optional"]
    sockets = {name: kind[0] for name, kind in inputs.items() if kind[0] in ("IMAGE", "MASK")}
    assert {each["name"]: each["type"] for each in node["inputs"]} == sockets
    assert node["widgets_values"] == [kind[1]["default"] for name, kind in inputs.items() if name not in sockets]


@pytest.mark.parametrize("missing", [[], ["cv2"], ["cv2", "onnxruntime"]])
def test_the_node_installs_only_what_is_missing_and_pins_the_rest(monkeypatch, missing):
    installer, calls = runpy.run_path(ROOT / "install.py"), []
    for module in missing:
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr(subprocess, "run", lambda words, check: calls.append((words[6:], words[5].read_text())))
    installer["install_missing"]()
    wanted = [installer["PROVIDERS"][module] for module in missing]
    assert [packages for packages, _ in calls] == ([wanted] if missing else [])
    assert all(f"numpy=={np.__version__}" in pins.split() for _, pins in calls)
    assert set(wanted) < set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert (ROOT / "requirements.txt").read_text().splitlines()[1:] == ["filelock", "numpy", "pillow"]


@pytest.mark.parametrize("steady", [False, True])
def test_the_node_shows_progress_and_stops_at_the_next_picture_on_cancel(monkeypatch, steady):
    done, pictures = [], batch(*[scene(48)] * 4)

    def check():
        if len(done) == 6:
            raise InterruptedError

    management = SimpleNamespace(throw_exception_if_processing_interrupted=check)
    utils = SimpleNamespace(ProgressBar=lambda total: SimpleNamespace(update=lambda step: done.append(step / total)))
    for name, module in (("comfy", sys), ("comfy.model_management", management), ("comfy.utils", utils)):
        monkeypatch.setitem(sys.modules, name, module)
    Linework().draw(pictures, steady=steady)
    assert done == [0.25] * 4
    with pytest.raises(InterruptedError):
        Linework().draw(pictures, steady=steady)
    assert len(done) == 6


@pytest.mark.filterwarnings("ignore")
@given(
    st.integers(40, 200),
    st.integers(40, 200),
    st.integers(40, 130),
    st.integers(40, 400),
    st.sampled_from(["pil", "np"]),
    st.sampled_from(["RGB", "RGBA", "L"]),
    st.booleans(),
)
def test_the_detector_gives_the_real_packages_sizes_and_types(width, height, detect, output, kind, mode, as_array):
    stand_in = torch.nn.Conv2d(3, 1, 1)  # sizes and types do not depend on the weights
    picture = scene(64).resize((width, height)).convert(mode)
    theirs, ours = (
        detector(np.array(picture) if as_array else picture, False, detect, output, kind)
        for detector in (controlnet_aux().LineartDetector(stand_in, stand_in), linework.LineartDetector())
    )
    assert type(ours) is type(theirs) and (np.shape(ours), np.asarray(ours).dtype) == (np.shape(theirs), np.uint8)


def test_the_detector_draws_white_on_black_in_its_style():
    detector = linework.LineartDetector.from_pretrained("lllyasviel/Annotators", style="bold").to("cuda")
    for style, lines in (("bold", detector(scene(512))), ("fine", detector(scene(512), style="fine"))):
        assert lines.mode == "RGB" and np.array_equal(
            lines.convert("L"), linework.extract(scene(512), style=style, background="black")
        )


def test_the_detector_takes_a_preset_and_a_device_and_refuses_a_background():
    lines = linework.LineartDetector(preset="plotter", dpi=96, device="cpu")(scene(128), False, 128, 128)
    assert np.array_equal(lines.convert("L"), linework.extract(scene(128), style="manga", background="black"))
    with pytest.raises(linework.LineworkError, match="takes no background"):
        linework.LineartDetector(background="white")


def test_the_node_takes_a_preset_a_size_and_flats():
    image = torch.from_numpy(np.array(scene(96)))[None] / 255
    lines, ink = Linework().draw(image, preset="controlnet", size="160x120px")
    assert lines.shape == (1, 120, 160, 3) and lines.median() == 0 and ink.max() > 0.5
    red, _, blue = Linework().draw(image, flats=True)[0][0, 30, 30]
    assert red - blue > 0.3
