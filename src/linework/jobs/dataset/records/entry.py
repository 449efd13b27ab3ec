"""One picture of a data set: where it came from, and its files and rows."""

import posixpath
from dataclasses import dataclass, replace
from pathlib import Path

IMAGES, DRAWINGS = "images", "conditioning"
TRAIN, VALIDATION = "train", "validation"
SPLITS = ("", TRAIN, VALIDATION)  # the folders that may hold an index. A data set has the first, or the other two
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
    split: str = ""

    @property
    def image(self) -> str:
        suffix = "jpg" if Path(self.source).suffix.lower() in _PHOTO_SUFFIXES else "png"
        return posixpath.join(self.split, f"{IMAGES}/{self.stem}.{suffix}")

    def drawing(self, index: int) -> str:
        return posixpath.join(self.split, f"{DRAWINGS}/{self.stem}-{index}.png")

    def rows(self) -> list[dict[str, str]]:
        """Their paths start at the split's folder, where its index lies."""
        within = replace(self, split="")
        return [
            {
                "file_name": within.image,
                "conditioning_image_file_name": within.drawing(index),
                "text": self.text,
                "style": style,
                "source": self.source,
            }
            for index, style in enumerate(self.styles)
        ]
