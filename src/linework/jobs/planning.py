"""Decides what to draw and where each drawing goes, before anything is written."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from linework.errors import LineworkError
from linework.io.reading import is_picture_name, walk
from linework.io.stamp import origin_of
from linework.jobs import video

# With those of pictures and video, the extensions that show that a file was meant where a folder is needed.
_OTHER_FORMATS = {".svg", ".pdf", ".style"}


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path
    format: str
    clip: bool = False  # a video file or a folder of frames
    frames: tuple[Path, ...] = ()  # the files of a folder of frames, in order

    def __post_init__(self) -> None:
        if self.clip and self.source.is_dir() and not self.frames:
            object.__setattr__(self, "frames", tuple(video.frames_in(self.source)))

    @property
    def makes_frames(self) -> bool:
        """Whether the target is a folder."""
        return self.clip and self.format not in video.FORMATS


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    single: bool  # one output, as opposed to a run that can be resumed
    inputs: list[Path]  # which must not be replaced
    notices: list[str] = field(default_factory=list)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def refuse_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Files are compared by identity, which sees through links and letter case."""
    taken = {identity: path for path in inputs if (identity := _identity(path))}
    for target in targets:
        if (identity := _identity(target.resolve())) in taken:
            raise LineworkError(f"{target}: the output would replace the input {taken[identity]}")


def sources_in(
    folder: Path, out: Path, wanted: Callable[[Path], bool] = is_picture_name
) -> tuple[list[Path], list[Path], set[Path]]:
    """The files to draw, the originals that must not be replaced, and earlier drawings."""
    found = [path for path in walk(folder) if wanted(path) and not path.is_dir()]
    # Earlier drawings are passed over, unless the user points at a folder of nothing else.
    originals = [path for path in found if origin_of(path) is None] or found
    real_out = out.resolve()
    inside = not folder.resolve().is_relative_to(real_out)
    parents = {path.parent for path in originals}
    skipped = {each for each in parents if inside and each.resolve().is_relative_to(real_out)}
    return [path for path in originals if path.parent not in skipped], originals, set(found) - set(originals)


