"""Trains the photo inker. Its contours and masks learn from labels, and its ink from judges."""

# ruff: noqa: C408
from collections import Counter
from functools import cache, partial
from itertools import compress

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from linework.models.dino import Dino
from linework.models.photo import PhotoInker
from linework.runtime.photo_inputs import BACKBONE_CELLS, CLASSES, CLOSE_UP_CELL, on_grid
from linework.runtime.tiling import GRID
from linework.training.loop import Batch, TrainingTask, muon_and_adam
from linework.training.losses import overlap_loss
from linework.training.photo.crops import photo_crop
from linework.training.photo.drawings import Drawings
from linework.training.photo.judges import (
    Balanced,
    Critic,
    Rebuilder,
    accent_errors,
    accents_of,
    as_traced,
    roughness,
    semantic_loss,
    uncovered,
)
from linework.training.photo.sheets import Arrays, PhotoSheet

_BUDGET = 0.082  # the mean ink of a drawing
_WARM_UP = 0.025  # the share of a run in which the critic and the rebuilder learn, but the ink does not yet heed them
_JUDGED_CELLS = (27, 21, 17)  # in turn, so that the ink cannot suit one grid
# How much a class counts, where that is not 1: to DINOv2, to the rebuilder, and to the critic.
_MEANING = dict(texture=0.5, clothes=1.2, skin=1.3, face=2, eye=3, mouth=3, hair=1.3, fur=1.3, muzzle=3)
_DETAIL = dict(texture=0.35, skin=0.5, face=0.6, eye=2, mouth=2, fur=0.7, muzzle=1.5)
_STYLE = dict(face=0.8, eye=0.4, mouth=0.7, muzzle=0.6)
_ACCENTED = dict(other=0.1, texture=0, clothes=0.13, skin=0.08, face=0.25, mouth=0.8, hair=0.1, fur=0.12, muzzle=0.8)
# What ink costs beyond its price. An artist spares it on skin and on grass, and spends it on a head.
_SURCHARGE = dict(
    other=0, texture=0.12, clothes=0, skin=0.2, face=-0.1, eye=-0.3, mouth=-0.3, hair=-0.2, fur=0, muzzle=-0.3
)
_SHARES = dict(semantic=5.5, rebuilt=2.5, adversarial=3, rough=1.6, accents=7)


def _softened(logits: Tensor) -> Tensor:
    """Blurred by 1, 2, 1 each way, as drawing does too. Otherwise the ink learns to be a screen of single pixels."""
    padded = functional.pad(logits, (1, 1, 1, 1), mode="replicate")
    return functional.avg_pool2d(functional.avg_pool2d(padded, 2, 1), 2, 1)


def _importance(batch: Batch, by_class: dict[str, float]) -> Tensor:
    """(B, 1, H, W), and higher on the subject."""
    planes = [by_class.get(name, 1) / 255 * batch["classes"][:, index, None] for index, name in enumerate(CLASSES)]
    weight = functional.interpolate(torch.stack(planes).sum(0), scale_factor=4.0, mode="bilinear")
    return weight * (1 + batch["planes"][:, None, ..., 2] / 600)


def _chances(sheets: list[PhotoSheet], wanted: list[bool]) -> np.ndarray:
    """Of each sheet being picked. A small folder gets more than its share, as it likely shows what the others lack."""
    folders = Counter(sheet.path.parent for sheet in compress(sheets, wanted))
    chances = np.array([max(folders[sheet.path.parent], 1) ** -0.35 for sheet in sheets]) * wanted
    return chances / (chances.sum() or 1)


