"""Writes drawn frames, and the source's sound, to a video file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import BinaryIO

import av
import cv2
import numpy as np

from linework.controls import Background
from linework.drawing import on_background
from linework.imaging.resizing import resized
from linework.jobs.video import ClipInfo, Frame, as_stored, turned_aspect
from linework.jobs.video.sound import add_track


@dataclass(frozen=True)
class _Codec:
    name: str
    pixels: str
    options: dict[str, str] = field(default_factory=dict)
    even: bool = False  # whether it needs even sides


@dataclass(frozen=True)
class _Container:
    name: str
    opaque: _Codec
    transparent: _Codec | None
    copies: tuple[str, ...]  # prefixes of the names of the audio codecs that players expect in it
    sound: str | None  # the encoder for any other audio
    turns: bool  # whether players apply its rotation tag


_H264 = _Codec("libx264", "yuv420p", {"crf": "16", "preset": "veryfast", "bf": "0"}, even=True)
_VP9 = _Codec("libvpx-vp9", "yuv420p", {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"})
_PRORES = _Codec("prores_ks", "yuva444p10le", {"profile": "4444", "qmin": "4", "qmax": "4"})
_GIF = _Codec("gif", "pal8")
_CONTAINERS = {
    "mp4": _Container("mp4", _H264, None, ("aac", "mp3", "ac3", "eac3", "alac"), "aac", True),
    "mov": _Container("mov", _H264, _PRORES, ("aac", "mp3", "ac3", "alac", "pcm"), "aac", True),
    "mkv": _Container("matroska", _H264, _Codec("ffv1", "bgra"), ("",), "aac", True),
    "webm": _Container("webm", _VP9, replace(_VP9, pixels="yuva420p"), ("opus", "vorbis"), "libopus", False),
    "gif": _Container("gif", _GIF, _GIF, (), None, False),
}
_LIMITED_RANGE = 1
# The stamp is sealed after the file is closed, which would invalidate Matroska's checksum of its tags.
_MUXER_OPTIONS = {"mkv": {"write_crc32": "0"}}


def _palette_frame(ink: np.ndarray, background: Background) -> av.VideoFrame:
    """GIF has 1-bit alpha, so on a transparent background the ink is thresholded at a third."""
    palette = np.full((256, 4), 255, np.uint8)  # alpha first
    if background == "transparent":
        indices, palette[:2] = (ink > 85).view(np.uint8), [(0, 255, 255, 255), (255, 0, 0, 0)]
    else:
        indices = cv2.convertScaleAbs(on_background(ink, background), alpha=1 / 17)
        palette[:16, 1:] = np.arange(0, 256, 17)[:, None]
    return av.VideoFrame.from_ndarray((indices, palette), "pal8")


class Encoder:
    """A context manager that finishes the file if its block succeeds. The first frame sets the clip's size."""

    def __init__(self, file: BinaryIO, format_: str, info: ClipInfo, background: Background, stamp: str) -> None:
        self._kind = _CONTAINERS[format_]
        codec = self._kind.transparent if background == "transparent" else self._kind.opaque
        assert codec
        self._codec, self._background, self._file, self._stamp = codec, background, file, stamp
        self._display, self._time_base = info.display if self._kind.turns else None, info.time_base
        self._output = av.open(file, "w", self._kind.name, container_options=_MUXER_OPTIONS.get(format_, {}))
        self._output.metadata["comment"] = stamp
        stream = self._output.add_stream(codec.name, Fraction(info.rate).limit_denominator(1001), codec.options)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.pix_fmt, stream.time_base, stream.cctx.time_base = codec.pixels, *[info.time_base] * 2
        if self._display:
            stream.set_display_matrix(self._display)
        self._stream, self._shape = stream, (0, 0)
        self._durations: dict[int, int] = {}
        self._early: list[av.Packet] = []  # audio that waits until the first frame has set the size
        self.lost_sound = False

    def listen(self, sources: list[av.AudioStream]) -> Callable[[av.Packet], None]:
        """Adds an output track for each audio track, and returns the function that takes their packets."""
        kind = self._kind
        usable = [source for source in sources if source.cctx and source.cctx.channels] if kind.sound else []
        tracks = {source.index: add_track(self._output, source, kind.copies, str(kind.sound)) for source in usable}
        self.lost_sound = len(tracks) < len(sources)

        def hear(packet: av.Packet) -> None:
            if packet.stream and (track := tracks.get(packet.stream.index)):
                self._mux(track.packets(packet))

        return hear

    def _mux(self, packets: list[av.Packet]) -> None:
        self._early += packets
        if any(self._shape):
            self._output.mux(self._early)
            self._early.clear()

    def _encode(self, frame: av.VideoFrame | None) -> None:
        packets = self._stream.encode(frame)
        for packet in packets:
            # Encoders drop the duration, without which the last frame would be lost or cut short.
            packet.duration = self._durations.pop(packet.pts or 0, 0)
        self._mux(packets)

    def add(self, ink: np.ndarray, frame: Frame) -> None:
        """Encodes a frame's (H, W) ink. One of another size than the first is fitted and centred on blank paper."""
        stream, is_first = self._stream, not any(self._shape)
        if is_first:
            self._shape = ink.shape
        ink = resized(ink, min(1, *np.divide(self._shape, ink.shape)))  # a named paper turns if the picture does
        spare = np.subtract(self._shape, ink.shape)
        ink = as_stored(np.pad(ink, [(each // 2, each - each // 2) for each in spare]), self._display)
        if self._codec.even:
            ink = np.pad(ink, [(0, side % 2) for side in ink.shape])
        if is_first:
            stream.cctx.height, stream.cctx.width = ink.shape
            if (aspect := turned_aspect(frame.pixel_aspect, self._display)) != 1:
                stream.cctx.sample_aspect_ratio = aspect
        if self._codec.pixels == "pal8":
            image = _palette_frame(ink, self._background)
        elif (pixels := on_background(ink, self._background)).ndim == 3:
            image = av.VideoFrame.from_ndarray(pixels, "rgba")
        else:
            image = av.VideoFrame.from_ndarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), "rgb24")
        if self._codec.pixels.startswith("yuv"):
            image = image.reformat(format=self._codec.pixels, dst_color_range=_LIMITED_RANGE)
        image.pts, image.time_base, self._durations[frame.time] = frame.time, self._time_base, frame.duration
        self._encode(image)

    def __enter__(self) -> "Encoder":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._output:
            if not failure:
                self._encode(None)
        if self._codec is _GIF and not failure:
            # FFmpeg writes no comment to a GIF, so one is inserted before the trailer byte.
            self._file.seek(-1, 2)
            self._file.write(b"!\xfe%c%s\0;" % (len(self._stamp), self._stamp.encode()))
