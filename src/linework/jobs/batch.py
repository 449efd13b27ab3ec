"""Carries out a plan: reads, draws and writes, overlapped, and passes over what is already done."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

from linework.drawing import check_format
from linework.errors import LineworkError, cause
from linework.extractor import Extractor
from linework.io.atomic import refuse_existing, sweep
from linework.io.reading import read
from linework.io.stamp import origin, origin_of
from linework.jobs import video
from linework.jobs.planning import Plan, Task
from linework.jobs.threads import in_order
from linework.jobs.video import frames_in
from linework.jobs.video.clips import Options, Watch, draw_clip

_WORKERS = 2  # one draws while the other writes its drawing and reads the next picture


@dataclass(frozen=True)
class Outcome:
    task: Task
    already_done: bool = False
    error: str | None = None
    lost_sound: bool = False


def run(plan: Plan, extractor: Extractor, options: Options, watch: Watch = lambda each, _: each) -> Iterator[Outcome]:
    """One outcome for each task. A bad picture does not stop the others."""
    for format_ in {task.format for task in plan.tasks}:
        if format_ not in video.FORMATS:
            check_format(format_, extractor.controls.background)
        elif format_ == "mp4" and extractor.controls.background == "transparent":
            raise LineworkError("MP4 has no transparency; choose mov, mkv, webm or gif")
    drawing = threading.Lock()
    fingerprint = extractor.fingerprint + repr(replace(options, overwrite=False)).encode()

    def draw(task: Task) -> Outcome:
        sources = frames_in(task.source) if task.clip and task.source.is_dir() else [task.source]
        made_from = origin(fingerprint, sources)
        if not options.overwrite and not task.makes_frames and os.path.lexists(task.target):
            if not plan.single and origin_of(task.target) == made_from:
                return Outcome(task, already_done=True)
            refuse_existing(task.target)
        if task.clip:
            return Outcome(task, lost_sound=draw_clip(task, extractor, options, made_from, plan.inputs, watch))
        picture = read(task.source)
        with drawing:
            result = extractor.draw(picture)
        result.save(task.target, options.overwrite, options.svg, made_from)
        return Outcome(task)

    def work(task: Task) -> Outcome:
        try:
            return draw(task)
        except (LineworkError, OSError) as error:
            return Outcome(task, error=cause(error, task.source))

    yield from in_order(work, (task for task in plan.tasks if not task.clip), _WORKERS)
    # Clips stay on this thread, where Ctrl-C can stop them.
    yield from map(work, (task for task in plan.tasks if task.clip))
    for folder in {task.target if task.makes_frames else task.target.parent for task in plan.tasks}:
        sweep(folder)
