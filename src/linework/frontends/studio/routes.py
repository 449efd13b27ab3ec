"""The studio over HTTP: actions and uploads come in; the state, pictures and files go out."""

import json
import mimetypes
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from linework.errors import LineworkError
from linework.frontends.studio.actions import ACTIONS, Studio
from linework.frontends.studio.failures import sentence
from linework.frontends.studio.guard import Guard
from linework.frontends.studio.images import encoded, erased_overlay, region
from linework.frontends.studio.state.inputs import on_white
from linework.frontends.studio.state.store import State
from linework.frontends.studio.view import view

Share = Annotated[float, Field(ge=0, le=1)]
_OVERLAY_SIDE, _HEARTBEAT_SECONDS = 1400, 2


class _Region(BaseModel):
    left: Share = 0
    top: Share = 0
    right: Share = 1
    bottom: Share = 1
    side: int = Field(2048, ge=1, le=16_384)  # the most pixels that its longer side may have


def _found[Found](thing: Found | None) -> Found:
    if thing is None:
        raise HTTPException(404)
    return thing


def _state(request: Request) -> State:
    return request.app.state.studio.store.state


def _own_studio(request: Request) -> Studio:
    """A page from before a restart must not act on a state that it has never shown."""
    if request.headers.get("studio-session") != request.app.state.studio.session:
        raise HTTPException(409, "This page belongs to an earlier run of the studio.")
    return request.app.state.studio


def _region(request: Request, pixels: np.ndarray, format_: str) -> Response:
    asked = _Region.model_validate(dict(request.query_params))
    part = region(pixels, (asked.left, asked.top, asked.right, asked.bottom), asked.side)
    return Response(encoded(part, f".{format_}"), media_type=f"image/{format_}")


async def act(request: Request) -> Response:
    studio, action = _own_studio(request), _found(ACTIONS.get(request.path_params["action"]))
    reply = await run_in_threadpool(action, studio, **await request.json())
    return JSONResponse({"state": view(studio.store.state, studio.session), **(reply or {})})


async def upload(request: Request) -> Response:
    upload, path = _own_studio(request).new_upload(request.query_params.get("name", ""))
    try:
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
    except (OSError, ClientDisconnect) as error:
        raise LineworkError(f"{path.name}: {getattr(error, 'strerror', 'it did not arrive whole')}") from None
    return JSONResponse({"upload": upload})


def events(request: Request) -> Response:
    studio: Studio = request.app.state.studio

    def after(revision: int) -> State | None:
        return studio.store.wait(lambda state: state.revision > revision, _HEARTBEAT_SECONDS)

    def stream() -> Iterator[str]:
        revision = -1
        yield "retry: 1000\n\n"
        while not studio.store.closed:
            if state := after(revision):
                revision = state.revision
                yield f"data: {json.dumps(view(state, studio.session))}\n\n"
            else:
                yield ":\n\n"  # lets the server notice that the page has gone

    return StreamingResponse(stream(), media_type="text/event-stream")


def preview(request: Request) -> Response:
    known = [_state(request).preview, *request.app.state.studio.previewer.recent]
    content = _found(next((each.content for each in known if each and each.id == request.path_params["id"]), None))
    return (
        Response(content, media_type="image/svg+xml")
        if isinstance(content, bytes)
        else _region(request, content, "png")
    )


def original(request: Request) -> Response:
    source = _state(request).item(request.path_params["id"]).source
    return _region(request, on_white(source), "jpeg")


def erased(request: Request) -> Response:
    spec = _state(request).spec_of(request.path_params["id"])
    colour = on_white(spec.source)
    return Response(encoded(erased_overlay(colour, _found(spec.mask), _OVERLAY_SIDE)), media_type="image/png")


def thumbnail(request: Request) -> Response:
    state = _state(request)
    sources = (
        *(item.source for item in state.items.values()),
        *state.pairs.color.values(),
        *state.pairs.sketch.values(),
    )
    owners: list[Any] = [*sources, *state.styles.values()]
    image = next((each.thumbnail for each in owners if each.id == request.path_params["id"]), None)
    return Response(_found(image), media_type="image/png")


def tile(request: Request) -> Response:
    key = (request.path_params["picture"], request.path_params["style"])
    return Response(_found(_state(request).tiles.get(key)), media_type="image/png")


def file(request: Request) -> Response:
    path = _found(request.app.state.studio.file_of(request.path_params["job"]))
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


def sheet(request: Request) -> Response:
    return FileResponse(_found(_found(_state(request).jobs.get(request.path_params["job"])).sheet))


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        error = LineworkError(f"{' '.join(map(str, first['loc'])) or 'that value'}: {first['msg'].lower()}")
    return JSONResponse({"error": sentence(error)}, 400)


def application(studio: Studio) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have another type for it, which browsers refuse
    routes = [
        Route("/actions/{action}", act, methods=["POST"]),
        Route("/uploads", upload, methods=["POST"]),
        Route("/events", events),
        Route("/previews/{id}", preview),
        Route("/originals/{id}", original),
        Route("/erased/{id}", erased),
        Route("/thumbnails/{id}", thumbnail),
        Route("/tiles/{picture}/{style}", tile),
        Route("/files/{job}", file),
        Route("/sheets/{job}", sheet),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]
    refusals: dict[Any, Any] = dict.fromkeys([ValueError, OSError, MemoryError], _refusal)
    app = Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers=refusals)
    app.state.studio = studio
    return app
