"""Finds the face in each pair, and shows the pair to the prior in many slightly different framings."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from accelerate import Accelerator
from numpy.random import Generator
from torch import Tensor, nn

from linework.imaging.orientation import with_strands
from linework.imaging.resizing import resized, size_of, warped
from linework.models.dino import Dino
from linework.models.portrait.face_head import THIRDS, FaceHead
from linework.pipelines.portrait.faces import CLOSE_UP, Face, find_faces
from linework.pipelines.portrait.windows import Framing, levelled
from linework.training.data.pairs import Pair
from linework.training.synthesis.crops import recoloured
from linework.training.synthesis.sheet import disc

_MARGIN, _UNITS = 1.05, (3.6, 6.5)
FFHQ_UNITS, FFHQ_ABOVE = 3.75, 2.275  # its windows are centred a tenth of the way from the eyes to the mouth


class FaceDetector(nn.Module):
    def __init__(self, dino: Dino, head: FaceHead) -> None:
        super().__init__()
        self.dino, self.head = dino, head

    def _look(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(self.dino(picture.permute(2, 0, 1)[None].float(), THIRDS))

    def forward(self, picture: Tensor) -> Tensor:
        """A `faces.Voter`, on tensors."""
        return self._look(picture)[0][0]

    def look(self, picture: np.ndarray, accelerator: Accelerator) -> tuple[np.ndarray, np.ndarray]:
        """Votes, and the probability of each region."""
        with torch.no_grad(), accelerator.autocast():
            votes, regions = self._look(torch.tensor(picture, device=accelerator.device))
        return votes[0].cpu().numpy(), regions[0].sigmoid().permute(1, 2, 0).contiguous().cpu().numpy()

    def largest(self, photo: np.ndarray, accelerator: Accelerator) -> Face | None:
        return next(iter(find_faces(lambda picture: self.look(picture, accelerator)[0], photo)), None)


@dataclass(frozen=True)
class PortraitPair:
    pair: Pair
    face: Face


def with_regions(
    sample: PortraitPair, framing: Framing, detector: FaceDetector, accelerator: Accelerator
) -> np.ndarray:
    """(H, W, 7) uint8: the photo, its ink, and masks of the inner face, of hair and outline, and of the features."""
    pair, window = sample.pair, framing.window(sample.face, CLOSE_UP)
    close_up = warped(pair.colour, window, (CLOSE_UP, CLOSE_UP), cv2.BORDER_REPLICATE)
    probabilities = detector.look(close_up, accelerator)[1]
    face, figure, features = cv2.split((cv2.resize(probabilities, (CLOSE_UP,) * 2) > 0.5).astype(np.uint8) * 255)
    inner = cv2.erode(face, disc(4))
    masks = cv2.blur(np.dstack([inner, cv2.dilate(figure, disc(8)) & ~inner, features]), (7, 7))
    back = warped(masks, cv2.invertAffineTransform(window), pair.ink.shape, cv2.BORDER_REPLICATE)
    return np.dstack([pair.colour, pair.ink, back])


def framed(layers: np.ndarray, face: Face, framing: Framing, side: int, rng: Generator | None) -> np.ndarray:
    """(10, side, side): the layers, with strands, in the face's window; with `rng`, varied a little."""
    if rng:
        face = levelled(face)
        shift, turn = complex(*rng.normal(0, 0.1, 2)), complex(*rng.normal(0, 0.07, 2))
        face = Face(face.centre + face.down * shift, face.down * np.exp(turn))
    photo, rest = (framing.cut(np.ascontiguousarray(each), face, side) for each in np.split(layers, [3], 2))
    if rng and rng.random() < 0.15:  # a face that is small in its photo
        photo = cv2.resize(resized(photo, rng.uniform(0.12, 0.35)), (side, side), interpolation=cv2.INTER_CUBIC)
    photo = recoloured(rng, photo) if rng and rng.random() < 0.6 else photo
    photo, rest = (cv2.flip(photo, 1), cv2.flip(rest, 1)) if rng and rng.random() < 0.5 else (photo, rest)
    return np.ascontiguousarray(np.dstack([with_strands(photo), rest]).transpose(2, 0, 1))


def framing_of(pairs: list[PortraitPair], like_ffhq: bool) -> Framing:
    """The window that holds the artist's usual page, unless the prior has its own."""
    reaches, pixels = [], []
    for pair, face in ((each.pair, each.face) for each in pairs):
        (height, width), unit = pair.ink.shape, abs(face.down)
        reaches.append(np.array([face.centre.imag, height - face.centre.imag, width]) / unit)
        pixels.append(unit * pair.size / size_of(pair.ink.shape))
    above, below, across = np.median(reaches, axis=0).tolist()
    above, below = min(above, 0.55 * _UNITS[1]), min(below, 0.6 * _UNITS[1])
    units = float(np.clip(_MARGIN * max(above + below, across), *_UNITS))
    units, above = (FFHQ_UNITS, FFHQ_ABOVE) if like_ffhq else (units, (units + above - below) / 2)
    return Framing(units, above, units * float(np.median(pixels)))
