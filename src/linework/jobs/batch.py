"""Carries out a plan. Reading, drawing and writing overlap, and outputs that are already done are skipped."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import starmap
from pathlib import Path

from linework.controls import Controls
from linework.drawing import Drawing, save_vectors
from linework.errors import LineworkError, cause, naming
from linework.extractor import Extractor
from linework.io.atomic import refuse_existing, sweep, writing
from linework.io.formats import VECTOR_FORMATS, check_format, check_writable
from linework.io.locks import holding, lock_file_of
from linework.io.reading import read, size_of_file
from linework.io.stamp import origin, origin_of
from linework.jobs import video
from linework.jobs.planning import Plan, Task
from linework.jobs.video.clips import Options, Watch, draw_clip
from linework.runtime.threads import in_order
from linework.sheet import Sheet

_WORKERS = 2  # One draws while the other writes its drawing and reads the next picture.


@dataclass(frozen=True)
class Outcome:
    task: Task
    already_done: bool = False
    error: str | None = None
    lost_sound: bool = False


@contextmanager
def _turn_at(task: Task) -> Iterator[None]:
    """Waits while another run makes the same output, so that this one can then find it done."""
    with ExitStack() as stack:
        with writing(task.target):
            stack.enter_context(holding(lock_file_of(task.target / "frames" if task.makes_frames else task.target)))
        yield


def _is_done(task: Task, made_from: str, overwrite: bool) -> bool:
    """Refuses a target that this run may not replace."""
    if task.makes_frames:
        return False
    if task.target.is_dir():
        raise LineworkError(f"{task.target}: cannot write (it is a folder)")
    if overwrite or not os.path.lexists(task.target):
        return False
    if (found := origin_of(task.target)) == made_from:
        return True
    why = ", drawn from another source, with other settings or by another version" if found else ""
    raise LineworkError(f"{task.target}: already exists{why}; use --overwrite to replace it")


def _check_formats(plan: Plan, controls: Controls, options: Options) -> None:
    for format_ in {task.format for task in plan.tasks}:
        if format_ not in video.FORMATS:
            check_format(format_, controls, options.svg)
        elif format_ == "mp4" and controls.background == "transparent":
            raise LineworkError("MP4 has no transparency; choose mov, mkv, webm or gif")
        elif controls.flats:
            raise LineworkError("a video file takes no --flats; write its frames with --format png or psd")


def run(plan: Plan, extractor: Extractor, options: Options, watch: Watch = lambda each, _: each) -> Iterator[Outcome]:
    """One outcome for each task. A bad picture does not stop the others, but a PDF is written whole or not at all."""
    _check_formats(plan, extractor.controls, options)
    drawing = threading.Lock()
    fingerprint = extractor.fingerprint + repr(replace(options, overwrite=False)).encode()

    def check(task: Task, source: Path, page: int) -> None:
        width, height = size_of_file(source, page)
        with naming(source):
            extractor.check((height, width))
        with naming(task.target):
            check_writable(task.format, extractor.controls.layout((height, width)).sheet[::-1])

    def drawn(source: Path, page: int) -> Sheet:
        picture = read(source, page)
        with drawing, naming(source):
            return extractor.sheet(picture)

    def draw(task: Task) -> Outcome:
        if plan.single and not (options.overwrite or task.makes_frames):
            refuse_existing(task.target)
        pages = task.pages or [(task.source, task.page)]
        made_from = origin(fingerprint, task.frames or dict(pages), task.page)
        if _is_done(task, made_from, options.overwrite):
            return Outcome(task, already_done=True)
        for source, page in () if task.clip else pages:
            check(task, source, page)
        with _turn_at(task):
            if _is_done(task, made_from, options.overwrite):
                return Outcome(task, already_done=True)
            if task.clip:
                return Outcome(task, lost_sound=draw_clip(task, extractor, options, made_from, plan.inputs, watch))
            if task.format in VECTOR_FORMATS:
                sheets = starmap(drawn, watch(pages, len(pages)) if len(pages) > 1 else pages)
                save_vectors(sheets, task.target, options.overwrite, options.svg, made_from)
            else:
                Drawing.of(drawn(*pages[0])).save(task.target, options.overwrite, options.svg, made_from)
        return Outcome(task)

    def work(task: Task) -> Outcome:
        try:
            return draw(task)
        except (LineworkError, OSError, MemoryError) as error:
            return Outcome(task, error=cause(error, task.source))

    yield from in_order(work, (task for task in plan.tasks if not (task.clip or task.pages)), _WORKERS)
    # Clips and documents stay on this thread, where Ctrl-C can stop them.
    yield from map(work, (task for task in plan.tasks if task.clip or task.pages))
    for folder in {task.target if task.makes_frames else task.target.parent for task in plan.tasks}:
        sweep(folder)
