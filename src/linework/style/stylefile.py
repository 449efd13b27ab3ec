"""The `.style` format: a ZIP archive of JSON, PNG and ONNX. See docs/styles.md."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from linework.errors import LineworkError
from linework.page import MAX_MEGAPIXELS
from linework.runtime.kinds import KINDS, PEN_KEYS
from linework.runtime.model import Model
from linework.style.reference import Reference

VERSION = 4
MAX_REFERENCES = 100
_MAX_BYTES = 50 * 2**20
_FORMAT = "linework-style"
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError, OSError, RuntimeError)


def _check_limits(archive: zipfile.ZipFile, pixels: int) -> None:
    # Only a generator's weights are compressed, and never to less than half.
    members = ((each, 2 if each.filename.endswith(".safetensors") else 1) for each in archive.infolist())
    sizes = (max(each.compress_size, each.file_size // ratio) for each, ratio in members)
    if sum(sizes) > _MAX_BYTES or pixels > MAX_MEGAPIXELS * 1e6:
        limits = f"{_MAX_BYTES >> 20} MB and {MAX_MEGAPIXELS} megapixels"
        raise LineworkError(f"a style holds at most {limits} of references")


def encode(references: tuple[Reference, ...], model: Model | None, scales_with_size: bool) -> bytes:
    header: dict[str, Any] = {"format": _FORMAT, "version": VERSION, "references": len(references)}
    header |= {"model": model and {"kind": model.kind, **model.config}, "scales_with_size": scales_with_size}
    members = {"style.json": json.dumps(header, indent=1).encode()}
    for index, reference in enumerate(references):
        Image.fromarray(255 - reference.ink).save(png := io.BytesIO(), "PNG")
        members[f"references/{index}.png"] = png.getvalue()
    if model:
        members |= {f"model/{name}.onnx": graph for name, graph in model.graphs.items()}
        members |= {f"model/{name}.safetensors": tensors for name, tensors in model.tensors.items()}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            method = zipfile.ZIP_DEFLATED if name.endswith(".safetensors") else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, method)  # undated, so one style is always the same bytes
        _check_limits(archive, sum(reference.ink.size for reference in references))
    return packed.getvalue()


def decode(path: Path) -> tuple[tuple[Reference, ...], Model | None, bool]:
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive)
    except LineworkError as error:
        cause = str(error)
    except PermissionError as error:
        cause = str(error.strerror)
    except (*_DAMAGE, SyntaxError, Image.DecompressionBombError):
        cause = "damaged, or not a .style file (a reference sketch goes after -r)"
    raise LineworkError(f"{path}: {cause}")


def _unpack(archive: zipfile.ZipFile) -> tuple[tuple[Reference, ...], Model | None, bool]:
    _check_limits(archive, 0)
    header = json.loads(archive.read("style.json"))
    if header["format"] != _FORMAT:
        raise ValueError
    if header["version"] > VERSION:
        raise LineworkError(f"made by a newer linework (format version {header['version']}); upgrade to open it")
    if header["version"] == 1:
        header["model"] = {"kind": "traced"} if header["model"] else None
    model = _model(archive, header["model"]) if header["model"] else None
    allowed = range(1, MAX_REFERENCES + 1) if not model or model.descriptor.takes_references else (0,)
    if header["references"] not in allowed:
        raise ValueError
    members = (archive.read(f"references/{index}.png") for index in range(header["references"]))
    drawings = [Image.open(io.BytesIO(member), formats=["PNG"]) for member in members]
    _check_limits(archive, sum(drawing.width * drawing.height for drawing in drawings))
    references = tuple(Reference.of(255 - np.asarray(drawing.convert("L"))) for drawing in drawings)
    return references, model, bool(header["scales_with_size"])


def _model(archive: zipfile.ZipFile, header: dict[str, Any]) -> Model:
    kind = KINDS[header["kind"]]
    config = {name: float(header[name]) for name in (*kind.config, *filter(header.__contains__, PEN_KEYS))}
    if not all(1e-3 < value < 1e6 for value in config.values()):
        raise ValueError
    names = (*kind.graphs, *(name for name in kind.optional_graphs if f"model/{name}.onnx" in archive.namelist()))
    graphs = {name: archive.read(f"model/{name}.onnx") for name in names}
    # An ONNX tensor can name another file as its contents, under the key "location".
    if any(b"location" in graph for graph in graphs.values()):
        raise LineworkError("its model refers to other files, which a style may not do")
    tensors = {name: archive.read(f"model/{name}.safetensors") for name in kind.tensors}
    return Model(graphs, header["kind"], config, tensors)
