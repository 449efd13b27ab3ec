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
from linework.imaging.firming import even_pen
from linework.io.atomic import atomic
from linework.models.dino import Dino
from linework.models.portrait.face_head import FaceHead
from linework.models.portrait.priors import DinoPrior, Prior, StyleGanPrior
from linework.runtime.model import Model
from linework.runtime.thumbnail import survey
from linework.training.data.pairs import Pair
from linework.training.finetuning import FEWEST, Apprenticeship
from linework.training.portrait import packing
from linework.training.portrait.checkpoints import read_directions, read_stylegan
from linework.training.portrait.config import Part, PortraitSettings
from linework.training.portrait.views import FaceFinder, Framing, Sitting, framed, with_regions
from linework.training.tasks.portrait import PortraitLesson, View

_BATCH, _RATE, _STEPS_A_VIEW = 4, 3e-3, 4


def _sittings(pairs: list[Pair], finder: FaceFinder, work: Apprenticeship) -> list[Sitting]:
    found = []
    for pair in track(pairs, "Finding faces", console=Console(stderr=True), transient=True):
        if face := finder.largest(pair.colour, work.accelerator):
            found.append(Sitting(pair, face))
        else:
            work.say(f"leaving out {pair.files[0]}: no face found")
    return found


def _views(
    sittings: list[Sitting], copies: int, framing: Framing, finder: FaceFinder, prior: Prior, work: Apprenticeship
) -> list[View]:
    views = []
    for number, sitting in enumerate(track(sittings, "Encoding", console=Console(stderr=True), transient=True)):
        layers = with_regions(sitting, framing, finder, work.accelerator)
        for copy in range(copies):
            cut = framed(
                layers,
                sitting.face,
                framing,
                prior.side,
                np.random.default_rng([work.seed, number, copy]) if copy else None,
            )
            views.append(View(cut, _code(cut[:3], prior, work)))
    return views


def _code(picture: np.ndarray, prior: Prior, work: Apprenticeship) -> torch.Tensor:
    """An inversion can take minutes, so it is kept for a resumed run."""
    kept = work.folder / f"{hashlib.sha256(picture.tobytes()).hexdigest()[:24]}.safetensors"
    if kept.exists():
        return load_file(kept)["code"]
    with torch.no_grad(), work.accelerator.autocast():
        code = prior.encode(torch.from_numpy(picture)[None].to(work.accelerator.device).float())[0].cpu()
    if isinstance(prior, StyleGanPrior):
        with atomic(kept) as file:
            file.write(save({"code": code}))
        return code
    return code.half()


def learn_portrait(settings: PortraitSettings, work: Apprenticeship) -> Model:
    device = work.accelerator.device
    synthesis = read_stylegan(settings.prior) if settings.prior and settings.is_stylegan else None
    directions = read_directions(settings.directions, synthesis) if settings.directions and synthesis else {}
    with work.clock.stopped():  # it may be a download
        dino = Dino.load(None if synthesis else settings.prior)
    finder = FaceFinder(dino, FaceHead.shipped(dino.width)).to(device)
    training = _sittings(work.training, finder, work)
    if len(training) < FEWEST:
        raise LineworkError(f"a portrait style needs {FEWEST} pairs with a face, and only {len(training)} have one")
    watched = [each for each in training if any(each.pair is pair for pair in work.validation)]
    validation = watched or _sittings(work.validation, finder, work) or training
    framing = Framing.of(training, like_ffhq=bool(synthesis))

    prior: Prior
    if synthesis:  # it learns on the very weights that the style will hold
        prior = StyleGanPrior(packing.as_stored(synthesis, settings), settings.inversion_steps)
    else:
        surveys = torch.from_numpy(np.stack([survey(each.pair.colour) for each in training]))
        prior = DinoPrior(dino, surveys, blind=not settings.has(Part.PRIOR))
    prior.to(device)
    copies = max(1, min(prior.views, work.steps // _STEPS_A_VIEW) // len(training))
    # Inverting at full size can take hours, and would leave no time to learn.
    with work.clock.stopped() if synthesis else nullcontext():
        views = [_views(some, n, framing, finder, prior, work) for some, n in ((training, copies), (validation, 1))]

    torch.manual_seed(work.seed)
    with work.clock.stopped():  # CLIP may be a download
        lesson = PortraitLesson(views[0], views[1], prior, settings, device, work.seed)
    work.fit(lesson, _BATCH, prior.crop, _RATE)
    zoom = prior.side / framing.units / float(np.median([abs(each.face.down) for each in training[:16]]))
    pen = {} if synthesis else even_pen([each.pair.ink for each in training[:16]], zoom)
    return packing.model(finder, prior, lesson.sketcher, settings, asdict(framing) | pen, directions)
