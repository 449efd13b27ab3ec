"""Labels a photo's regions with SAM 2.1, and its people, animals and things with DETR and SAM together."""

from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import DetrForObjectDetection, Sam2Config, Sam2Model

from linework.models.loading import fetching
from linework.training.photo.targets import without_slivers

SAM, DETR = "facebook/sam2.1-hiera-small", "facebook/detr-resnet-50"
_SIDE = 640  # SAM was trained at 1024 px, which costs three times as much and adds little on photos of this size
_GRID, _MOST_PROMPTS, _MOST_THINGS = 16, 60, 12
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _normalised(photo: np.ndarray, size: tuple[int, int]) -> Tensor:
    x = torch.from_numpy(cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC)).permute(2, 0, 1)[None] / 255
    return (x - x.new_tensor(_MEAN)[:, None, None]) / x.new_tensor(_STD)[:, None, None]


def _painted(logits: Tensor, shape: tuple[int, ...]) -> np.ndarray:
    """(H, W) uint8: the number, from 1, of the last mask that covers each pixel."""
    masks = functional.interpolate(logits[None], shape[:2], mode="bicubic")[0] > 0
    return (masks * torch.arange(1, len(masks) + 1, dtype=torch.uint8)[:, None, None]).amax(0).numpy()


def _nested(logits: Tensor, shape: tuple[int, ...]) -> np.ndarray:
    """Objects and their parts, from overlapping masks with the best first. Near copies are dropped."""
    flat = (logits > 0).flatten(1).float()
    shared = (flat @ flat.T).numpy()
    size = shared.diagonal()
    alike = shared / (size[:, None] + size - shared) > 0.8
    kept: list[int] = []
    for index in range(len(size)):
        if not alike[index, kept].any():
            kept.append(index)
    kept.sort(key=lambda index: -size[index])
    inside = shared[np.ix_(kept, kept)] / size[kept][:, None] > 0.85
    objects = np.concatenate([[0], inside.argmax(axis=1) + 1])  # the largest mask that holds each one
    parts = without_slivers(_painted(logits[kept], shape))
    return (objects[parts] * 256 + parts).astype(np.uint16)


class Teachers:
    def __init__(self, device: torch.device) -> None:
        with fetching(SAM):
            config: Any = Sam2Config.from_pretrained(SAM)
            config.prompt_encoder_config.image_size = _SIDE
            config.vision_config.backbone_feature_sizes = [[_SIDE // stride] * 2 for stride in (4, 8, 16)]
            self._sam: Any = Sam2Model.from_pretrained(SAM, config=config)
        with fetching(DETR):
            self._detr: Any = DetrForObjectDetection.from_pretrained(DETR)
        self._device = device
        for network in (self._sam, self._detr):
            network.to(device).eval()

    @torch.inference_mode()
    def __call__(self, photo: np.ndarray, regions: np.ndarray | None) -> dict[str, np.ndarray]:
        """`regions` has an object in each pixel's high byte and a part in its low byte, and is kept if given.

        `things` numbers what DETR found, and `classes` gives the COCO class of each number. 0 is nothing in both.
        """
        embeddings = self._sam.get_image_embeddings(_normalised(photo, (_SIDE, _SIDE)).to(self._device))
        things, classes = self._things(photo, embeddings)
        regions = self._regions(embeddings, photo.shape) if regions is None else regions
        return {"regions": regions, "things": things, "classes": classes}

    def _things(self, photo: np.ndarray, embeddings: list[Tensor]) -> tuple[np.ndarray, np.ndarray]:
        zoom = 480 / (photo.shape[0] * photo.shape[1]) ** 0.5
        size = (round(photo.shape[1] * zoom), round(photo.shape[0] * zoom))
        found = self._detr(_normalised(photo, size).to(self._device))
        scores, classes = found.logits[0].softmax(1)[:, :-1].max(1)
        centres, sizes = found.pred_boxes[0].chunk(2, dim=1)
        kept = [i for i in sizes.prod(1).argsort(descending=True).tolist() if scores[i] > 0.85][:_MOST_THINGS]
        if not kept:
            return np.zeros(photo.shape[:2], np.uint8), np.zeros(1, int)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=1)[kept].clamp(0, 1) * _SIDE
        answer = self._sam(image_embeddings=embeddings, input_boxes=boxes[None], multimask_output=False)
        return _painted(answer.pred_masks[0, :, 0].cpu(), photo.shape), np.array([0, *classes[kept].tolist()])

    def _regions(self, embeddings: list[Tensor], shape: tuple[int, ...]) -> np.ndarray:
        cells = _SIDE // 4
        steps = ((torch.arange(_GRID) + 0.5) * cells / _GRID).long()
        points = torch.cartesian_prod(steps, steps)[np.random.default_rng(0).permutation(_GRID**2)]
        visits, masks, scores, prompts = torch.zeros(cells, cells), [], [], 0
        for x, y in points.tolist():
            # A point in a part that two others have found would only find it again.
            if visits[y, x] >= 2 or (prompts := prompts + 1) > _MOST_PROMPTS:
                continue
            point = torch.tensor([[[[4.0 * x, 4.0 * y]]]], device=self._device)
            answer = self._sam(image_embeddings=embeddings, input_points=point)
            logits, score = answer.pred_masks[0, 0].cpu(), answer.iou_scores[0, 0].cpu()
            area = (logits > 0).float().mean((1, 2))
            stability = (logits > 0.7).sum((1, 2)) / (logits > -0.7).sum((1, 2)).clamp(min=1)
            good = (score > 0.68) & (stability > 0.88) & (area > 3e-4) & (area < 0.92)
            masks += list(logits[good])
            scores += score[good].tolist()
            visits += (logits[area.argmin()] > 0) * (2 if area.min() < 0.03 else 1)
        if not masks:
            return np.zeros(shape[:2], np.uint16)
        return _nested(torch.stack(masks)[np.argsort(scores)[::-1].copy()], shape)
