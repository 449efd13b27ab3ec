"""Makes one progressive frame of each interlaced one, with FFmpeg's bwdif filter."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby

import av
from av.filter import Graph


def _filtered(first: av.VideoFrame, rest: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    graph = Graph()
    source = graph.add_buffer(first, time_base=first.time_base or Fraction(1, 25))
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame:deint=interlaced"), graph.add("buffersink"))
    graph.configure()
    timings: deque[tuple[int | None, int]] = deque()  # The filter lags by a frame, and rescales timestamps.
    for frame in chain([first], rest, [None]):
        if frame:
            timings.append((frame.pts, frame.duration))
        graph.vpush(frame)
        while timings:
            try:
                progressive = graph.vpull()
            except av.BlockingIOError:
                break
            progressive.pts, progressive.duration = timings.popleft()
            yield progressive


def deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Frames that are not flagged as interlaced pass unchanged. Every frame keeps its timestamp."""
    for _, run in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        for frame in run:
            if frame.interlaced_frame:
                yield from _filtered(frame, run)  # noqa: B031 (the filter takes the rest of the run)
            else:
                yield frame
