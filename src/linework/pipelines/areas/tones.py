"""Divides a picture's shading into a few flat tones, whose edges follow the drawing's lines and cast shadows."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.controls import Controls
from linework.imaging.components import disc
from linework.imaging.resizing import resized
from linework.imaging.strokes.regions import region_means
from linework.imaging.tones.posterising import (
    Guides,
    clearest_threshold,
    otsu_thresholds,
    own_outlines,
    posterised,
    surface_edges,
)
from linework.pipelines.areas.skin import skin_of, with_even_painted_skin, with_even_skin
from linework.pipelines.photo.trace import Strokes

_WORKING_SIZE = 900  # the square root of the area
_MOST_ZOOM = 1.5  # a small picture gains little from more, and the time grows with the area
_DENSITIES = (0.12, 0.26, 0.42)  # of a photo's or a painting's tones
_MOST_TONES, _LEAST_STEP, _DARKEST = 4, 0.075, 0.7  # for a picture in flat greys
_SHADOW = 0.045  # how much darker than its surroundings a shadow is, in the picture's own range
_PORTRAIT = 0.035  # the share of a photo that is face, from which it is a portrait


@dataclass(frozen=True, eq=False)
class Tone:
    density: float  # the share of the paper that it darkens
    cover: np.ndarray  # (H, W) uint8 at a working scale, with the tone's edge at 128

    def at(self, shape: tuple[int, ...]) -> np.ndarray:
        """Uint8 coverage at any size, with an edge about a pixel wide."""
        zoom = max(shape[:2]) / max(self.cover.shape)
        cover = cv2.resize(self.cover, shape[1::-1], interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
        # Two tones' covers may round to a sum of 256, and steepening about 127.5 would make that an overlap.
        steepened = (np.arange(256) - 128) * max(1.01, 2.5 * zoom) + 127.5
        return cv2.LUT(cover, np.rint(steepened).clip(0, 255).astype(np.uint8))


def _darkness(colour: np.ndarray, vividness: float) -> np.ndarray:
    """Uint8, without the picture's own thin lines. A vivid colour may count as lighter than its luminance."""
    grey, brightest = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), np.maximum.reduce(cv2.split(colour))
    light = cv2.GaussianBlur(cv2.addWeighted(grey, 1 - vividness, brightest, vividness, 0), (3, 3), 0)
    return ~cv2.morphologyEx(light, cv2.MORPH_CLOSE, disc(5))


def _own_greys(colour: np.ndarray, darkness: np.ndarray, counted: np.ndarray) -> np.ndarray | None:
    """The rising densities of a picture that is already in flat greys, from 0 for paper. None for any other."""
    planes = cv2.split(colour)
    is_grey = np.maximum.reduce(planes) - np.minimum.reduce(planes) < 20
    is_flat = cv2.morphologyEx(darkness, cv2.MORPH_GRADIENT, disc(5)) <= 8
    toned = cv2.erode((counted & (darkness > 255 * _LEAST_STEP) & (darkness < 230)).view(np.uint8), disc(7)).view(bool)
    counts, total = np.bincount(darkness[toned & is_grey & is_flat], minlength=256), int(toned.sum()) or 1
    near, greys, explained = np.convolve(counts, (1, 2, 3, 2, 1), "same"), [0.0], 0.0
    for _ in range(8):
        peak = int(near.argmax())
        around = np.s_[max(0, peak - 3) : peak + 4]
        if (share := int(counts[around].sum()) / total) < 0.005:
            break
        explained, density = explained + share, round(min(peak / 255, _DARKEST), 2)
        counts[around] = near[around] = 0
        if len(greys) <= _MOST_TONES and min(abs(density - grey) for grey in greys) > _LEAST_STEP:
            greys.append(density)
    return np.sort(greys) if explained > 0.85 else None


def _broad(plane: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.blur(plane, (101, 101)), (101, 101))


def _relative(darkness: np.ndarray, counted: np.ndarray, guides: Guides) -> np.ndarray:
    """Float32 darkness in the picture's own range, and against each surface's surroundings, so that shadows show."""
    low, high = np.percentile(darkness[counted][::7], (1, 99))
    relative = ((darkness - low) / max(high - low, 110)).astype(np.float32)
    around = _broad(relative)
    around = region_means(guides.surfaces, around - around.mean()).astype(np.float32)
    return relative - 0.3 * around[guides.surfaces]