class InkerTask(TrainingTask):
    validation_examples, workers = 12, 8
    prices: Tensor

    def __init__(
        self,
        inker: PhotoInker,
        dino: Dino,
        sheets: tuple[list[PhotoSheet], list[PhotoSheet]],
        drawings: Drawings,
        crop: int,
        close_ups: float,
        seed: int,
    ) -> None:
        """`sheets` are for training and for validation. `close_ups` is the share of the crops that show a face."""
        super().__init__()
        self.inker, self.critic, self.rebuilder = inker, Critic(), Rebuilder()
        self.register_buffer("prices", torch.full([2], 0.2))  # of ink, which are steered so that it keeps to the budget
        # DINOv2 is held inside functions, so that its weights stay out of checkpoints.
        self._semantic_loss, self._backbone = partial(semantic_loss, dino), dino.__call__
        self._overview = cache(self._look_at)
        self._sheets, self._drawings, self._crop, self._seed = sheets, drawings, crop, seed
        self._progress, self._turn = 1.0, 0
        scenes = [_chances(each, [sheet.has_regions for sheet in each]) for each in sheets]
        faces = [_chances(each, [bool(sheet.faces) for sheet in each]) for each in sheets]
        self._chances, self._close_ups = (scenes, faces), close_ups

    def optimisers(self) -> list[torch.optim.Optimizer]:
        muon, adam = muon_and_adam(nn.ModuleList([self.inker, self.rebuilder]))
        muon.param_groups[0]["momentum"] = 0.85  # with more, the inker and its critic would chase each other
        return [muon, adam, torch.optim.Adam([{"params": self.critic.parameters(), "share": 0.6}], betas=(0.5, 0.99))]

    def reach(self, progress: float) -> None:
        self._progress, self._turn = progress, self._turn + 1

    def example(self, number: int, validation: bool) -> Arrays:
        rng = np.random.default_rng([number, 0 if validation else self._seed + 1])
        scenes, faces = (each[validation] for each in self._chances)
        is_close_up = bool(faces.any() and (rng.random() < self._close_ups or not scenes.any()))
        index = rng.choice(len(scenes), p=faces if is_close_up else scenes if scenes.any() else None)
        return photo_crop(rng, self._sheets[validation][index], self._crop, is_close_up) | {
            "source": np.array([validation, index]),
            "is_close_up": np.array(is_close_up),
            "artists": self._drawings.crop(rng, self._crop)[None],
            "noise": np.array(rng.uniform(0, 5), np.float32),
        }

    def _look_at(self, side: int, index: int, mirrored: bool) -> Tensor:
        """DINOv2's features of a whole photo, as drawing gives them, or of its mirror image at another scale."""
        photo = on_grid(self._sheets[side][index].photo, BACKBONE_CELLS - 4 * mirrored)
        picture, flips = torch.tensor(photo, device=self.prices.device).permute(2, 0, 1)[None].float(), [3] * mirrored
        return self._backbone(picture.flip(flips)).flip(flips).half()

    def _features(self, batch: Batch, picture: Tensor) -> Tensor:
        """As in drawing, DINOv2 sees a close-up alone. Any other crop gets its part of the whole photo's features."""
        cells, is_close_up = self._crop // CLOSE_UP_CELL, batch["is_close_up"]
        small = functional.interpolate(picture[is_close_up], cells * GRID, mode="bilinear", antialias=True)
        close_ups = iter(self._backbone(small).float().split(1) if len(small) else ())
        placement = batch["placement"].double()  # autocast leaves doubles exact
        grids = functional.affine_grid(placement, [len(placement), 1, cells, cells], False).float().split(1)
        views = zip(
            is_close_up.tolist(), batch["source"].tolist(), (placement[:, 0, 0] < 0).tolist(), grids, strict=True
        )
        cut = partial(functional.grid_sample, padding_mode="reflection", align_corners=False)
        features = [
            next(close_ups) if is_alone else cut(self._overview(*source, mirrored).float(), grid)
            for is_alone, source, mirrored, grid in views
        ]
        return torch.cat(features).contiguous(memory_format=torch.channels_last)

    def _draw(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits of ink and contours, and of the masks."""
        picture = batch["picture"].permute(0, 3, 1, 2).float()
        picture = picture + torch.randn_like(picture) * batch["noise"].view(-1, 1, 1, 1)
        cells, masks = self.inker(picture, self._features(batch, picture))
        return _softened(functional.pixel_shuffle(cells, 2).contiguous().float()), masks.float()

    def _cost(self, ink: Tensor, is_close_up: Tensor) -> Tensor:
        """Scenes and close-ups each have a price, or faces would take the scenes' ink. Grey costs more than black."""
        kind, excess = is_close_up.long(), ink.detach().mean((1, 2, 3)) / _BUDGET - 1
        if self.training:
            self.prices.index_add_(0, kind, 0.005 / len(ink) * excess).clamp_(-0.3, 1.5)
        return (ink * (self.prices[kind].view(-1, 1, 1, 1) + 0.1 * excess.mean() + 0.1 * (1 - ink))).mean()

    def _judged(self, ink: Tensor, batch: Batch) -> dict[str, Tensor]:
        def moved(plane: Tensor) -> Tensor:
            """Strided networks favour some pixels of each cell, so every step shows them the page at another offset."""
            return plane.roll((self._turn * 3 % 8, self._turn // 2 * 5 % 8), (2, 3))

        def shown(judge: str, by_class: dict[str, float] | None = None) -> Tensor:
            weight = _importance(batch, by_class) if by_class else ink.new_ones(())
            return moved(Balanced.apply(ink, weight, _SHARES[judge]))

        grey, noise = moved(batch["clean"][:, None] / 255), 0.12 * torch.randn_like(ink)  # which drowns faint marks
        blurred = functional.interpolate(functional.avg_pool2d(grey, 16), scale_factor=16.0, mode="bilinear")
        # The photo's broad tones are weakened, since the ink could match them only with a wash.
        flatter = grey.lerp((0.8 + 1.1 * (grey - blurred) / (0.25 + blurred)).clamp(0, 1), 0.4)
        rebuilt = self.rebuilder(as_traced(shown("rebuilt", _DETAIL)) + noise, blurred)
        held = {name: parameter.detach() for name, parameter in self.critic.named_parameters()}
        fooled = torch.func.functional_call(self.critic, held, shown("adversarial", _STYLE))
        real, fake = self.critic(moved(torch.cat([batch["artists"] / 255, ink.detach()]))).chunk(2)
        cell = _JUDGED_CELLS[self._turn % 3]
        errors = accent_errors(ink, accents_of(batch["clean"][:, None] / 255))
        return {
            "semantic": self._semantic_loss(as_traced(shown("semantic", _MEANING)) + noise, flatter, cell),
            "accents": _SHARES["accents"] * (errors * _importance(batch, _ACCENTED)).mean(),
            "rebuilt": 4 * ((rebuilt - grey).abs() / (0.3 + blurred)).mean(),
            "adversarial": (fooled - 1).square().mean(),
            "critic": (real - 1).square().mean() + fake.square().mean(),
            "rough": roughness(shown("rough")),
            "surcharge": (ink * _importance(batch, _SURCHARGE)).mean(),
            "cost": 2.5 * self._cost(ink, batch["is_close_up"]),
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, masks = self._draw(batch)
        planes, entropy = batch["planes"].permute(0, 3, 1, 2), functional.binary_cross_entropy_with_logits
        distance = planes[:, :2].contiguous() / batch["distance_unit"].view(-1, 1, 1, 1)
        ink, true = logits[:, :1].sigmoid(), (-(distance / 1.6).square()).exp()
        # Where SAM found nothing it may have missed something, so a contour there costs less.
        weight = torch.maximum(0.4 + planes[:, 3:] * (0.6 / 255), (distance < 4).float()) * (1 + 1.5 * true)
        known = batch["has_regions"].view(-1, 1, 1, 1)
        contours = logits[:, 1:].sigmoid() * known
        return {
            "contours": 3 * entropy(logits[:, 1:], true, weight * known) + 0.7 * overlap_loss(contours, true),
            "subject": 0.4 * entropy(masks[:, 0], planes[:, 2, 2::4, 2::4] / 255),
            "classes": 0.4 * functional.cross_entropy(masks[:, 1:], batch["classes"] / 255),
            "uncovered": 12.5 * uncovered(ink, distance),
            "range": 0.01 * (logits[:, 0].abs() - 6).relu().square().mean(),  # a saturated sigmoid learns nothing
        } | self._judged(ink.detach() if self._progress < _WARM_UP else ink, batch)

    def preview(self, batch: Batch) -> Tensor:
        """The photo, its ink, and its contours: objects' in black, and parts' in blue."""
        paper = 1 - self._draw(batch)[0].sigmoid()
        return torch.cat([batch["picture"].permute(0, 3, 1, 2) / 255, paper[:, [0, 0, 0]], paper[:, [1, 1, 2]]], dim=3)
