"""The preset `photo`: trains the scene parser, then the face inker, then the classifier of kinds."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import torch
from accelerate import Accelerator

from linework.errors import LineworkError
from linework.io.reading import pictures_in
from linework.models.photo import FaceInker, KindClassifier, SceneParser
from linework.runtime.model import Model
from linework.training.config import Material, PhotoSettings
from linework.training.data.pairs import by_stem
from linework.training.export import detector_from
from linework.training.loop import fit
from linework.training.photo.export import photo_model
from linework.training.photo.face_sheets import face_sheets
from linework.training.photo.face_task import FaceTask
from linework.training.photo.kind_task import KindTask, kind_examples
from linework.training.photo.parser_task import ParserTask
from linework.training.photo.sheets import parser_sheets
from linework.training.tasks.face_head import frames_of


def _art(material: Material) -> list[Path]:
    """Of a folder of pairs, the colour pictures alone."""
    folders = (each for each in (material.art, material.paintings, material.line_art) if each)
    return [path for folder in folders for path in pictures_in(folder) if path.parent.name != "sketch"]


def _renders(clips: Path, folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames_of(clips, 20)):
        cv2.imwrite(str(path := folder / f"{number}.png"), frame[..., ::-1])
        yield path


def train_photo(material: Material, settings: PhotoSettings, run: Path, accelerator: Accelerator) -> Model:
    """`material.pairs` are folders of photos. Labels are kept in `run/sheets`, so a resumed run makes none again."""
    photos = {name: path for folder in material.pairs for name, path in by_stem(folder).items()}
    listed = material.labelled.read_text("utf-8-sig").splitlines() if material.labelled else photos
    if not (chosen := [name for name in listed if name in photos]):
        raise LineworkError(f"{material.labelled}: names none of the photos")
    art, store, seed = _art(material), run / "sheets", settings.seed + 1000 * accelerator.process_index
    everyone = [*photos.values(), *(pictures_in(material.portraits) if material.portraits else [])]
    with accelerator.main_process_first():
        labelled = parser_sheets(photos, chosen, material.points, material.regions, store, accelerator.device)

    torch.manual_seed(settings.seed)
    channels, shipped = len(labelled[0][0]["features"]), Model.shipped()
    parser, inker = SceneParser(detector_from(shipped)[1], channels), FaceInker(detector_from(shipped)[1])
    classifier = KindClassifier(detector_from(shipped)[0], channels)
    fit(ParserTask(parser, *labelled, settings.parser.crop, seed), settings.parser, accelerator, run / "parser.pt")
    with accelerator.main_process_first():
        faces = face_sheets(everyone, photo_model(parser, inker, classifier, channels), store)
    if not faces[0]:
        raise LineworkError("the scene parser finds no clear face in the photos; add portraits, or train it for longer")
    fit(FaceTask(inker, *faces, settings.faces.crop, seed), settings.faces, accelerator, run / "faces.pt")
    with accelerator.main_process_first():
        renders = _renders(material.clips, store / "frames") if material.clips else ()
        examples = kind_examples(art, [*everyone[:: max(1, round(len(everyone) / len(art)))], *renders], store)
    fit(KindTask(classifier, *examples, seed), settings.kind, accelerator, run / "kind.pt")
    return photo_model(parser, inker, classifier, channels)
