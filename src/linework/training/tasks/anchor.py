"""The last stage: joint training, with the line detector held to an earlier snapshot's answers on outlined paintings.

Long training on lineless art and portraits teaches the detector to outline every colour boundary. Artists who draw
outlines leave many boundaries bare, and the snapshot still does too.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linework.errors import LineworkError
from linework.io.atomic import atomic
from linework.io.reading import pictures_in, read
from linework.runtime.inputs import context_thumbnail
from linework.training.data.pairs import manageable
from linework.training.loop import CHECKPOINT_VERSION, Batch, Report, load_checkpoint
from linework.training.synthesis.crops import any_detail
from linework.training.tasks.detector import DetectorTask
from linework.training.tasks.renderer import JointTask

_SNAPSHOT_AT = 0.65  # of the detector's stage
_LINE_CONTRAST, _OUTLINED_SHARE = 60, 0.65
_PREFIX = "painting_"  # of the detector's inputs for the painting, in a batch


def _is_outlined(picture: np.ndarray) -> bool:
    """Whether most of its strong edges lie beside a thin dark line."""
    edges, grey = cv2.Canny(picture, 100, 200) > 0, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    lines = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((7, 7), np.uint8))
    beside_line = cv2.dilate(lines, np.ones((5, 5), np.uint8)) > _LINE_CONTRAST
    return bool(beside_line[edges].sum() > _OUTLINED_SHARE * edges.sum())


def outlined_paintings(folder: Path, crop: int) -> list[np.ndarray]:
    pictures = (manageable(read(path).on()) for path in pictures_in(folder))
    if not (outlined := [each for each in pictures if min(each.shape[:2]) >= crop and _is_outlined(each)]):
        raise LineworkError(f"{folder}: no picture has dark outlines and is at least {crop} px each way")
    return outlined


def snapshot_saver(detection: DetectorTask, path: Path) -> Report:
    """A report for `fit`, which saves the detector once, part of the way through its stage."""

    def save(progress: float) -> None:
        if progress >= _SNAPSHOT_AT and not path.exists():
            with atomic(path) as file:
                torch.save({"version": CHECKPOINT_VERSION, "lesson": detection.state_dict()}, file)

    return save


class AnchorTask(JointTask):
    def __init__(self, joint: JointTask, snapshot: Path, paintings: list[np.ndarray], seed: tuple[int, ...]) -> None:
        super().__init__(joint.detection, joint.rendering, joint.crop)
        self.snapshot = DetectorTask(*joint.rendering.streams, joint.crop).requires_grad_(False)
        self.snapshot.load_state_dict(load_checkpoint(snapshot)["lesson"])
        self._paintings, self._seed = [(each, context_thumbnail(each)) for each in paintings], seed

    def example(self, number: int, validation: bool) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([*self._seed, 2 + validation, number])
        painting, thumbnail = self._paintings[rng.integers(len(self._paintings))]
        top, left = rng.integers(np.subtract(painting.shape[:2], self.crop - 1))
        inputs = {
            "picture": painting[top : top + self.crop, left : left + self.crop],
            "thumbnail": thumbnail,
            "context_noise": np.zeros((), np.float32),
            "controls": np.array([any_detail(rng), rng.random()], np.float32),
        }
        return super().example(number, validation) | {_PREFIX + key: value for key, value in inputs.items()}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        paintings = {key.removeprefix(_PREFIX): value for key, value in batch.items() if key.startswith(_PREFIX)}
        ours, earlier = self.detection.find(paintings), self.snapshot.find(paintings)
        # Cross-entropy less the snapshot's own entropy: the KL divergence, which is 0 where the two agree.
        entropy, target = functional.binary_cross_entropy_with_logits, earlier.sigmoid()
        return super().forward(batch) | {"anchor": 9 * (entropy(ours, target) - entropy(earlier, target))}
