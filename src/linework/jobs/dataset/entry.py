"""One picture of a data set: where it came from, and its files and rows."""

from dataclasses import dataclass
from pathlib import Path

IMAGES, DRAWINGS = "images", "conditioning"
_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".hif")


@dataclass(frozen=True)
class Entry:
    """The fields are stored in the data set's state, so their names are part of its format."""

    source: str  # below the folder of pictures
    stem: str  # below each folder of the data set
    page: int = 0
    folder: str = ""  # a hash of the path of the folder of pictures
    text: str = ""
    styles: tuple[str, ...] = ()  # one for each finished row
    origin: str = ""  # in the stamps of its finished drawings
    code: str = ""  # a digest of the version of linework that drew them

    @property
    def image(self) -> str:
        return f"{IMAGES}/{self.stem}.{'jpg' if Path(self.source).suffix.lower() in _PHOTO_SUFFIXES else 'png'}"

    def drawing(self, index: int) -> str:
        return f"{DRAWINGS}/{self.stem}-{index}.png"

    def rows(self) -> list[dict[str, str]]:
        return [
            {
                "file_name": self.image,
                "conditioning_image_file_name": self.drawing(index),
                "text": self.text,
                "style": style,
                "source": self.source,
            }
            for index, style in enumerate(self.styles)
        ]
