import ipaddress
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from pictures import pair
from test_dataset import contents

from linework.jobs.dataset.cluster import keeping_to_itself

RUN = ("dataset", "in", "--styles", "2")


@pytest.fixture
def expected(command):
    Path("in").mkdir()
    for seed in range(16):
        pair(seed, 128)[0].save(f"in/{seed}.png")
    Path("in/bad.png").write_bytes(b"no picture")
    assert command(*RUN, "-o", "plain")[0] == 1
    return contents("plain")


def started(address):
    arguments = [sys.executable, "-m", "linework", *RUN, "-o", "out", "--ray", address]
    job = psutil.Popen(arguments, stderr=subprocess.PIPE, text=True)
    while not any(Path("out/conditioning").glob("*.png")) and job.poll() is None:
        time.sleep(0.02)
    return job


def finished(job):
    *_, bad, summary = job.communicate(timeout=240)[1].splitlines()
    assert job.returncode == 1 and "bad.png" in bad and "1 failed; 32 rows" in summary
    return contents("out")


def test_a_local_cluster_gives_the_same_files_and_keeps_to_loopback(expected):
    job = started("local")
    processes = [job, *job.children(recursive=True)]
    hosts = {link.laddr.ip for each in processes for link in each.net_connections() if link.status == "LISTEN"}
    assert not any("dashboard.py" in " ".join(each.cmdline()) for each in processes)
    assert finished(job) == expected
    assert hosts and all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts), hosts


def test_a_worker_killed_on_a_two_node_cluster_loses_and_doubles_nothing(expected):
    with keeping_to_itself():
        from ray.cluster_utils import Cluster

        cluster, node = Cluster(), {"num_cpus": 1, "object_store_memory": 2**27, "include_dashboard": False}
        try:
            cluster.add_node(**node)
            cluster.add_node(**node)
            job = started(cluster.address)
            busy = []
            while not busy and job.poll() is None:
                ours = psutil.Process().children(recursive=True)
                busy = [each for each in ours if "ray::Map" in " ".join(each.cmdline())]
                time.sleep(0.02)
            busy[0].kill()
            assert not Path("out/metadata.jsonl").exists()
            assert finished(job) == expected
        finally:
            cluster.shutdown()


def test_an_address_that_is_none_is_refused(command):
    Path("in").mkdir()
    pair(0, 64)[0].save("in/a.png")
    code, (line,) = command(*RUN, "-o", "out", "--ray", "elsewhere")
    assert code == 1 and "HOST:PORT" in line
