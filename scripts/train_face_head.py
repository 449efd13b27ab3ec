"""Trains the face finder's head: python scripts/train_face_head.py DATA/open runs/faces

Copy RUN/face_head.safetensors to src/linework/models/portrait to ship it. Needs the `train` extra.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import save_file

from linework.io.reading import pictures_in, read
from linework.models.dino import Dino
from linework.training.config import Schedule
from linework.training.loop import accelerator_for, fit
from linework.training.tasks.face_head import FaceHeadTask, examples, portraits_in, typical_face

COMPOSITES, HELD_OUT = 2400, 8
SCHEDULE = Schedule(steps=2500, batch=12, crop=0, learning_rate=2e-3)


def surroundings(data: Path) -> list[np.ndarray]:
    """Paintings, and frames of a film whose furry animals show what is not a human face."""
    pictures = [read(path).on() for path in pictures_in(data / "unpaired")]
    for path in sorted((data / "video").glob("*.mp4")):
        film, frames = cv2.VideoCapture(str(path)), []
        while (frame := film.read()[1]) is not None:
            frames.append(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        pictures += frames[:: 1 + len(frames) // 150]
    return pictures


if __name__ == "__main__":
    data, run = map(Path, sys.argv[1:])
    accelerator, people, pictures = accelerator_for("auto"), portraits_in(data / "faces/london"), surroundings(data)
    dino = Dino.load().to(accelerator.device)
    groups = ((people[HELD_OUT:], range(COMPOSITES)), (people[:HELD_OUT], range(COMPOSITES, COMPOSITES + 48)))
    made = [
        examples(dino, [s for person in some for s in person], pictures, seeds, accelerator) for some, seeds in groups
    ]
    torch.manual_seed(0)
    task = FaceHeadTask(*made)
    fit(task, SCHEDULE, accelerator, run / "faces.pt")
    task.head.typical.copy_(typical_face(dino, [portrait for person in people[HELD_OUT::3] for portrait in person]))
    save_file({key: value.half() for key, value in task.head.state_dict().items()}, run / "face_head.safetensors")
