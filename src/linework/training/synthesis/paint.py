"""Random colours and textures."""

import cv2
import numpy as np
from numpy.random import Generator

from linework.training.synthesis.sheet import disc

Shape = tuple[int, ...]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def clouds(rng: Generator, shape: Shape, cell: float, channels: int = 1) -> np.ndarray:
    """Smooth noise of about unit spread, with features `cell` pixels across."""
    coarse = rng.standard_normal((int(shape[0] / cell) + 2, int(shape[1] / cell) + 2, channels), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def colours(rng: Generator, count: int) -> np.ndarray:
    """(count, 3) float32 in 0..255, from a palette that is pale, vivid or dark."""
    value = rng.beta(*[(4, 1), (2, 1), (2, 1), (1.1, 1.3)][rng.integers(4)], count)
    saturation = rng.beta(1.2, rng.uniform(1, 3), count)
    hue = np.where(rng.random(count) < 0.4, rng.normal(25, 12, count), rng.uniform(0, 360, count)) % 360
    kind = rng.random(count)  # some are near black or near white
    value = np.select([kind < 0.11, kind > 0.9], [value * 0.25 - 0.07, 1 - value * 0.06], value).clip(-0.08)
    saturation = np.where((kind < 0.06) | (kind > 0.9), saturation * 0.15, saturation)
    hsv = np.stack([hue, saturation, 0.08 + 0.92 * value], axis=1).astype(np.float32)
    return cv2.cvtColor(hsv[None], cv2.COLOR_HSV2RGB)[0] * 255


def over(top: np.ndarray, cover: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top` laid on `bottom`, both (H, W, 3) uint8, with a cover of 0..1."""
    cover = cover.astype(np.float32, copy=False)
    return cv2.blendLinear(top, bottom, cover, 1 - cover)


def flat(colour: np.ndarray, shape: Shape) -> np.ndarray:
    return cv2.resize(np.clip(colour, 0, 255).astype(np.uint8)[None, None], (shape[1], shape[0]))


def lit(picture: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The picture times an (H, W) or (H, W, 3) float32 gain."""
    return cv2.multiply(picture, cv2.merge([gain] * 3) if gain.ndim == 2 else gain, dtype=cv2.CV_8U)


def brushwork(rng: Generator, shape: Shape) -> np.ndarray:
    """(H, W) float32 with a mean near 0: dabs, washes or grain that an artist would not outline."""
    kind = rng.integers(4)
    if kind == 0:
        return clouds(rng, shape, rng.uniform(20, 120)) + 0.4 * clouds(rng, shape, rng.uniform(4, 12))
    if kind == 1:
        return 0.6 * clouds(rng, shape, rng.uniform(1, 3)) * (1 + 0.5 * clouds(rng, shape, 60))
    dabs = np.full(shape[:2], 128, np.uint8)
    angle, spread, thickness = rng.uniform(0, np.pi), rng.uniform(0.05, 1), log_uniform(rng, 4, 30)
    for x, y, turn, size, level in rng.random((int(2500 / thickness), 5)):
        heading = angle + spread * (turn - 0.5) * 3
        start = np.array([x * shape[1], y * shape[0]])
        end = start + np.array([np.cos(heading), np.sin(heading)]) * thickness * 6 * size
        cv2.line(dabs, start.astype(int), end.astype(int), int(level * 255), int(thickness * (0.5 + size)))
    return (cv2.GaussianBlur(dabs, (0, 0), rng.uniform(0.6, 2)).astype(np.float32) - 128) / 70


def unlined(picture: np.ndarray, radius: int = 3) -> np.ndarray:
    """The picture with its thin dark lines painted out."""
    closed = cv2.morphologyEx(picture, cv2.MORPH_CLOSE, disc(radius))
    return cv2.medianBlur(closed, 5)


def clutter(rng: Generator, shape: Shape) -> np.ndarray:
    """Patches of every size, which is roughly what foliage and rooms look like out of focus."""
    palette = colours(rng, 4)
    picture = flat(palette[0], shape)
    count = int(log_uniform(rng, 20, 900))
    for size, x, y, shade, kind in zip(np.sort(rng.random(count)), *rng.random((4, count)), strict=True):
        centre, radius = np.array([x * shape[1], y * shape[0]], int), int(3 / (size + 0.001) ** 0.6)
        colour = (palette[int(x * 2 + y * 2)] * (0.25 + 1.2 * shade)).tolist()
        if kind < 0.8:
            cv2.ellipse(picture, centre, (radius, radius // 2 + 1), kind * 900, 0, 360, colour, -1)
        else:
            cv2.rectangle(picture, centre, centre + np.array([radius, 4 * radius]), colour, -1)
    if rng.random() < 0.6:  # leaves, grass or gravel
        speckle = sum(clouds(rng, shape, cell) for cell in (rng.uniform(2, 5), rng.uniform(5, 14)))
        picture = lit(picture, np.exp(speckle * clouds(rng, shape, 110).clip(0, 1) * rng.uniform(0.2, 0.8)))
    return cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 0.7, 5))


def backdrop(rng: Generator, shape: Shape, paintings: list[np.ndarray], blur: float) -> np.ndarray:
    """A background for a figure. It gets no strokes."""
    if rng.random() < 0.18:  # a cut-out figure
        return flat(np.full(3, 255), shape)
    if paintings and rng.random() < 0.65:
        painting = paintings[rng.integers(len(paintings))]
        height, width = (max(2, int(side * rng.uniform(0.35, 1))) for side in painting.shape[:2])
        top, left = rng.integers(painting.shape[0] - height + 1), rng.integers(painting.shape[1] - width + 1)
        result = cv2.resize(painting[top : top + height, left : left + width], (shape[1], shape[0]))
        return cv2.GaussianBlur(result, (0, 0), blur)
    first, second = colours(rng, 2)
    mix = (clouds(rng, shape, 260) * log_uniform(rng, 0.2, 60 / blur**2) + 0.5).clip(0, 1)
    result = over(flat(first, shape), mix, flat(second, shape))
    return lit(result, 1 + cv2.blur(brushwork(rng, shape), (int(2 * blur),) * 2) * rng.uniform(0, 0.14))


def worn(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """The picture as users have it: enlarged from a small copy, noisy, or saved as JPEG."""
    size = picture.shape[1::-1]
    if rng.random() < 0.35:
        zoom = rng.uniform(0.42, 0.85)
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.2:
        noise = rng.standard_normal(picture.shape[:2], np.float32) * rng.uniform(1, 6)
        picture = cv2.add(picture, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 96))]
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)
