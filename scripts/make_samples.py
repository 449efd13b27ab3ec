"""Paints the sample picture and inks the sample reference: python scripts/make_samples.py"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw
from scipy.interpolate import splev, splprep

FOLDERS = ("samples", "src/linework/frontends/studio/samples")
SIDE, OVERSAMPLING = 768, 4  # coordinates below run from 0 to 100
UNIT = SIDE * OVERSAMPLING / 100


def curve(text: str) -> np.ndarray:
    """Points "x,y x,y ...", joined smoothly; a "|" after a point makes it a corner."""
    pieces, start = [], []
    for part in text.split("|"):
        points = np.array(start + [list(map(float, point.split(","))) for point in part.split()])
        if len(points) > 1:
            spline = splprep(points.T, s=0, k=min(3, len(points) - 1))[0]
            pieces.append(np.array(splev(np.linspace(0, 1, 200), spline)).T)
        start = [points[-1]]
    return np.concatenate(pieces)


def oval(x: float, y: float, rx: float, ry: float) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, 800)
    return np.stack([x + rx * np.cos(angle), y + ry * np.sin(angle)], axis=1)


class Canvas:
    def __init__(self, paper: str, ink: str, pen: float) -> None:
        self.image, self.ink, self.pen = Image.new("RGB", (SIDE * OVERSAMPLING,) * 2, paper), ink, pen
        self.draw = ImageDraw.Draw(self.image)

    def line(self, path: np.ndarray, weight: float = 1, taper: bool = True) -> None:
        run = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
        t = np.linspace(0, 1, int(run[-1] * UNIT))
        x, y = (np.interp(t * run[-1], run, axis) * UNIT for axis in path.T)
        pressure = 0.45 + 0.65 * np.sin(np.pi * t) ** 0.6 if taper else 1 + 0.25 * np.sin(x / 170 + y / 230)
        for centre in zip(x, y, pressure * weight * self.pen * OVERSAMPLING / 2, strict=True):
            self.draw.circle(centre[:2], centre[2], self.ink)

    def lines(self, *texts: str, weight: float = 0.85) -> None:
        for text in texts:
            self.line(curve(text), weight)

    def shape(self, path: np.ndarray, colour: str, shadow: str | None = None, outline: bool = True) -> None:
        mask = Image.new("L", self.image.size)
        ImageDraw.Draw(mask).polygon((path * UNIT).ravel().tolist(), 255)
        self.image.paste(shadow or colour, mask=mask)
        if shadow:
            self.image.paste(colour, mask=ImageChops.darker(mask, ImageChops.offset(mask, -70, -35)))
        if outline:
            self.line(path, taper=False)

    def save(self, name: str, mode: str) -> None:
        for folder in FOLDERS:
            self.image.reduce(OVERSAMPLING).convert(mode).save(Path(__file__).parents[1] / folder / name, optimize=True)


def cat() -> Canvas:
    c, fur, shade, cream = Canvas("#bfe0e6", "#3a2418", 2.4), "#f2a24c", "#dd8436", "#fff3dc"
    c.shape(curve("-2,86 | 102,86 | 102,102 | -2,102"), "#c9976b")
    c.lines("3,92 14,91.6 24,92.2", "58,96 76,95.4 95,96", "8,97 22,97.3 38,96.8", weight=0.6)
    for leaf in (
        "85,73 77,62 76,50 | 84,59 85,73",
        "86,73 90,59 98,53 | 96,65 86,73",
        "85,72 83,54 88,40 | 91,55 85,72",
    ):
        c.shape(curve(leaf), "#6db56a")
    c.lines("85.5,70 86.5,57 87.7,46", "83,68 80,61 77.8,55", "88,69 92,62 96,57", weight=0.6)
    c.shape(curve("78,75 | 80,90 | 85.5,91.2 91,90 | 93,75 | 78,75"), "#d9694f", "#bb523d")
    c.shape(curve("76.5,71 | 77,76 | 94,76 | 94.5,71 | 76.5,71"), "#e67f62")
    c.shape(curve("30,88 15,85 8,73 11,61 9,54 12,50 17,56 16,68 19,77 30,80"), fur, shade)
    c.lines("8.2,71 12,71.5 15.5,70", "11,63 14,63.5 17,62.5", "12.5,82 16,80 18.5,76.5")
    c.shape(curve("34,52 28,66 24,79 28,89 46,91 64,89 68,79 64,66 58,52"), fur, shade)
    c.shape(curve("37,58 38,66 40,71 | 41,68.5 | 43,73 46,76 | 49,73 51,68.5 | 52,71 | 54,66 55,58"), cream)
    for x, side in ((40, 1), (52, -1)):
        c.shape(oval(x, 89.5, 5.5, 3.4), cream)
        c.lines(f"{x - 1.6},89.5 {x - 1.9},92.6", f"{x + 1.6},89.5 {x + 1.9},92.6")
        c.lines(f"{x - 6.5 * side},72 {x - 5 * side},80 {x - 4 * side},87", f"{x + 5 * side},79 {x + 4 * side},87")
    c.shape(curve("56,59 62,66 63,74 | 67,72 71,68 | 66,62 59,56"), "#1c2033")
    c.shape(curve("31,50 30.5,55 33,59 46,62.5 59,59 61.5,55 61,50"), "#1c2033")
    head = "24,30 22,19 24,8 | 32,11 39,18 | 46,17 53,18 | 60,11 68,8 | 70,19 68,30 | 70,36 74,41 | 70.5,42 | 72,46 | "
    c.shape(curve(head + "60,54 46,56.5 32,54 20,46 | 21.5,42 | 18,41 | 22,36 24,30"), fur, shade)
    for side in (1, -1):
        flip = lambda text, side=side: curve(text) * (side, 1) + (46 - 46 * side, 0)  # noqa: E731
        c.shape(flip("27,25 26,19 26.7,13 | 31,15.5 34.5,20 | 30,22 27,25"), "#f4b3a8")
        c.shape(oval(46 - 10.5 * side, 36.5, 5, 5.4), "#d5e876")
        c.shape(oval(46 - 10.2 * side, 36.7, 2.4, 3.9), "#15110e")
        c.shape(oval(45.1 - 10.2 * side, 34.8, 1, 1), "white", outline=False)
        c.line(flip("29,35 33,31.2 38,31.4 40.8,36"), 2)
        for mark in (
            "46,45.5 44,48.5 41,48.8 39,47",
            "32,45 22,45.5 12,48",
            "32.5,47.5 24,50 16,55",
            "42,19 42.3,23 43,26",
        ):
            c.line(flip(mark), 0.9)
    c.lines("46,18 46,23 46,27.5")
    c.shape(curve("43.3,42.3 46,41.8 48.7,42.3 | 47.6,44.2 46,45.5 | 44.4,44.2 43.3,42.3"), "#e2707a")
    return c


def fish() -> Canvas:
    c = Canvas("white", "black", 3.4)
    for fin in (
        "66,50 79,35 93,30 | 88,50 93,70 | 79,65 66,50",
        "32,34 45,19 62,17 | 59,28 62,40",
        "40,66 48,78 59,80 | 56,62",
    ):
        c.shape(curve(fin), "white")
    c.shape(curve("10,52 24,35 46,31 73,47 | 73,54 | 48,69 24,66 10,52"), "white")
    c.shape(oval(23, 47, 3, 3), "white")
    c.lines(
        "31,35 35,50 30,66", "10,52 15,54.5 19,54", "76,47 88,37", "77,51 85,50", "76,55 88,64", "44,29 53,21", weight=1
    )
    for x, y in ((42, 40), (42, 49), (42, 58), (50, 44), (50, 54), (58, 49)):
        c.lines(f"{x},{y - 4} {x + 3},{y} {x},{y + 4}")
    for bubble in ((11, 36, 2, 2), (15, 25, 3, 3), (10, 13, 4, 4)):
        c.shape(oval(*bubble), "white")
    c.lines("5,90 20,86 35,91 50,87 65,91 80,86 95,90", weight=1.2)
    return c


if __name__ == "__main__":
    cat().save("cat.png", "RGB")
    fish().save("inks.png", "L")
