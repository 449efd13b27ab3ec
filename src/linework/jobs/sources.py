"""Which files in a folder are drawn, and why the others are not."""

import mimetypes
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from linework.errors import LineworkError
from linework.io.reading import is_picture_name, read, walk
from linework.io.stamp import is_sealed, origin_of
from linework.jobs import video
from linework.jobs.video.probing import holds_video

DATA_SET_STATE = ".linework.json"
# Each reason for leaving a file out completes the words "passing over 3".
OWN = "of linework's own drawings"
IN_DATA_SET = "in a data set that linework made"
_IN_OUTPUT = "in the output folder"
_HIDDEN = "with a hidden name"
_IRREGULAR = "for not being a regular file"
_UNREAD = "whose format or extension linework does not read"
_NOT_A_FRAME = "for not being a picture directly in the folder of frames"

# Formats of art programs and cameras, which `mimetypes` does not know on every system.
_OTHER_PICTURES = (
    "ai afdesign afphoto arw ase aseprite cdr clip cr2 cr3 dcm dds djvu dng dpx eps exr hdr jxl jxr kra mdp nef nrw "
    "orf pdf pdn pef procreate psp raf raw rw2 sai sai2 srw svg svgz xcf cbz cbr swf braw r3d"
)
_OWN_FILES_NAMED = 10


@dataclass(frozen=True)
class Selection:
    sources: list[Path]
    left_out: dict[Path, str]  # each with its reason
    originals: list[Path]  # which no output may replace


def is_own_drawing(path: Path) -> bool:
    """Whether linework wrote this file, and nobody has painted on it since."""
    if is_sealed(path):
        return True
    if origin_of(path) is None:
        return False
    # A stamp from before seals is believed unless the picture has colour, which no drawing has.
    try:
        colour = read(path).on()
    except LineworkError:
        return True
    return bool((colour == colour[..., :1]).all())


def _is_readable_name(path: Path) -> bool:
    return is_picture_name(path) or video.is_video_name(path)


def _has_picture_header(path: Path) -> bool:
    try:
        with Image.open(path):
            return True
    except Exception:  # Pillow tries every decoder, and they fail in many ways on other files.
        return False


def _looks_like_media(path: Path) -> bool:
    """Whether the extension, or else the content, is that of any picture or clip, readable or not."""
    name = Path(f"name{path.suffix.lower()}")
    kind = mimetypes.guess_type(name)[0] or ""
    if _is_readable_name(name) or name.suffix[1:] in _OTHER_PICTURES.split() or kind.startswith(("image", "video")):
        return True
    return path.is_file() and not kind.startswith("text") and (_has_picture_header(path) or holds_video(path))


def _files(folder: Path) -> Iterator[Path]:
    """The files below a folder, and then the hidden ones among them but for the `._` twins that macOS makes."""
    folders = [folder]
    for path in walk(folder):
        if path.is_dir():
            folders.append(path)
        else:
            yield path
    for each in folders:
        yield from sorted(path for path in each.glob(".[!_]*") if not path.is_dir())


def _is_in_output(path: Path, folder: Path, out: Path) -> bool:
    """False for every file where the output folder is `folder` itself, or holds it."""
    real_out = out.resolve()
    return path.parent.resolve().is_relative_to(real_out) and not folder.resolve().is_relative_to(real_out)


def _survey(folder: Path, out: Path) -> Iterator[tuple[Path, str | None]]:
    """Each file that could be taken for a picture or a clip, with the reason to leave it out if there is one."""
    for path in _files(folder):
        if not _looks_like_media(path):
            continue
        if path.name.startswith("."):
            yield path, _HIDDEN
        elif path.exists() and not path.is_file():
            yield path, _IRREGULAR
        elif is_own_drawing(path):
            yield path, OWN
        elif any((folder / above / DATA_SET_STATE).exists() for above in path.relative_to(folder).parents[1:-1]):
            yield path, IN_DATA_SET
        elif _is_in_output(path, folder, out):
            yield path, _IN_OUTPUT
        else:
            yield path, None if _is_readable_name(path) else _UNREAD


def select(folder: Path, out: Path, frames: bool = False) -> Selection:
    """The pictures and clips below a folder or, with `frames`, the pictures directly in it.

    What linework made is taken only from a folder that holds nothing else, at which the user must have meant to point.
    """

    def fits(path: Path) -> bool:
        return (is_picture_name(path) and path.parent == folder) if frames else _is_readable_name(path)

    reasons = dict(_survey(folder, out))
    sources = [path for path, reason in reasons.items() if reason is None and fits(path)]
    for made in (IN_DATA_SET, OWN):
        if not sources:
            ours = (path for path, reason in reasons.items() if reason == made and fits(path))
            sources = [path for path in ours if not _is_in_output(path, folder, out)]
    taken = set(sources)
    left_out = {path: reason or _NOT_A_FRAME for path, reason in reasons.items() if path not in taken}
    return Selection(sources, left_out, [*sources, *(path for path in left_out if left_out[path] != OWN)])


def select_pictures(folder: Path, out: Path) -> Selection:
    """As `select`, for a job that takes no clips."""
    found = select(folder, out)
    clips = dict.fromkeys(filter(video.is_video_name, found.sources), "for being video")
    return Selection([path for path in found.sources if path not in clips], found.left_out | clips, found.originals)


def is_own_work(path: Path) -> bool:
    """Whether this is one of linework's drawings, or a folder that holds those and no other picture or clip."""
    if not path.is_dir():
        return is_own_drawing(path)
    reasons = (reason for _, reason in _survey(path, path))
    return next(reasons, None) == OWN and all(reason == OWN for reason in reasons)


def notices(left_out: Mapping[Path, str]) -> list[str]:
    """One line for each reason and folder, which names the files. A long list of linework's own is cut short."""
    groups: dict[tuple[str, Path], list[str]] = defaultdict(list)
    for path, reason in left_out.items():
        groups[reason, path.parent].append(str(path))
    lines = []
    for (reason, _), names in groups.items():
        shown = names[:_OWN_FILES_NAMED] if reason in (OWN, IN_DATA_SET) else names
        rest = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
        lines.append(f"passing over {len(names)} {reason}: {', '.join(shown)}{rest}")
    return lines


def nothing_found(folder: Path, what: str, left_out: Mapping[Path, str]) -> LineworkError:
    return LineworkError("; ".join([f"{folder}: no {what} found", *notices(left_out)]))


def first_frame_notices(pictures: list[Path]) -> list[str]:
    """A line for each animation among files that are drawn as still pictures."""
    return [f"{path}: drawing only the first frame of this animation" for path in pictures if video.is_animated(path)]
