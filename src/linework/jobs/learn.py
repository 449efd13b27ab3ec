"""Learns a style from an artist's pairs, and keeps it only if it beats their sketches used as references."""

import hashlib
import math
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from linework.errors import LineworkError
from linework.evaluation.metrics import drawn_or_blank, page
from linework.extractor import Extractor
from linework.imaging.resizing import resized, size_of
from linework.io.atomic import refuse_existing
from linework.io.raster import write
from linework.io.reading import read
from linework.jobs.planning import refuse_inputs
from linework.jobs.sampler import contact_sheet
from linework.models.perceptual import Lpips, shared_lpips
from linework.page import MAX_MEGAPIXELS
from linework.runtime.kinds import PEN_KEYS
from linework.runtime.model import Device, Model
from linework.style.cleaning import clean
from linework.style.reference import Reference
from linework.style.style import Style
from linework.training.data.pairs import Files, Pair, Say, manageable, pairs_in, read_pairs
from linework.training.finetuning import FEWEST, MOST, Clock, FineTuningConfig, learn_freehand
from linework.training.loop import Report, accelerator_for
from linework.training.portrait.config import PortraitSettings
from linework.training.portrait.finetuning import learn_portrait

_HOLD_FROM, _MOST_SCORED = 8, 6
_REFERENCES = 3


@dataclass(frozen=True)
class LearningMethod:
    learn: Callable[[FineTuningConfig], Model]
    minutes: float  # the default limit
    steps_a_minute: int  # about what two cores manage; a faster machine ends sooner
    finishing: float  # seconds to set aside for starting, exporting and saving
    settings: object = None  # whatever else decides the result

    def steps(self, minutes: float | None = None) -> int:
        return round((minutes or self.minutes) * self.steps_a_minute)


FREEHAND = LearningMethod(learn_freehand, minutes=5, steps_a_minute=200, finishing=45)


def portrait_method(settings: PortraitSettings) -> LearningMethod:
    fit = partial(learn_portrait, settings)
    return LearningMethod(fit, minutes=15, steps_a_minute=60, finishing=120, settings=settings)


@dataclass(frozen=True)
class Trial:
    style: Style
    drawings: list[np.ndarray]
    lpips: float


@dataclass(frozen=True)
class Result:
    before: float  # LPIPS, with the sketches as references
    after: float
    scored: int  # pairs
    were_held_back: bool
    editable: bool  # such a style is kept even if it is no better

    @property
    def is_better(self) -> bool:
        return self.after < self.before

    def in_words(self) -> str:
        if not self.is_better:
            kept = "but is kept since only it can be edited" if self.editable else "so the style keeps those"
            return f"No better: learning did not beat the starting point, your sketches as references, {kept}."
        gain = 1 - self.after / self.before
        nearer = f"{gain:.0%} nearer" if gain >= 0.01 else "only just nearer"
        if self.were_held_back:
            return f"Better: on {self.scored} pairs that it did not learn from, its drawings are {nearer} to yours."
        caution = f"With {_HOLD_FROM} pairs or more, some are kept back for a fairer test"
        return f"Better: on the pairs that it learned from, its drawings are {nearer} to yours. {caution}."


