import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import scene, sketch
from PIL import Image

from linework import LineworkError, Style, extract
from linework.runtime.model import Model
from linework.style.style import BUILT_IN, style_path
from linework.style.stylefile import VERSION


def rewritten(source, target, **header):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, json.dumps(json.loads(old.read(name)) | header) if "json" in name else old.read(name))
    return target


def test_a_saved_style_draws_the_same(tmp_path):
    for index, style in enumerate([Style.from_reference([sketch(2), sketch(5, solids=True)]), Style.load("pencil")]):
        style.save(path := tmp_path / f"{index}.style")
        assert np.array_equal(extract(scene(), style=path), extract(scene(), style=style))


def test_saving_replaces_nothing_unasked(tmp_path):
    (path := tmp_path / "a.style").write_text("mine")
    with pytest.raises(LineworkError, match="exists"):
        Style.load("ink").save(path)
    assert path.read_text() == "mine" and list(tmp_path.iterdir()) == [path]


def test_a_style_supplies_the_model_and_a_reference_the_look(tmp_path):
    replace(Style.load("bold"), own_model=Model.shipped()).save(path := tmp_path / "own.style")
    style = Style.choose(path, sketch(2))
    assert style.own_model.graphs == Model.shipped().graphs and not style.scales_with_size
    assert np.array_equal(extract(scene(), sketch(2), path), extract(scene(), sketch(2)))


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with pytest.raises(LineworkError, match=r"new\.style.*newer.*upgrade"):
        Style.load(rewritten(style_path("ink"), tmp_path / "new.style", version=VERSION + 1))


@pytest.mark.parametrize("header", [{"version": "x"}, {"references": 7}, {"references": None}, {"model": True}])
def test_a_wrong_header_is_damage(tmp_path, header):
    with pytest.raises(LineworkError, match="damaged"):
        Style.load(rewritten(style_path("ink"), tmp_path / "a.style", **header))


@given(st.floats(0, 0.999), st.booleans())
def test_damage_anywhere_is_an_error_or_harmless(tmp_path_factory, where, cut):
    data = bytearray(style_path("ink").read_bytes())
    data[int(where * len(data))] ^= 0xFF
    (path := tmp_path_factory.mktemp("style") / "a.style").write_bytes(data[: int(where * len(data))] if cut else data)
    try:
        assert np.array_equal(Style.load(path).references[0].ink, Style.load("ink").references[0].ink)
    except LineworkError as error:
        assert "a.style" in str(error)


def test_an_oversized_archive_is_not_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.style", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("style.json", b" " * 60_000_000)
    with pytest.raises(LineworkError, match="at most 50 MB"):
        Style.load(tmp_path / "a.style")


def test_a_model_may_not_refer_to_other_files(tmp_path):
    onnx = pytest.importorskip("onnx")
    pen = onnx.load_from_string(Model.shipped().graphs["pen"])
    onnx.external_data_helper.set_external_data(pen.graph.initializer[0], "notes.txt")
    model = Model({**Model.shipped().graphs, "pen": pen.SerializeToString()})
    replace(Style.load("ink"), own_model=model).save(tmp_path / "a.style")
    with pytest.raises(LineworkError, match="other files"):
        Style.load(tmp_path / "a.style")


def test_the_styles_command_lists_shows_and_saves(command):
    assert command("styles")[0] == 0
    assert [line.split()[0] for line in command.stdout.splitlines()] == list(BUILT_IN)
    scene().save("a.png")
    sketch().save("inks.png")
    assert command("styles", "a.png", "-o", "sheet.png")[0] == 0
    assert Image.open("sheet.png").width > 4 * 320
    assert command("styles", "a.png", "-o", "a.png", "--overwrite")[0] == 1
    assert command("styles", "-r", "inks.png", "-o", "mine.style")[0] == 0
    assert command("extract", "a.png", "-s", "mine.style")[0] == 0
    assert np.array_equal(Image.open("a-lines.png"), extract("a.png", "inks.png"))


def test_an_unknown_style_lists_the_known():
    with pytest.raises(LineworkError, match="fine, ink"):
        Style.load("crayon")
