"""Carries audio tracks into the output: copied where its format holds their codec, and otherwise converted."""

import io

import av
from av.container import OutputContainer

_LAYOUTS = {1: "mono", 6: "5.1", 8: "7.1"}
_SAMPLE_RATE, _BIT_RATE_PER_CHANNEL = 48_000, 80_000
# ISO 639-2 has two codes for these languages, and FFmpeg's MOV muxer knows only the second of each pair.
_MOV_LANGUAGES = {
    "bod": "tib", "ces": "cze", "cym": "wel", "deu": "ger", "ell": "gre", "eus": "baq", "fas": "per", "fre": "fra",
    "hye": "arm", "isl": "ice", "kat": "geo", "mkd": "mac", "msa": "may", "mya": "bur", "nld": "dut", "rum": "ron",
    "slk": "slo", "sqi": "alb", "swe": "sve", "zho": "chi",
}  # fmt: skip


class Track:
    """An output track whose packets are copied."""

    def __init__(self, stream: av.AudioStream) -> None:
        self.stream = stream
        self._last: int | None = None

    def _output_of(self, packet: av.Packet) -> list[av.Packet]:
        packet.stream = self.stream
        return [packet] if packet.size else []

    def packets(self, packet: av.Packet) -> list[av.Packet]:
        """Returns what to write for one packet of the source. An empty packet ends the track."""
        packets = []
        for each in self._output_of(packet):
            # Muxers refuse a timestamp that steps back, as one may where two recordings were joined.
            if each.dts is not None and self._last is not None and each.dts <= self._last:
                each.pts = each.dts = self._last + 1
            self._last = each.dts
            packets.append(each)
        return packets


class _ConvertedTrack(Track):
    def __init__(self, stream: av.AudioStream) -> None:
        super().__init__(stream)
        self._resampler = av.AudioResampler()
        self._input: tuple[str, str, int] | None = None  # the sample format, layout and rate of the last frame

    def _resampled(self, frame: av.AudioFrame) -> list[av.AudioFrame]:
        """A broadcast may change its channels or rate part way, and a resampler takes only one kind of input."""
        kind, flushed = (frame.format.name, frame.layout.name, frame.sample_rate), []
        if kind != self._input:
            flushed, self._input = self._resampler.resample(None), kind
            self._resampler = av.AudioResampler(self.stream.cctx.format, self.stream.cctx.layout, _SAMPLE_RATE)
        return flushed + self._resampler.resample(frame)

    def _output_of(self, packet: av.Packet) -> list[av.Packet]:
        try:
            decoded = packet.decode()
        except av.FFmpegError:
            if self._input or not packet.size:
                raise
            return []  # A trimmed clip may start in the middle of an audio frame.
        frames: list[av.AudioFrame | None] = [each for frame in decoded for each in self._resampled(frame)]
        if not packet.size:
            frames += [*self._resampler.resample(None), None]
        return [each for frame in frames for each in self.stream.encode(frame)]


def _is_accepted(source: av.AudioStream, muxer: str) -> bool:
    """Tries the track on the muxer, which may refuse a codec, or only its sample rate."""
    try:
        with av.open(io.BytesIO(), "w", muxer) as trial:
            trial.add_stream_from_template(source, opaque=True)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


def add_track(output: OutputContainer, source: av.AudioStream, copies: tuple[str, ...], encoder: str) -> Track:
    """Copies a track if its codec's name starts with one of `copies`. It keeps its language and its flags."""
    muxer = output.format.name
    if source.cctx.codec.canonical_name.startswith(copies) and _is_accepted(source, muxer):
        track = Track(output.add_stream_from_template(source, opaque=True))
    else:
        stream = output.add_stream(encoder, _SAMPLE_RATE, layout=_LAYOUTS.get(source.cctx.channels, "stereo"))
        assert isinstance(stream, av.AudioStream)
        stream.cctx.bit_rate = _BIT_RATE_PER_CHANNEL * stream.cctx.layout.nb_channels
        track = _ConvertedTrack(stream)
    language = source.language or "und"
    track.stream.metadata["language"] = _MOV_LANGUAGES.get(language, language) if muxer == "mov" else language
    track.stream.disposition = source.disposition
    return track
