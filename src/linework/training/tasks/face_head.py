"""Trains the face head, on DINOv2 features that are computed once."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import torch
from accelerate import Accelerator
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from linework.imaging.resizing import resized, warped
from linework.io.reading import pictures_in, read, walk
from linework.models.dino import Dino
from linework.models.portrait.face_head import REGION_CELLS, THIRDS, FaceHead
from linework.pipelines.portrait.faces import CLOSE_UP, CLOSE_UP_UNITS, Face
from linework.runtime.inputs import VOTE_PLANES
from linework.runtime.tiling import GRID
from linework.training.loop import Batch, TrainingTask
from linework.training.synthesis.photos import portraits
from linework.training.synthesis.photos.composites import Portrait, composite

Example = dict[str, np.ndarray]
_CELLS = CLOSE_UP // GRID
_HELD_OUT = 8  # people
_FRAMES = 150  # at most, from each clip


def portraits_in(folder: Path) -> list[list[Portrait]]:
    """Each person's photos, from `neutral/`, `smiling/` and `landmarks.json`."""
    people = []
    for name, marks in portraits.landmarks(folder).items():
        if (folder / "neutral" / name).exists():
            neutral, smiling = (read(folder / mood / name).on() for mood in ("neutral", "smiling"))
            people.append([Portrait(photo, *portraits.regions(photo, neutral, marks)) for photo in (neutral, smiling)])
    return people


def frames_of(clips: Path, count: int) -> Iterator[np.ndarray]:
    """About this many frames from each MP4 file in the folder."""
    for path in (path for path in walk(clips) if path.suffix.lower() == ".mp4"):
        film, frames = cv2.VideoCapture(str(path)), []
        while (frame := film.read()[1]) is not None:
            frames.append(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        yield from frames[:: 1 + len(frames) // count]


def backdrops(paintings: Path, clips: Path | None) -> list[np.ndarray]:
    """Paintings, and frames of clips. A film of furry animals shows what is not a human face."""
    return [*(read(path).on() for path in pictures_in(paintings)), *(frames_of(clips, _FRAMES) if clips else ())]


def true_votes(faces: list[Face]) -> np.ndarray:
    """(VOTE_PLANES, cells, cells), with a probability in place of the logit."""
    votes = np.zeros((VOTE_PLANES, _CELLS, _CELLS), np.float32)
    y, x = np.indices(votes.shape[1:]) * GRID + (GRID - 1) / 2
    for face in faces:
        unit = abs(face.down)
        way, down = (face.centre - x - 1j * y) / unit, face.down / unit
        probabilities = np.exp(-((abs(way) / max(0.6, 0.95 * GRID / unit)) ** 4))
        own = np.broadcast_arrays(probabilities, way.real, way.imag, np.log(unit / GRID), down.real, down.imag)
        votes = np.where(probabilities > votes[0], np.array(own, np.float32), votes)
    return votes


def _typical_face(dino: Dino, photos: list[Portrait]) -> Tensor:
    """For `FaceHead.typical`, from close-ups as they are and as if the faces were small."""
    middles, middle = [], slice(_CELLS // 2 - 2, _CELLS // 2 + 2)
    for index, portrait in enumerate(photos):
        close_up = warped(portrait.photo, portrait.face.window(CLOSE_UP, CLOSE_UP_UNITS), (CLOSE_UP, CLOSE_UP))
        close_up = resized(resized(close_up, 0.25), 4) if index % 3 == 0 else close_up
        picture = torch.from_numpy(close_up).to(dino.cls_token.device).permute(2, 0, 1)[None].float()
        middles.append(dino(picture, THIRDS)[0, -dino.width :, middle, middle].mean((1, 2)))
    return functional.normalize(torch.stack(middles).mean(0), dim=0)


def _examples(
    dino: Dino, photos: list[Portrait], pictures: list[np.ndarray], seeds: range, accelerator: Accelerator
) -> list[Example]:
    made = []
    for seed in track(seeds, "Compositing", transient=True):
        picture, masks, faces = composite(np.random.default_rng(seed), photos, pictures)
        with torch.no_grad(), accelerator.autocast():
            features = dino(torch.from_numpy(picture).to(accelerator.device).permute(2, 0, 1)[None].float(), THIRDS)
        small = (resized(each, REGION_CELLS / GRID).transpose(2, 0, 1) / np.float32(255) for each in (picture, masks))
        planes = dict(zip(("picture", "masks"), small, strict=True))
        made.append(planes | {"features": features[0].half().cpu().numpy(), "votes": true_votes(faces)})
    return made


class FaceHeadTask(TrainingTask):
    def __init__(self, training: list[Example], validation: list[Example]) -> None:
        super().__init__()
        self.head, self._examples = FaceHead(len(training[0]["features"]) // THIRDS), (training, validation)

    def example(self, number: int, validation: bool) -> Example:
        rng, examples = np.random.default_rng(number), self._examples[validation]
        example = examples[number % len(examples)]
        # Everyday faces differ from studio ones in ways that no staging covers, so no few features may decide.
        kept = (rng.random(len(example["features"])) > 0.3 * (not validation)).astype(np.float32)
        return example | {"kept": (kept / kept.mean())[:, None, None]}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        (votes, regions), true = self.head(batch["features"] * batch["kept"]), batch["votes"]
        entropy, probabilities = functional.binary_cross_entropy_with_logits, true[:, :1]
        share = probabilities / (probabilities.sum((2, 3), keepdim=True) + 3).sqrt()  # so that small faces count too
        return {
            "face": 10 * entropy(votes[:, :1], probabilities, 1 + 6 * share),
            "place": ((votes[:, :VOTE_PLANES] - true)[:, 1:].abs() * share).sum() / (share.sum() + 1),
            "regions": 2 * entropy(regions, batch["masks"]),
        }

    def preview(self, batch: Batch) -> Tensor:
        """The picture, and the true and found regions and face probabilities."""
        votes, regions = self.head(batch["features"].float())
        probabilities = (each[:, :1].expand(-1, 3, -1, -1) for each in (batch["votes"], votes.sigmoid()))
        large = (functional.interpolate(each, scale_factor=REGION_CELLS) for each in probabilities)
        return torch.cat([batch["picture"], batch["masks"], regions.sigmoid(), *large], dim=3)


def task_for(
    dino: Dino, people: list[list[Portrait]], pictures: list[np.ndarray], composites: int, accelerator: Accelerator
) -> FaceHeadTask:
    """The first few people appear only in the validation composites."""
    held = min(_HELD_OUT, len(people) // 2)
    seen, unseen, every_third = ([*chain(*some)] for some in (people[held:], people[:held], people[held::3]))
    last = composites + min(composites, FaceHeadTask.validation_examples)
    task = FaceHeadTask(
        _examples(dino, seen, pictures, range(composites), accelerator),
        _examples(dino, unseen, pictures, range(composites, last), accelerator),
    )
    task.head.typical.copy_(_typical_face(dino, every_third))
    return task
