"""Decides what to draw and where each drawing goes, before anything is written."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from linework.errors import LineworkError
from linework.io import raster
from linework.io.formats import VECTOR_FORMATS
from linework.io.locks import name_key
from linework.io.reading import is_picture_name, page_count
from linework.jobs import sources, video
from linework.jobs.video.probing import holds_video


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path
    format: str
    clip: bool = False  # a video file or a folder of frames
    frames: tuple[Path, ...] = ()  # the files of a folder of frames, in order
    page: int = 0
    pages: tuple[tuple[Path, int], ...] = ()  # the files and pages of a PDF of several

    @property
    def makes_frames(self) -> bool:
        """Whether the target is a folder."""
        return self.clip and self.format not in video.FORMATS


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    single: bool  # one output, as opposed to a run that can be resumed
    inputs: list[Path]  # which must not be replaced
    notices: list[str]  # what will not be drawn, and why


@dataclass
class _Draft:
    inputs: list[Path]
    usual_format: str
    tasks: list[Task] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)

    def select(self, folder: Path, out: Path, frames: bool) -> list[Path]:
        found = sources.select(folder, out, frames)
        if not found.sources:
            raise sources.nothing_found(folder, "frames" if frames else "pictures", found.left_out)
        self.inputs += found.originals
        self.left_out |= found.left_out
        return found.sources


def _identity(path: Path) -> tuple[int, int] | str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    # Some Windows network drives give every file the inode 0.
    return (status.st_dev, status.st_ino) if status.st_ino else name_key(path.resolve())


def refuse_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Files are compared by identity, which sees through links and letter case."""
    taken = {identity: path for path in inputs if (identity := _identity(path))}
    for target in targets:
        if (identity := _identity(target.resolve())) in taken:
            raise LineworkError(f"{target}: the output would replace the input {taken[identity]}")


