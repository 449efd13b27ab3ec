import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from clips import number_of, numbered, played, save_clip
from hypothesis import given
from hypothesis import strategies as st
from pictures import peak_megabytes, scene
from PIL import Image

from linework.jobs.video import as_stored, upright

FRAMES = [numbered(number) for number in range(10)]
UNEVEN = [0, 40, 80, 300, 340, 700, 710, 900, 1300, 1400]


def numbers(clip):
    return [number_of(255 - frame[..., 0]) for frame in clip.pixels]


@pytest.mark.parametrize("format_", ["mp4", "mov", "mkv", "webm"])
@pytest.mark.parametrize("times", [None, UNEVEN])
def test_frames_timestamps_and_sound_are_kept(command, format_, times):
    save_clip("a.mp4", FRAMES, times, "aac")
    assert command("extract", "a.mp4", "-o", f"b.{format_}") == (0, [f"wrote b.{format_}"])
    before, after = played("a.mp4"), played(f"b.{format_}")
    assert numbers(after) == list(range(10)) and after.pixels[0][-5:, :, :3].min() >= 254
    assert np.subtract(after.times, after.times[0]) == pytest.approx(before.times, abs=0.001)
    assert after.seconds == pytest.approx(before.seconds, abs=0.05)
    assert after.tone_starts - after.times[0] == pytest.approx(0.5, abs=0.015)
    assert b"48.8577" not in Path(f"b.{format_}").read_bytes()


