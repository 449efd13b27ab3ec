"""Puts a file's packets on one timeline that starts at zero."""

from collections import Counter
from fractions import Fraction

import av
from av.container import InputContainer

_STEP_BACK, _STEP_FORWARD = 0.1, 10  # A timestamp that jumps by more seconds than these starts a new segment.


class Timeline:
    """MPEG streams may be several recordings joined end to end, each with its own clock. Their segments are abutted.

    All tracks share each segment's offset, which keeps the sound in step.
    """

    def __init__(self, container: InputContainer) -> None:
        self.may_jump = bool(container.format.flags & av.format.Flags.ts_discont.value)
        self._offsets = [-Fraction(max(0, container.start_time or 0), av.time_base)]
        self._segments: Counter[int] = Counter()  # the segment that each track has reached
        self._last: dict[int, Fraction] = {}  # each track's last decoding time, by the file's clock
        self._end = Fraction(0)

    def shift(self, packet: av.Packet) -> None:
        """Changes the packet's timestamps in place."""
        if (stamp := packet.pts if packet.dts is None else packet.dts) is None:
            return
        tick, track = Fraction(packet.time_base.numerator, packet.time_base.denominator), packet.stream_index
        time = stamp * tick
        if self.may_jump and not -_STEP_BACK <= time - self._last.get(track, time) <= _STEP_FORWARD:
            self._segments[track] += 1
            if self._segments[track] == len(self._offsets):
                self._offsets.append(self._end - time)
        offset = self._offsets[self._segments[track]]
        self._last[track], self._end = time, max(self._end, time + offset + (packet.duration or 0) * tick)
        if packet.pts is not None:
            packet.pts += round(offset / tick)
        if packet.dts is not None:
            packet.dts += round(offset / tick)
