import subprocess
import sys

import pytest
from pictures import scene

PLAIN_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["torch", "scipy", "skimage", "av", "starlette", "ray"]))
from linework.frontends.cli import main
main()
"""


@pytest.fixture
def plainly(tmp_path):
    (tmp_path / "in").mkdir()
    scene(64).save(tmp_path / "in/a.png")
    (tmp_path / "a.mp4").write_bytes(b"never read")
    return lambda job: subprocess.run(
        [sys.executable, "-c", PLAIN_INSTALL, *job.split()], cwd=tmp_path, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("job", "extra"),
    [
        ("learn a -o a.style", "train"),
        ("learn a --portrait -o a.style", "train"),
        ("evaluate a -o b", "train"),
        ("extract a.mp4", "video"),
        ("extract in -o b.webm", "video"),
        ("studio", "studio"),
        ("dataset in -o out --ray local", "ray"),
    ],
)
def test_a_missing_extra_gets_one_line_with_the_install_command(plainly, job, extra):
    done = plainly(job)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and f'pip install ".[{extra}]"' in done.stderr


@pytest.mark.parametrize(
    "job",
    [
        "extract in --format svg",
        "extract in --preset background --size A6 -o a.pdf",
        "extract in --frames --format psd",
        "dataset in -o out",
    ],
)
def test_everything_else_works_without_extras(plainly, job):
    assert plainly(job).returncode == 0
