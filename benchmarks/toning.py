"""Tones, flats, and screentone as input."""

import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from linework import Extractor
from linework.controls import Controls
from linework.evaluation.metrics import line_f1, page
from linework.imaging.resizing import resized
from linework.imaging.tones.descreening import descreened
from linework.io.reading import read
from linework.pipelines.areas.flats import flats
from linework.pipelines.areas.tones import tone_layers
from linework.training.data.pairs import pairs_in

PAIRS = "open/test/peppercarrot-ink"
SCREENS = ((4, 45), (5, 20), (6, 0), (8, 45), (10, 75), (12, 30), (14, 45), (14, 0))  # a pitch and an angle


def _merges(labels: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    """Of the artist's closed areas: how many share their flat with another, and how many there are; and our areas.

    The first three count areas above a thousandth of the page, and the last two the artist's and ours of any size.
    """
    closed = cv2.connectedComponents((sketch > 127).view(np.uint8), connectivity=4)[1]
    theirs, ours = np.bincount(closed.ravel())[1:], np.bincount(labels.ravel())
    chief = [np.bincount(labels[closed == area + 1]).argmax() for area in np.flatnonzero(theirs > closed.size / 1000)]
    merged = sum(chief.count(each) > 1 for each in chief)
    return np.array([merged, len(chief), np.sum(ours > closed.size / 1000), len(theirs), np.count_nonzero(ours)])


def flat_areas(data: Path) -> None:
    names = "flats", "flats, counting the artist's pale lines", "a bucket fill"
    extractor, totals = Extractor(), {name: np.zeros(5, int) for name in names}
    for colour, sketch in pairs_in(data / PAIRS, print):
        picture, artists = read(colour), read(sketch).on()[..., 1]
        ink = extractor.draw(picture).ink
        labels = flats(picture.on(), ink)[0]
        totals[names[0]] += _merges(labels, artists)
        totals[names[1]] += _merges(labels, (artists > 205) * np.uint8(255))
        totals[names[2]] += _merges(cv2.connectedComponents((ink < 128).view(np.uint8), connectivity=4)[1], artists)
    for name, (merged, closed, areas, all_closed, all_areas) in totals.items():
        print(
            f"{name}: {merged / closed:.1%} of {closed} areas merged, with {areas / closed:.2f} times as many;", end=" "
        )
        print(f"{all_areas / all_closed:.2f} times of any size")


def _printed(grey: np.ndarray, pitch: float, degrees: float) -> np.ndarray:
    y, x = np.indices(grey.shape)
    place = (x + 1j * y) * np.exp(-1j * np.radians(degrees)) * 2 * np.pi / pitch
    is_paper = (grey / 255 > (np.cos(place.real) + np.cos(place.imag)) / 4 + 0.5) | (grey == 255)
    return cv2.GaussianBlur(is_paper * np.uint8(255), (0, 0), 0.6)


def screentone(data: Path) -> None:
    """Pages of a megapixel: the artist's lines in solid black, over the painting as paper and three flat greys."""
    extractor, scores = Extractor(), []
    for colour, sketch in list(pairs_in(data / PAIRS, print))[::3]:
        light, lines = (read(each).on()[..., 1] for each in (colour, sketch))
        light, lines = (resized(each, 1000 / lines.size**0.5) for each in (light, lines))
        light = cv2.medianBlur(light, 31)
        greys = np.array([140, 178, 217, 255], np.uint8)[np.digitize(light, np.percentile(light, (15, 40, 65)))]
        flat = greys * (lines > 140)
        wanted = page(extractor(flat))
        scores.append([line_f1(page(extractor(_printed(flat, *each))), wanted) for each in SCREENS])
    for (pitch, degrees), its in zip(SCREENS, np.transpose(scores), strict=True):
        print(f"{pitch:2} px at {degrees:2} degrees: line F1 {its.mean():.3f}, and {its.min():.3f} at worst")


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def costs(data: Path) -> None:
    photo = read(data / "open/photos/large/wine-room.jpg").colour
    for megapixels in (0.25, 1, 16):
        colour = resized(photo, (3e6 * megapixels / photo.size) ** 0.5)
        ink, toned = Extractor().draw(colour).ink, cv2.cvtColor(_printed(colour[..., 1], 8, 45), cv2.COLOR_GRAY2RGB)
        print(
            f"{megapixels} MP, core-seconds: tones {_seconds(tone_layers, colour, ink, None, Controls()):.2f},",
            f"flats {_seconds(flats, colour, ink):.2f}, looking for a screen {_seconds(descreened, colour):.4f},",
            f"removing one {_seconds(descreened, toned):.2f}",
        )
