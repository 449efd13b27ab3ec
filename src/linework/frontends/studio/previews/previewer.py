"""Keeps the preview in step with the state, on two threads, so that a quick draft never waits for a slow drawing."""

import threading
import time
from collections import deque
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from linework.frontends.studio.failures import sentence
from linework.frontends.studio.previews.easel import Easel
from linework.frontends.studio.previews.readback import NEED_READING_BACK, read_back
from linework.frontends.studio.state.spec import Spec
from linework.frontends.studio.state.store import Preview, State, Store
from linework.runtime.model import Device

_QUICK = 0.12  # a drawing that takes fewer seconds needs no draft
_SETTLING = 0.25  # the seconds that a slider must rest before a slow drawing starts


def shown(preview: Preview, state: State) -> State:
    """A late drawing never replaces a better or a newer one."""
    old, wanted = state.preview, state.spec
    is_newer = not old or (old.spec != wanted and preview.revision >= old.revision)
    return replace(state, preview=preview) if is_newer or (preview.spec == wanted and not state.is_drawn) else state


def _missing_tile(state: State) -> str | None:
    return next((style for style in state.styles if (state.current, style) not in state.tiles), None)


class Previewer:
    def __init__(self, store: Store, folder: Path, device: Device) -> None:
        self._store, self._folder = store, folder
        self._easel = lru_cache(2)(partial(Easel, device=device))
        self._is_slow: dict[str, bool] = {}  # by picture, once it has been drawn
        self._undraftable: Spec | None = None
        self.recent: deque[Preview] = deque(maxlen=3)  # the page may ask for one that has just been replaced
        self.threads: list[threading.Thread] = []

    def start(self) -> None:
        for work in (self._draw, self._draft):
            self.threads.append(thread := threading.Thread(target=work, daemon=True))
            thread.start()

    def _show(self, preview: Preview) -> None:
        self.recent.append(preview)
        self._store.update(partial(shown, preview))

    def _wants_draft(self, state: State) -> bool:
        spec = state.spec
        if spec == self._undraftable or (state.preview and state.preview.spec == spec):
            return False
        return self._is_slow.get(state.current, False) and Easel.can_draft(spec)

    def _draw(self) -> None:
        while state := self._store.wait(lambda state: not state.is_drawn):
            if self._is_slow.get(state.current) and self._is_moving(state):
                continue
            try:
                self._draw_one(state)
            except Exception as error:
                self._show(Preview(state.spec, state.revision, False, error=sentence(error, state.spec.source.path)))

    def _is_moving(self, state: State) -> bool:
        if not Easel.can_draft(state.spec):
            return False
        return bool(self._store.wait(lambda later: later.spec != state.spec, _SETTLING)) or self._store.closed

    def _draw_one(self, state: State) -> None:
        spec, began = state.spec, time.monotonic()
        drawing = self._easel(spec.source).draw(spec)
        pixels = drawing.array()
        self._is_slow[state.current] = time.monotonic() - began > _QUICK
        preview = partial(Preview, spec, state.revision)
        if spec.extension not in NEED_READING_BACK:
            return self._show(preview(False, pixels))
        self._show(preview(True, pixels))
        if not self._store.wait(lambda later: later.spec != spec, _SETTLING):
            self._is_slow[state.current] = True  # this thread is about to be busy for a while
            self._show(preview(False, read_back(drawing, spec, self._folder)))

    def _draft(self) -> None:
        """Between drafts it draws the styles' tiles, which also prepares the small copy for the first draft."""
        while state := self._store.wait(lambda now: self._wants_draft(now) or (now.is_drawn and _missing_tile(now))):
            if state.is_drawn and (style := _missing_tile(state)):
                self._draw_tile(state, style)
                continue
            spec = state.spec
            try:
                self._show(Preview(spec, state.revision, True, self._easel(spec.source).draft(spec)))
            except Exception:  # the full drawing will say what is wrong, if anything is
                self._undraftable = spec

    def _draw_tile(self, state: State, style: str) -> None:
        try:
            tile = self._easel(state.spec.source).tile(state.styles[style].loaded)
        except Exception:  # choosing the style will say what is wrong, such as that the picture has no face
            tile = None
        self._store.update(lambda now: replace(now, tiles={**now.tiles, (state.current, style): tile}))
