"""Runs the whole StyleGAN2 path on a small generator fitted to the London faces, as no pretrained one is at hand."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

import linework
from linework.models.portrait.stylegan import Synthesis
from linework.pipelines.portrait.windows import Framing
from linework.training.config import Schedule
from linework.training.loop import TrainingTask, accelerator_for, fit
from linework.training.portrait.views import FFHQ_ABOVE, FFHQ_UNITS, framed
from linework.training.tasks.face_head import portraits_in

RUN = Path("runs/small-stylegan")
CHANNELS, LATENT, SIDE = (96, 96, 80, 56, 32, 16), 64, 128
SPOTS = (0.25, 0.58, 0.27), (0.15, 0.74, 0.08)
UNSEEN, PAIRS, EXAMPLES = 4, 16, 8  # people


class Fitting(TrainingTask):
    """A latent for each photo and the generator learn together, from a reconstruction loss (Bojanowski et al.)."""

    validation_examples, longest_step = 16, None

    def __init__(self, faces: np.ndarray) -> None:
        super().__init__()
        self.synthesis, self._faces = Synthesis(CHANNELS, LATENT), faces / np.float32(127.5) - 1
        # The photos' principal components are a head start, and put like faces near each other.
        left, _, _ = torch.pca_lowrank(torch.from_numpy(self._faces[..., ::2, ::2]).flatten(1), LATENT)
        self.latents = nn.Parameter(0.5 * left * len(faces) ** 0.5)
        self.latents.data[:, -1] = torch.tensor([-1.5, 1.5]).repeat(len(faces) // 2)  # they come neutral, then smiling
        # A smile is a few pixels of a portrait, so the face counts for more, and the mouth for most.
        y, x = np.indices((SIDE, SIDE), np.float32) / SIDE
        bumps = (np.exp(-(((x - 0.5) / wide) ** 2 + ((y - low) / tall) ** 2)) for wide, low, tall in SPOTS)
        self.register_buffer("weight", torch.from_numpy(0.5 + 2 * next(bumps) + 10 * next(bumps)))
        for layer in (self.synthesis.to_rgb1, *self.synthesis.to_rgbs):
            layer.conv.weight.data *= 0.1

    def optimisers(self):
        groups = [{"params": self.synthesis.parameters()}, {"params": [self.latents], "share": 0.3}]
        return [torch.optim.Adam(groups, betas=(0.8, 0.99), fused=True)]

    def example(self, number, validation):
        rng = np.random.default_rng(number)
        index = rng.integers(len(self._faces))
        # Noise on the latent makes the space between the photos hold faces too.
        noise = rng.normal(0, 0.2 * (not validation), (1, LATENT)).astype(np.float32)
        return {"face": self._faces[index], "index": np.array(index), "noise": noise}

    def _made(self, batch):
        w = 0.5 * LATENT**0.5 * functional.normalize(self.latents[batch["index"]])[:, None] + batch["noise"]
        return self.synthesis(w.expand(-1, self.synthesis.rows, -1))[1]

    def forward(self, batch):
        miss = self._made(batch) - batch["face"]
        miss = miss * self.weight
        return {
            "pixel": miss.abs().mean(),
            "edges": 2 * sum(miss.diff(dim=axis).square().mean() ** 0.5 for axis in (2, 3)),
        }

    def preview(self, batch):
        return (torch.cat([batch["face"], self._made(batch)], dim=3) + 1) / 2


def _fit_generator(london: Path, checkpoint: Path) -> None:
    framing = Framing(FFHQ_UNITS, FFHQ_ABOVE, SIDE)
    studio_portraits = [portrait for person in portraits_in(london)[UNSEEN:] for portrait in person]
    faces = np.stack([framed(np.dstack([s.photo, s.masks]), s.face, framing, SIDE, None)[:3] for s in studio_portraits])
    torch.manual_seed(0)
    task = Fitting(np.concatenate([faces, faces[..., ::-1]]))
    fit(task, Schedule(900, 8, SIDE, 0.03), accelerator_for("auto"), RUN / "fitting.pt")
    weights = task.synthesis.cpu().state_dict()
    mean = weights.pop("latent_avg")
    torch.save({"g_ema": weights, "latent_avg": mean, "args": argparse.Namespace(size=SIDE)}, checkpoint)


def _linework(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "linework", *map(str, arguments), "--overwrite"], check=True)


def whole_path(data: Path) -> None:
    """The 'artist' is the built-in ink style, widened. Look at the pictures that this leaves in RUN."""
    london, checkpoint, style = data / "open/faces/london", RUN / "generator.pt", RUN / "small.style"
    names = sorted(path.name for path in (london / "neutral").glob("*.jpg"))
    if not checkpoint.exists():
        _fit_generator(london, checkpoint)
    for folder in ("pairs/color", "pairs/sketch", "neutral", "smiling"):
        (RUN / folder).mkdir(parents=True, exist_ok=True)
    for index, name in enumerate(names[UNSEEN : UNSEEN + PAIRS]):
        photo = shutil.copyfile(london / ("neutral", "smiling")[index % 2] / name, RUN / "pairs/color" / name)
        linework.extract(photo, style="ink", width=2, detail=0.35).save(
            (RUN / "pairs/sketch" / name).with_suffix(".png")
        )
    for mood, name in ((mood, name) for mood in ("neutral", "smiling") for name in names[-EXAMPLES:]):
        shutil.copyfile(london / mood / name, RUN / mood / name)
    if not style.exists():
        _linework(
            "learn",
            RUN / "pairs",
            "--portrait",
            "--prior",
            checkpoint,
            "--inversion-steps",
            80,
            "--steps",
            250,
            "-o",
            style,
        )
    direction = ["--from", RUN / "neutral", "--to", RUN / "smiling", "--save-direction", RUN / "smile.safetensors"]
    for name in names[:2]:
        outputs = ["-o", RUN / f"{name[:-4]}-sweep.png", "--reconstruction", RUN / f"{name[:-4]}-inverted.png"]
        _linework("edit", london / "neutral" / name, "-s", style, *direction, "--amount", 1.5, "--sweep", 4, *outputs)
        direction = ["--directions", RUN / "smile.safetensors", "--smile", 1.5]
        photo, made, _ = np.hsplit(np.asarray(Image.open(outputs[-1])) / 255, 3)
        print(f"unseen {name}: inverted at {-10 * np.log10(np.square(photo - made).mean()):.1f} dB")
