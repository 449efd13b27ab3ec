"""Reads a video file frame by frame, and notices when it is damaged or cut short."""

import struct
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
from av.container import InputContainer

from linework.errors import LineworkError
from linework.io.reading import read
from linework.jobs.video import ClipInfo, Frame, upright

# A playlist under a video's name could otherwise point FFmpeg at other files, or at the network.
_ONLY_THE_FILE = {
    "format_whitelist": "mov,matroska,gif,avi,mpegts,mpeg,asf,flv,apng,webp_anim",
    "protocol_whitelist": "file",
}
_Listen = Callable[[list[av.AudioStream]], Callable[[av.Packet], None]]
_SLACK = 0.25  # seconds by which a clip may fall short of the length that it states


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    if not path.stat().st_size:
        raise LineworkError(f"{path}: the file is empty")
    try:
        with av.open(f"file:{path}", container_options=_ONLY_THE_FILE) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or not stream.cctx:
                raise LineworkError(f"{path}: holds no video that linework reads")
            yield container, stream
    except av.FFmpegError as error:
        raise LineworkError(f"{path}: damaged, or not a video that linework reads ({error.strerror})") from None


def _fraction(ratio: av.AVRational) -> Fraction | None:
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None


def _decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    decoder = stream.cctx
    # FFmpeg's own VP8 and VP9 decoders drop transparency.
    library = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(decoder.name)
    if library and {key.lower(): value for key, value in stream.metadata.items()}.get("alpha_mode") == "1":
        decoder = av.Codec(library, "r").create("video")
    decoder.options = {"err_detect": "explode"}
    return decoder


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path) as (container, stream):
            if not (first := next(container.decode(stream), None)):
                raise LineworkError(f"{path}: holds no frames")
            matrix = first.side_data.get("DISPLAYMATRIX")
            rate = _fraction(stream.guessed_rate or stream.average_rate) or Fraction(25)
            self.info = ClipInfo(
                time_base=_fraction(stream.time_base) or 1 / rate,
                rate=rate,
                frames=stream.frames or round((container.duration or 0) / av.time_base * rate),
                display=struct.unpack("9i", bytes(matrix)) if matrix else None,
                pixel_aspect=_fraction(stream.sample_aspect_ratio),
            )
            self.has_sound = bool(container.streams.audio)

    def frames(self, listen: _Listen | None = None) -> Generator[Frame]:
        """`listen` is given the sound tracks, and says what to do with each of their packets."""
        numbers, earliest, usual = count(1), None, max(1, round(1 / (self.info.rate * self.info.time_base)))
        with _opened(self.path) as (container, stream):
            hear = listen(list(container.streams.audio)) if listen else None
            decoder, reached = _decoder(stream), 0.0
            for packet in container.demux():
                if packet.is_corrupt:
                    raise LineworkError(f"{self.path}: damaged or cut short at {reached:.1f} s")
                if (time := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                    reached = max(reached, float((time + (packet.duration or 0)) * packet.time_base))
                if hear and isinstance(packet.stream, av.AudioStream):
                    hear(packet)
                for frame in decoder.decode(packet) if packet.stream is stream else ():
                    if frame.is_corrupt:
                        raise LineworkError(f"{self.path}: damaged at {reached:.1f} s")
                    time = frame.best_effort_timestamp
                    time = max(each for each in (time, earliest, 0 if time is None else time) if each is not None)
                    earliest = time + 1
                    has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
                    pixels = upright(frame.to_ndarray(format="rgba" if has_alpha else "rgb24"), self.info.display)
                    yield Frame(read(pixels), time, frame.duration or usual, f"{next(numbers):06}")
            stated = (container.duration or 0) / av.time_base
            if reached < stated - max(_SLACK, 2 / float(self.info.rate)):
                raise LineworkError(f"{self.path}: cut short; it ends after {reached:.1f} of {stated:.1f} s")
