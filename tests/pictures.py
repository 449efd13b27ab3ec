"""Pictures drawn for the tests, and plain ways to look at the results."""

import subprocess
import sys

import cv2
import numpy as np
from PIL import Image, ImageDraw


def scene(side=320, outline=0.007):
    """An outlined ball, a box and a black patch on a tinted ground."""
    big = max(side, 1024)
    image = Image.new("RGB", (big, big), (200, 225, 235))
    pen, u, width = ImageDraw.Draw(image), big / 100, round(outline * big)
    pen.ellipse((10 * u, 10 * u, 55 * u, 55 * u), (240, 160, 70), (30, 20, 20), width)
    pen.rectangle((62 * u, 20 * u, 90 * u, 70 * u), (110, 180, 110), (30, 20, 20), width)
    pen.ellipse((15 * u, 66 * u, 45 * u, 90 * u), (10, 10, 12))
    return image.resize((side, side), Image.Resampling.LANCZOS)


def sketch(width=3.0, ink=0, solids=False, side=320):
    """Rings of one stroke width, black on white."""
    image = Image.new("L", (side * 4, side * 4), 255)
    pen, u = ImageDraw.Draw(image), side * 4 / 100
    for x, y, radius in ((28, 28, 20), (28, 28, 11), (72, 30, 17), (68, 74, 19), (68, 74, 9)):
        pen.circle((x * u, y * u), radius * u, outline=ink, width=round(width * 4))
    if solids:
        pen.circle((24 * u, 74 * u), 15 * u, fill=ink)
    return image.reduce(4)


def shaded_sketch(*angles, side=480):
    """Rings, three of which are hatched at these angles from the horizontal or, given none, stippled."""
    marks, rng = np.full((3 * side,) * 2, 255, np.uint8), np.random.default_rng(0)
    for angle in np.radians(angles):
        way = np.array([np.cos(angle), np.sin(angle)]) * 3 * side
        for offset in np.arange(-3 * side, 3 * side, 21):
            start = 1.5 * side + (offset + rng.uniform(-2, 2)) * way[::-1] * (1, -1) / 3 / side
            cv2.line(marks, (start - way).astype(int), (start + way).astype(int), 0, 4)
    for spot in () if angles else rng.integers(3 * side, size=(5000, 2)):
        cv2.circle(marks, spot, 4, 0, -1)
    inside = np.zeros((side, side), np.uint8)
    for x, y, radius in ((28, 28, 20), (72, 30, 17), (68, 74, 19)):
        cv2.circle(inside, (x * side // 100, y * side // 100), radius * side // 100, 255, -1)
    return Image.fromarray(np.minimum(sketch(2, side=side), np.asarray(Image.fromarray(marks).reduce(3)) | ~inside))


def balloon(size, words="WHERE is the 2nd cat?"):
    """A speech balloon, and its lettering alone."""
    picture, letters = scene(640), Image.new("L", (640, 640), 255)
    ImageDraw.Draw(picture).rounded_rectangle((300, 480, 630, 590), 40, "white", "black", 3)
    for image in (picture, letters):
        ImageDraw.Draw(image).text((465, 535), words, "black", anchor="mm", font_size=size)
    return picture, letters


def ink_of(drawing):
    return 1 - np.asarray(drawing, np.float32) / 255


def ball_stroke(drawing):
    """The width and darkness of the line round the ball of `scene`, from rays that cross it."""
    ink = ink_of(drawing)
    side = len(ink)
    angle, radius = np.meshgrid(np.linspace(0, 6.28, 90), np.arange(0.17 * side, 0.28 * side, 0.25))
    x, y = (np.float32(0.325 * side + radius * turn(angle)) for turn in (np.cos, np.sin))
    rays = cv2.remap(ink, x, y, cv2.INTER_CUBIC)
    return np.median(rays.sum(0) * 0.25 / rays.max(0)), np.median(rays.max(0))


def patch(drawing):
    """The ink inside the black patch of `scene`."""
    side = len(np.asarray(drawing))
    return ink_of(drawing)[round(0.73 * side) : round(0.83 * side), round(0.23 * side) : round(0.37 * side)]


def agreement(a, b, tolerance=2):
    """The lesser share of either drawing's ink that lies near the other's."""
    a, b = ink_of(a) > 0.3, ink_of(b) > 0.3
    near = np.ones((2 * tolerance + 1,) * 2, np.uint8)
    return min(cv2.dilate(x.view(np.uint8), near)[y].mean() for x, y in ((a, b), (b, a)))


def pair(seed, side=192, wash=False):
    """Outlined discs and their outlines. With `wash`, the artist also shades every red disc grey."""
    rng, big = np.random.default_rng(seed), 3 * side
    colour, lines = Image.new("RGB", (big, big), (205, 225, 235)), Image.new("L", (big, big), 255)
    for index in range(7):
        centre, radius, red = tuple(rng.uniform(0.15, 0.85, 2) * big), rng.uniform(0.07, 0.18) * big, index % 2
        ImageDraw.Draw(colour).circle(centre, radius, (225, 70, 60) if red else (120, 190, 120), (25, 20, 20), 6)
        ImageDraw.Draw(lines).circle(centre, radius, 150 if red and wash else 255, 0, 6)
    return colour.reduce(3), lines.reduce(3)


def save_pairs(folder, pairs):
    for index, images in enumerate(pairs):
        for side, image in zip(("color", "sketch"), images, strict=True):
            (folder / side).mkdir(parents=True, exist_ok=True)
            image.save(folder / side / f"{index}.png")
    return folder


def peak_megabytes(*arguments):
    """Of one `linework` command. A child's peak starts from its parent's, so a small process stands between."""
    watch = "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:]); print(r.getrusage(-1).ru_maxrss)"
    return (
        int(subprocess.check_output([sys.executable, "-c", watch, sys.executable, "-m", "linework", *arguments])) / 1024
    )
