"""Serves the studio to this computer alone."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from linework.errors import LineworkError
from linework.frontends.studio.workspace import Workspace
from linework.runtime.model import Device

_HOST = "127.0.0.1"
_POLICY = b"default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"


class _Fence:
    """ASGI middleware that refuses requests from other sites, and stops Gradio and the page fetching from them."""

    def __init__(self, app: Callable[..., Any]) -> None:
        self._app = app

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"")
        is_ours = host.partition(b":")[0] in (_HOST.encode(), b"localhost")
        if not is_ours or headers.get(b"origin", b"http://" + host) != b"http://" + host or "://" in scope["path"]:
            await send({"type": "http.response.start", "status": 403, "headers": []})
            return await send({"type": "http.response.body"})

        async def with_policy(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"content-security-policy", _POLICY)]
            await send(message)

        await self._app(scope, receive, with_policy)


def serve(port: int | None, browser: bool, device: Device, say: Callable[[str], None]) -> None:
    """Runs until Ctrl-C. Gradio serves files only from a new private folder, which is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="linework-studio-") as scratch:
        for name in [name for name in os.environ if name.startswith("GRADIO_")]:  # they could share or expose it
            del os.environ[name]
        os.environ.update(GRADIO_ANALYTICS_ENABLED="False", GRADIO_TEMP_DIR=scratch, HF_HUB_DISABLE_TELEMETRY="1")
        os.environ["no_proxy"] = ",".join(filter(None, (_HOST, os.getenv("no_proxy"), os.getenv("NO_PROXY"))))
        import gradio as gr
        from starlette.middleware import Middleware

        from linework.frontends.studio.page import CSS, Page

        blocks = Page(Workspace(Path(scratch).resolve(), device)).blocks
        try:
            _, address, _ = blocks.launch(
                server_name=_HOST,
                server_port=port,
                share=False,
                inbrowser=browser,
                prevent_thread_lock=True,
                quiet=True,
                ssr_mode=False,
                run_history=False,
                enable_monitoring=False,
                footer_links=[],
                app_kwargs={"middleware": [Middleware(_Fence)]},
                theme=gr.themes.Base(primary_hue="slate", spacing_size="sm", font=["system-ui", "sans-serif"]),
                css=CSS,
            )
        except OSError:
            raise LineworkError(f"port {port or 7860} is in use; choose another with --port") from None
        say(f"the studio is at {address}; Ctrl-C stops it")
        blocks.block_thread()