def held_back(count: int) -> list[int]:
    """Which pairs are kept back for scoring: evenly spread, about one in eight."""
    kept = 0 if count < _HOLD_FROM else min(max(2, count // 8), _MOST_SCORED)
    return [(2 * index + 1) * count // (2 * kept) for index in range(kept)]


def _check_count(folder: Path, count: int) -> None:
    if not FEWEST <= count <= MOST:
        advice = "; for more, use linework train" if count > MOST else ""
        raise LineworkError(f"{folder}: learning takes {FEWEST} to {MOST} usable pairs, not {count}{advice}")


def _starting_style(pairs: list[Pair]) -> Style:
    chosen = sorted(pairs, key=lambda pair: -pair.likeness)[:_REFERENCES]
    inks = [clean(read(pair.files[1]), any_shading=True) for pair in chosen]
    references = []
    for pair, ink in zip(chosen, inks, strict=True):
        # At its picture's size, which is the size that the artist's other pictures will have.
        zoom = min(pair.size / size_of(ink.shape), (MAX_MEGAPIXELS * 1e6 / _REFERENCES / ink.size) ** 0.5 * 0.99)
        references.append(Reference.of(resized(ink, zoom)))
    return Style(tuple(references))


def _trial(style: Style, pairs: list[Pair], lpips: Lpips) -> Trial:
    extractor = Extractor(style)
    drawings = [manageable(drawn_or_blank(extractor, read(pair.files[0]).to_draw())) for pair in pairs]
    distances = (lpips.to(page(255 - pair.ink), [page(ours)])[0] for ours, pair in zip(drawings, pairs, strict=True))
    return Trial(style, drawings, fmean(distances))


def _learned_trial(model: Model, pairs: list[Pair], lpips: Lpips) -> Trial:
    """Firmed strokes look better than LPIPS can see, so they stay unless they score clearly worse."""
    trial = _trial(Style((), model), pairs, lpips)
    if not model.descriptor.firming_optional or not model.config.keys() & PEN_KEYS:
        return trial
    plain = replace(model, config={name: value for name, value in model.config.items() if name not in PEN_KEYS})
    other = _trial(Style((), plain), pairs, lpips)
    return other if other.lpips < 0.95 * trial.lpips else trial


def _run_folder(output: Path, files: list[Files], *settings: object) -> Path:
    """Named for all that decides the result, so that only the same job resumes from it."""
    digest = hashlib.sha256(repr(settings).encode())
    for path in (path for pair in files for path in pair):
        digest.update(path.read_bytes())
    return output.with_name(f"{output.stem}-run-{digest.hexdigest()[:12]}")


def learn(
    folder: Path,
    output: Path,
    say: Say,
    method: LearningMethod = FREEHAND,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    device: Device = "auto",
    report: Report | None = None,
) -> Result:
    """Writes the style, and NAME-preview.png beside it. Given `steps`, it takes however long they take."""
    clock = Clock(math.inf if steps else 60 * (minutes or method.minutes))
    if output.suffix.lower() != ".style" or output.is_dir():
        raise LineworkError(f"{output}: the output must be a file named NAME.style")
    preview, files = output.with_name(f"{output.stem}-preview.png"), pairs_in(folder, say)
    refuse_inputs([output, preview], [path for pair in files for path in pair])
    for path in () if overwrite else (output, preview):
        refuse_existing(path)
    _check_count(folder, len(files))
    pairs = read_pairs(files, say, lambda pair: pair)
    _check_count(folder, len(pairs))
    held = held_back(len(pairs))
    training = [pair for index, pair in enumerate(pairs) if index not in held]
    scored = [pairs[index] for index in held] or training[:_MOST_SCORED]
    unheld = f"the pairs learned from (none is kept back below {_HOLD_FROM})"
    where = f"{len(scored)} pairs kept back" if held else unheld

    accelerator = accelerator_for(device)
    with clock.stopped():  # it may be a download
        lpips = shared_lpips(accelerator.device)
    began = time.monotonic()
    before = _trial(_starting_style(training), scored, lpips)
    say(f"before: LPIPS {before.lpips:.3f} on {where}")
    clock.set_aside(method.finishing + 2 * (time.monotonic() - began))  # two more trials may follow

    steps = steps or method.steps(minutes)
    run = _run_folder(output, files, method.settings, steps, seed)
    model = method.learn(FineTuningConfig(training, scored, run, steps, clock, seed, accelerator, say, report))
    after = _learned_trial(model, scored, lpips)
    say(f"after: LPIPS {after.lpips:.3f} ({after.lpips / max(before.lpips, 1e-6) - 1:+.0%})")
    result = Result(before.lpips, after.lpips, len(scored), bool(held), model.descriptor.editable)
    say(result.in_words())
    (after if result.is_better or result.editable else before).style.save(output, overwrite)
    rows = zip(scored, before.drawings, after.drawings, strict=True)
    panels = [[Image.fromarray(each) for each in (pair.colour, old, new, 255 - pair.ink)] for pair, old, new in rows]
    write(contact_sheet(panels, ("picture", "before", "after", "the artist's")), preview, overwrite)
    shutil.rmtree(run)
    say(f"wrote {output} and {preview}")
    return result
