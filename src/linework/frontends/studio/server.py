"""Serves the studio to this computer alone."""

import signal
import socket
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.frontends.studio.actions import Studio
from linework.frontends.studio.guard import HOST
from linework.frontends.studio.routes import application
from linework.runtime.model import Device

_PORTS = range(7860, 7960)


def listen(port: int | None) -> socket.socket:
    for number in _PORTS if port is None else [port]:
        with suppress(OSError):
            listener = socket.create_server((HOST, number))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small reply would wait 40 ms
            return listener
    raise LineworkError(f"port {port or _PORTS[0]} is in use or not allowed; choose another with --port")


@contextmanager
def running(listener: socket.socket, device: Device) -> Iterator[Studio]:
    """Serves from another thread. The user's files lie in a new private folder, which is removed afterwards."""
    with listener, TemporaryDirectory(prefix="linework-studio-", ignore_cleanup_errors=True) as folder:
        studio = Studio(Path(folder).resolve(), device)
        config = uvicorn.Config(
            application(studio),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=5,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        studio.previewer.start()
        thread.start()
        try:
            yield studio
        finally:
            server.should_exit = True
            studio.close()
            thread.join()


def serve(port: int | None, browser: bool, device: Device, say: Callable[[str], None]) -> None:
    """Runs until Ctrl-C, or until its terminal is closed."""
    Extractor(device=device)  # refuses a device that cannot start
    listener = listen(port)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    address = f"http://{HOST}:{listener.getsockname()[1]}/"
    with suppress(KeyboardInterrupt), running(listener, device):
        say(f"the studio is at {address}; Ctrl-C stops it")
        if browser:
            webbrowser.open(address)
        while True:
            time.sleep(3600)
