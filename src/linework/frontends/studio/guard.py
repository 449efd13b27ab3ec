"""Keeps other web sites from reading or driving the studio, and its page from loading anything of theirs."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",  # the user's pictures must not outlive the studio in the browser's cache
}


def _is_ours(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # A site can point its own name at this computer, and would then count as the same origin.
    if host.partition(":")[0] not in (HOST, "localhost") or headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    is_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
    return is_link or headers.get("sec-fetch-site", "none") in ("same-origin", "none")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app if _is_ours(scope) else PlainTextResponse("The studio answers only its own page.", 403)
        await app(scope, receive, with_headers)
