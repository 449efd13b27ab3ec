"""Makes one picture's files. This is all that a worker runs, with Ray or without."""

from dataclasses import dataclass, replace
from pathlib import Path

from linework.errors import LineworkError, cause
from linework.io.atomic import atomic, refuse_existing
from linework.io.reading import Picture, read
from linework.io.stamp import origin, origin_of
from linework.jobs.dataset import pixels
from linework.jobs.dataset.cropping import cropped
from linework.jobs.dataset.recipe import Recipe
from linework.jobs.dataset.records import captions
from linework.jobs.dataset.records.entry import Entry
from linework.pipelines.cache import ImageCache


@dataclass(frozen=True)
class Outcome:
    entry: Entry | None = None  # None after an error
    already_done: bool = False
    error: str = ""


@dataclass(frozen=True)
class Worker:
    pictures: Path
    out: Path
    recipe: Recipe
    settings: str  # the data set's key for its stamps
    code: str
    overwrite: bool

    def __call__(self, entry: Entry) -> Outcome:
        try:
            return self._make(entry)
        except (LineworkError, OSError, MemoryError) as error:
            return Outcome(error=cause(error, self.pictures / entry.source))

    def _make(self, entry: Entry) -> Outcome:
        source = self.pictures / entry.source
        made_from = origin(self.settings.encode(), [source], entry.page)
        entry = replace(entry, text=captions.beside(source) or entry.text)
        # A picture keeps every row that it has, even when it is redrawn with a smaller --styles.
        count = max(self.recipe.count, len(entry.styles))
        missing = self._missing(entry, made_from, count)
        recorded = entry.origin == made_from and len(entry.styles) == count and not self.overwrite
        has_image = recorded and (self.out / entry.image).exists()
        if has_image and not missing:
            return Outcome(entry, already_done=True)

        picture = read(source, entry.page)
        picture = cropped(picture, self.recipe.size) if self.recipe.size else picture
        image = None if has_image else self._new_image(entry, picture, may_replace=len(missing) < count)
        styles = self._draw(entry, picture, made_from, count, missing)
        if image:
            with atomic(self.out / entry.image) as file:
                file.write(image)
        if recorded:  # Another version of linework may have picked other styles for the drawings that stay.
            styles = [styles[index] if index in missing else style for index, style in enumerate(entry.styles)]
        code = entry.code if recorded and len(missing) < count else self.code
        return Outcome(replace(entry, styles=tuple(styles), origin=made_from, code=code), already_done=not missing)

    def _missing(self, entry: Entry, made_from: str, count: int) -> set[int]:
        """The drawings to make. Without `overwrite`, none of them may exist."""
        if self.overwrite:
            return set(range(count))
        missing = {index for index in range(count) if origin_of(self.out / entry.drawing(index)) != made_from}
        for path in (self.out / entry.drawing(index) for index in sorted(missing)):
            if entry.origin not in ("", made_from) and path.exists():
                problem = f"the picture or the settings have changed since {path} was drawn"
                raise LineworkError(f"{self.pictures / entry.source}: {problem}; use --overwrite to replace it")
            refuse_existing(path)
        return missing

    def _new_image(self, entry: Entry, picture: Picture, may_replace: bool) -> bytes | None:
        """None if the data set already holds it."""
        path = self.out / entry.image
        content = pixels.encode(self.pictures / entry.source, picture.on(), as_jpeg=path.suffix == ".jpg")
        if path.is_file() and path.read_bytes() == content:
            return None
        if not (may_replace or self.overwrite):
            refuse_existing(path)
        return content

    def _draw(self, entry: Entry, picture: Picture, made_from: str, count: int, missing: set[int]) -> list[str]:
        """Saves the missing drawings, and returns the styles of all."""
        name = f"{entry.source}/{entry.page}" if entry.page else entry.source
        cache, styles = ImageCache(picture.to_draw()), []
        for index, pick in enumerate(replace(self.recipe, count=count).picks(name, picture.colour.shape)):
            if index in missing:
                drawing = pick.draw(picture, cache)
                # When Ray retries a task, the first attempt may still save the same file.
                drawing.save(self.out / entry.drawing(index), overwrite=True, origin=made_from)
            styles.append(pick.label)
        return styles
