"""Everything that the page can ask for. Each action changes only its own part of the state."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, validate_call

from linework.errors import LineworkError
from linework.frontends.studio.failures import sentence
from linework.frontends.studio.jobs.downloads import Downloads
from linework.frontends.studio.jobs.learning import Learning
from linework.frontends.studio.previews.previewer import Previewer
from linework.frontends.studio.state.brush import Stroke, mask_of
from linework.frontends.studio.state.inputs import SAMPLES, new_id, sources_in, style_from
from linework.frontends.studio.state.pairs import Side, place_of
from linework.frontends.studio.state.settings import Settings
from linework.frontends.studio.state.store import Item, State, Store
from linework.io.reading import is_picture_name
from linework.runtime.model import Device
from linework.style.style import BUILT_IN

Reply = dict[str, str] | None  # a `notice` to show, or the `job` that was started
Share = Annotated[float, Field(ge=-1000, le=1000)]  # of a picture's side; a stroke may run far off the picture
ACTIONS: dict[str, Callable[..., Reply]] = {}
_CLOSING_SECONDS = 10


def _action(method: Callable[..., Reply]) -> Callable[..., Reply]:
    """Offers a method to the page, with its arguments checked against their annotations."""
    ACTIONS[method.__name__] = validate_call(method)
    return method


class Studio:
    def __init__(self, folder: Path, device: Device) -> None:
        """Everything that it writes goes below `folder`."""
        self.session, self.store = new_id(), Store()
        self._folder, self._device = folder, device
        self._uploads: dict[str, Path] = {}
        self.previewer = Previewer(self.store, folder, device)
        self._downloads, self._learning = Downloads(self.store, folder, device), Learning(self.store, folder, device)

    def close(self) -> None:
        self.store.close()
        self._downloads.worker.shutdown(cancel_futures=True)
        for thread in (*self._learning.threads, *self.previewer.threads):
            thread.join(_CLOSING_SECONDS)

    def new_upload(self, name: str) -> tuple[str, Path]:
        """An id for actions to use, and where the file is to be written."""
        upload = new_id()
        if not name.strip(".") or Path(name).name != name or "\0" in name:
            raise LineworkError(f"{name!r} is not a file's name")
        (self._folder / upload).mkdir()
        self._uploads[upload] = self._folder / upload / name
        return upload, self._uploads[upload]

    def file_of(self, job: str) -> Path | None:
        """A download's file outlasts its job, since the page puts the job away as the browser starts to fetch it."""
        known = self.store.state.jobs.get(job)
        return known.file if known and known.kind == "learning" else self._downloads.files.get(job)

    @contextmanager
    def _taking(self, *uploads: str) -> Iterator[list[Path]]:
        """Files that are refused are deleted."""
        if not self._uploads.keys() >= set(uploads):
            raise LineworkError("that file has not arrived; add it again")
        paths = [self._uploads.pop(upload) for upload in dict.fromkeys(uploads)]
        try:
            yield paths
        except Exception as error:
            for path in paths:
                shutil.rmtree(path.parent, ignore_errors=True)
            raise LineworkError(sentence(error, *paths)) from None

    def _change_item(self, picture: str, change: Callable[[Item], Item]) -> None:
        self.store.update(lambda state: state.with_item(change(state.item(picture))))

    @_action
    def add_picture(self, upload: str, show: bool = True) -> Reply:
        with self._taking(upload) as (path,):
            sources = sources_in(path)
        self.store.update(lambda state: state.with_pictures([Item(source) for source in sources], show))
        return (
            {"notice": f"{path.name} is an animation, and only its first frame is drawn"}
            if sources[0].animated
            else None
        )

    @_action
    def show_picture(self, picture: str) -> None:
        self.store.update(lambda state: replace(state, current=state.item(picture).source.id))

    @_action
    def remove_picture(self, picture: str) -> None:
        self.store.update(lambda state: state.without_picture(picture))

    @_action
    def restore_picture(self, picture: str) -> None:
        def restored(state: State) -> State:
            if not state.removed or state.removed.source.id != picture:
                raise LineworkError("only the last picture removed can be put back")
            return replace(state.with_pictures([state.removed], show=True), removed=None)

        self.store.update(restored)

    @_action
    def add_style(self, uploads: Annotated[list[str], Field(min_length=1)]) -> None:
        with self._taking(*uploads) as paths:
            style = style_from(paths, self._device)
        self.store.update(lambda state: state.with_style(style))

    @_action
    def add_sample_style(self) -> None:
        style = replace(style_from([SAMPLES / "inks.png"], self._device), about="the sample sketch", id="sample")
        self.store.update(lambda state: state.with_style(style))

    @_action
    def use_style(self, style: str) -> None:
        def used(state: State) -> State:
            if style not in state.styles:
                raise LineworkError("that style has been removed")
            return replace(state, style=style)

        self.store.update(used)

    @_action
    def remove_style(self, style: str) -> None:
        def without(state: State) -> State:
            styles = {key: each for key, each in state.styles.items() if key != style or key in BUILT_IN}
            return replace(state, styles=styles, style=state.style if state.style in styles else State.style)

        self.store.update(without)

    @_action
    def set_option(self, name: str, value: Any) -> None:
        self.store.update(lambda state: state.with_option(name, value))

    @_action
    def reset_options(self) -> None:
        self.store.update(lambda state: replace(state, settings=Settings(format=state.settings.format)))

    @_action
    def paint(
        self,
        picture: str,
        tool: Literal["erase", "keep"],
        points: Annotated[tuple[tuple[Share, Share], ...], Field(min_length=1)],
        diameter: Annotated[Share, Field(gt=0)],
    ) -> None:
        def painted(item: Item) -> Item:
            strokes = (*item.strokes, Stroke(tool, points, diameter))
            if (mask := mask_of(strokes, item.source.size)) is not None and mask.max() < 128:
                raise LineworkError("that stroke would leave nothing to draw")
            return Item(item.source, strokes)

        self._change_item(picture, painted)

    @_action
    def clear_mask(self, picture: str) -> None:
        self._change_item(picture, lambda item: Item(item.source, (*item.strokes, Stroke("clear"))))

    @_action
    def undo(self, picture: str) -> None:
        self._change_item(picture, lambda item: Item(item.source, item.strokes[:-1], item.undone + item.strokes[-1:]))

    @_action
    def redo(self, picture: str) -> None:
        self._change_item(picture, lambda item: Item(item.source, item.strokes + item.undone[-1:], item.undone[:-1]))

    @_action
    def download(self, what: Literal["drawing", "all", "mask", "style"], picture: str | None = None) -> Reply:
        """Of the state as it is now, whatever is changed while the file is being made."""
        state = self.store.state
        spec = state.spec_of(picture or state.current)
        if what in ("mask", "style"):
            return {"job": (self._downloads.mask if what == "mask" else self._downloads.style)(spec).id}
        return {"job": self._downloads.drawings([*map(state.spec_of, state.items)] if what == "all" else [spec]).id}

    @_action
    def add_to_pairs(self, upload: str, side: Side, path: str) -> Reply:
        """`path` is the file's name, after those of any folders that were dropped with it."""
        with self._taking(upload) as (file,):
            source = sources_in(file)[0]
            if not is_picture_name(file):
                raise LineworkError(f"{file}: its name needs a picture's extension, such as .png")
            side, stem = place_of(path, side)
        earlier = self.store.state.pairs.side(side).get(stem)
        self.store.update(
            lambda state: replace(state, pairs=state.pairs.with_side(side, {**state.pairs.side(side), stem: source}))
        )
        return {"notice": f"{source.name} takes the place of the earlier {earlier.name}"} if earlier else None

    @_action
    def clear_pairs(self, side: Side) -> None:
        self.store.update(lambda state: replace(state, pairs=state.pairs.with_side(side, {})))

    @_action
    def learn(self, portrait: bool, minutes: Annotated[float, Field(ge=1, le=600)]) -> Reply:
        return {"job": self._learning.start(portrait, minutes).id}

    @_action
    def end_job(self, job: str) -> None:
        """Stops it, or puts away its result."""
        self.store.update(
            lambda state: replace(state, jobs={key: each for key, each in state.jobs.items() if key != job})
        )
