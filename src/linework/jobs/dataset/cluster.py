"""Runs the data set's worker on Ray Data."""

import logging
import os
import pickle
import socket
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from linework.errors import LineworkError
from linework.jobs.dataset.records.entry import Entry
from linework.jobs.dataset.worker import Outcome, Worker
from linework.runtime.model import one_core_each

_PRIVATE = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_USAGE_DISABLED": "1", "ORT_DISABLE_TELEMETRY": "1"}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # Despite its name, it applies on every system.
_PICTURES_A_TASK = 16


@contextmanager
def keeping_to_itself() -> Iterator[None]:
    """A cluster started in this block binds to loopback, and has no dashboard process.

    That process runs even with the dashboard and usage statistics off, and queries the cloud's metadata address.
    """
    with patch.dict(os.environ, _PRIVATE | _LOOPBACK):
        from ray._private import node, ray_constants

        with patch.object(node.Node, "start_api_server"), patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
            yield


def _check_reachable(address: str) -> None:
    """Fails at once on a wrong address, which Ray itself would retry for many minutes."""
    host, _, port = address.rpartition(":")
    if address == "auto":
        return
    if not port.isdigit() or "/" in host:
        raise LineworkError(f"--ray takes local, auto or a head node's HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LineworkError(f"no Ray cluster answers at {address} ({cause})") from None


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Starts or joins a cluster for the block."""
    os.environ.update(_PRIVATE)
    import ray.data

    quiet: dict[str, Any] = {"include_dashboard": False, "log_to_driver": False, "logging_level": logging.ERROR}
    try:
        if address == "local":
            with keeping_to_itself():
                ray.init("local", object_store_memory=2**28, **quiet)  # Only names and rows pass through it.
        else:
            _check_reachable(address)
            ray.init(address, **quiet)
        yield
    except (ConnectionError, ray.exceptions.RayError) as error:
        raise LineworkError(f"Ray failed: {str(error).strip().splitlines()[-1]}") from None
    finally:
        ray.shutdown()


def _work(row: dict[str, bytes], worker: Worker) -> dict[str, bytes]:
    if not (worker.pictures.is_dir() and worker.out.is_dir()):
        raise LineworkError(f"a node cannot see {worker.pictures} and {worker.out}; they must be on shared storage")
    with one_core_each():
        return {"outcome": pickle.dumps(worker(pickle.loads(row["entry"])))}


def outcomes(worker: Worker, entries: list[Entry]) -> Generator[Outcome]:
    """In the entries' order. Ray runs a lost task again, which finds the files that were finished and adds the rest."""
    import ray.data

    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order, context.enable_progress_bars = True, False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    cores = int(ray.cluster_resources().get("CPU", 1))
    tasks = min(len(entries), max(4 * cores, len(entries) // _PICTURES_A_TASK))
    gpus = 0.25 if worker.recipe.device == "cuda" else 0
    # Entries travel pickled, since Arrow's strings cannot hold a file name that is not Unicode.
    items = ray.data.from_items([{"entry": pickle.dumps(entry)} for entry in entries], override_num_blocks=tasks)
    for row in items.map(lambda row: _work(row, worker), num_cpus=1, num_gpus=gpus).iter_rows():
        yield pickle.loads(row["outcome"])
