"""The preset `photo`: trains the photo inker, then the classifier of kinds."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import torch
from accelerate import Accelerator

from linework.io.reading import pictures_in
from linework.models.dino import Dino
from linework.models.photo import KindClassifier, PhotoInker
from linework.runtime.model import Model
from linework.training.config import Material, PhotoSettings
from linework.training.data.pairs import by_stem
from linework.training.export import detector_from, restore
from linework.training.loop import fit
from linework.training.photo.drawings import Drawings
from linework.training.photo.export import inker_graph, photo_model
from linework.training.photo.inker_task import InkerTask
from linework.training.photo.kind_task import KindTask, kind_examples
from linework.training.photo.sheets import photo_sheets
from linework.training.tasks.face_head import frames_of

_CALIBRATING = 16  # photos


def _art(material: Material) -> list[Path]:
    """Of a folder of pairs, the colour pictures alone."""
    folders = (each for each in (material.art, material.paintings, material.line_art) if each)
    return [path for folder in folders for path in pictures_in(folder) if path.parent.name != "sketch"]


def _renders(clips: Path, folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames_of(clips, 20)):
        cv2.imwrite(str(path := folder / f"{number}.png"), frame[..., ::-1])
        yield path


def _inker(start: Model | None, channels: int) -> PhotoInker:
    inker = PhotoInker(channels)
    if start:
        restore(start, {"inker": inker})
    else:
        inker.start_from(detector_from(Model.shipped())[1])
    return inker


def train_photo(
    material: Material, settings: PhotoSettings, start: Model | None, dino: Dino, run: Path, accelerator: Accelerator
) -> Model:
    """`material.pairs` are folders of photos. Labels are kept in `run/sheets`, so a resumed run makes none again."""
    folders = [*material.pairs, *([material.portraits] if material.portraits else [])]
    photos = {name: path for folder in folders for name, path in by_stem(folder).items()}
    art, store, seed = _art(material), run / "sheets", settings.seed + 1000 * accelerator.process_index
    drawings, dino = Drawings(material.drawings or ()), dino.to(accelerator.device)
    with accelerator.main_process_first():
        sheets = photo_sheets(photos, material.points, material.regions, store, accelerator.device)

    torch.manual_seed(settings.seed)
    channels = 3 * dino.width
    inker, classifier = _inker(start, channels), KindClassifier(detector_from(Model.shipped())[0], channels)
    task = InkerTask(inker, dino, sheets, drawings, settings.inker.crop, settings.close_ups, seed)
    fit(task, settings.inker, accelerator, run / "inker.pt")
    graph = inker_graph(inker, [sheet.photo for sheet in sheets[0][:: -(-len(sheets[0]) // _CALIBRATING)]])
    with accelerator.main_process_first():
        renders = _renders(material.clips, store / "frames") if material.clips else ()
        examples = kind_examples(
            art, [*list(photos.values())[:: max(1, round(len(photos) / len(art)))], *renders], store
        )
    fit(KindTask(classifier, *examples, seed), settings.kind, accelerator, run / "kind.pt")
    return photo_model(graph, classifier, channels)
