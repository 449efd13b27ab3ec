"""Clips that are read with Pillow: folders of frames and animated pictures."""

from collections.abc import Generator, Sequence
from fractions import Fraction
from pathlib import Path

from PIL import Image

from linework.errors import LineworkError
from linework.io.reading import read
from linework.jobs.video import UNREADABLE, ClipInfo, Frame, frame_name

_DEFAULT_DELAY = 100  # milliseconds for which browsers show a frame that has no usable delay


class FrameFolder:
    """A folder's pictures, read as a clip."""

    has_sound = False

    def __init__(self, files: Sequence[Path], fps: float) -> None:
        self.files = files
        ntsc = Fraction(round(fps) * 1000, 1001)  # People type these rates as 23.976 or 29.97.
        rate = ntsc if abs(ntsc - fps) < 0.005 and fps % 1 else Fraction(fps).limit_denominator(1000)
        self.info = ClipInfo(1 / rate, rate, len(files))

    def frames(self) -> Generator[Frame]:
        return (Frame(read(path), number, 1, path.stem) for number, path in enumerate(self.files))


class Animation:
    """An animated GIF, PNG, WebP or AVIF. Unlike FFmpeg, Pillow notices when one is cut short."""

    has_sound = False

    def __init__(self, path: Path) -> None:
        self.path = path
        _, delay = next(self._images())
        self.info = ClipInfo(Fraction(1, 1000), Fraction(1000 / delay), 0)

    def _images(self) -> Generator[tuple[Image.Image, float]]:
        """Yields each composited frame with its delay in milliseconds."""
        try:
            with Image.open(self.path) as image:
                # An APNG may start with a poster that is not part of the animation.
                for index in range(int(image.info.get("default_image", 0)), getattr(image, "n_frames", 1)):
                    image.seek(index)
                    frame = image.copy()
                    delay = frame.info.get("duration", 0)
                    is_usable = delay > 10 if image.format == "GIF" else delay >= 1
                    yield frame, delay if is_usable else _DEFAULT_DELAY
        except UNREADABLE as error:
            raise LineworkError(f"{self.path}: damaged or cut short ({error})") from None

    def frames(self) -> Generator[Frame]:
        start = 0.0
        for number, (image, delay) in enumerate(self._images(), 1):
            yield Frame(read(image), int(start), int(start + delay) - int(start), frame_name(number))
            start += delay
