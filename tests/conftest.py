import os
import sys

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run in several processes

import pytest
from hypothesis import settings

import linework
from linework.frontends.cli import main
from linework.runtime.model import set_threads

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Otherwise each process's idle threads would spin on the other's core."""
    set_threads(1)


@pytest.fixture(scope="session")
def extractor():
    return linework.Extractor()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `linework` in a scratch folder, and gives its exit code and the lines of its standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["linework", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        run.stdout, errors = capsys.readouterr()
        return stop.value.code or 0, errors.splitlines()

    return run


@pytest.fixture(scope="module")
def offline_hub():
    """Pretrained networks keep their shapes and get random weights, so that nothing is downloaded."""
    import timm
    import torch

    def untrained(name, create=timm.create_model, **options):
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return create(name, **options | {"pretrained": False} | ({"depth": 1} if "clip" in name else {}))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timm, "create_model", untrained)
        yield


@pytest.fixture(autouse=True)
def fresh_accelerator():
    if state := sys.modules.get("accelerate.state"):
        state.AcceleratorState._reset_state(True)