def _key(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()


def apart(tasks: list[Task]) -> Iterator[Task]:
    """Of `a.jpg` and `a.png`, the one in the output's format keeps the plain name, and the other is `a.jpg.png`."""
    wanted = Counter(_key(task.target) for task in tasks)
    given: set[str] = set()
    for task in tasks:
        target = task.target
        if wanted[_key(target)] > 1:
            if task.source.suffix.lower() != target.suffix or _key(target) in given:
                stem = target.stem + task.source.suffix * (task.source.suffix.lower() != target.suffix)
                names = (target.with_stem(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
                target = next(name for name in names if _key(name) not in wanted and _key(name) not in given)
            given.add(_key(target))
        yield replace(task, target=target)


def _beside(source: Path) -> Path:
    named = source if source.name not in ("", "..") else source.resolve()
    return named.parent / f"{named.name if named.is_dir() else named.stem}-lines"


def _is_clip(path: Path, format_: str | None) -> bool:
    """A GIF counts as a picture if a picture's format is asked for."""
    if path.suffix.lower() == ".gif":
        return format_ in video.FORMATS or (not format_ and video.is_animated_gif(path))
    return video.is_video_name(path)


def _own_format(clip: Path) -> str:
    return clip.suffix[1:].lower() if clip.suffix[1:].lower() in video.FORMATS else "mp4"


def _file_task(source: Path, stem: Path, format_: str | None) -> Task:
    """`stem` is the target without its extension."""
    clip = _is_clip(source, format_)
    if format_ in video.FORMATS and not clip:
        raise LineworkError(f"{source}: {format_} is made from a video or a folder of frames, not from one picture")
    task = Task(source, stem, format_ or (_own_format(source) if clip else "png"), clip)
    return task if task.makes_frames else replace(task, target=stem.with_name(f"{stem.name}.{task.format}"))


def _named_task(source: Path, target: Path, format_: str | None) -> Task:
    asked = target.suffix[1:].lower()
    if format_ and format_.replace("jpeg", "jpg").rstrip("f") != asked.replace("jpeg", "jpg").rstrip("f"):
        raise LineworkError(f"{target}: the extension contradicts --format {format_}")
    task = Task(source, target, asked, True) if source.is_dir() else _file_task(source, target, asked)
    if task.makes_frames:
        raise LineworkError(f"{target}: a video goes to {', '.join(video.FORMATS)}, or to a folder of frames")
    return replace(task, target=target)


def _folder_plan(folder: Path, root: Path, format_: str | None, frames: bool) -> Plan:
    """Its pictures; or its videos, if it has no pictures or a video format is asked for; or its frames, as one clip."""
    pictures, kept, earlier = sources_in(folder, root)
    clips, originals, _ = sources_in(folder, root, video.is_video_name)
    clips += filter(video.is_animated_gif, pictures) if format_ in video.FORMATS else ()
    clips = [clip for clip in clips if not (pictures and origin_of(clip))]
    kept += originals
    if format_ in video.FORMATS and (frames or not clips):
        target = root / folder.resolve().name if root != _beside(folder) else root
        return Plan([Task(folder, target.with_name(f"{target.name}.{format_}"), str(format_), True)], False, kept)
    if frames:
        return Plan([Task(folder, root, format_ or "png", True)], False, kept)
    if not (drawn := clips if format_ in video.FORMATS else pictures or clips):
        raise LineworkError(f"{folder}: no pictures found")
    format_ = format_ or ("png" if drawn is pictures else None)
    tasks = [_file_task(path, root / path.relative_to(folder).with_suffix(""), format_) for path in drawn]
    notices = []
    if earlier := earlier - {task.target for task in tasks}:
        notices.append(f"passing over {len(earlier)} of linework's own drawings, such as {min(earlier)}")
    if clips and drawn is pictures:
        notices.append(f"passing over {len(clips)} videos, such as {clips[0]}; --format mp4 draws them")
    return Plan(tasks, False, kept, notices)


def plan(
    inputs: Sequence[Path], out: str | None, format_: str | None, protected: Sequence[Path] = (), frames: bool = False
) -> Plan:
    """`protected` are the other files that the job reads. With `frames`, each folder is one clip."""
    inputs = list({path.parent.resolve() / path.name: path for path in inputs}.values())
    folders = [path for path in inputs if path.is_dir()]
    single = len(inputs) == 1 and not folders
    format_ = format_ and format_.lower().lstrip(".")
    place = Path(out) if out else None
    names_a_file = bool(out and place and place.suffix and not place.is_dir() and not out.endswith(("/", os.sep)))
    kept = [*inputs, *protected]

    if place and names_a_file and (single or (len(inputs) == 1 and place.suffix[1:].lower() in video.FORMATS)):
        pictures = (path for folder in folders for path in folder.iterdir() if is_picture_name(path))
        refuse_inputs([place], [*kept, *pictures])
        return Plan([_named_task(inputs[0], place, format_)], True, kept)
    has_format = place and (is_picture_name(place) or video.is_video_name(place) or place.suffix in _OTHER_FORMATS)
    if place and (place.is_file() or (names_a_file and has_format)):
        raise LineworkError(f"{place}: the output must be a folder here")

    tasks: list[Task] = []
    notices: list[str] = []
    for source in inputs:
        if source in folders:
            root = place / source.resolve().name if place and len(folders) > 1 else place or _beside(source)
            part = _folder_plan(source, root, format_, frames)
            tasks, kept, notices = tasks + part.tasks, kept + part.inputs, notices + part.notices
        elif place and single and _is_clip(source, format_) and format_ not in video.FORMATS:
            tasks.append(Task(source, place, format_ or "png", True))
        else:
            tasks.append(_file_task(source, place / source.stem if place else _beside(source), format_))
    tasks = list(apart(tasks))
    refuse_inputs((task.target for task in tasks), kept)
    return Plan(tasks, single, kept, notices)
