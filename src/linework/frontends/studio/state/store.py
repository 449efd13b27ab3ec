"""The studio's one state. It is frozen: a change makes a new state from the latest, inside the store's lock."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from linework.controls import PRESETS
from linework.errors import LineworkError
from linework.frontends.studio.state.brush import Stroke
from linework.frontends.studio.state.inputs import Source, StyleChoice, built_in_styles, new_id, sample
from linework.frontends.studio.state.pairs import Pairs
from linework.frontends.studio.state.settings import Settings
from linework.frontends.studio.state.spec import Spec
from linework.style.style import BUILT_IN


@dataclass(frozen=True)
class Item:
    """A picture in the strip, with its brush work."""

    source: Source
    strokes: tuple[Stroke, ...] = ()
    undone: tuple[Stroke, ...] = ()


@dataclass(frozen=True, eq=False)
class Preview:
    spec: Spec
    revision: int  # of the state that it was drawn from
    draft: bool
    content: np.ndarray | bytes | None = None  # pixels, or an SVG
    error: str | None = None
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Job:
    kind: Literal["download", "learning"]
    title: str
    status: Literal["running", "done", "failed"] = "running"
    progress: float | None = None  # 0..1, or None while there is nothing to count
    message: str = ""
    notes: tuple[str, ...] = ()  # what was left out, and why
    file: Path | None = None
    sheet: Path | None = None  # before and after learning
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class State:
    items: Mapping[str, Item]  # by their sources' ids, and never empty
    current: str
    styles: Mapping[str, StyleChoice]
    style: str = "ink"
    settings: Settings = field(default_factory=Settings)
    removed: Item | None = None  # the last, which can be put back
    pairs: Pairs = field(default_factory=Pairs)
    jobs: Mapping[str, Job] = field(default_factory=dict)
    preview: Preview | None = None
    tiles: Mapping[tuple[str, str], bytes | None] = field(default_factory=dict)  # by picture and style
    revision: int = 0

    @classmethod
    def initial(cls) -> "State":
        return cls({sample().id: Item(sample())}, sample().id, {each.id: each for each in built_in_styles()})

    def item(self, picture: str) -> Item:
        if picture not in self.items:
            raise LineworkError("that picture has been removed")
        return self.items[picture]

    def spec_of(self, picture: str) -> Spec:
        item, style = self.item(picture), self.styles[self.style]
        return Spec(item.source, item.strokes, style, self.settings.options(style.loaded), self.settings.format)

    @property
    def spec(self) -> Spec:
        return self.spec_of(self.current)

    @property
    def is_drawn(self) -> bool:
        """Whether the preview is the very drawing that a download would give."""
        return bool(self.preview and not self.preview.draft and self.preview.spec == self.spec)

    def with_item(self, item: Item) -> "State":
        return replace(self, items={**self.items, item.source.id: item})

    def with_pictures(self, items: list[Item], show: bool) -> "State":
        """The sample makes way, unless it has been painted on."""
        kept = {key: item for key, item in self.items.items() if item != Item(sample())}
        current = self.current if self.current in kept and not show else items[0].source.id
        return replace(self, items=kept | {item.source.id: item for item in items}, current=current)

    def without_picture(self, picture: str) -> "State":
        removed, place = self.item(picture), list(self.items).index(picture)
        items = {key: item for key, item in self.items.items() if key != picture} or State.initial().items
        current = self.current if self.current in items else list(items)[min(place, len(items) - 1)]
        tiles = {key: tile for key, tile in self.tiles.items() if key[0] != picture}
        return replace(self, items=items, current=current, removed=removed, tiles=tiles)

    def with_style(self, style: StyleChoice, use: bool = True) -> "State":
        return replace(self, styles={**self.styles, style.id: style}, style=style.id if use else self.style)

    def with_option(self, name: str, value: Any) -> "State":
        """A preset brings its style with it, unless the user has one of their own in use."""
        settings, style = self.settings.changed(name, value), self.style
        if name == "preset" and value and style in BUILT_IN:
            style = PRESETS[value].style
        return replace(self, settings=settings, style=style)

    def with_job(self, job: Job) -> "State":
        return replace(self, jobs={**self.jobs, job.id: job})

    def with_news(self, job: str, **news: Any) -> "State":
        """A job that has been stopped stays gone."""
        return self.with_job(replace(self.jobs[job], **news)) if job in self.jobs else self


class Store:
    def __init__(self) -> None:
        self.state, self.closed = State.initial(), False
        self._changed = threading.Condition()

    def update(self, change: Callable[[State], State]) -> State:
        """`change` must be quick. If it raises, the state stays as it was."""
        with self._changed:
            self.state = replace(change(self.state), revision=self.state.revision + 1)
            self._changed.notify_all()
            return self.state

    def tell(self, job: Job, **news: Any) -> None:
        self.update(lambda state: state.with_news(job.id, **news))

    def wait(self, until: Callable[[State], object], seconds: float | None = None) -> State | None:
        """The first state that passes the test, or None if time runs out or the store is closed."""
        with self._changed:
            passed = self._changed.wait_for(lambda: self.closed or until(self.state), seconds)
            return self.state if passed and not self.closed else None

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()
