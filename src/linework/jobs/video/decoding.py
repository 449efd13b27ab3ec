"""Reads a video file frame by frame, and notices when it is damaged or cut short."""

import os
import struct
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from linework.errors import LineworkError
from linework.io.reading import read
from linework.jobs.video import ClipInfo, Frame, frame_name, turned_aspect, upright
from linework.jobs.video.deinterlacing import deinterlaced
from linework.jobs.video.probing import open_container
from linework.jobs.video.timeline import Timeline
from linework.jobs.video.tonemapping import HLG, PQ, tone_mapped

_Hear = Callable[[av.Packet], None]
_SLACK = 0.25  # seconds by which a clip may fall short of the length that it states


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    if not path.stat().st_size:
        raise LineworkError(f"{path}: the file is empty")
    try:
        with open_container(path) as container:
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
    # In strict mode H.264 rejects an open GOP whose predecessor was trimmed off. It flags damaged frames anyway.
    if decoder.name != "h264":
        decoder.options = {"err_detect": "explode"}
    return decoder


def _ends_mid_packet(path: Path) -> bool:
    """A transport stream is made of 188- or 204-byte packets that start with "G". FFmpeg ignores a partial one."""
    with path.open("rb") as file:
        file.seek(-204, os.SEEK_END)
        tail = file.read()
    return ord("G") not in (tail[-188], tail[-204])


def _is_shown_before(packet: av.Packet, other: av.Packet) -> bool:
    return packet.pts is not None and other.pts is not None and packet.pts < other.pts


def _pixels(frame: av.VideoFrame) -> np.ndarray:
    """Converts a frame to 8-bit SDR, as RGB or RGBA."""
    has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
    if frame.color_trc not in (PQ, HLG):
        return frame.to_ndarray(format="rgba" if has_alpha else "rgb24")
    colour = tone_mapped(frame.to_ndarray(format="rgb48le"), frame.color_trc)
    return np.dstack([colour, frame.to_ndarray(format="rgba")[..., 3]]) if has_alpha else colour


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path) as (container, stream):
            if not (first := next(self._decoded(container.demux(stream), _decoder(stream)), None)):
                raise LineworkError(f"{path}: holds no frames")
            matrix = first.side_data.get("DISPLAYMATRIX")
            rate = _fraction(stream.guessed_rate or stream.average_rate) or Fraction(25)
            self.info = ClipInfo(
                time_base=_fraction(stream.time_base) or 1 / rate,
                rate=rate,
                frames=stream.frames or round((container.duration or 0) / av.time_base * rate),
                display=struct.unpack("9i", bytes(matrix)) if matrix else None,
            )
            self.has_sound = bool(container.streams.audio)

    def _packets(self, container: InputContainer, stream: av.VideoStream, hear: _Hear | None) -> Iterator[av.Packet]:
        """Yields the video packets, gives the audio ones to `hear`, and at the end checks that the file was whole."""
        timeline, reached = Timeline(container), 0.0
        # A stream's last packet is flagged as corrupt if the file ends inside it. Earlier flags may only mark a join.
        ends_corrupt: dict[int, bool] = {}
        for packet in container.demux():
            if (time := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                reached = max(reached, float((time + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream and not isinstance(packet.stream, av.AudioStream):
                continue
            if packet.size:
                ends_corrupt[packet.stream_index] = packet.is_corrupt
            timeline.shift(packet)
            if packet.stream is stream:
                yield packet
            elif hear:
                hear(packet)
        if any(ends_corrupt.values()) or (container.format.name == "mpegts" and _ends_mid_packet(self.path)):
            raise LineworkError(f"{self.path}: cut short; it ends in the middle of a frame")
        # MPEG streams and raw ones state no length, so FFmpeg's is only a guess.
        is_guess = timeline.may_jump or container.format.flags & av.format.Flags.no_timestamps.value
        stated = 0 if is_guess else (container.duration or 0) / av.time_base
        if reached < stated - max(_SLACK, 2 / float(self.info.rate)):
            raise LineworkError(f"{self.path}: cut short; it ends after {reached:.1f} of {stated:.1f} s")

    def _damaged(self, number: int) -> LineworkError:
        return LineworkError(f"{self.path}: damaged or cut short near frame {number}")

    def _decoded(self, packets: Iterable[av.Packet], decoder: av.VideoCodecContext) -> Iterator[av.VideoFrame]:
        """Ignores errors before the first keyframe, where a trimmed clip may refer to frames that were cut off."""
        keyframe, number = None, 0
        for packet in packets:
            if keyframe is None and packet.is_keyframe:
                keyframe = packet
            is_lead_in = keyframe is None or _is_shown_before(packet, keyframe)
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                if is_lead_in:
                    continue
                raise self._damaged(number + 1) from None
            for frame in frames:
                if not frame.is_corrupt:
                    number += 1
                    frame.pts = frame.best_effort_timestamp
                    yield frame
                elif not is_lead_in and (number or frame.key_frame):
                    raise self._damaged(number + 1)

    def frames(self, listen: Callable[[list[av.AudioStream]], _Hear] | None = None) -> Generator[Frame]:
        """`listen` is given the audio tracks, and returns the function that takes their packets."""
        display, usual = self.info.display, max(1, round(1 / (self.info.rate * self.info.time_base)))
        with _opened(self.path) as (container, stream):
            hear = listen(list(container.streams.audio)) if listen else None
            decoder, last = _decoder(stream), None
            # The container's pixel aspect ratio holds for the first size, and the decoder's for any later one.
            aspects: dict[tuple[int, int], Fraction] = {}
            decoded = self._decoded(self._packets(container, stream, hear), decoder)
            for number, frame in enumerate(deinterlaced(decoded), 1):
                stated = decoder.sample_aspect_ratio if aspects else stream.sample_aspect_ratio
                aspect = aspects.setdefault((frame.width, frame.height), _fraction(stated) or Fraction(1))
                if frame.pts is None:
                    time = last.time + last.duration if last else 0
                else:
                    time = max(frame.pts, last.time + 1) if last else frame.pts
                picture = read(upright(_pixels(frame), display))
                last = Frame(picture, time, frame.duration or usual, frame_name(number), turned_aspect(aspect, display))
                yield last
