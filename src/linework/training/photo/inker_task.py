"""Trains the photo inker. Its contours and masks learn from labels, and its ink from judges."""

from collections import Counter
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.dino import Dino
from linework.models.photo import PhotoInker
from linework.runtime.photo_inputs import BACKBONE_CELLS, CLASSES, on_grid
from linework.runtime.tiling import GRID
from linework.training.loop import Batch, TrainingTask, muon_and_adam
from linework.training.losses import overlap_loss
from linework.training.photo.crops import photo_crop
from linework.training.photo.drawings import Drawings
from linework.training.photo.judges import Balanced, Critic, Rebuilder, roughness, semantic_loss, uncovered
from linework.training.photo.sheets import Arrays, PhotoSheet

_BUDGET = 0.08  # the mean ink of a drawing
_WARM_UP = 0.025  # the share of a run in which the critic and the rebuilder learn, but the ink does not yet heed them
_JUDGED_CELLS = (28, 22, 18)  # in turn, so that the ink cannot suit one grid
# How much a class counts, where that is not 1: to DINOv2, and to the rebuilder.
_MEANING = dict(texture=0.5, clothes=1.2, skin=1.3, face=2, eye=3, mouth=3, hair=1.3, fur=1.3, muzzle=3)  # noqa: C408
_DETAIL = dict(texture=0.35, skin=0.5, face=0.6, eye=2, mouth=2, fur=0.7, muzzle=1.5)  # noqa: C408


def _softened(logits: Tensor) -> Tensor:
    """Blurred by 1, 2, 1 each way, as drawing does too. Otherwise the ink learns to be a screen of single pixels."""
    padded = functional.pad(logits, (1, 1, 1, 1), mode="replicate")
    return functional.avg_pool2d(functional.avg_pool2d(padded, 2, 1), 2, 1)


def _importance(batch: Batch, by_class: dict[str, float]) -> Tensor:
    """(B, 1, H, W), and higher on the subject."""
    planes = [by_class.get(name, 1) / 255 * batch["classes"][:, index, None] for index, name in enumerate(CLASSES)]
    weight = functional.interpolate(torch.stack(planes).sum(0), scale_factor=4.0, mode="bilinear")
    return weight * (1 + batch["planes"][:, None, ..., 2] / 600)