def apart(tasks: list[Task], taken: Iterable[Path] = ()) -> Iterator[Task]:
    """Gives each task a target of its own, which is not among those `taken`.

    Of `a.jpg` and `a.png`, the one in the output's format keeps the plain name, and the other becomes `a.jpg.png`.
    """
    wanted = Counter(name_key(task.target) for task in tasks)
    given = set(map(name_key, taken))
    for task in tasks:
        target, converted = task.target, task.source.suffix.lower() != task.target.suffix
        if name_key(target) in given or (converted and wanted[name_key(target)] > 1):
            stem = target.stem + task.source.suffix if converted else target.stem
            names = (target.with_stem(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
            target = next(name for name in names if name_key(name) not in wanted and name_key(name) not in given)
        given.add(name_key(target))
        yield replace(task, target=target)


def page_name(first: Path, page: int, pages: int) -> Path:
    """The first page keeps the plain name, and the others sort after it: `a.png`, `a_p2.png`."""
    return first.with_stem(f"{first.stem}_p{page + 1:0{len(str(pages))}}") if page else first


def _by_page(tasks: Iterable[Task]) -> Iterator[Task]:
    for task in tasks:
        pages = 1 if task.clip or task.pages else page_count(task.source)
        yield from (replace(task, target=page_name(task.target, page, pages), page=page) for page in range(pages))


def _beside(source: Path) -> Path:
    named = source if source.name not in ("", "..") else source.resolve()
    return named.parent / f"{named.name if named.is_dir() else named.stem}-lines"


def _is_clip(path: Path, format_: str | None) -> bool:
    """An animation counts as a picture if a picture's format is asked for."""
    if not is_picture_name(path):
        return video.is_video_name(path) or holds_video(path)
    if format_ in video.FORMATS:
        return path.suffix.lower() == ".gif" or video.is_animated(path)
    return not format_ and video.is_animated(path)


def _own_format(clip: Path) -> str:
    suffix = clip.suffix[1:].lower()
    if suffix in video.FORMATS:
        return suffix
    return "gif" if is_picture_name(clip) or suffix == "apng" else "mp4"


def _file_task(source: Path, stem: Path, format_: str | None, usual: str = "png") -> Task:
    """`stem` is the target without its extension."""
    clip = _is_clip(source, format_)
    if format_ in video.FORMATS and not clip:
        raise LineworkError(f"{source}: {format_} is made from a video or a folder of frames, not from one picture")
    task = Task(source, stem, format_ or (_own_format(source) if clip else usual), clip)
    return task if task.makes_frames else replace(task, target=stem.with_name(f"{stem.name}.{task.format}"))


def _has_format(path: Path) -> bool:
    """Whether the extension shows that a file was meant, and not a folder with a dot in its name."""
    return is_picture_name(path) or video.is_video_name(path) or path.suffix[1:].lower() in (*VECTOR_FORMATS, "style")


def _named_format(target: Path, format_: str | None) -> str:
    asked = target.suffix[1:].lower()
    if format_ and raster.FORMATS.get(format_, format_) != raster.FORMATS.get(asked, asked):
        raise LineworkError(f"{target}: the extension contradicts --format {format_}")
    return asked


def _add_frames(draft: _Draft, folder: Path, target: Path, format_: str) -> None:
    files = set(draft.select(folder, target, frames=True))
    frames = video.frames_in(folder, without=set(folder.iterdir()) - files)
    draft.tasks.append(Task(folder, target, format_, True, tuple(frames)))


def _add_named(draft: _Draft, source: Path, target: Path, format_: str | None) -> None:
    """One input, to an output that names a file."""
    refuse_inputs([target], draft.inputs)
    if source.is_dir():
        _add_frames(draft, source, target, _named_format(target, format_))
    elif (task := _file_task(source, target, _named_format(target, format_))).makes_frames:
        raise LineworkError(f"{target}: a video goes to {', '.join(video.FORMATS)}, or to a folder of frames")
    else:
        draft.tasks.append(replace(task, target=target))


def _add_document(draft: _Draft, inputs: Sequence[Path], target: Path) -> None:
    """Every page of every picture, in one PDF. Files keep their order, and a folder's are counted: 2 before 10."""
    refuse_inputs([target], draft.inputs)
    files: list[Path] = []
    for source in inputs:
        if source.is_dir():
            found = draft.select(source, target, frames=False)
            draft.left_out |= dict.fromkeys(filter(video.is_video_name, found), "for being video")
            pictures = (path for path in found if not video.is_video_name(path))
            files += sorted(pictures, key=lambda path: [video.counting_order(Path(part)) for part in path.parts])
        elif _is_clip(source, "pdf"):
            raise LineworkError(f"{source}: a video goes to {', '.join(video.FORMATS)}, or to a folder of frames")
        else:
            files.append(source)
    if not files:
        raise sources.nothing_found(inputs[0], "pictures", draft.left_out)
    pages = tuple((path, page) for path in files for page in range(page_count(path)))
    draft.tasks.append(Task(files[0], target, "pdf", pages=pages))


def _add_folder(draft: _Draft, folder: Path, root: Path, format_: str | None, frames: bool) -> None:
    """Its pictures; or its videos, if it has no pictures or a video format is asked for; or its frames, as one clip."""
    to_video = format_ in video.FORMATS
    found = [] if frames else draft.select(folder, root, frames=False)
    clips = [path for path in found if video.is_video_name(path) or (to_video and video.is_animated(path))]
    pictures = sorted(set(found) - set(clips))
    if to_video and (not clips or (pictures and sources.is_own_drawing(clips[0]))):
        stem = root / folder.resolve().name if root != _beside(folder) else root
        _add_frames(draft, folder, stem.with_name(f"{stem.name}.{format_}"), str(format_))
    elif frames:
        _add_frames(draft, folder, root, format_ or "png")
    else:
        if to_video or not pictures:
            drawn = clips
            draft.left_out |= dict.fromkeys(pictures, "for not being video, which --format asks for")
        else:
            drawn, format_ = pictures, format_ or draft.usual_format
            draft.left_out |= dict.fromkeys(clips, "for being video, which --format mp4 draws")
        draft.tasks += [_file_task(path, root / path.relative_to(folder).with_suffix(""), format_) for path in drawn]


def _add_file(draft: _Draft, source: Path, place: Path | None, format_: str | None, alone: bool) -> None:
    if place and alone and _is_clip(source, format_) and format_ not in video.FORMATS:
        draft.tasks.append(Task(source, place, format_ or "png", True))
    elif place or page_count(source) > 1:
        draft.tasks.append(_file_task(source, (place or _beside(source)) / source.stem, format_, draft.usual_format))
    else:
        draft.tasks.append(_file_task(source, _beside(source), format_, draft.usual_format))


def _notices(draft: _Draft, tasks: list[Task]) -> list[str]:
    """Nothing is said of the outputs of an earlier run of the same command."""
    targets = {task.target.resolve() for task in tasks}
    frames = [frame for task in tasks for frame in task.frames]
    bound = list(dict.fromkeys(path for task in tasks for path, _ in task.pages))
    drawn = {*frames, *bound, *(task.source for task in tasks)}
    left_out = {
        path: reason
        for path, reason in draft.left_out.items()
        if path not in drawn and not (reason == sources.OWN and targets & {path.resolve(), path.resolve().parent})
    }
    stills = [*frames, *bound, *(task.source for task in tasks if not (task.clip or task.pages))]
    paged = [f"{frame}: drawing only the first page of this frame" for frame in frames if page_count(frame) > 1]
    return [*sources.notices(left_out), *sources.first_frame_notices(stills), *paged]


def plan(
    inputs: Sequence[Path],
    out: str | None,
    format_: str | None,
    protected: Sequence[Path] = (),
    frames: bool = False,
    usual: str = "png",
) -> Plan:
    """`protected` are the other files that the job reads. With `frames`, each folder is one clip.

    Pictures get the `usual` format if neither `out` nor `format_` names one.
    """
    inputs = list({path.parent.resolve() / path.name: path for path in inputs}.values())
    alone = len(inputs) == 1
    # A repeated `extract *` also names the outputs of the first run.
    own = {} if alone else dict.fromkeys(filter(sources.is_own_work, inputs), sources.OWN)
    inputs = [path for path in inputs if path not in own] or inputs
    draft = _Draft([*inputs, *protected], usual, left_out=own)
    folders = [path for path in inputs if path.is_dir()]
    format_ = format_ and format_.lower().lstrip(".")
    place = Path(out) if out else None
    names_a_file = bool(out and place and place.suffix and not place.is_dir() and not out.endswith(("/", os.sep)))

    if place and names_a_file and place.suffix.lower() == ".pdf" and not frames:
        _named_format(place, format_)
        _add_document(draft, inputs, place)
        alone = True
    elif place and names_a_file and len(inputs) == 1 and (not folders or place.suffix[1:].lower() in video.FORMATS):
        _add_named(draft, inputs[0], place, format_)
    elif place and (place.is_file() or (names_a_file and _has_format(place))):
        raise LineworkError(f"{place}: the output must be a folder here")
    else:
        alone = alone and not folders
        for source in inputs:
            if source in folders:
                root = place / source.resolve().name if place and len(folders) > 1 else place or _beside(source)
                _add_folder(draft, source, root, format_, frames)
            else:
                _add_file(draft, source, place, format_, len(inputs) == 1)
    tasks = list(apart(list(_by_page(apart(draft.tasks)))))
    refuse_inputs((task.target for task in tasks), draft.inputs)
    return Plan(tasks, alone and len(tasks) == 1, draft.inputs, _notices(draft, tasks))
