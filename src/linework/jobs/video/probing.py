"""Opens a file with FFmpeg, and asks whether one with an unknown name is a clip."""

from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from linework.jobs.video import UNREADABLE

if TYPE_CHECKING:
    from av.container import InputContainer

# These demuxers open further files or addresses, or render plain text as video.
_REFUSED = {"concat", "dash", "hls", "image2", "imf", "lavfi", "rtp", "rtsp", "sap", "sdp", "vobsub", "tty", "bin"}


def open_container(path: Path) -> "InputContainer":
    """Opens this file alone, so that a playlist under a video's name cannot lead FFmpeg elsewhere."""
    import av

    allowed = {"format_whitelist": ",".join(av.formats_available - _REFUSED), "protocol_whitelist": "file"}
    return av.open(f"file:{path}", container_options=allowed)


def _is_picture(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            return image.format != "MPEG"  # Pillow identifies MPEG video, but cannot read it.
    except UNREADABLE:
        return False


def holds_video(path: Path) -> bool:
    """Whether FFmpeg finds a moving picture in a file, whatever its name. Without PyAV it finds none."""
    try:
        import av
    except ModuleNotFoundError:
        return False
    if not path.is_file() or _is_picture(path):
        return False
    try:
        with open_container(path) as container:
            stream = container.streams.best("video")
            is_cover_art = stream and stream.disposition & av.stream.Disposition.attached_pic
            return bool(stream) and not is_cover_art and not container.format.name.endswith("_pipe")
    except av.FFmpegError:
        return False
