"""Picks the pipelines that a style draws art and photos with."""

from dataclasses import replace
from typing import Any

from linework.controls import Controls
from linework.errors import LineworkError, needing
from linework.pipelines.colouring import ColouringPipeline
from linework.pipelines.direct import DirectPipeline
from linework.pipelines.photo.pipeline import PhotoPipeline
from linework.pipelines.portrait.pipeline import PortraitPipeline
from linework.pipelines.reference.pipeline import ReferencePipeline
from linework.pipelines.stages import AnyPipeline
from linework.runtime.model import Device
from linework.style.style import Style

_PIPELINES: dict[str, Any] = {"reference": ReferencePipeline, "direct": DirectPipeline, "portrait": PortraitPipeline}


def pipelines_for(style: Style, controls: Controls, device: Device, tile: int) -> tuple[AnyPipeline, PhotoPipeline]:
    """For art, and for photos."""
    kind = style.model.descriptor
    photo = (ColouringPipeline if controls.preset == "colouring" else PhotoPipeline)(style, controls, device, tile)
    if controls.fill != Controls.fill and not kind.takes_fill:
        raise LineworkError("this style places solid blacks as it learned to, so it takes no --fill")
    if controls.kind == "photo" and not style.references:
        raise LineworkError("this style reads every picture as it learned to, so it takes no --kind photo")
    if kind.pipeline == "photo":
        return ReferencePipeline(replace(style, own_model=None), controls, device, tile), photo
    if kind.editable:
        with needing("train", "a StyleGAN2 style"):
            from linework.pipelines.portrait.stylegan import StyleGanPipeline
        return StyleGanPipeline(style, controls, device, tile), photo
    return _PIPELINES[kind.pipeline](style, controls, device, tile), photo
