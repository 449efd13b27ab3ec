"""The portrait pipeline's StyleGAN2 backbone. Inversion needs gradients, so this module needs torch."""

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from linework.controls import Controls
from linework.errors import LineworkError
from linework.models.loading import torch_device
from linework.models.portrait.fusion import Sketcher, as_bytes
from linework.models.portrait.priors import StyleGanPrior
from linework.models.portrait.stylegan import Synthesis
from linework.models.quantised import unpack_weights
from linework.pipelines.portrait.faces import Face
from linework.pipelines.portrait.pipeline import PortraitPipeline, Sketches
from linework.pipelines.stages import History
from linework.runtime.model import Device, Model
from linework.style.style import Style


class StyleGanPipeline(PortraitPipeline):
    def __init__(self, style: Style, controls: Controls, device: Device, tile: int) -> None:
        super().__init__(style, controls, device, tile)
        self._device = torch_device(self.device)
        try:
            self.prior, self._sketcher, self.directions = stylegan_of(self.style.model)
        except (SafetensorError, KeyError, IndexError, ValueError, RuntimeError) as error:
            raise LineworkError("the style's generator is damaged") from error
        self.prior.to(self._device)
        self._sketcher.to(self._device)

    def inverted(self, colour: np.ndarray, face: Face) -> Tensor:
        """The face's (rows, latent) W+ latent."""
        picture = torch.from_numpy(self.framing.cut(colour, face, self.prior.side)).permute(2, 0, 1)[None]
        return self.prior.encode(picture.to(self._device))[0].cpu()

    def made(self, latent: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """The uint8 ink and the generator's own picture, in the face's window."""
        features = self.prior(latent[None].to(self._device))
        picture = ((features.picture[0] + 1) * 127.5).round().byte().permute(1, 2, 0)
        return as_bytes(self._sketcher(features))[0].cpu().numpy(), picture.cpu().numpy()

    def analyse(self, colour: np.ndarray, history: History | None = None) -> Sketches:
        faces = self.faces(colour)
        return Sketches([self.made(self.inverted(colour, face))[0] for face in faces], faces, faces, colour.shape)


def stylegan_of(model: Model) -> tuple[StyleGanPrior, Sketcher, dict[str, Tensor]]:
    """Rebuilds the torch networks from the weights that a style stores."""
    generator, weights, directions = (unpack_weights(model.tensors[name]) for name in model.descriptor.tensors)
    prior = StyleGanPrior(Synthesis.of(generator), round(model.config["inversion_steps"]))
    gated = any(".gate." in name for name in weights)
    widths = [len(weights[f"fusions.{level}.rise.1.0.bias"]) for level in range(len(prior.channels))]
    sketcher = Sketcher(prior.start, prior.channels, widths, gated)
    sketcher.load_state_dict(weights)
    return prior, sketcher.requires_grad_(False).eval(), directions
