"""Works out what a style and the controls mean for a picture of one size."""

from dataclasses import dataclass
from statistics import fmean, geometric_mean

import numpy as np

from linework.controls import Controls
from linework.imaging.inking.shading import Shading
from linework.imaging.resizing import size_of, working_zoom
from linework.runtime.inputs import THINNEST
from linework.style.style import Style

# A reference's share of solid black, and the detector's `fill` for it: from black areas alone to dark ones too.
# Less gives none at all, since a low `fill` can fill one eye and leave the other.
_SOLIDS, _FILL = (0.006, 0.2, 0.45), (0.4, 0.43, 0.7)
_LIGHTEST, _HEAVIEST = 0.5, 2.6  # a stroke's weight, as a multiple of the median's
_DENSITY_DETAIL = ((4, 14, 40, 90), (-0.2, 0, 0, 0.2))  # a reference's density, and what it adds to `detail`
_ACCENTED = 2.0  # the weight of a reference's heaviest strokes, from which it has accents
_SEALING = 1.2  # the least width times tone, in pixels, that is above half black all along a stroke
_PIXEL_BLUR = 0.5  # what a pixel's own extent adds to a stroke's squared width


@dataclass(frozen=True)
class Look:
    zoom: float  # working pixels per picture pixel
    width: float  # in working pixels; this and the next four are as in `Measures`
    darkness: float
    tone: float
    swell: float
    weights: tuple[float, ...]
    grain: float
    looseness: float  # how far the picture's own faint marks come through
    shading: Shading | None
    seals: bool  # whether it is a firm black pen, whose lines should stop a bucket fill
    fills_dots: bool  # a built-in pen that has no solid blacks still fills a pupil
    fills_accents: bool  # such as irises and brows; one even pen with no blacks only outlines them
    blacks: float  # the share of the page that should be solid black, even if the picture has nothing black
    detail: float  # the detector's two controls
    fill: float


def pen_pixels(style: Style, controls: Controls, shape: tuple[int, ...]) -> float:
    """The width of the median stroke on a picture of this shape, in the picture's pixels."""
    zoom = controls.zoom(shape)
    size = size_of(shape) * min(zoom, 1)  # a smaller output gets the pen of a picture of its own size
    scaled = geometric_mean(reference.width_for(size, style.scales_with_size) for reference in style.references)
    # Built-in styles ease towards the thinnest line, so that they still differ on a small picture.
    scaled = (scaled**4 + THINNEST**4) ** 0.25 if style.is_built_in else max(scaled, THINNEST)
    return controls.line_px / zoom if controls.line_px else scaled * controls.width / min(zoom, 1)


def unblurred(width: float) -> float:
    """The true width of a stroke that measures this many pixels."""
    return max(width**2 - _PIXEL_BLUR, width**2 / 2) ** 0.5


def look_for(style: Style, controls: Controls, shape: tuple[int, ...]) -> Look:
    measures = [reference.measures for reference in style.references]
    pixels = pen_pixels(style, controls, shape)
    zoom = working_zoom(shape, pixels)

    width = pixels * zoom
    if zoom > 1:  # reducing the drawing will blur it, so draw narrower and darker
        width = ((unblurred(pixels) * zoom) ** 2 + _PIXEL_BLUR) ** 0.5
    width = max(width, THINNEST)
    # The amount of ink is kept, so a line too thin for a pixel comes out lighter.
    tone = fmean(each.tone for each in measures) * pixels * zoom / width
    darkness = fmean(each.darkness for each in measures) * min(1, tone / 0.4)

    # A firm pen's lightest stroke must still stop a bucket fill.
    looseness = fmean(each.looseness for each in style.references)
    lightest = max(_LIGHTEST, (1 - looseness) * min(1, _SEALING / (width * tone) * max(zoom, 1)))

    weights = np.mean([each.weights for each in measures], axis=0).clip(lightest, _HEAVIEST)
    if controls.line_px:  # whoever names a width wants every line near it
        weights **= 0.25

    own_detail = np.interp(width, (2.6, 6), (0.5, 0.3))  # a broad pen leaves out detail that it would blot
    if not style.is_built_in:
        own_detail += np.interp(geometric_mean(each.density for each in style.references), *_DENSITY_DETAIL)
    solids, heaviest = fmean(each.solids for each in measures), fmean(each.weights[-1] for each in measures)
    own_fill = np.interp(solids, _SOLIDS, _FILL, left=0)
    return Look(
        zoom=zoom,
        width=width,
        darkness=darkness,
        tone=min(1, max(0.4, tone)),
        swell=fmean(each.swell for each in measures),
        weights=tuple(weights.tolist()),
        grain=fmean(each.grain for each in style.references) * min(1, width / 2.2),  # or a thin line would break
        looseness=looseness * min(1, (controls.detail / 0.5) ** 2),
        shading=next((each.shading for each in style.references if each.shading), None) if controls.fill else None,
        seals=looseness < 0.3 and width * tone > 0.9 and darkness > 0.8,
        fills_dots=style.is_built_in and not own_fill and 0 < controls.fill <= 0.5,
        fills_accents=controls.fill > 0 and (style.is_built_in or solids > _SOLIDS[0] or heaviest > _ACCENTED),
        blacks=fmean(each.blacks for each in style.references) if solids > _SOLIDS[-1] and controls.fill >= 0.5 else 0,
        detail=float(np.interp(controls.detail, (0, 0.5, 1), (0, own_detail, 1))),
        fill=float(np.interp(controls.fill, (0, 0.5, 1), (0, own_fill, 1))),
    )
