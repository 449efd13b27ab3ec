"""Picks the pipeline that a model's descriptor names."""

from typing import Any

from linework.controls import Controls
from linework.errors import LineworkError, needing
from linework.pipelines.direct import DirectPipeline
from linework.pipelines.portrait.pipeline import PortraitPipeline
from linework.pipelines.reference.pipeline import ReferencePipeline
from linework.pipelines.stages import AnyPipeline
from linework.runtime.model import Device
from linework.style.style import Style

_PIPELINES: dict[str, Any] = {"reference": ReferencePipeline, "direct": DirectPipeline, "portrait": PortraitPipeline}


def pipeline_for(style: Style, controls: Controls, device: Device, tile: int) -> AnyPipeline:
    kind = style.model.descriptor
    if controls.fill != Controls.fill and not kind.takes_fill:
        raise LineworkError("this style places solid blacks as it learned to, so it takes no --fill")
    if kind.editable:
        with needing("train", "a StyleGAN2 style"):
            from linework.pipelines.portrait.stylegan import StyleGanPipeline
        return StyleGanPipeline(style, controls, device, tile)
    return _PIPELINES[kind.pipeline](style, controls, device, tile)
