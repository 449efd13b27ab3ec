"""The state as the page gets it: JSON, with addresses in place of pictures and files."""

from typing import Any, get_args

from linework.frontends.studio.jobs import learning
from linework.frontends.studio.state.brush import since_cleared
from linework.frontends.studio.state.inputs import StyleChoice, sample
from linework.frontends.studio.state.pairs import Side
from linework.frontends.studio.state.spec import Spec
from linework.frontends.studio.state.store import Item, Job, State
from linework.page import MM_PER_INCH
from linework.style.style import BUILT_IN

_PAIR_THUMBNAILS = 6


def _picture(item: Item) -> dict[str, Any]:
    source, strokes = item.source, since_cleared(item.strokes)
    return {
        "id": source.id,
        "name": source.name,
        "size": source.size,
        "isSample": source is sample(),
        "thumbnail": f"/thumbnails/{source.id}",
        "url": f"/originals/{source.id}",
        "erased": f"/erased/{source.id}?strokes={hash(strokes)}" if strokes else None,
        "canUndo": bool(item.strokes),
        "canRedo": bool(item.undone),
    }


def _style(style: StyleChoice, state: State) -> dict[str, Any]:
    tile = state.tiles.get((state.current, style.id))
    return {
        "id": style.id,
        "name": style.name,
        "about": style.about.removesuffix(" (the default)"),
        "isBuiltIn": style.id in BUILT_IN,
        "thumbnail": style.thumbnail and f"/thumbnails/{style.id}",
        "tile": tile and f"/tiles/{state.current}/{style.id}",
    }


def _sheet(spec: Spec) -> dict[str, Any]:
    """The output's size, and the picture's place on it, in the output's pixels."""
    layout = spec.layout
    frame = dict(zip(("y", "x", "height", "width"), (*layout.corner, *layout.drawn), strict=True))
    millimetres = layout.inches and [round(side * MM_PER_INCH) for side in layout.inches[::-1]]
    return {"width": layout.sheet[1], "height": layout.sheet[0], "frame": frame, "millimetres": millimetres}


def _preview(state: State) -> dict[str, Any] | None:
    preview = state.preview
    if not preview or preview.spec.source.id != state.current:
        return None
    status = "stale" if preview.spec != state.spec else "draft" if preview.draft else "final"
    if preview.error:
        return {"error": preview.error} if status == "final" else None
    return {
        "url": f"/previews/{preview.id}",
        "status": status,
        "sheet": _sheet(preview.spec),
        "isVector": isinstance(preview.content, bytes),
    }


def _job(job: Job) -> dict[str, Any]:
    return vars(job) | {"file": job.file and f"/files/{job.id}", "sheet": job.sheet and f"/sheets/{job.id}"}


def _side(state: State, side: Side) -> dict[str, Any]:
    sources = list(state.pairs.side(side).values())
    thumbnails = [f"/thumbnails/{source.id}" for source in sources[-_PAIR_THUMBNAILS:]]
    return {"count": len(sources), "thumbnails": thumbnails, "unmatched": state.pairs.unmatched(side)}


def view(state: State, session: str) -> dict[str, Any]:
    spec = state.spec
    return {
        "session": session,
        "revision": state.revision,
        "pictures": [_picture(item) for item in state.items.values()],
        "picture": _picture(state.item(state.current)),
        "styles": [_style(style, state) for style in state.styles.values()],
        "style": _style(spec.style, state),
        "values": state.settings.values(spec.style.loaded),
        "unavailable": state.settings.unavailable(spec.style.loaded),
        "isChanged": bool(state.settings.given),
        "command": spec.command(),
        "fileName": spec.file_name,
        "sheet": _sheet(spec),
        "preview": _preview(state),
        "jobs": [_job(job) for job in state.jobs.values()],
        "pairs": {side: _side(state, side) for side in get_args(Side)},
        "matched": len(state.pairs.matched),
        "cannotLearn": learning.fault(state),
    }