def _thresholds(flat: np.ndarray, counted: np.ndarray, guides: Guides) -> np.ndarray:
    """About a third of the page or more stays bare, and each tone is clearly darker than the last."""
    values = flat[counted][::7]
    first = max(otsu_thresholds(values, 4)[0], np.percentile(values, 36), 0.14)
    thresholds = [clearest_threshold(flat, guides, max(first - 0.07, np.percentile(values, 22)), first + 0.09)]
    for each in otsu_thresholds(values[values > thresholds[0]], len(_DENSITIES)):
        least = max(each - 0.04, thresholds[-1] + 0.1)
        thresholds.append(clearest_threshold(flat, guides, least, max(each + 0.06, least + 0.02)))
    return np.array(thresholds)


def _with_shadows(flat: np.ndarray, thresholds: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """Deepens what would stay bare but is darker than the bare surfaces near it: a shadow on a pale wall or floor."""
    is_bare = (flat < thresholds[0]).astype(np.float32)
    around = region_means(surfaces, _broad(flat * is_bare)) / region_means(surfaces, _broad(is_bare)).clip(1e-6)
    shadow = 1.5 * (flat - around.astype(np.float32)[surfaces] - _SHADOW)
    return np.maximum(flat, np.float32(thresholds[0]) + np.minimum(shadow, np.float32(0.7 * np.diff(thresholds)[0])))


def _backdrop(analysis: Strokes, size: tuple[int, int]) -> np.ndarray:
    """Where a portrait has its backdrop, which gets one tone at most. A scene has none."""
    is_portrait = cv2.mean(analysis.analysis.face)[0] / 255 > _PORTRAIT
    return (cv2.resize(analysis.segments.subject, size) < 128) & is_portrait


def tone_layers(colour: np.ndarray, ink: np.ndarray, analysis: Strokes | None, controls: Controls) -> list[Tone]:
    """The tones of an (H, W, 3) uint8 picture, lightest first. `ink` is its finished drawing, at any size."""
    colour = resized(colour, min(_MOST_ZOOM, _WORKING_SIZE / (colour.shape[0] * colour.shape[1]) ** 0.5))
    if min(colour.shape[:2]) < 5:
        colour = cv2.resize(colour, (max(5, colour.shape[1]), max(5, colour.shape[0])))
    size = (colour.shape[1], colour.shape[0])
    lines = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if ink.shape[1] > size[0] else cv2.INTER_LINEAR)
    # A pale or a fine pen parts tones as firmly as a black one.
    lines = cv2.convertScaleAbs(lines, alpha=380 / max(100, int(lines.max())))
    edges, darkness = surface_edges(colour), _darkness(colour, 0.1 if analysis else 0.35)
    shown, skin = np.full_like(lines, 255), np.zeros_like(lines)
    if analysis:
        # Grass and foliage have many edges, but an artist would not tone along them.
        edges = cv2.multiply(edges, ~cv2.resize(analysis.analysis.texture // 2, size), scale=1 / 255)
        skin = skin_of(analysis, size, lines, edges)
        edges = cv2.max(edges, cv2.morphologyEx(skin, cv2.MORPH_GRADIENT, disc(3)) // 8)
        shown = cv2.resize(analysis.segments.subject, size) if controls.subject_only else shown
    else:
        outlines = cv2.dilate(own_outlines(darkness, lines), disc(5))
        lines, edges = cv2.max(lines, outlines // 2), edges & ~outlines
    if not (counted := (shown > 127) & (lines < 100)).any():
        return []

    guides = Guides.of(lines, edges)
    if (densities := _own_greys(colour, darkness, counted)) is not None:
        flat, thresholds = guides.flattened(darkness / np.float32(255)), (densities[1:] + densities[:-1]) / 2
    else:
        flat = guides.flattened(_relative(darkness, counted, guides))
        densities, thresholds = np.array((0, *_DENSITIES)), _thresholds(flat, counted, guides)
        flat = _with_shadows(flat, thresholds, guides.surfaces)
        if analysis and (backdrop := _backdrop(analysis, size)).any():
            flat[backdrop] = thresholds[:2].mean() if np.median(flat[backdrop]) > thresholds[1] else -1
        flat = (
            with_even_skin(flat, skin, darkness, thresholds)
            if analysis
            else with_even_painted_skin(flat, colour, lines)
        )
    levels = posterised(np.where(shown > 127, flat, np.float32(-1)), thresholds, guides)
    return [
        Tone(float(densities[level]), cv2.GaussianBlur((levels == level) * np.uint8(255), (0, 0), 1))
        for level in range(1, len(densities))
        if (levels == level).any()
    ]
