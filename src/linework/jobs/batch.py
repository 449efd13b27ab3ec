"""Carries out a plan: reads, draws and writes, overlapped, and passes over what is already done."""

import hashlib
import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from linework.drawing.atomic import refuse_existing, sweep
from linework.drawing.errors import LineworkError, NoFaceError
from linework.drawing.extractor import Extractor
from linework.drawing.reading import read
from linework.drawing.writing import check_format, origin_of, write
from linework.jobs.planning import Plan, Task

_WORKERS = 2  # one draws while the other writes its drawing and reads the next picture


@dataclass(frozen=True)
class Outcome:
    task: Task
    already_done: bool = False
    error: str | None = None


def run(plan: Plan, extractor: Extractor, overwrite: bool = False) -> Iterator[Outcome]:
    """One outcome for each task, in order. A bad picture does not stop the others."""
    check_format(plan.format, extractor.controls.background)
    started, drawing = time.time(), threading.Lock()

    def origin(task: Task) -> str:
        with task.source.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.sha256(extractor.fingerprint)).hexdigest()[:32]

    def work(task: Task) -> Outcome:
        try:
            if not overwrite and os.path.lexists(task.target):
                if not plan.single and origin_of(task.target) == origin(task):
                    return Outcome(task, already_done=True)
                refuse_existing(task.target)
            picture = read(task.source)
            with drawing:
                result = extractor.draw(picture)
            write(result, task.target, overwrite, origin(task))
        except NoFaceError as error:
            return Outcome(task, error=f"{task.source}: {error}")
        except LineworkError as error:
            return Outcome(task, error=str(error))
        except OSError as error:
            return Outcome(task, error=f"{task.source}: {error.strerror or error}")
        return Outcome(task)

    pool = ThreadPoolExecutor(_WORKERS)
    pending: deque[Future[Outcome]] = deque()
    try:
        for task in plan.tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 4 * _WORKERS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)
    for folder in {task.target.parent for task in plan.tasks}:
        sweep(folder, before=started)
