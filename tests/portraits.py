"""Cartoon faces, a stand-in face detector that goes by their colours, and tiny priors."""

import argparse
import json

import cv2
import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file

from linework.pipelines.portrait.faces import Face
from linework.runtime.tiling import GRID

BLUE, RED = (0, 0, 255), (255, 0, 0)  # of the eyes and the mouth


def cartoon_faces(faces, shape, fence=()):
    """A photo and its drawing. The artist leaves out the fence, whose posts stand at the given columns."""
    photo, lines = np.full((*shape, 3), (150, 170, 150), np.uint8), np.full(shape, 255, np.uint8)
    for left in fence:
        photo[:, left : left + 12] = (105, 130, 105)
    for face in faces:
        for way, radius, colour in (
            (0, 1.4, (225, 185, 150)),
            (-0.5 + 0.5j, 0.2, BLUE),
            (-0.5 - 0.5j, 0.2, BLUE),
            (0.5, 0.25, RED),
        ):
            spot = (face.centre + way * face.down) * 16
            circle = (round(spot.real), round(spot.imag)), round(16 * radius * abs(face.down))
            cv2.circle(photo, *circle, colour, -1, cv2.LINE_AA, 4)
            cv2.circle(lines, *circle, 0, 2, cv2.LINE_AA, 4)
    return Image.fromarray(photo), Image.fromarray(lines)


def portrait_pair(seed, fenced=True):
    rng = np.random.default_rng(seed)
    face = Face(complex(*rng.uniform(90, 110, 2)), 45j * np.exp(complex(*rng.normal(0, 0.1, 2))))
    return cartoon_faces([face], (200, 200), fence=rng.integers(20, size=2) + np.array([5, 165]) if fenced else ())


def look_by_colour(self, picture):
    """In place of `FaceDetector._look`: each cell votes for the face that the blue and red within its reach make."""
    red, green, blue = picture.float().unbind(2)
    y, x = (torch.ones_like(red).cumsum(axis) - 1 for axis in (0, 1))

    def cells(plane):
        return torch.nn.functional.avg_pool2d(plane[None, None], GRID)

    def middle(mark):
        total = mark.sum() + 1e-3
        return (mark * x).sum() / total, (mark * y).sum() / total

    marks = [((ours - others - green - 120) / 60).clamp(0, 1) for ours, others in ((blue, red), (red, blue))]
    (ex, ey), (mx, my) = map(middle, marks)
    unit = ((mx - ex) ** 2 + (my - ey) ** 2).sqrt() + 1e-3
    right, down = ((ex + mx) / 2 - cells(x)) / unit, ((ey + my) / 2 - cells(y)) / unit
    logit = torch.where(marks[0].sum() * marks[1].sum() > 0, 3 - 2 * (right**2 + down**2), -9.0)
    votes = [logit, right, down, *(0 * logit + value for value in ((unit / GRID).log(), mx - ex, my - ey))]
    votes += [logit.sigmoid()] * 2
    near = 2 - (right**2 + down**2).sqrt()
    return torch.cat(votes, dim=1), torch.cat([near - 1, near, near - 1.3], dim=1) * 9


def tiny_dino(folder, width=12):
    """In the hub's layout."""
    shapes = {"cls_token": (1, 1, width), "mask_token": (1, width), "position_embeddings": (1, 17, width)}
    shapes |= {"patch_embeddings.projection.weight": (width, 3, 14, 14), "patch_embeddings.projection.bias": (width,)}
    shapes = {f"embeddings.{name}": shape for name, shape in shapes.items()}
    square = [f"attention.{name}" for name in ("attention.query", "attention.key", "attention.value", "output.dense")]
    block = dict.fromkeys(square, (width, width)) | {"norm1": (width,), "norm2": (width,)}
    block |= {"mlp.fc1": (4 * width, width), "mlp.fc2": (width, 4 * width)}
    for layer in (f"encoder.layer.{index}" for index in range(3)):
        shapes |= {f"{layer}.layer_scale{number}.lambda1": (width,) for number in (1, 2)}
        for name, shape in block.items():
            shapes |= {f"{layer}.{name}.weight": shape, f"{layer}.{name}.bias": shape[:1]}
    folder.mkdir()
    torch.manual_seed(0)
    save_file({name: 0.1 * torch.randn(shape) for name, shape in shapes.items()}, folder / "model.safetensors")
    config = {"hidden_size": width, "num_hidden_layers": 3, "num_attention_heads": 2, "image_size": 56}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def stylegan_checkpoint(path, channels, latent=512, **others):
    """Random weights in rosinality's layout, written out key by key."""
    torch.manual_seed(0)
    shapes = {"input.input": (1, channels[0], 4, 4)}
    for index in range(1, 9):
        shapes |= {f"style.{index}.weight": (latent, latent), f"style.{index}.bias": (latent,)}

    def conv(name, inputs, outputs, kernel):
        shapes[f"{name}.conv.weight"] = (1, outputs, inputs, kernel, kernel)
        shapes.update({f"{name}.conv.modulation.weight": (inputs, latent), f"{name}.conv.modulation.bias": (inputs,)})
        extras = {"noise.weight": (1,), "activate.bias": (outputs,)} if kernel == 3 else {"bias": (1, 3, 1, 1)}
        shapes.update({f"{name}.{key}": shape for key, shape in extras.items()})

    conv("conv1", channels[0], channels[0], 3)
    conv("to_rgb1", channels[0], 3, 1)
    shapes["noises.noise_0"] = (1, 1, 4, 4)
    for level, (coarse, fine) in enumerate(zip(channels, channels[1:], strict=False)):  # noqa: RUF007
        conv(f"convs.{2 * level}", coarse, fine, 3)
        conv(f"convs.{2 * level + 1}", fine, fine, 3)
        conv(f"to_rgbs.{level}", fine, 3, 1)
        shapes |= dict.fromkeys((f"convs.{2 * level}.conv.blur.kernel", f"to_rgbs.{level}.upsample.kernel"), (4, 4))
        shapes |= {f"noises.noise_{2 * level + step}": (1, 1, 8 << level, 8 << level) for step in (1, 2)}
    weights = {name: torch.randn(shape) * (0.15 if "rgb" in name else 1) for name, shape in shapes.items()}
    torch.save({"g_ema": weights, "args": argparse.Namespace(size=2 << len(channels)), **others}, path)
    return path
