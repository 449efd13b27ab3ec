"""Makes colour pictures for drawings: colours them in, with their outlines or without."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st
from linework.training.synthesis.sheet import Sheet, disc, to_bytes


def _spread(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Every pixel takes the value of the nearest known one."""
    if not known.any():
        return values
    unknown = (~known).view(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(unknown, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return values[known].take(nearest - 1, axis=0)


def flats(rng: Generator, sheet: Sheet) -> np.ndarray:
    """Bucket-fills the drawing's regions. Small neighbours share a colour, as the locks of a head of hair do."""
    walls = cv2.dilate(st.probability_map(sheet.strokes, sheet.ink.shape)[0], disc(rng.uniform(1, 2))) > 100
    count, region, stats, centres = cv2.connectedComponentsWithStats((~walls).view(np.uint8), connectivity=4)
    palette = paint.colours(rng, count + 12)
    cell = (centres // rng.uniform(50, 150)) @ (1, 5)
    small = (stats[:, cv2.CC_STAT_AREA] < 500) & (rng.random(count) < 0.85)
    choice = np.where(small, np.nan_to_num(cell).astype(int) % 12, np.arange(count) + 12)
    return palette[choice].astype(np.uint8).take(_spread(region, ~walls), axis=0)


def shaded(rng: Generator, picture: np.ndarray, outlined: bool) -> tuple[np.ndarray, np.ndarray]:
    """Light, shadow and texture on flat colours, and the strokes that only a high `detail` gives to shadow edges."""
    shape = picture.shape[:2]
    gain, edges = np.ones(shape, np.float32), [st.NO_STROKES]
    if rng.random() < 0.6:
        gain += paint.clouds(rng, shape, rng.uniform(50, 250)) * rng.uniform(0, 0.16)
    if rng.random() < 0.55:
        gain += paint.brushwork(rng, shape) * rng.uniform(0.01, 0.12 if outlined else 0.05)
    if rng.random() < 0.55:
        # Shadows follow the forms when the field is offset by each flat colour.
        forms = np.roll(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), rng.integers(-12, 13, 2), (0, 1))
        clouds = paint.clouds(rng, shape, rng.uniform(30, 120))
        field = clouds + cv2.blur(forms, (9, 9)) * np.float32(rng.uniform(0, 0.03))
        shadow = cv2.medianBlur(to_bytes((field - np.median(field[::8, ::8]) - 0.4) * 40 + 0.5), 3)
        depth, softness = rng.uniform(-0.15, 0.36 if outlined else 0.18), paint.log_uniform(rng, 0.5, 3)
        gain *= 1 - cv2.GaussianBlur(shadow, (0, 0), softness) * np.float32(depth / 255)
        if abs(depth) > 0.08 and softness < 1.6:
            for outline in cv2.findContours((shadow > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
                if len(outline) > 40:
                    path = cv2.blur(outline[:, 0].astype(np.float32), (1, 5))
                    edges.append(st.within(st.along(path, 1.0, 0.7, 0.98 - abs(depth)), shape, -2))
    return paint.lit(picture, gain), np.concatenate(edges)


def _line_colour(rng: Generator, picture: np.ndarray) -> np.ndarray:
    kind = rng.random()
    if kind < 0.55:
        return paint.flat(rng.uniform(0, 1, 3) * rng.uniform(0, 45), picture.shape)
    if kind < 0.95:
        return cv2.convertScaleAbs(cv2.erode(picture, disc(1)), alpha=rng.uniform(0.15, 0.68))
    return cv2.convertScaleAbs(picture, alpha=0.3, beta=175)


def _glossy(rng: Generator, picture: np.ndarray, sheet: Sheet) -> np.ndarray:
    """Highlights as on hair: bands of short streaks, which keep clear of the lines."""
    shape = picture.shape[:2]
    streaks = cv2.resize(paint.clouds(rng, (shape[0] // 6, shape[1]), rng.uniform(3, 8)), shape[::-1])
    band = 1 - abs(paint.clouds(rng, shape, 110) + 0.12 * streaks) / rng.uniform(0.08, 0.25)
    shine = (band * paint.log_uniform(rng, 1, 6)).clip(0, 1) * paint.clouds(rng, shape, 150).clip(0, 1)
    shine *= 1 - cv2.blur(cv2.dilate(sheet.ink, disc(2)), (3, 3)) / np.float32(255)
    return paint.over(cv2.convertScaleAbs(picture, alpha=0.6, beta=130), shine * rng.uniform(0.3, 0.9), picture)


def _with_sheen(rng: Generator, picture: np.ndarray, flats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture with soft light on its black areas, and where those are: like hair, each is filled as a whole."""
    black = cv2.compare(np.maximum.reduce(cv2.split(flats)), 56, cv2.CMP_LT)
    if rng.random() < 0.5:
        return picture, black
    sheen = paint.clouds(rng, black.shape, rng.uniform(25, 90)).clip(0, 2) * black * np.float32(rng.uniform(0.05, 0.17))
    return cv2.add(picture, cv2.merge([cv2.convertScaleAbs(sheen)] * 3)), black


def _scenery(rng: Generator, shape: tuple[int, ...], paintings: list[np.ndarray]) -> np.ndarray:
    if rng.random() < 0.22:
        return paint.clutter(rng, shape)
    return paint.backdrop(rng, shape, paintings, rng.uniform(0.5, 2))


def _contrast(strokes: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """How far the colours on the two sides of each segment differ."""
    return np.abs(st.under(strokes, picture, 2.5).astype(np.float32) - st.under(strokes, picture, -2.5)).max(axis=1)


def _hairlines(rng: Generator, sheet: Sheet) -> tuple[Sheet, np.ndarray]:
    """The sheet redrawn in hairlines, and their opacity: they are pale, and often vanish between two colours."""
    shape, strokes = sheet.ink.shape, sheet.strokes.copy()
    strokes[:, st.WIDTH] = (strokes[:, st.WIDTH] / sheet.pen_width).clip(0.7, 1.5) * rng.uniform(1, 1.4)
    sheet = replace(sheet, strokes=strokes, ink=to_bytes(st.inked(strokes, shape)))
    shown = strokes.copy()
    kept = (paint.clouds(rng, shape, 90) * 2 + rng.uniform(-1, 2)).clip(0, 1)
    shown[:, st.TONE] *= np.where(_contrast(strokes, sheet.picture) > 45, st.under(strokes, kept), 1)
    strength = paint.log_uniform(rng, 0.35, 1) * np.exp(0.3 * paint.clouds(rng, shape, 40))
    return sheet, (st.inked(shown, shape) * strength).clip(0, 1)


def with_outlines(rng: Generator, sheet: Sheet, paintings: list[np.ndarray]) -> Sheet:
    """The drawing's own ink, or hairlines, over `sheet.picture`, which holds flat colours."""
    shape, picture = sheet.ink.shape, sheet.picture
    if rng.random() < 0.36:
        sheet, cover = _hairlines(rng, sheet)
        picture = cv2.GaussianBlur(picture, (0, 0), 0.6)
    else:
        cover = sheet.ink / np.float32(255)
        if rng.random() < 0.2:  # colouring that strays over the lines
            picture = np.roll(picture, rng.integers(-3, 4, 2), (0, 1))
    picture, shadow_edges = shaded(rng, picture, outlined=True)
    picture, black = _with_sheen(rng, picture, sheet.picture)
    if rng.random() < 0.3:
        picture = _glossy(rng, picture, sheet)
    if rng.random() < 0.65:
        picture = paint.over(picture, sheet.figure / np.float32(255), _scenery(rng, shape, paintings))
        shadow_edges = shadow_edges[st.under(shadow_edges, sheet.figure) > 0]
    picture = paint.over(_line_colour(rng, picture), cover, picture)
    picture = paint.over(paint.flat(rng.uniform(0, 30, 3), shape), sheet.solid / np.float32(255), picture)
    shadow_edges = shadow_edges[st.under(shadow_edges, cv2.dilate(sheet.ink | sheet.solid, disc(2))) < 60]
    strokes = np.concatenate([sheet.strokes, shadow_edges])
    return replace(sheet, picture=picture, strokes=strokes, hair=black & sheet.figure)


def painted_out(sheet: Sheet) -> np.ndarray:
    """The picture with the colours on both sides of each line grown over it."""
    line = (cv2.dilate(sheet.ink, disc(1)) > 40) & (sheet.solid < 128)
    return _spread(sheet.picture, ~line)


def without_outlines(rng: Generator, sheet: Sheet, scenery: bool = False) -> Sheet:
    """Lineless art from `sheet.picture`, which has no lines. Strokes inside one colour stay as faint marks."""
    shape, strokes = sheet.ink.shape, sheet.strokes.copy()
    picture = paint.over(paint.flat(rng.uniform(0, 40, 3), shape), sheet.solid / np.float32(255), sheet.picture)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.55, 1.1))
    contrast = _contrast(strokes, picture)
    strokes[:, st.WIDTH] = 1.2 + np.minimum(contrast / 120, 1) * 0.7
    marks = st.inked(strokes[contrast < 14], shape, softness=rng.uniform(1, 2.5))
    picture, shadow_edges = shaded(rng, picture, outlined=False)
    picture, black = _with_sheen(rng, picture, sheet.picture)
    if scenery:  # paintings are not used as backdrops here, since they would need lines too
        cover = cv2.GaussianBlur(sheet.figure, (0, 0), 0.6) / np.float32(255)
        picture = paint.over(picture, cover, _scenery(rng, shape, []))
        shadow_edges, black = shadow_edges[st.under(shadow_edges, sheet.figure) > 0], black & sheet.figure
    on_dark = cv2.compare(cv2.blur(np.maximum.reduce(cv2.split(picture)), (5, 5)), rng.uniform(40, 100), cv2.CMP_LT)
    picture = paint.over(cv2.merge([on_dark] * 3), marks * rng.uniform(0.15, 0.6), picture)
    if rng.random() < 0.12:  # a night scene
        picture = cv2.convertScaleAbs(picture, alpha=rng.uniform(0.07, 0.3), beta=rng.uniform(0, 12))
    ink = to_bytes(st.inked(strokes, shape))
    shadow_edges = shadow_edges[st.under(shadow_edges, cv2.dilate(ink, disc(2))) < 60]
    strokes = np.concatenate([strokes, shadow_edges])
    spared = sheet.spared if scenery else np.zeros_like(ink)
    return replace(sheet, picture=picture, strokes=strokes, ink=ink, spared=spared, hair=black)
