"""Makes studio portraits look like everyday photos: other clothes, light, surroundings and sharpness."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from linework.imaging.orientation import orientation_field, structure_tensor
from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st
from linework.training.synthesis.photos import props
from linework.training.synthesis.sheet import Sheet, disc, own_ink

_DIRECTIONS = 12


@cache
def _fibres(shape: tuple[int, ...], thickness: float) -> np.ndarray:
    """(_DIRECTIONS, H, W): noise of unit spread, smoothed at right angles to each gradient direction."""
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    y, x = np.mgrid[-12:13, -12:13].astype(np.float32)
    fields = []
    for angle in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS:
        across, lengthwise = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        comb = np.exp(-0.5 * ((across / thickness) ** 2 + (lengthwise / 5) ** 2)) * np.cos(across / thickness)
        fields.append(cv2.filter2D(noise, -1, comb / np.linalg.norm(comb)))
    return np.stack(fields)


def _with_fibres(rng: Generator, picture: np.ndarray, hair: np.ndarray) -> np.ndarray:
    """The single hairs and pores that enlarging lost. They are texture, and get no lines."""
    light = np.log(picture[..., 1] + np.float32(20))
    fine = light - cv2.GaussianBlur(light, (0, 0), 2)
    across = orientation_field(structure_tensor(fine, 3.2))[1] + np.pi / 2
    direction = np.rint(across * (_DIRECTIONS / np.pi)).astype(int) % _DIRECTIONS
    fields = _fibres(light.shape, float(rng.choice([0.55, 0.8, 1.1])))
    fibres = np.take_along_axis(fields, direction[None], 0)[0]
    roughness = cv2.medianBlur(cv2.convertScaleAbs(cv2.blur(np.abs(fine), (3, 3)), alpha=1000), 15) / np.float32(1000)
    pores = paint.clouds(rng, light.shape, rng.uniform(1.2, 4)) * rng.uniform(0, 0.045)
    strength = hair * rng.uniform(0.5, 4.5) + rng.uniform(0, 1.5)
    return paint.lit(picture, np.exp(fibres * np.minimum(roughness, 0.06) * strength + pores))


def _with_fair_hair(rng: Generator, picture: np.ndarray, hair: np.ndarray) -> np.ndarray:
    dark = cv2.blur(cv2.medianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), 7), (5, 5)).astype(np.float32)
    tint = np.array([(1, 1, 1), (1.15, 0.95, 0.65), (1.1, 0.65, 0.45)][rng.integers(3)])
    fair = cv2.transform(picture, np.outer(tint, [*[rng.uniform(0.35, 0.6)] * 3, rng.uniform(10, 90)]))
    return paint.over(fair, hair * ((150 - dark) / 70).clip(0, 1), picture)


def _dressed(rng: Generator, picture: np.ndarray, original: np.ndarray) -> np.ndarray:
    red, _, blue = cv2.split(original)
    white = cv2.medianBlur(((blue > 165) & (cv2.subtract(red, blue) < 14)).view(np.uint8) * 255, 5)
    white = cv2.morphologyEx(white, cv2.MORPH_OPEN, np.ones((19, 19), np.uint8))
    cloth = paint.colours(rng, 1)[0] / 255 * rng.uniform(0.15, 1)
    weave = 1 + paint.brushwork(rng, white.shape) * rng.uniform(0, 0.2)
    dyed = paint.lit(cv2.transform(picture, np.diag(cloth)), weave)
    return paint.over(dyed, cv2.blur(cv2.dilate(white, disc(1)), (3, 3)) / np.float32(255), picture)


def _with_stray_hairs(rng: Generator, picture: np.ndarray, sheet: Sheet) -> np.ndarray:
    """Wisps that stand off the head. The outline stays smooth."""
    rim = np.argwhere(cv2.morphologyEx(sheet.figure, cv2.MORPH_GRADIENT, None)[: len(picture) * 3 // 5] > 100)
    cover = np.zeros_like(sheet.figure)
    for y, x in rim[rng.integers(len(rim), size=int(rng.integers(30, 260)))] if len(rim) else ():
        turn = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.3, 6))
        path = (x, y) + np.cumsum(np.stack([np.cos(turn), np.sin(turn)], axis=1), axis=0) * rng.uniform(1, 4)
        cv2.polylines(cover, [np.rint(path).astype(np.int32)], False, rng.uniform(80, 255), 1, cv2.LINE_AA)
    figure = cv2.erode(sheet.figure, disc(3)) / np.float32(255)
    nearby = cv2.blur(sheet.picture * figure[..., None], (41, 41)) / (cv2.blur(figure, (41, 41))[..., None] + 1e-3)
    return paint.over(cv2.convertScaleAbs(nearby, alpha=rng.uniform(0.7, 1.7)), cover / np.float32(255), picture)


def restyled(rng: Generator, photo: np.ndarray, hair: np.ndarray) -> np.ndarray:
    """The person with other clothes, and other hair where the uint8 `hair` is dark."""
    picture, hair = photo, cv2.blur(hair, (7, 7)) / np.float32(255)
    if rng.random() < 0.3:
        picture = _with_fair_hair(rng, picture, hair)
    if rng.random() < 0.7:
        picture = _with_fibres(rng, picture, hair)
    return _dressed(rng, picture, photo) if rng.random() < 0.75 else picture


def relit(rng: Generator, picture: np.ndarray) -> np.ndarray:
    punch = rng.uniform(-0.3, 1.0)
    picture = cv2.addWeighted(picture, 1 + punch, cv2.blur(picture, (int(rng.choice([3, 5, 9, 21])),) * 2), -punch, 0)
    curve = (np.arange(256)[:, None] / 255) ** (paint.log_uniform(rng, 0.65, 1.45) * rng.normal(1, 0.07, 3))
    picture = cv2.LUT(picture, (curve[None] * 255).astype(np.uint8))
    patches = paint.clouds(rng, picture.shape, rng.uniform(70, 300))
    gain = np.exp(patches * rng.uniform(0, 0.35) + rng.uniform(-0.2, 0.2))
    return paint.lit(picture, gain)


def textured(rng: Generator, painting: np.ndarray) -> np.ndarray:
    """A painting made more like a photo or a render: some of its colours get grass, fur or leaves, with no lines."""
    shape = painting.shape[:2]
    for _ in range(2):
        colour = painting[rng.integers(shape[0]), rng.integers(shape[1])]
        cover = cv2.blur(cv2.inRange(painting, colour - 28.0, colour + 28.0), (3, 3)) / np.float32(255)
        if rng.random() < 0.5:
            grain = _fibres(shape, float(rng.choice([0.8, 1.1, 1.6])))[rng.integers(_DIRECTIONS)]
        else:
            grain = paint.clouds(rng, shape, rng.uniform(1.5, 4)) + paint.clouds(rng, shape, rng.uniform(4, 9)) / 2
        painting = paint.lit(painting, np.exp(grain * cover * rng.uniform(0.04, 0.22)))
    return relit(rng, painting)


def _turned(rng: Generator, sheet: Sheet, head: props.Head) -> Sheet:
    """The head turned a little, as if it were a ball with a nose, lit from one side, and of slightly other build."""
    depth, turn = head.turned(rng, *np.mgrid[: len(sheet.ink) : 4, : sheet.ink.shape[1] : 4].astype(np.float32))
    shift = depth[..., None] * turn + paint.clouds(rng, depth.shape, 22, 2) * rng.uniform(0, 4)
    light = np.gradient(depth, axis=1) * abs(head.across) / 4 * rng.normal(0, 0.3)
    shift, light = (cv2.resize(each.astype(np.float32), sheet.ink.shape[::-1]) for each in (shift, light))
    sheet = sheet.bent(shift)
    return replace(sheet, picture=paint.lit(sheet.picture, np.exp(light)))


def _with_darker_skin(rng: Generator, sheet: Sheet) -> Sheet:
    """Few people in the set have skin as dark as hair, and the detector must learn not to fill it."""
    red, green, blue = cv2.split(sheet.picture)
    skin = cv2.addWeighted(red, 16, cv2.max(green, blue), -16, -60) & sheet.figure & ~sheet.hair
    usual = np.array(cv2.mean(sheet.picture, skin)[:3]) + 1
    wanted = rng.uniform(50, 120) * np.array([1, 0.74, 0.65]) ** rng.uniform(0.7, 1.4)
    curve = wanted * (np.arange(256)[:, None] / usual) ** rng.uniform(1, 2)
    darker = cv2.LUT(sheet.picture, curve.clip(0, 255).astype(np.uint8)[None])
    skin = cv2.blur(cv2.morphologyEx(skin, cv2.MORPH_CLOSE, disc(1)), (3, 3))
    dimmed = paint.lit(sheet.picture, 1 - cv2.blur(sheet.hair, (5, 5)) * np.float32(0.6 / 255))
    return replace(sheet, picture=paint.over(darker, skin / np.float32(255), dimmed))


def posed(rng: Generator, sheet: Sheet) -> Sheet:
    """A whole studio portrait with other hair and clothes, and in another pose."""
    if not (head := props.Head.of(sheet)):
        return sheet
    # Labelled strands are darkened a little in the photo, so that the detector has evidence for them.
    strands = sheet.strokes[(st.under(sheet.strokes, sheet.hair) > 0) & (sheet.strokes[:, st.RANK] < 0.5)]
    pressed = cv2.GaussianBlur(st.inked(strands, sheet.ink.shape), (0, 0), rng.uniform(0.8, 1.6))
    sheet = replace(sheet, picture=paint.lit(sheet.picture, np.exp(pressed * np.float32(-rng.uniform(0, 0.45)))))
    # The studio backdrop shows between outlying hairs, and the new background must replace it there.
    rim = (sheet.hair | ~sheet.spared) & ~cv2.erode(sheet.figure, np.ones((17, 17), np.uint8))
    rim[round(head.centre.imag + 1.8 * abs(head.across)) :] = 0
    pale = cv2.addWeighted(sheet.picture[..., 2], 4, rim, 0, -520)
    sheet = replace(sheet, figure=cv2.subtract(sheet.figure, cv2.min(pale, rim)))
    sheet = _with_darker_skin(rng, sheet) if rng.random() < 0.22 else sheet
    probabilities = {props.with_collar: 0.4, props.with_glasses: 0.2, props.with_loose_hair: 0.45, props.with_hat: 0.1}
    for dress, chance in probabilities.items():
        sheet = dress(rng, sheet, head) if rng.random() < chance else sheet
    sheet = _turned(rng, sheet, head)
    return replace(sheet, ink=own_ink(sheet.strokes, sheet.ink.shape))


def staged(rng: Generator, sheet: Sheet, paintings: list[np.ndarray]) -> Sheet:
    shape, picture = sheet.ink.shape, restyled(rng, sheet.picture, sheet.hair)
    if (kind := rng.random()) < 0.88:
        blur = paint.log_uniform(rng, 0.7, 7)
        behind = paint.clutter(rng, shape) if kind < 0.45 else paint.backdrop(rng, shape, paintings, blur)
        cover = cv2.GaussianBlur(cv2.erode(sheet.figure, disc(1)), (0, 0), paint.log_uniform(rng, 0.5, 2.5))
        picture = paint.over(picture, cover / np.float32(255), behind)
    if rng.random() < 0.4:
        picture = _with_stray_hairs(rng, picture, sheet)
    return replace(sheet, picture=relit(rng, picture))
