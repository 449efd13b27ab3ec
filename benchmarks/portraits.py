"""Portrait styles on their artists' test pairs, and the face detector against YuNet."""

import time
from pathlib import Path

import cv2
import numpy as np
from learned import learned_from
from PIL import Image

from linework.errors import NoFaceError
from linework.evaluation.legibility import face_boxes
from linework.evaluation.metrics import score
from linework.io.reading import read
from linework.jobs.learn import portrait_method
from linework.style.cleaning import clean
from linework.training.data.pairs import pairs_in
from linework.training.portrait.config import Part, PortraitSettings

ARTISTS = ("sksf-a", "fs2k-1", "fs2k-2", "cuhk")
SHORT = 120  # steps, for each run of the comparison


def _score(data: Path, artist: str, pairs: int = 16, steps: int = 0, without: tuple = ()) -> None:
    name = "-".join(str(part) for part in ("portrait", artist, pairs, steps, *without) if part)
    method = portrait_method(PortraitSettings(without=without))
    extractor = learned_from(pairs_in(data / "research" / artist / "train", print)[:pairs], name, method, steps)
    rows, seconds = [], []
    for color, sketch in pairs_in(data / "research" / artist / "test", print):
        began = time.perf_counter()
        drawing = extractor(color)
        seconds.append(time.perf_counter() - began)
        whitened = Image.fromarray(255 - clean(read(sketch), any_shading=True))
        rows.append([*score(drawing, Image.open(sketch)), score(drawing, whitened)[0]])
    print("{:36} LPIPS {:.4f}  line F1 {:.3f}  on whitened paper {:.4f}".format(name, *np.mean(rows, 0)), end="")
    print(f"  {np.median(seconds):.2f} s a photo", flush=True)


def artists(data: Path) -> None:
    for artist in ARTISTS:
        _score(data, artist)


def parts(data: Path) -> None:
    for pairs in (16, 4, 8, 32):
        _score(data, "fs2k-1", pairs, SHORT)
    for part in (Part.REGIONS, Part.PRIOR):
        _score(data, "fs2k-1", 16, SHORT, (part,))


def yunet(data: Path, photo: np.ndarray) -> np.ndarray:
    """Boxes as (left, top, width, height), at a confidence of 0.6."""
    zoom = 640 / max(photo.shape)
    small = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    square = np.pad(small, [(0, 640 - side) for side in small.shape[:2]] + [(0, 0)])
    return face_boxes(square, data / "models/yunet.onnx", 0.6) / zoom


def matches(faces: list, boxes: np.ndarray) -> int:
    """How many of the boxes hold the centre of a face."""
    return sum(any(0 < f.centre.real - x < w and 0 < f.centre.imag - y < h for f in faces) for x, y, w, h in boxes)


def faces(data: Path) -> None:
    pairs = pairs_in(data / "research/sksf-a/train", print)
    pipeline = learned_from(pairs, "portrait-sksf-a-16", portrait_method(PortraitSettings())).pipeline
    wild = sorted((data / "research/in-the-wild").glob("*.jpg"))
    groups = {path.name: [path] for path in wild} | {"bsds": sorted((data / "research/bsds/color").iterdir())}
    for name, paths in groups.items():
        counts = []
        for photo in (np.asarray(Image.open(path).convert("RGB")) for path in paths):
            try:
                found = pipeline.faces(photo)
            except NoFaceError:
                found = []
            boxes = yunet(data, photo)
            counts.append((len(found), len(boxes), matches(found, boxes)))
        print("{:32} ours {}  YuNet {}  both {}".format(name, *np.sum(counts, axis=0)))
