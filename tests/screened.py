"""Pages in flat greys, and the same pages printed through a dot screen."""

import cv2
import numpy as np


def grey_page(side=420):
    """Outlined discs in four greys on a pale ground, and a solid line across them all."""
    page, unit = np.full((side, side), 225, np.uint8), side / 100
    for x, y, radius, grey in ((30, 32, 22, 178), (66, 40, 20, 135), (42, 70, 19, 255), (76, 76, 14, 200)):
        for colour, thickness in ((grey, -1), (0, 2)):
            cv2.circle(page, (round(x * unit), round(y * unit)), round(radius * unit), colour, thickness)
    return cv2.line(page, (0, round(20 * unit)), (side, round(62 * unit)), 0, 2)


def printed(grey, pitch, degrees=45):
    """Through a screen, and a scanner's blur."""
    y, x = np.indices(grey.shape)
    place = (x + 1j * y) * np.exp(-1j * np.radians(degrees)) * 2 * np.pi / pitch
    is_paper = (grey / 255 > (np.cos(place.real) + np.cos(place.imag)) / 4 + 0.5) | (grey == 255)
    return cv2.GaussianBlur(is_paper * np.uint8(255), (0, 0), 0.6)


def rgb(grey):
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
