"""Draws with a StyleGAN2 style. Inversion needs gradients, so unlike the other methods this one needs torch."""

from dataclasses import dataclass

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from linework.errors import LineworkError
from linework.pipelines.portrait.faces import Face
from linework.pipelines.portrait.pipeline import Portrait
from linework.training.loop import torch_device
from linework.training.portrait.packing import as_bytes, stylegan_of


@dataclass(eq=False)
class StyleGan(Portrait):
    def __post_init__(self) -> None:
        self._device = torch_device(self.device)
        try:
            self.prior, self._sketcher, self.directions = stylegan_of(self.style.model)
        except (SafetensorError, KeyError, IndexError, ValueError, RuntimeError) as error:
            raise LineworkError("the style's generator is damaged") from error
        self.prior.to(self._device)
        self._sketcher.to(self._device)

    def inverted(self, colour: np.ndarray, face: Face) -> Tensor:
        """The face's (rows, latent) W+ latent."""
        picture = torch.from_numpy(self.cut(colour, face, self.prior.side)).permute(2, 0, 1)[None]
        return self.prior.encode(picture.to(self._device))[0].cpu()

    def made(self, latent: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """The uint8 ink and the generator's own picture, in the face's window."""
        features = self.prior(latent[None].to(self._device))
        picture = ((features.picture[0] + 1) * 127.5).round().byte().permute(1, 2, 0)
        return as_bytes(self._sketcher(features))[0].cpu().numpy(), picture.cpu().numpy()

    def sketched(self, colour: np.ndarray) -> tuple[list[np.ndarray], list[Face]]:
        faces = self.faces(colour)
        return [self.made(self.inverted(colour, face))[0] for face in faces], faces
