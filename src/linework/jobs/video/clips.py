"""Draws one clip, a frame at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linework.controls import Svg
from linework.drawing import Drawing
from linework.errors import LineworkError, NoFaceError, naming, needing
from linework.extractor import Extractor
from linework.io.atomic import atomic, refuse_existing
from linework.io.reading import Picture
from linework.io.stamp import origin_of, stamp
from linework.jobs.planning import Task, refuse_inputs
from linework.jobs.video import FORMATS, Frame, frame_name, is_animated
from linework.jobs.video.fitting import GIF_TIME_BASE, at_gif_rate, fitted, of_one_size
from linework.jobs.video.stills import Animation, FrameFolder

if TYPE_CHECKING:
    from linework.jobs.video.decoding import VideoFile

_AHEAD = 3  # frames, so that the next new picture is analysed while one that is held for three is drawn
_Drawn = Iterator[tuple[Frame, Drawing]]
Watch = Callable[[Iterable[Any], int], Iterable[Any]]  # shows progress, given frames or pages and their estimated count


@dataclass(frozen=True)
class Options:
    overwrite: bool = False
    svg: Svg | None = None
    steady: bool = True
    fps: float = 24.0  # of a folder of frames


def _opened(task: Task, fps: float) -> "FrameFolder | Animation | VideoFile":
    if task.frames:
        return FrameFolder(task.frames, fps)
    if is_animated(task.source):
        return Animation(task.source)
    with needing("video", "video"):
        from linework.jobs.video.decoding import VideoFile
    return VideoFile(task.source)


def _drawn(source: Path, frames: Iterable[Frame], extractor: Extractor, steady: bool) -> _Drawn:
    waiting: deque[Frame] = deque()

    def pictures() -> Iterator[Picture]:
        for frame in frames:
            with naming(source):
                extractor.check(frame.picture.colour.shape, frame.picture.dpi)
            waiting.append(frame)
            yield frame.picture

    has_ink = not extractor.style.model.descriptor.needs_face
    for drawing in extractor.frames(pictures(), steady, _AHEAD):
        has_ink = has_ink or bool(drawing.ink.any())
        yield waiting.popleft(), drawing
    if not has_ink:
        raise NoFaceError


def draw_clip(
    task: Task, extractor: Extractor, options: Options, origin: str, inputs: list[Path], watch: Watch
) -> bool:
    """Returns whether any sound was left out. The files in `inputs` are never replaced."""
    clip = _opened(task, options.fps)
    if task.format not in FORMATS:
        with closing(clip.frames()) as source:
            drawings = _drawn(task.source, watch(source, clip.info.frames), extractor, options.steady)
            _write_frames(task, drawings, options, origin, inputs)
        return clip.has_sound
    with needing("video", "video"):
        from av import FFmpegError

        from linework.jobs.video.encoding import Encoder
    is_gif = task.format == "gif"
    info = replace(clip.info, time_base=GIF_TIME_BASE) if is_gif else clip.info
    try:
        with (
            atomic(task.target, options.overwrite) as file,
            Encoder(file, task.format, info, extractor.controls.background, stamp(origin)) as encoder,
            closing(
                clip.frames() if isinstance(clip, FrameFolder | Animation) else clip.frames(encoder.listen)
            ) as source,
        ):
            frames = watch(of_one_size(source) if task.frames else source, info.frames)
            if is_gif:
                frames = at_gif_rate(frames, clip.info.time_base)
            for frame, drawing in _drawn(task.source, fitted(frames, square_pixels=is_gif), extractor, options.steady):
                encoder.add(drawing.ink, frame)
    except FFmpegError as error:
        raise LineworkError(f"{task.target}: cannot write ({error.strerror})") from None
    return encoder.lost_sound


def _write_frames(task: Task, drawings: _Drawn, options: Options, origin: str, inputs: list[Path]) -> None:
    """A repeated run draws every frame again, since each builds on the last, but writes only those that are missing."""
    saving: Future[None] | None = None
    with ThreadPoolExecutor(1) as writer:
        for frame, drawing in drawings:
            path = task.target / f"{frame.name}.{task.format}"
            if os.path.lexists(path):
                refuse_inputs([path], inputs)
                if not options.overwrite and origin_of(path) == origin:
                    continue
                if not options.overwrite:
                    refuse_existing(path)
            if saving:
                saving.result()
            saving = writer.submit(drawing.save, path, options.overwrite, options.svg, origin)
    if saving:
        saving.result()
    if options.overwrite and not task.frames:
        # Otherwise the last frames of an earlier, longer clip would follow this one.
        later = (task.target / f"{frame_name(number)}.{task.format}" for number in count(int(frame.name) + 1))
        stale = list(takewhile(origin_of, later))
        refuse_inputs(stale, inputs)
        for path in stale:
            path.unlink()