@pytest.mark.parametrize("format_", ["mp4", "mkv"])
def test_a_tag_that_is_not_utf8_does_no_harm(command, format_):
    save_clip(clip := Path(f"a.{format_}"), FRAMES)
    assert b"Lavf" in clip.read_bytes()
    clip.write_bytes(clip.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert command("extract", clip, "-o", "b.mp4")[0] == 0 and numbers(played("b.mp4")) == list(range(10))


def test_sound_that_the_format_cannot_hold_is_converted(command):
    save_clip("a.mkv", FRAMES, sound="pcm_s16le")
    assert command("extract", "a.mkv", "--format", "mp4")[0] == 0
    assert played("a-lines.mp4").tone_starts == pytest.approx(0.5, abs=0.015)


def test_a_gif_keeps_its_delays_and_says_that_sound_is_lost(command):
    save_clip("a.mp4", FRAMES, [*UNEVEN[:6], 750, *UNEVEN[7:]], "aac")
    assert "cannot hold the sound" in command("extract", "a.mp4", "-o", "b.gif")[1][0]
    assert command("extract", "b.gif")[0] == command("extract", "b.gif", "-o", "first.png")[0] == 0
    with Image.open("b-lines.gif") as gif:
        assert [gif.seek(n) or gif.info["duration"] for n in range(gif.n_frames)] == [
            40,
            40,
            220,
            40,
            360,
            50,
            150,
            400,
            100,
            100,
        ]
    assert numbers(played("b-lines.gif")) == list(range(10)) and Image.open("first.png").size == (128, 96)


@pytest.mark.parametrize("rotation", [90, -90, 180])
def test_rotation_is_kept_or_applied(command, rotation):
    save_clip("a.mp4", FRAMES[3:5], rotation=rotation)
    for output in ("b.mov", "b.mkv", "b.webm", "frames/"):
        assert command("extract", "a.mp4", "-o", output)[0] == 0
    for clip in map(played, ("b.mov", "b.mkv", "b.webm")):
        stored = np.rot90(clip.pixels[0], (clip.rotation - rotation) // 90)
        assert number_of(255 - stored[:48, :, 0]) == 3 and stored.shape[:2] == (96, 128)
    assert played("b.mov").rotation == played("a.mp4").rotation
    assert number_of(255 - np.rot90(Image.open("frames/000001.png"), -rotation // 90)[:48]) == 3


@given(st.booleans(), st.sampled_from([-1, 1]), st.sampled_from([-1, 1]))
def test_turning_back_undoes_any_turn_or_flip(swapped, x, y):
    display, frame = (0, y, 0, x, 0) if swapped else (x, 0, 0, 0, y), np.arange(12).reshape(3, 4)
    assert np.array_equal(as_stored(upright(frame, display), display), frame)


@pytest.mark.parametrize(("format_", "shape"), [("mp4", (64, 102)), ("webm", (63, 101)), ("gif", (63, 101))])
def test_an_odd_size_is_padded_only_where_the_codec_needs_it(command, format_, shape):
    save_clip("a.mkv", [numbered(number, (101, 63)) for number in (9, 10)])
    assert command("extract", "a.mkv", "--format", format_)[0] == 0
    clip = played(f"a-lines.{format_}")
    assert clip.pixels[0].shape[:2] == shape and numbers(clip) == [9, 10] and clip.pixels[0][-1, -1, 0] > 250


@pytest.mark.parametrize("format_", ["mov", "mkv", "webm", "gif"])
def test_transparency_goes_out_and_comes_in(command, format_):
    save_clip("a.mp4", FRAMES[:4])
    assert command("extract", "a.mp4", "-s", "bold", "--background", "transparent", "-o", f"b.{format_}")[0] == 0
    assert command("extract", f"b.{format_}", "-o", "frames")[0] == 0  # its colour is all black, so only alpha can show
    inks = [255 - np.asarray(Image.open(path)) for path in sorted(Path("frames").iterdir())]
    assert list(map(number_of, inks)) == [0, 1, 2, 3] and not inks[3][:, :25].any()


def test_a_folder_of_frames_goes_in_counting_order(command):
    Path("shot").mkdir()
    for number in range(1, 12):
        Image.fromarray(numbered(number)).save(f"shot/f{number}.png")
    assert (
        command("extract", "shot", "-o", "a.mp4", "--fps", 29.97)[0] == command("extract", "shot", "--frames")[0] == 0
    )
    assert numbers(played("a.mp4")) == list(range(1, 12)) and played("a.mp4").times[10] == pytest.approx(
        10 * 1.001 / 30
    )
    assert number_of(255 - np.asarray(Image.open("shot-lines/f10.png"))) == 10
    assert "would replace the input" in command("extract", "shot", "--frames", "-o", "shot", "--overwrite")[1][0]
    scene(64).save("shot/f12.png")
    assert "f12 is 64 x 64" in command("extract", "shot", "-o", "b.mp4")[1][0] and not Path("b.mp4").exists()


def test_frames_resume_and_are_replaced_only_when_asked(command):
    save_clip("a.mp4", FRAMES[:5])
    save_clip("short.mp4", FRAMES[5:7])
    command("extract", "a.mp4", "-o", "out")
    lost = Path("out/000004.png").read_bytes()
    Path("out/000004.png").unlink()
    assert command("extract", "a.mp4", "-o", "out")[0] == 0 and Path("out/000004.png").read_bytes() == lost
    assert "already exists" in command("extract", "short.mp4", "-o", "out")[1][0]
    assert command("extract", "short.mp4", "-o", "out", "--overwrite")[0] == 0 and len(list(Path("out").iterdir())) == 2


@pytest.mark.parametrize("format_", ["mp4", "mkv", "gif"])
def test_a_folder_of_clips_resumes(command, format_):
    Path("in").mkdir()
    save_clip("in/a.mov", FRAMES[:2])
    for summary in ("1 drawn, 0 already done, 0 failed", "0 drawn, 1 already done, 0 failed"):
        assert command("extract", "in", "--format", format_) == (0, [summary])


@pytest.mark.parametrize("damage", ["empty", "text", "playlist", "no index", "cut mp4", "cut mkv", "garbled"])
def test_a_damaged_clip_gets_one_line_and_leaves_no_file(command, damage):
    path, noise = Path("a.mkv" if "mkv" in damage else "a.mp4"), np.random.default_rng(0)
    frames = [frame // 2 + noise.integers(40, size=frame.shape, dtype=np.uint8) for frame in FRAMES]
    save_clip(path, frames, **({"movflags": "faststart"} if damage == "cut mp4" else {}))
    whole, half = path.read_bytes(), path.stat().st_size // 2
    spoilt = {"empty": b"", "text": b"hello", "playlist": b"ffconcat version 1.0\nfile other.mp4\n"}
    path.write_bytes(
        (spoilt | {"garbled": whole[:half] + bytes(half // 2) + whole[half + half // 2 :]}).get(damage, whole[:half])
    )
    code, (line,) = command("extract", path)
    assert code == 1 and path.name in line and list(Path().iterdir()) == [path]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.mp4 -o b.png", "a video goes to"),
        ("a.png -o b.mp4", "not from one picture"),
        ("a.mp4 --background transparent", "MP4 has no"),
        ("a.mp4 -o a.mp4 --overwrite", "would replace"),
    ],
)
def test_an_impossible_output_is_refused(command, arguments, cause):
    save_clip("a.mp4", FRAMES[:2])
    scene(64).save("a.png")
    code, (line,) = command("extract", *arguments.split())
    assert code == 1 and cause in line


def test_an_interrupted_run_leaves_no_file(tmp_path):
    save_clip(tmp_path / "a.mp4", map(numbered, range(400)))
    with subprocess.Popen([sys.executable, "-m", "linework", "extract", "a.mp4"], cwd=tmp_path) as process:
        while len(list(tmp_path.iterdir())) < 2 and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.3)
        process.terminate()
    assert process.returncode and [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_memory_does_not_grow_with_the_clip(tmp_path):
    peaks = []
    for count in (100, 2000):
        save_clip(
            tmp_path / f"{count}.mp4", (numbered(number // 100, (256, 160)) for number in range(count)), sound="aac"
        )
        peaks.append(peak_megabytes("extract", tmp_path / f"{count}.mp4"))
    assert peaks[1] < 1.15 * peaks[0]


def test_animated_gifs_in_a_folder_are_clips_if_a_video_format_is_asked_for(command):
    Path("in").mkdir()
    Image.fromarray(FRAMES[0]).save("in/a.gif", append_images=map(Image.fromarray, FRAMES[1:3]), duration=100)
    assert command("extract", "in", "--format", "webm")[0] == command("extract", "in")[0] == 0
    assert numbers(played("in-lines/a.webm")) == [0, 1, 2] and Path("in-lines/a.png").exists()
