"""A whole portrait style: find the faces, encode them, train the fusion modules, pack the result."""

import hashlib
from contextlib import nullcontext
from dataclasses import asdict

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from safetensors.torch import load_file, save

from linework.errors import LineworkError
from linework.imaging.lines.firming import even_pen
from linework.io.atomic import atomic
from linework.models.dino import Dino
from linework.models.portrait.face_head import FaceHead
from linework.models.portrait.priors import DinoPrior, Prior, StyleGanPrior
from linework.pipelines.portrait.windows import Framing
from linework.runtime.inputs import context_thumbnail
from linework.runtime.model import Model
from linework.training.data.pairs import Pair
from linework.training.export import detector_from
from linework.training.finetuning import FEWEST, FineTuningConfig
from linework.training.portrait import packing
from linework.training.portrait.checkpoints import read_directions, read_stylegan
from linework.training.portrait.config import Part, PortraitSettings
from linework.training.portrait.views import FaceDetector, PortraitPair, framed, framing_of, with_regions
from linework.training.tasks.portrait import PortraitTask, View

_BATCH, _RATE, _STEPS_A_VIEW = 4, 3e-3, 4


def _portrait_pairs(pairs: list[Pair], detector: FaceDetector, job: FineTuningConfig) -> list[PortraitPair]:
    found = []
    for pair in track(pairs, "Finding faces", console=Console(stderr=True), transient=True):
        if face := detector.largest(pair.colour, job.accelerator):
            found.append(PortraitPair(pair, face))
        else:
            job.say(f"leaving out {pair.files[0]}: no face found")
    return found


def _views(
    pairs: list[PortraitPair], count: int, framing: Framing, detector: FaceDetector, prior: Prior, job: FineTuningConfig
) -> list[View]:
    views = []
    for number, sample in enumerate(track(pairs, "Encoding", console=Console(stderr=True), transient=True)):
        layers = with_regions(sample, framing, detector, job.accelerator)
        for copy in range(count):
            rng = np.random.default_rng([job.seed, number, copy]) if copy else None
            cut = framed(layers, sample.face, framing, prior.side, rng)
            views.append(View(cut, _code(cut[:3], prior, job)))
    return views


def _code(picture: np.ndarray, prior: Prior, job: FineTuningConfig) -> torch.Tensor:
    """An inversion can take minutes, so it is kept for a resumed run."""
    kept = job.folder / f"{hashlib.sha256(picture.tobytes()).hexdigest()[:24]}.safetensors"
    if kept.exists():
        return load_file(kept)["code"]
    with torch.no_grad(), job.accelerator.autocast():
        code = prior.encode(torch.from_numpy(picture)[None].to(job.accelerator.device).float())[0].cpu()
    if isinstance(prior, StyleGanPrior):
        with atomic(kept) as file:
            file.write(save({"code": code}))
        return code
    return code.half()


def learn_portrait(settings: PortraitSettings, job: FineTuningConfig) -> Model:
    device = job.accelerator.device
    synthesis = read_stylegan(settings.prior) if settings.prior and settings.is_stylegan else None
    directions = read_directions(settings.directions, synthesis) if settings.directions and synthesis else {}
    with job.clock.stopped():  # it may be a download
        dino = Dino.load(None if synthesis else settings.prior)
    detector = FaceDetector(dino, FaceHead.shipped(dino.width)).to(device)
    training = _portrait_pairs(job.training, detector, job)
    if len(training) < FEWEST:
        raise LineworkError(f"a portrait style needs {FEWEST} pairs with a face, and only {len(training)} have one")
    watched = [each for each in training if any(each.pair is pair for pair in job.validation)]
    validation = watched or _portrait_pairs(job.validation, detector, job) or training
    framing = framing_of(training, like_ffhq=bool(synthesis))

    prior: Prior
    if synthesis:  # train on the quantised weights that the style will store
        prior = StyleGanPrior(packing.as_stored(synthesis, settings), settings.inversion_steps)
    else:
        thumbnails = torch.from_numpy(np.stack([context_thumbnail(each.pair.colour) for each in training]))
        prior = DinoPrior(dino, *detector_from(Model.shipped()), thumbnails, blind=not settings.has(Part.PRIOR))
    prior.to(device)
    count = max(1, min(prior.views, job.steps // _STEPS_A_VIEW) // len(training))
    # Inverting at full size can take hours, and would leave no time to learn.
    with job.clock.stopped() if synthesis else nullcontext():
        views = [_views(some, n, framing, detector, prior, job) for some, n in ((training, count), (validation, 1))]

    torch.manual_seed(job.seed)
    with job.clock.stopped():  # CLIP may be a download
        task = PortraitTask(views[0], views[1], prior, settings, device, job.seed)
    job.fit(task, _BATCH, prior.crop, _RATE)
    zoom = prior.side / framing.units / float(np.median([abs(each.face.down) for each in training[:16]]))
    pen = {} if synthesis else even_pen([each.pair.ink for each in training[:16]], zoom)
    return packing.model(detector, prior, task.sketcher, settings, asdict(framing) | pen, directions)
