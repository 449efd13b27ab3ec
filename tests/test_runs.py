"""Runs that meet other runs, other versions and other systems."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import filelock
import onnxruntime
import pytest
from PIL import Image
from test_folders import files
from test_sources import make

import linework
from linework.io.atomic import atomic
from linework.jobs import batch
from linework.jobs.planning import plan
from linework.runtime.digest import code_digest
from linework.runtime.model import Model, one_core_each, set_threads


def test_a_live_runs_files_stay_and_a_dead_runs_go_whatever_their_age(command):
    make("a.png")
    with atomic(Path("out/video.mkv")) as file:
        file.write(b"in progress")
        os.utime(file.name, (0, 0))
        for name in ("1.part", "1.lock", "2.part", "3.lock"):
            Path(f"out/.linework-{name}").touch()
            os.utime(f"out/.linework-{name}", (2**31, 2**31))
        assert command("extract", "a.png", "-o", "out")[0] == 0
    assert files("out") == ["a.png", "video.mkv"]


@pytest.mark.parametrize("frames", [False, True])
def test_equal_runs_share_the_work_and_all_succeed(command, extractor, frames):
    make(*(f"in/{number}.png" for number in range(4)))
    job = plan([Path("in")], "out", None, frames=frames)
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda _: list(batch.run(job, extractor, batch.Options())), range(3))
    outcomes = [outcome for run in runs for outcome in run]
    assert not any(outcome.error for outcome in outcomes) and files("out") == files("in")
    assert frames or sum(not outcome.already_done for outcome in outcomes) == 4


def test_a_file_system_without_locks_can_be_written(command, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    make("a.png")
    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    assert command("extract", "a.png", "-o", "out")[0] == 0 and files("out") == ["a.png"]


def test_files_are_told_apart_where_every_inode_is_zero(command, monkeypatch):
    def stat(path, stat=Path.stat, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result((mode, 0, *rest))

    make("a.png", "b.png")
    Path("link.png").symlink_to("a.png")
    monkeypatch.setattr(Path, "stat", stat)
    assert command("extract", "a.png", "-o", "b.png", "--overwrite")[0] == 0
    assert "replace the input" in command("extract", "a.png", "-o", "link.png", "--overwrite")[1][0]


@pytest.mark.parametrize(("out", "cause"), [("b.webp", "at most 16383"), ("b" * 300 + ".png", "too long")])
def test_what_cannot_be_written_is_not_drawn(command, monkeypatch, out, cause):
    Image.new("L", (8, 17_000)).save("a.png")
    monkeypatch.delattr(linework.Extractor, "draw")
    code, (line,) = command("extract", "a.png", "-o", out)
    assert code == 1 and cause in line and files(".") == ["a.png"]


def test_the_digest_follows_the_drawing_code_and_every_weight(tmp_path):
    shutil.copytree(Path(linework.__file__).parent, tmp_path, dirs_exist_ok=True)
    digests = [code_digest.__wrapped__(tmp_path)]
    for name in (
        "frontends/comfyui.py",
        "imaging/lines/ridges.py",
        "runtime/weights/pen.onnx",
        "runtime/weights/new/a.bin",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        with (tmp_path / name).open("ab") as file:
            file.write(b"#")
        digests.append(code_digest.__wrapped__(tmp_path))
    assert digests[0] == digests[1] == code_digest() and len(set(digests)) == 4


def test_outputs_of_other_code_do_not_count_as_done(command, monkeypatch):
    make("in/a.png")
    command("extract", "in")
    monkeypatch.setattr("linework.extractor.code_digest", lambda: b"another version")
    assert command("extract", "in")[1][-1] == "0 drawn, 0 already done, 1 failed"


def test_workers_get_one_thread_whatever_opencv_reports(monkeypatch):
    counts, create = [], onnxruntime.InferenceSession
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 8)
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *given: counts.append(given[1].intra_op_num_threads) or create(*given)
    )
    model = Model({"encoder": Model.shipped().graphs["encoder"]})
    set_threads(0)  # an earlier test may have trained, which sets them for the process
    with one_core_each():
        model.load("cpu")
    model.load("cpu")
    assert counts == [1, 0]


@pytest.mark.parametrize("job", ["extract", "dataset"])
def test_running_out_of_memory_is_one_line(command, monkeypatch, job):
    def exhaust(*_):
        raise MemoryError

    make("in/a.png")
    monkeypatch.setattr(linework.Extractor, "sheet", exhaust)
    code, (line, _) = command(job, "in", "-o", "out")
    assert code == 1 and line.endswith("in/a.png: not enough memory")
