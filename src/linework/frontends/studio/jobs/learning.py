"""Learns a style in a process of its own, which keeps previews quick and can be stopped at any moment."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from linework.errors import LineworkError, needing
from linework.frontends.studio.failures import sentence
from linework.frontends.studio.state.inputs import style_from
from linework.frontends.studio.state.store import Job, State, Store
from linework.runtime.model import Device

# -P keeps the folder that the studio was started in off the module path.
COMMAND = [sys.executable, "-P", "-m", "linework.frontends.studio.jobs.learner"]
_GRACE_SECONDS = 3


def fault(state: State) -> str | None:
    """Why learning cannot start."""
    try:
        with needing("train", "learning"):
            if not find_spec("torch"):
                raise ModuleNotFoundError(name="torch")
    except LineworkError as error:
        return str(error)
    if any(job.kind == "learning" and job.status == "running" for job in state.jobs.values()):
        return "a style is being learned already"
    return state.pairs.fault


class Learning:
    def __init__(self, store: Store, folder: Path, device: Device) -> None:
        self._store, self._folder, self._device = store, folder, device
        self.threads: list[threading.Thread] = []

    def start(self, portrait: bool, minutes: float) -> Job:
        job = Job("learning", "Learning a style", message="Starting")

        def begun(state: State) -> State:
            if reason := fault(state):
                raise LineworkError(reason)
            others = {key: each for key, each in state.jobs.items() if each.kind != "learning"}
            return replace(state, jobs=others).with_job(job)

        arguments = (job, self._store.update(begun), portrait, minutes)
        self.threads.append(thread := threading.Thread(target=self._run, args=arguments, daemon=True))
        thread.start()
        return job

    def _run(self, job: Job, start: State, portrait: bool, minutes: float) -> None:
        taken = {each.name for each in start.styles.values()}
        names = (f"learned-{number}.style" if number > 1 else "learned.style" for number in range(1, len(taken) + 2))
        path = self._folder / job.id / next(name for name in names if name not in taken)
        pairs = path.with_name("pairs")
        try:
            start.pairs.write(pairs)
            if self._follow(job, json.dumps([str(pairs), str(path), portrait, minutes, self._device])):
                self._adopt(job, start, path)
        except Exception as error:
            self._store.tell(job, status="failed", message=sentence(error, path))
        shutil.rmtree(pairs, ignore_errors=True)

    def _follow(self, job: Job, task: str) -> bool:
        """Passes on the process's news until it ends, and says whether it succeeded."""
        environment, pipe = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}, subprocess.PIPE
        with subprocess.Popen([*COMMAND, task], stdin=pipe, stdout=pipe, env=environment) as process:
            threading.Thread(target=self._kill_when_stopped, args=(job, process), daemon=True).start()
            news = {}
            for line in process.stdout or ():
                if line.startswith(b"{"):
                    self._store.tell(job, **(news := json.loads(line)))
            if process.wait() and news.get("status") != "failed":
                raise LineworkError("learning ended before it was done, perhaps for want of memory")
        return not process.returncode

    def _kill_when_stopped(self, job: Job, process: subprocess.Popen[bytes]) -> None:
        self._store.wait(lambda state: job.id not in state.jobs)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        process.kill()

    def _adopt(self, job: Job, start: State, path: Path) -> None:
        """The new style is put to use, unless the user has chosen another meanwhile."""
        style = style_from([path], self._device)
        thumbnail = start.pairs.sketch[start.pairs.matched[0]].thumbnail
        style = replace(style, about="learned from your pairs", thumbnail=thumbnail)
        news: dict[str, Any] = {"status": "done", "file": path, "sheet": path.with_name(f"{path.stem}-preview.png")}
        self._store.update(lambda state: state.with_style(style, state.style == start.style).with_news(job.id, **news))
