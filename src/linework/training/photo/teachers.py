"""Labels a photo's regions with SAM 2.1, and its people, animals and things with DETR and SAM together."""

from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import DetrForObjectDetection, Sam2Model

from linework.models.loading import fetching
from linework.training.photo.targets import without_slivers

SAM, DETR = "facebook/sam2.1-hiera-small", "facebook/detr-resnet-50"
_SIDE, _MOST_THINGS, _MOST_PARTS = 1024, 16, 254
# By device: the side of the grid of points that SAM is asked about, and how many it is asked at once.
_PROMPTS = {"cuda": (16, 64), "cpu": (12, 2)}
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _normalised(photo: np.ndarray, size: tuple[int, int], device: torch.device) -> Tensor:
    pixels = torch.from_numpy(cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC)).to(device)
    x = pixels.permute(2, 0, 1)[None] / 255
    return (x - x.new_tensor(_MEAN)[:, None, None]) / x.new_tensor(_STD)[:, None, None]


def _painted(logits: Tensor, shape: tuple[int, ...]) -> np.ndarray:
    """(H, W) uint8: the number, from 1, of the last mask that covers each pixel."""
    masks = functional.interpolate(logits[:, None].float(), shape[:2], mode="bilinear")[:, 0] > 0
    numbers = torch.arange(1, len(masks) + 1, dtype=torch.uint8, device=masks.device)
    return (masks * numbers[:, None, None]).amax(0).cpu().numpy()


def _nested(logits: Tensor, shape: tuple[int, ...]) -> np.ndarray:
    """Objects and their parts, from overlapping masks with the best first. Near copies are dropped."""
    flat = (logits[:, ::2, ::2] > 0).flatten(1).float()
    shared = (flat @ flat.T).cpu().numpy()
    size = shared.diagonal() + 1e-6
    alike = shared / (size[:, None] + size - shared) > 0.8
    kept: list[int] = []
    for index in range(len(size)):
        if not alike[index, kept].any():
            kept.append(index)
    kept = sorted(kept, key=lambda index: -size[index])[:_MOST_PARTS]
    inside = shared[np.ix_(kept, kept)] / size[kept][:, None] > 0.85
    objects = np.concatenate([[0], inside.argmax(axis=1) + 1])  # the largest mask that holds each one
    parts = without_slivers(_painted(logits[kept], shape))
    return (objects[parts] * 256 + parts).astype(np.uint16)


class Teachers:
    def __init__(self, device: torch.device) -> None:
        with fetching(SAM):
            self._sam: Any = Sam2Model.from_pretrained(SAM, dtype=torch.float32)
        with fetching(DETR):
            self._detr: Any = DetrForObjectDetection.from_pretrained(DETR, dtype=torch.float32)
        self._device = device
        for network in (self._sam, self._detr):
            network.to(device).eval()

    @torch.inference_mode()
    def __call__(self, photo: np.ndarray) -> dict[str, np.ndarray]:
        """`regions` has an object in each pixel's high byte and a part in its low byte.

        `things` numbers what DETR found, and `classes` gives the COCO class of each number. 0 is nothing in both.
        """
        with torch.autocast("cuda", torch.bfloat16, enabled=self._device.type == "cuda"):
            embeddings = self._sam.get_image_embeddings(_normalised(photo, (_SIDE, _SIDE), self._device))
            things, classes = self._things(photo, embeddings)
            masks = self._masks(embeddings)
        regions = _nested(masks, photo.shape) if len(masks) else np.zeros(photo.shape[:2], np.uint16)
        return {"regions": regions, "things": things, "classes": classes}

    def _things(self, photo: np.ndarray, embeddings: list[Tensor]) -> tuple[np.ndarray, np.ndarray]:
        zoom = 640 / (photo.shape[0] * photo.shape[1]) ** 0.5
        size = (round(photo.shape[1] * zoom), round(photo.shape[0] * zoom))
        found = self._detr(_normalised(photo, size, self._device))
        scores, classes = found.logits[0].float().cpu().softmax(1)[:, :-1].max(1)
        centres, sizes = found.pred_boxes[0].float().chunk(2, dim=1)
        kept = [i for i in sizes.prod(1).argsort(descending=True).tolist() if scores[i] > 0.85][:_MOST_THINGS]
        if not kept:
            return np.zeros(photo.shape[:2], np.uint8), np.zeros(1, int)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=1)[kept].clamp(0, 1) * _SIDE
        answer = self._sam(image_embeddings=embeddings, input_boxes=boxes[None], multimask_output=False)
        return _painted(answer.pred_masks[0, :, 0], photo.shape), np.array([0, *classes[kept].tolist()])

    def _masks(self, embeddings: list[Tensor]) -> Tensor:
        """The logits of the masks that SAM is sure of, with the surest first."""
        side, at_once = _PROMPTS[self._device.type]
        steps = (torch.arange(side, device=self._device) + 0.5) * _SIDE / side
        prompts = torch.cartesian_prod(steps, steps)[None, :, None].split(at_once, dim=1)
        answers = [self._sam(image_embeddings=embeddings, input_points=points) for points in prompts]
        logits = torch.cat([answer.pred_masks[0].flatten(0, 1) for answer in answers])
        score = torch.cat([answer.iou_scores[0].flatten() for answer in answers]).float()
        loose, area, firm = ((logits[:, ::2, ::2] > level).float().mean((1, 2)) for level in (-0.7, 0, 0.7))
        good = ((score > 0.7) & (firm > 0.88 * loose) & (area > 2e-4) & (area < 0.92)).nonzero()[:, 0]
        return logits[good[score[good].argsort(descending=True)]]
