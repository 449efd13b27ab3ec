"""How steady and how quick video is."""

from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from timing import command

import linework
from linework.evaluation.metrics import line_f1, page

CLIP = "open/video/big-buck-bunny.mp4"


def _frames(data: Path) -> list[np.ndarray]:
    with av.open(data / CLIP) as clip:
        return [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]


def _both_ways(frames: list[np.ndarray]) -> list[list[np.ndarray]]:
    return [[drawing.array() for drawing in linework.Extractor().frames(frames, steady)] for steady in (True, False)]


def steadiness(data: Path) -> None:
    """Motion is compensated by Farnebäck's flow, which is not the one that drawing uses."""
    frames, rng = _frames(data), np.random.default_rng(0)
    for spread in (3, 8):
        still = [
            (frames[60] + rng.normal(0, spread, frames[60].shape)).clip(0, 255).astype(np.uint8) for _ in range(10)
        ]
        steady, alone = (np.mean([cv2.absdiff(a, b).mean() for a, b in pairwise(each)]) for each in _both_ways(still))
        print(f"a still with noise of {spread} levels: change {steady:.3f} against {alone:.3f} ({steady / alone:.2f})")
    drawings, changes = _both_ways(frames), []
    for index in range(1, len(frames), 3):
        after, before = (cv2.cvtColor(frames[n], cv2.COLOR_RGB2GRAY) for n in (index, index - 1))
        flow = cv2.calcOpticalFlowFarneback(after, before, None, 0.5, 4, 21, 3, 5, 1.1, 0)
        pulled = [
            cv2.remap(each[index - 1], flow, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, None, cv2.BORDER_REPLICATE)
            for each in drawings
        ]
        changes.append([cv2.absdiff(old, each[index]).mean() for old, each in zip(pulled, drawings, strict=True)])
    steady, alone = np.mean(changes, axis=0)
    f1 = np.mean([line_f1(*(page(each) for each in both)) for both in zip(*drawings, strict=True)])
    print(f"the clip: compensated change {steady:.2f} against {alone:.2f} ({steady / alone:.2f}); line F1 {f1:.3f}")


def rate(data: Path) -> None:
    frames = _frames(data)
    with TemporaryDirectory() as scratch:
        with av.open(held := Path(scratch) / "held.mp4", "w") as clip:
            stream = clip.add_stream("libx264", 25, {"crf": "18", "preset": "veryfast"}, width=1280, height=720)
            for index in range(len(frames)):
                clip.mux(stream.encode(av.VideoFrame.from_ndarray(frames[index // 3 * 3], "rgb24")))
            clip.mux(stream.encode(None))
        for label, source in (("the clip", data / CLIP), ("each frame held for three", held)):
            seconds, megabytes = command("extract", source, "-o", Path(scratch) / "out.mp4")
            print(f"{label}: {len(frames) / seconds:.1f} frames a second, {megabytes:.0f} MB")
