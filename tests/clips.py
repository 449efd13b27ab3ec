"""Clips made for the tests, and plain ways to read them back."""

from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np


def numbered(number, size=(128, 96)):
    """A bar whose place tells the frame's number."""
    frame = np.full((*size[::-1], 3), (235, 220, 190), np.uint8)
    return cv2.line(frame, (12 + 8 * (number % 12), 10), (12 + 8 * (number % 12), size[1] // 2), (20, 20, 20), 2)


def number_of(ink):
    return round((int(ink.astype(int).sum(axis=0).argmax()) - 12) / 8)


def save_clip(path, frames, times=None, sound=None, rotation=0, codec="libx264", pixels="yuv444p", **options):
    """`times` are milliseconds, and `sound` a codec. The tone starts half a second in."""
    with av.open(str(path), "w", options=options) as output:
        video = output.add_stream(codec, 10, {"crf": "5", "preset": "ultrafast"} if codec == "libx264" else {})
        video.cctx.pix_fmt, video.time_base, video.cctx.time_base = pixels, *[Fraction(1, 1000)] * 2
        output.metadata["location"] = "+48.8577+002.2950/"
        if rotation:
            video.set_display_rotation(rotation)
        audio = sound and output.add_stream(sound, 48_000, layout="mono")
        for index, pixels in enumerate(frames):
            if not index:
                video.cctx.height, video.cctx.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")
            frame.pts, frame.time_base = times[index] if times else 100 * index, Fraction(1, 1000)
            for packet in video.encode(frame):
                packet.duration = 100
                output.mux(packet)
        output.mux(video.encode(None))
        if audio:
            seconds = np.arange(48 * (frame.pts + 100)) / 48_000
            tone = av.AudioFrame.from_ndarray(
                np.float32([np.sin(2764 * seconds) * (seconds > 0.5) / 2]), "fltp", "mono"
            )
            tone.sample_rate, tone.pts, tone.time_base = 48_000, 0, Fraction(1, 48_000)
            output.mux([*audio.encode(tone), *audio.encode(None)])


def played(path):
    with av.open(str(path)) as clip:
        frames, seconds = list(clip.decode(video=0)), clip.duration / av.time_base
    with av.open(str(path)) as clip:
        sound = list(clip.decode(audio=0)) if clip.streams.audio else []
    loud = [(each, np.abs(each.to_ndarray()[0]) > (0.2 if "flt" in each.format.name else 6500)) for each in sound]
    return SimpleNamespace(
        pixels=[frame.to_ndarray(format="rgba") for frame in frames],
        times=[frame.time for frame in frames],
        rotation=frames[0].rotation,
        seconds=seconds,
        tone_starts=next((each.time + mask.argmax() / each.sample_rate for each, mask in loud if mask.any()), None),
    )
