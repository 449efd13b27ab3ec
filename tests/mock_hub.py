"""A stand-in for the Hugging Face hub on this computer, which holds a VGG16 with random weights."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import numpy as np
from safetensors.numpy import save

WEIGHTS = "/timm/vgg16.tv_in1k/resolve/main/model.safetensors"
FIRST_PART = 30 * 2**20


@cache
def vgg16():
    """The classifier is never run, so it is stored as bytes of zero."""
    rng, tensors = np.random.default_rng(0), {}
    widths = (3, 64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)
    for index, (before, after) in zip((0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28), pairwise(widths), strict=True):
        weight = rng.standard_normal((after, before, 3, 3), np.float32) * (2 / 9 / after) ** 0.5
        tensors |= {f"features.{index}.weight": weight, f"features.{index}.bias": np.zeros(after, np.float32)}
    classifier = {"pre_logits.fc1": (4096, 512, 7, 7), "pre_logits.fc2": (4096, 4096, 1, 1), "head.fc": (1000, 4096)}
    for name, shape in classifier.items():
        tensors |= {f"{name}.weight": np.zeros(shape, np.int8), f"{name}.bias": np.zeros(shape[0], np.int8)}
    content = save(tensors)
    return content, hashlib.sha256(content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if self.path != WEIGHTS:
            return self.send_error(404)
        self.send_response(200)
        for name, value in (("Content-Length", len(vgg16()[0])), ("ETag", vgg16()[1]), ("X-Repo-Commit", "1" * 40)):
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if self.path == WEIGHTS:
            with suppress(ConnectionError):
                self.wfile.write(memoryview(vgg16()[0])[:FIRST_PART])
                self.server.go_on.wait()
                self.wfile.write(memoryview(vgg16()[0])[FIRST_PART:])

    def log_message(self, *arguments):
        pass


@contextmanager
def mock_hub():
    """A download stalls after its first part, until `go_on` is set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.go_on = threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.go_on.set()
            server.shutdown()
