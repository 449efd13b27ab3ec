"""Makes the shipped weights: python recipes/reproduce.py DATA runs/shipped --install

Verifies the data against the manifest, then gives each run of the config to `linework train`. The same command resumes.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from manifest import read_manifest, verified_files

from linework import LineworkError, Style

_SMOKE_FILES = 3  # from each folder
Options = dict[str, str | int | float | bool | list[str]]


@dataclass(frozen=True)
class Run:
    """One table of the config; docs/training.md describes the keys."""

    name: str
    preset: str
    sets: list[str]
    inputs: list[str]
    options: Options = field(default_factory=dict)
    smoke: Options = field(default_factory=dict)
    install: dict[str, str] = field(default_factory=dict)
    processes: int = 1

    def command(self, smoke: bool, **folders: Path) -> list[str]:
        """`folders` are the values of {data}, {runs} and {recipes}."""
        options = {"preset": self.preset, "output": f"{{runs}}/{self.name}", **self.options}
        if smoke:
            options |= self.smoke
        words = list(self.inputs)
        for name, value in options.items():
            if isinstance(value, bool):
                words.append(f"--{name}" if value else f"--no-{name}")
            else:
                for each in value if isinstance(value, list) else [value]:
                    words += [f"--{name}", str(each)]
        launcher = ["-m", "torch.distributed.run", f"--nproc_per_node={self.processes}"] if self.processes > 1 else []
        return [sys.executable, *launcher, "-m", "linework", "train", *(word.format(**folders) for word in words)]


def read_config(path: Path) -> tuple[Path, list[Run]]:
    """The manifest's path, and the runs."""
    config = tomllib.loads(path.read_text("utf-8"))
    return path.parent / config["manifest"], [Run(**table) for table in config["run"]]


def stage(files: list[Path], data: Path, folder: Path, smoke: bool) -> None:
    """Copies a run's files, so that training cannot read anything that was not verified."""
    shutil.rmtree(folder, ignore_errors=True)
    taken = Counter[tuple[Path, str]]()
    for path in files:
        taken[path.parent, path.suffix] += 1
        if not smoke or taken[path.parent, path.suffix] <= _SMOKE_FILES:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(data / path, folder / path)


def install(result: Path, folder: Path) -> None:
    """A style gives its graphs; any other file is copied."""
    if result.suffix == ".style":
        files = {f"{name}.onnx": graph for name, graph in Style.load(result).model.graphs.items()}
    else:
        files = {result.name: result.read_bytes()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
        print(f"installed {folder / name}")


def reproduce(config: Path, data: Path, output: Path, only: list[str], smoke: bool, root: Path | None) -> None:
    """Installs the results below `root`, if there is one, once every run has ended."""
    manifest, runs = read_config(config)
    if unknown := set(only) - {run.name for run in runs}:
        raise LineworkError(f"no run named {unknown.pop()}; choose from {', '.join(run.name for run in runs)}")
    runs, sets = [run for run in runs if not only or run.name in only], read_manifest(manifest)
    files = {run.name: [path for wanted in run.sets for path in verified_files(sets, data, wanted)] for run in runs}
    for run in runs:
        staged = output / f"{run.name}-data"
        stage(files[run.name], data, staged, smoke)
        threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // run.processes))}
        command = run.command(smoke, data=staged, runs=output, recipes=config.parent)
        if subprocess.run(command, env=threads | dict(os.environ), check=False).returncode:
            raise LineworkError(f"the run {run.name} failed")
    if root:
        for run in runs:
            for result, folder in run.install.items():
                install(output / run.name / result, root / folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the manifest's sets")
    parser.add_argument("output", type=Path, nargs="?", help="for the runs; without it, print the sets' checksums")
    parser.add_argument("--config", type=Path, default=Path(__file__).with_name("shipped.toml"))
    parser.add_argument("--only", action="append", default=[], metavar="RUN", help="one run; may be repeated")
    ending = parser.add_mutually_exclusive_group()
    ending.add_argument("--smoke", action="store_true", help="a few steps on a few files, to try the setup")
    ending.add_argument("--install", action="store_true", help="replace the weights in this checkout")
    given = parser.parse_args()
    try:
        if given.output:
            root = given.config.resolve().parents[1] if given.install else None
            reproduce(given.config, given.data, given.output, given.only, given.smoke, root)
        else:
            for each in read_manifest(read_config(given.config)[0]):
                found = each.checksum(given.data)
                print(found, "ok     " if found == each.sha256 else "differs", each.path)
    except LineworkError as error:
        sys.exit(f"reproduce: {error}")


if __name__ == "__main__":
    main()
