import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import scene, sketch
from PIL import Image

from linework.jobs.planning import plan


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        scene(96).save(name)


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_output_goes_beside_the_input_under_any_name(command):
    make("线稿 é/猫 1.PNG")
    assert command("extract", "线稿 é")[0] == command("extract", "线稿 é/猫 1.PNG")[0] == 0
    assert files(".") == ["线稿 é-lines/猫 1.png", "线稿 é/猫 1-lines.png", "线稿 é/猫 1.PNG"]


@pytest.mark.parametrize(
    "out", ["in/a.png", "inks.png", "soft.png", "hard.png", "alias/a.png", "in", "new/../inks.png"]
)
def test_an_input_is_never_replaced(command, out):
    make("in/a.png")
    sketch().save("inks.png")
    Path("soft.png").symlink_to("inks.png")
    Path("hard.png").hardlink_to("in/a.png")
    Path("alias").symlink_to("in")
    before = {name: Path(name).read_bytes() for name in files(".")}
    code, lines = command("extract", "in/a.png", "-r", "inks.png", "-o", out, "--overwrite")
    assert code == 1 and len(lines) == 1 and "replace the input" in lines[0]
    assert {name: Path(name).read_bytes() for name in files(".")} == before


def test_a_folder_run_is_refused_before_any_write(command):
    make("in/a.jpg", "in/z.png", "in/sub/z.png")
    for out in ("in", "in/sub"):
        assert command("extract", "in", "-o", out, "--overwrite")[0] == 1
    assert files("in") == ["a.jpg", "sub/z.png", "z.png"]


def test_an_existing_file_needs_overwrite(command):
    make("a.png")
    Path("b.png").write_text("mine")
    assert command("extract", "a.png", "-o", "b.png")[0] == 1 and Path("b.png").read_text() == "mine"
    assert command("extract", "a.png", "-o", "b.png", "--overwrite")[0] == 0 and Image.open("b.png").size == (96, 96)


def test_clashing_stems_and_clutter(command):
    make("in/a.jpg", "in/a.png", "in/sub/a.png", "in/.cache/b.png")
    for name in (".DS_Store", "._a.png", "Thumbs.db", "notes.txt"):
        Path("in", name).write_text("clutter")
    Path("in/sub/up").symlink_to("..")
    assert command("extract", "in", "-o", "out") == (0, ["3 drawn, 0 already done, 0 failed"])
    assert files("out") == ["a.jpg.png", "a.png", "sub/a.png"]


@given(
    st.sets(
        st.tuples(*map(st.sampled_from, [("x", "y"), ("a", "A", "a.jpg", "a-2"), ("png", "PNG", "jpg")])), min_size=2
    )
)
def test_every_input_gets_an_output_of_its_own(names):
    inputs = [Path(folder, f"{stem}.{suffix}") for folder, stem, suffix in sorted(names)]
    assert len({str(task.target).lower() for task in plan(inputs, "out", None).tasks}) == len(inputs)


@pytest.mark.parametrize("out", ["in/out", "in"])
def test_drawings_are_not_drawn_again(command, out):
    make("in/a.jpg")
    assert command("extract", "in", "-o", out)[0] == 0
    assert command("extract", "in", "-o", out) == (0, ["0 drawn, 1 already done, 0 failed"])
    assert "passing over 1" in command("extract", "in", "-o", "elsewhere")[1][0]
    assert len(files("in")) == 2 and files("elsewhere") == ["a.png"]


def test_one_bad_picture_does_not_stop_the_rest(command):
    make("in/a.png", "in/c.png")
    Path("in/b.png").write_bytes(Path("in/a.png").read_bytes()[:500])
    code, lines = command("extract", "in", "-o", "out")
    assert code == 1 and "b.png" in lines[0] and files("out") == ["a.png", "c.png"]


@pytest.mark.parametrize("format_", ["png", "jpg", "webp", "tiff"])
def test_only_the_same_source_and_settings_count_as_done(command, format_):
    make("in/a.png", "in/b.png")
    run = ("extract", "in", "-o", "out", "--format", format_)
    assert command(*run)[0] == 0
    assert command(*run) == (0, ["0 drawn, 2 already done, 0 failed"])
    for other in (("-s", "bold"), ("--detail", 0.6)):
        assert command(*run, *other)[1][-1] == "0 drawn, 0 already done, 2 failed"
    scene(100).save("in/b.png")
    code, lines = command(*run)
    assert code == 1 and f"b.{format_}" in lines[0] and "--overwrite" in lines[0]


def test_a_full_disk_leaves_nothing_partial(command, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    make("in/a.png", "in/b.png")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        code, lines = command("extract", "in", "-o", "out")
    assert code == 1 and "No space" in lines[0] and files("out") == []
    assert command("extract", "in", "-o", "out")[0] == 0 and files("out") == ["a.png", "b.png"]


def test_a_killed_run_is_finished_by_the_same_command(command):
    make(*(f"in/{index:02}.png" for index in range(40)))
    with subprocess.Popen([sys.executable, "-m", "linework", "extract", "in", "-o", "out"]) as process:
        while process.poll() is None and len(list(Path("out").glob("*.png"))) < 3:
            time.sleep(0.005)
        process.kill()
    done = {path: path.stat().st_mtime_ns for path in Path("out").glob("*.png")}
    assert 3 <= len(done) < 40 and all(np.asarray(Image.open(path)).min() < 255 for path in done)
    Path("out/.linework-0.part").write_text("half a file")
    assert command("extract", "in", "-o", "out")[0] == 0
    assert files("out") == files("in") and all(path.stat().st_mtime_ns == stamp for path, stamp in done.items())


def test_drawing_needs_no_network_no_home_and_no_extra(tmp_path):
    (home := tmp_path / "home").mkdir(0o500)
    scene().save(tmp_path / "a.png")
    program = """
import sys
sys.modules.update(dict.fromkeys(["torch", "scipy", "skimage", "onnx"]))
sys.addaudithook(lambda event, _: event.startswith("socket.") and sys.exit(event))
from linework.frontends.cli import main
main()
"""

    def run(*arguments):
        environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
        line = [sys.executable, "-c", program, *arguments]
        return subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert run("extract", "a.png").returncode == 0 and (tmp_path / "a-lines.png").exists()
    assert not list(home.iterdir())  # where ONNX Runtime's telemetry would leave an identifier
    training = run("train", ".", "-o", "run")
    assert training.returncode == 1 and training.stderr.count("\n") == 1 and 'pip install ".[train]"' in training.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("a.png", "-o", "b.xyz"),
        ("a.png", "-o", "b.jpg", "--background", "transparent"),
        ("a.png", "-o", "b.png", "--format", "jpg"),
        ("a.png", "c.png", "-o", "b.png"),
        ("a.png", "--width", "thick"),
        ("a.png", "--width", 2, "--line-px", 3),
        ("a.png", "-s", "c.png"),
        ("a.png", "-o", "c.png/b.png"),
        ("empty",),
        (),
    ],
)
def test_a_bad_command_gets_one_line_and_writes_nothing(command, arguments):
    make("a.png", "c.png")
    Path("empty").mkdir()
    code, lines = command("extract", *arguments)
    assert code != 0 and len(lines) == 1 and files(".") == ["a.png", "c.png"]
