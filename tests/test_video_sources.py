"""Clips as cameras, broadcasts and editors leave them."""

from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest
from av.stream import Disposition
from clips import number_of, numbered, played, save_clip
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from linework.errors import LineworkError
from linework.io.reading import Picture
from linework.jobs.video import Frame, is_animated, is_video_name
from linework.jobs.video.decoding import VideoFile
from linework.jobs.video.fitting import at_gif_rate, fitted
from linework.jobs.video.probing import holds_video
from linework.jobs.video.stills import Animation
from linework.jobs.video.tonemapping import HLG, PQ, tone_mapped

FRAMES = [numbered(number) for number in range(12)]


def record(path, frames, codec="libx264", options=None, muxer=None, tracks=(), rotation=0, **settings):
    """Writes 25 frames a second. Each track is a codec, a language and a disposition, and holds silence."""
    with av.open(str(path), "w", muxer) as output:
        video = output.add_stream(codec, 25, options or {})
        video.cctx.height, video.cctx.width = frames[0].shape[:2]
        for name, value in settings.items():
            setattr(video.cctx, name, value)
        if rotation:
            video.set_display_rotation(rotation)
        for name, language, disposition in tracks:
            track = output.add_stream(name, 8000, layout="mono")
            track.metadata["language"], track.disposition = language, disposition
        for pixels in frames:
            output.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        output.mux(video.encode(None))
        for track in output.streams.audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 320 * len(frames)), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            output.mux([*track.encode(silence), *track.encode(None)])
    return Path(path)


def numbers(frames):
    return [number_of(255 - frame.picture.colour[..., 0]) for frame in frames]


@pytest.mark.parametrize(
    ("name", "codec", "muxer"),
    [
        ("a.MTS", "libx264", "mpegts"),
        ("a.ts", "mpeg2video", None),
        ("a.mpg", "mpeg1video", None),
        ("a.wmv", "wmv2", None),
        ("a.flv", "flv", None),
        ("a.3gp", "h263", None),
        ("a.h264", "libx264", None),
    ],
)
def test_other_formats_are_read_from_time_zero_and_are_an_error_if_cut_short(tmp_path, name, codec, muxer):
    noise = np.random.default_rng(0).integers(20, size=(12, 96, 128, 3), dtype=np.uint8)
    path = record(tmp_path / name, FRAMES + noise, codec, {"crf": "10"} if codec == "libx264" else {}, muxer)
    clip = VideoFile(path)
    frames = list(clip.frames())
    assert is_video_name(path) and numbers(frames) == list(range(12))
    assert [float(frame.time * clip.info.time_base) for frame in frames] == pytest.approx(np.arange(12) / 25, abs=0.09)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    with pytest.raises(LineworkError, match=r"damaged|cut short"):
        list(VideoFile(path).frames())


def test_a_clip_is_known_by_its_content(tmp_path):
    (tmp_path / "notes.txt").write_text("hello\n" * 500)
    Image.fromarray(FRAMES[0]).save(tmp_path / "picture", "PNG")
    record(tmp_path / "clip", FRAMES, muxer="mpegts")
    assert [path.name for path in tmp_path.iterdir() if holds_video(path)] == ["clip"]


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif"])
def test_an_animation_keeps_its_delays_and_is_an_error_if_cut_short(tmp_path, suffix):
    path, (first, *rest) = tmp_path / f"a.{suffix}", map(Image.fromarray, FRAMES[:3])
    first.save(path, save_all=True, append_images=rest, duration=[40, 300, 80])
    frames = list(Animation(path).frames())
    assert is_animated(path) and numbers(frames) == [0, 1, 2]
    assert [(frame.time, frame.duration) for frame in frames] == [(0, 40), (40, 300), (340, 80)]
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(LineworkError, match="cut short"):
        list(Animation(path).frames())


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("start", [2, 5])
def test_a_clip_trimmed_without_re_encoding_is_whole_from_its_first_keyframe(tmp_path, suffix, start):
    open_gop = {"x264-params": "open-gop=1:repeat-headers=1:keyint=6:min-keyint=6:scenecut=0:bframes=2:b-adapt=0"}
    whole, trimmed = record(tmp_path / "whole.mp4", FRAMES * 2, options=open_gop), tmp_path / f"a.{suffix}"
    with av.open(whole) as source, av.open(trimmed, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in list(source.demux())[start - 1 : -1]:
            packet.stream = stream
            output.mux(packet)
    assert numbers(VideoFile(trimmed).frames())[-18:] == [*range(6, 12), *range(12)]


def test_joined_recordings_of_two_sizes_play_on_in_one_size(command):
    small = [numbered(number, (64, 64)) for number in (2, 2, 2, 2, 2, 2)]
    parts = [record("part.ts", frames, tracks=[("aac", "eng", 0)]).read_bytes() for frames in (FRAMES[:1] * 6, small)]
    Path("a.ts").write_bytes(b"".join(parts))
    assert command("extract", "a.ts", "-o", "b.mp4")[0] == 0
    clip = played("b.mp4")
    assert [frame.shape[:2] for frame in clip.pixels] == [(96, 128)] * 12 and np.diff(clip.times).min() > 0.039
    assert (255 - clip.pixels[-1][..., 0]).sum(axis=0).argmax() == pytest.approx(16 + 1.5 * 28, abs=2)


def test_a_clip_that_turns_upright_part_way_stays_on_its_first_sheet(command):
    upright = [numbered(2, (48, 96))] * 3
    Path("a.ts").write_bytes(b"".join(record("part.ts", frames).read_bytes() for frames in (FRAMES[:3], upright)))
    assert command("extract", "a.ts", "-o", "b.mp4", "--size", "A6", "--dpi", 24)[0] == 0
    pixels = played("b.mp4").pixels
    assert [frame.shape[:2] for frame in pixels] == [(100, 140)] * 6 and pixels[-1].min() < 200


@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60)), min_size=1, max_size=4))
def test_frames_fit_the_first_and_keep_their_shape(shapes):
    frames = [Frame(Picture(np.zeros((*shape, 3), np.uint8)), 0, 1, "") for shape in shapes]
    for shape, frame in zip(shapes, fitted(frames, square_pixels=False), strict=True):
        assert frame.picture.colour.shape[:2] == pytest.approx(
            min(np.divide(shapes[0], shape)) * np.array(shape), abs=1
        )


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_an_interlaced_clip_shows_one_field_of_each_frame(tmp_path, order):
    is_late = np.arange(96)[:, None, None] % 2 == (order == "tff")
    woven = [np.where(is_late, late, early) for early, late in zip(FRAMES[::2], FRAMES[1::2], strict=True)]
    clip = VideoFile(
        record(tmp_path / "a.mp4", woven, options={"crf": "5", "flags": "+ildct", "x264-params": f"{order}=1"})
    )
    frames = list(clip.frames())
    assert [frame.time * clip.info.time_base for frame in frames] == [Fraction(number, 25) for number in range(6)]
    for frame in frames:
        bar = frame.picture.colour[16:40, :, 0] < 128
        assert bar.all(axis=0).sum() == bar.any(axis=0).sum() == 3


