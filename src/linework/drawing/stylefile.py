"""The `.style` format: a ZIP archive of JSON, PNG and ONNX. See docs/styles.md."""

import io
import json
import zipfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from linework.drawing.errors import LineworkError
from linework.drawing.model import GRAPHS, Model
from linework.drawing.reading import MAX_MEGAPIXELS
from linework.drawing.reference import Reference

VERSION = 1
MAX_REFERENCES = 100
_MAX_BYTES = 50 * 2**20
_FORMAT = "linework-style"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    KeyError,
    TypeError,
    ValueError,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
)


def _check_limits(unpacked_bytes: int, pixels: int) -> None:
    if unpacked_bytes > _MAX_BYTES or pixels > MAX_MEGAPIXELS * 1e6:
        raise LineworkError(
            f"a style holds at most {_MAX_BYTES >> 20} MB and {MAX_MEGAPIXELS} megapixels of references"
        )


def encode(references: tuple[Reference, ...], model: Model | None, scales_with_size: bool) -> bytes:
    header = {
        "format": _FORMAT,
        "version": VERSION,
        "references": len(references),
        "model": model is not None,
        "scales_with_size": scales_with_size,
    }
    members = {"style.json": json.dumps(header, indent=1).encode()}
    for index, reference in enumerate(references):
        Image.fromarray(255 - reference.ink).save(png := io.BytesIO(), "PNG")
        members[f"references/{index}.png"] = png.getvalue()
    if model:
        members |= {f"model/{name}.onnx": graph for name, graph in model.graphs.items()}
    _check_limits(sum(map(len, members.values())), sum(reference.ink.size for reference in references))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # undated, so that one style is always the same bytes
    return packed.getvalue()


def decode(path: Path) -> tuple[tuple[Reference, ...], Model | None, bool]:
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive)
    except LineworkError as error:
        cause = str(error)
    except PermissionError as error:
        cause = str(error.strerror)
    except (*_DAMAGE, Image.DecompressionBombError):
        cause = "damaged, or not a .style file (a reference sketch goes after -r)"
    raise LineworkError(f"{path}: {cause}")


def _unpack(archive: zipfile.ZipFile) -> tuple[tuple[Reference, ...], Model | None, bool]:
    _check_limits(sum(member.file_size for member in archive.infolist()), 0)
    header = json.loads(archive.read("style.json"))
    if header["format"] != _FORMAT:
        raise ValueError
    if header["version"] > VERSION:
        raise LineworkError(f"made by a newer linework (format version {header['version']}); upgrade to open it")
    if not 1 <= header["references"] <= MAX_REFERENCES:
        raise ValueError
    members = (archive.read(f"references/{index}.png") for index in range(header["references"]))
    drawings = [Image.open(io.BytesIO(member), formats=["PNG"]) for member in members]
    _check_limits(0, sum(drawing.width * drawing.height for drawing in drawings))
    references = tuple(Reference.of(255 - np.asarray(drawing.convert("L"))) for drawing in drawings)
    model = Model({name: archive.read(f"model/{name}.onnx") for name in GRAPHS}) if header["model"] else None
    # An ONNX tensor can name another file as its contents, under the key "location".
    if model and any(b"location" in graph for graph in model.graphs.values()):
        raise LineworkError("its model refers to other files, which a style may not do")
    return references, model, bool(header["scales_with_size"])
