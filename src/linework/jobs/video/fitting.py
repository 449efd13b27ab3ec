"""Fits frames to a video file, which has one size, and to a GIF, which has a highest rate."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

import cv2

from linework.errors import LineworkError
from linework.jobs.video import Frame

GIF_TIME_BASE = Fraction(1, 100)
_SHORTEST_GIF_DELAY = 2  # Browsers play a shorter delay as a tenth of a second.


def _size(frame: Frame) -> tuple[int, int]:
    height, width = frame.picture.colour.shape[:2]
    return width, height


def _resized(frame: Frame, size: tuple[int, int], pixel_aspect: Fraction) -> Frame:
    picture = frame.picture
    if size != _size(frame):
        interpolation = cv2.INTER_AREA if size < _size(frame) else cv2.INTER_CUBIC
        # Compositing first keeps the colour of transparent pixels from bleeding into the edges.
        colour = cv2.resize(picture.on(), size, interpolation=interpolation)
        picture = replace(picture, colour=colour, alpha=None)
    return replace(frame, picture=picture, pixel_aspect=pixel_aspect)


def fitted(frames: Iterable[Frame], square_pixels: bool) -> Iterator[Frame]:
    """Scales each frame to fit within the first, keeping the shape in which a player shows it."""
    for index, frame in enumerate(frames):
        width, height = _size(frame)
        if index == 0:
            pixel_aspect = Fraction(1) if square_pixels else frame.pixel_aspect
        true_width = width * frame.pixel_aspect / pixel_aspect
        if index == 0:
            full_width, full_height = true_width, height
        zoom = min(full_width / true_width, Fraction(full_height, height))
        yield _resized(frame, (max(1, round(true_width * zoom)), max(1, round(height * zoom))), pixel_aspect)


def of_one_size(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Refuses a frame of another size, which in a folder is most likely a stray picture."""
    first = None
    for frame in frames:
        first = first or _size(frame)
        if _size(frame) != first:
            sizes = (f"{width} x {height}" for width, height in (_size(frame), first))
            raise LineworkError("frame {} is {}, and those before it are {}".format(frame.name, *sizes))
        yield frame


def at_gif_rate(frames: Iterable[Frame], time_base: Fraction) -> Iterator[Frame]:
    """Retimes frames to `GIF_TIME_BASE`, and drops those that come too soon, so that the clip keeps its speed."""
    kept, end = None, 0
    for frame in frames:
        start, end = (round(time * time_base / GIF_TIME_BASE) for time in (frame.time, frame.time + frame.duration))
        if kept and start - kept.time < _SHORTEST_GIF_DELAY:
            continue
        if kept:
            yield replace(kept, duration=start - kept.time)
        kept = replace(frame, time=start)
    if kept:
        yield replace(kept, duration=max(end - kept.time, _SHORTEST_GIF_DELAY))