@pytest.mark.parametrize(("transfer", "grey", "white"), [(PQ, 0.38, 0.58), (HLG, 0.38, 0.75)])
def test_hdr_keeps_its_greys_and_its_highlights(tmp_path, transfer, grey, white):
    """ITU-R BT.2408 gives the signal levels of an 18% grey card and of reference white."""
    levels = np.array([0, grey, white, white + 0.1, 1])
    bars = np.tile(np.rint(255 * levels).astype(np.uint8).repeat(16)[:, None], (16, 1, 3))
    path = record(tmp_path / "a.mkv", [bars], "ffv1", pix_fmt="yuv444p10le", color_trc=transfer, color_primaries=9)
    shown = next(VideoFile(path).frames()).picture.colour[8, 8::16, 1].astype(int)
    assert shown[:3] == pytest.approx([0, 109, 215], abs=5) and np.diff(shown[2:]).min() > 8
    ramp = np.tile(np.arange(0, 2**16, 64, dtype=np.uint16)[:, None], (1, 1, 3))
    assert np.diff(tone_mapped(ramp, transfer)[0, :, 1].astype(int)).min() >= 0


@pytest.mark.parametrize("format_", ["mp4", "mov", "mkv", "webm"])
def test_tracks_keep_their_order_language_and_default_flag_whether_copied_or_converted(command, format_):
    tracks = [("adpcm_ima_qt", "jpn", 0), ("aac", "eng", Disposition.default), ("pcm_alaw", "ita", 0)]
    record("a.mov", FRAMES[:1] * 4, tracks=tracks)
    assert command("extract", "a.mov", "-o", f"b.{format_}") == (0, [f"wrote b.{format_}"])
    with av.open(f"b.{format_}") as clip:
        assert [(each.language, each.disposition) for each in clip.streams.audio] == [each[1:] for each in tracks]
        assert {packet.stream_index for packet in clip.demux() if packet.decode()} == {0, 1, 2, 3}


@pytest.mark.parametrize("format_", ["mp4", "mkv", "webm", "gif"])
@pytest.mark.parametrize("rotation", [0, 90])
def test_an_anamorphic_clip_keeps_its_shape(command, format_, rotation):
    record("a.mp4", FRAMES[:1], rotation=rotation, sample_aspect_ratio=Fraction(3, 2))
    assert command("extract", "a.mp4", "-o", f"b.{format_}")[0] == 0
    with av.open(f"b.{format_}") as clip:
        frame = next(clip.decode(video=0))
        shape = frame.width / frame.height * float(clip.streams.video[0].sample_aspect_ratio or 1)
    assert (1 / shape if frame.rotation else shape) == pytest.approx(0.5 if rotation else 2, rel=0.01)


@given(st.lists(st.integers(1, 60), min_size=1, max_size=40))
def test_a_gif_has_no_delay_under_20_ms_and_keeps_the_clips_length(delays):
    times = np.cumsum([0, *delays]).tolist()
    kept = list(at_gif_rate((Frame(None, a, b - a, "") for a, b in pairwise(times)), Fraction(1, 1000)))
    assert min(frame.duration for frame in kept) >= 2
    assert all(a.time + a.duration == b.time for a, b in pairwise(kept))
    assert 10 * sum(frame.duration for frame in kept) == pytest.approx(times[-1], abs=25)
    assert len(kept) == len(delays) or min(delays) <= 20


def test_a_fast_clip_drops_frames_to_fit_a_gif(command):
    save_clip("a.mkv", FRAMES[:1] * 8, times=list(range(0, 40, 5)))
    assert command("extract", "a.mkv", "-o", "b.gif")[0] == 0
    assert played("b.gif").times == pytest.approx([0, 0.02, 0.04])