class InkerTask(TrainingTask):
    validation_examples, workers = 12, 8
    price: Tensor

    def __init__(
        self,
        inker: PhotoInker,
        dino: Dino,
        sheets: tuple[list[PhotoSheet], list[PhotoSheet]],
        drawings: Drawings,
        crop: int,
        seed: int,
    ) -> None:
        """`sheets` are for training, and for validation."""
        super().__init__()
        self.inker, self.critic, self.rebuilder = inker, Critic(), Rebuilder()
        self.register_buffer("price", torch.tensor(0.05))  # of ink, which is steered so that it keeps to the budget
        # DINOv2 is held inside functions, so that its weights stay out of checkpoints.
        self._semantic_loss, self._overview = partial(semantic_loss, dino), cache(partial(self._look_at, dino))
        self._sheets, self._drawings, self._crop, self._seed = sheets, drawings, crop, seed
        self._progress, self._turn = 1.0, 0
        # A small folder is picked more often than its size would say, as it likely shows what the others lack.
        folders = Counter(sheet.path.parent for each in sheets for sheet in each)
        chances = (np.array([folders[sheet.path.parent] ** -0.35 for sheet in each]) for each in sheets)
        self._chances = [each / each.sum() for each in chances]

    def optimisers(self) -> list[torch.optim.Optimizer]:
        muon, adam = muon_and_adam(nn.ModuleList([self.inker, self.rebuilder]))
        muon.param_groups[0]["momentum"] = 0.85  # with more, the inker and its critic would chase each other
        return [muon, adam, torch.optim.Adam([{"params": self.critic.parameters(), "share": 0.6}], betas=(0.5, 0.99))]

    def reach(self, progress: float) -> None:
        self._progress, self._turn = progress, self._turn + 1

    def example(self, number: int, validation: bool) -> Arrays:
        rng = np.random.default_rng([number, 0 if validation else self._seed + 1])
        index = rng.choice(len(self._chances[validation]), p=self._chances[validation])
        return photo_crop(rng, self._sheets[validation][index], self._crop) | {
            "source": np.array([validation, index]),
            "artists": self._drawings.crop(rng, self._crop)[None],
            "noise": np.array(rng.uniform(0, 5), np.float32),
        }

    def _look_at(self, dino: Dino, side: int, index: int, mirrored: bool) -> Tensor:
        """DINOv2's features of a whole photo, as drawing gives them, or of its mirror image at another scale."""
        photo = on_grid(self._sheets[side][index].photo, BACKBONE_CELLS - 4 * mirrored)
        picture, flips = torch.tensor(photo, device=self.price.device).permute(2, 0, 1)[None].float(), [3] * mirrored
        return dino(picture.flip(flips)).flip(flips).half()

    def _features(self, batch: Batch) -> Tensor:
        """The part of each whole photo's features that its crop shows."""
        placement, cells = batch["placement"].double(), self._crop // GRID  # autocast leaves doubles exact
        grids = functional.affine_grid(placement, [len(placement), 1, cells, cells], False).float().split(1)
        views = zip(batch["source"].tolist(), (placement[:, 0, 0] < 0).tolist(), strict=True)
        wholes = (self._overview(*source, mirrored).float() for source, mirrored in views)
        cut = partial(functional.grid_sample, padding_mode="reflection", align_corners=False)
        return torch.cat(list(map(cut, wholes, grids))).contiguous(memory_format=torch.channels_last)

    def _draw(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits of ink and contours, and of the masks."""
        picture = batch["picture"].permute(0, 3, 1, 2).float()
        picture = picture + torch.randn_like(picture) * batch["noise"].view(-1, 1, 1, 1)
        cells, masks = self.inker(picture, self._features(batch))
        return _softened(functional.pixel_shuffle(cells, 2).contiguous().float()), masks.float()

    def _cost(self, ink: Tensor) -> Tensor:
        """Grey ink costs a little more than black."""
        excess = ink.detach().mean() / _BUDGET - 1
        if self.training:
            self.price.add_(0.002 * excess).clamp_(-0.3, 1.5)
        return (ink * (self.price + 0.1 * excess + 0.1 * (1 - ink))).mean()

    def _judged(self, ink: Tensor, batch: Batch) -> dict[str, Tensor]:
        def moved(plane: Tensor) -> Tensor:
            """Strided networks favour some pixels of each cell, so every step shows them the page at another offset."""
            return plane.roll((self._turn * 3 % 8, self._turn // 2 * 5 % 8), (2, 3))

        def shown(size: float, by_class: dict[str, float] | None = None) -> Tensor:
            return moved(Balanced.apply(ink, _importance(batch, by_class) if by_class else ink.new_ones(()), size))

        grey, noise = moved(batch["clean"][:, None] / 255), 0.12 * torch.randn_like(ink)  # which drowns faint marks
        blurred = functional.interpolate(functional.avg_pool2d(grey, 16), scale_factor=16.0, mode="bilinear")
        # The photo's broad tones are weakened, since the ink could match them only with a wash.
        flatter = grey.lerp((0.8 + 1.5 * (grey - blurred)).clamp(0, 1), 0.4)
        rebuilt = self.rebuilder(shown(2.5, _DETAIL) + noise, blurred)
        held = {name: parameter.detach() for name, parameter in self.critic.named_parameters()}
        fooled = torch.func.functional_call(self.critic, held, shown(3))
        real, fake = self.critic(moved(torch.cat([batch["artists"] / 255, ink.detach()]))).chunk(2)
        return {
            "semantic": self._semantic_loss(shown(3.5, _MEANING) + noise, flatter, _JUDGED_CELLS[self._turn % 3]),
            "rebuilt": 4 * ((rebuilt - grey).abs() / (0.3 + blurred)).mean(),
            "adversarial": (fooled - 1).square().mean(),
            "critic": (real - 1).square().mean() + fake.square().mean(),
            "rough": roughness(shown(1.25)),
            "cost": 2.5 * self._cost(ink),
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, masks = self._draw(batch)
        planes, entropy = batch["planes"].permute(0, 3, 1, 2), functional.binary_cross_entropy_with_logits
        distance = planes[:, :2].contiguous() / batch["distance_unit"].view(-1, 1, 1, 1)
        ink, true = logits[:, :1].sigmoid(), (-(distance / 1.6).square()).exp()
        # Where SAM found nothing it may have missed something, so a contour there costs less.
        weight = torch.maximum(0.4 + planes[:, 3:] * (0.6 / 255), (distance < 4).float()) * (1 + 1.5 * true)
        return {
            "contours": 3 * entropy(logits[:, 1:], true, weight) + 0.7 * overlap_loss(logits[:, 1:].sigmoid(), true),
            "subject": 0.4 * entropy(masks[:, 0], planes[:, 2, 2::4, 2::4] / 255),
            "classes": 0.4 * functional.cross_entropy(masks[:, 1:], batch["classes"] / 255),
            "uncovered": 12.5 * uncovered(ink, distance),
            "range": 0.01 * (logits[:, 0].abs() - 6).relu().square().mean(),  # a saturated sigmoid learns nothing
        } | self._judged(ink.detach() if self._progress < _WARM_UP else ink, batch)

    def preview(self, batch: Batch) -> Tensor:
        """The photo, its ink, and its contours: objects' in black, and parts' in blue."""
        paper = 1 - self._draw(batch)[0].sigmoid()
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, paper[:, [0, 0, 0]], paper[:, [1, 1, 2]]], dim=3)
