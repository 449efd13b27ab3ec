"""Finds small lettering on a plain ground. It is kept as it stands, since retracing loses the typeface."""

from typing import NamedTuple

import cv2
import numpy as np

_HEIGHTS = (4, 44)
_CONTRAST = 90  # grey levels between a letter and its ground
_PLAIN = 13  # the spread of a ground that counts as plain
_MOST_MARKS = 3000  # more than this is foliage or a page of print, and both are traced as strokes
_SQUARE = np.ones((11, 11), np.uint8)


class Word(NamedTuple):
    box: tuple[slice, slice]
    ink: np.ndarray  # uint8
    ours: np.ndarray  # bool: all of the box but what lies near another line, such as a balloon's


def _marks(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels of a boolean mask's components, and the left, top, width, height and area of each but the ground.

    OpenCV's own statistics visit every pixel of the ground too, which takes three times as long.
    """
    count, part = cv2.connectedComponents(mask.view(np.uint8))
    places = np.flatnonzero(mask)
    its, (starts, stops) = part.take(places), np.zeros((2, 2, count), np.intp)
    starts[:, 1:] = max(mask.shape)
    for start, stop, along in zip(starts, stops, np.divmod(places, mask.shape[1])[::-1], strict=True):
        np.minimum.at(start, its, along)
        np.maximum.at(stop, its, along + 1)
    return part, np.column_stack([*starts, *(stops - starts), np.bincount(its, minlength=count)])


def _in_rows(stats: np.ndarray) -> np.ndarray:
    """Whether each mark has two of about its height close beside it, as a letter has."""
    left, top, width, height = stats[:, :4].T.astype(np.float32)
    across, down = (abs(each - each[:, None]) for each in (left + width / 2, top + height / 2))
    taller = np.maximum(height, height[:, None])
    beside = (down < 0.3 * taller) & (across < (width + width[:, None]) / 2 + 1.3 * taller)
    beside &= np.minimum(height, height[:, None]) > 0.55 * taller
    middle = beside.sum(1) >= 3
    return beside[:, middle].any(1)


def lettering(colour: np.ndarray) -> list[Word]:
    """Dark letters on a light ground."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    depth = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, _SQUARE)
    part, stats = _marks(depth > _CONTRAST)
    _, _, width, height, area = stats.T
    small = (height <= _HEIGHTS[1]) & (width < 6 * np.maximum(height, 6))
    marks = np.flatnonzero(small & (height >= _HEIGHTS[0]) & (area > 0.2 * width * height))
    words = []
    for left, top, wide, tall, _ in stats[marks[_in_rows(stats[marks])]].tolist() if len(marks) < _MOST_MARKS else ():
        margin = 2 + tall // 2  # which takes in dots, accents and full stops
        box = np.s_[max(0, top - margin) : top + tall + margin, max(0, left - margin) : left + wide + margin]
        ours = cv2.dilate((~small[part[box]] & (part[box] > 0)).view(np.uint8), None, iterations=3) == 0
        bare = ours & (cv2.dilate((part[box] > 0).view(np.uint8), None) == 0)
        paper, spread = cv2.meanStdDev(grey[box], mask=bare.view(np.uint8))
        if spread.item() < _PLAIN and paper.item() > 150 and ours.mean() > 0.7 and bare.mean() > 0.25:
            darkest = max(int(depth[box].max()), _CONTRAST)
            words.append(Word(box, cv2.addWeighted(depth[box], 300 / darkest, depth[box], 0, -35), ours))
    return words


def lettered(ink: np.ndarray, words: list[Word]) -> np.ndarray:
    ink = ink.copy() if words else ink
    for word in words:
        np.copyto(ink[word.box], word.ink, where=word.ours)
    return ink
