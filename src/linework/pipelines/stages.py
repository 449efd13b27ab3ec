"""The stages that every pipeline has, and the path that a picture takes through them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from linework.controls import Controls
from linework.imaging.resizing import WorkingInk
from linework.runtime.model import Device
from linework.style.style import Style

# Metadata for the uint8 planes of a pipeline's `Maps` that a clip should carry along its motion. All are of one size.
# A plane of LINES is also raised a little under the strokes of the frame before.
PLANE, LINES = {"carried": True}, {"carried": True, "lines": True}


@dataclass(frozen=True, eq=False)
class History:
    """What the earlier frames of a shot tell `analyse`. A pipeline may ignore it."""

    region: tuple[float, float, float, float]  # left, top, right and bottom of what moved, in frame heights
    context: np.ndarray | None  # the `context` of the last analysis, if it has one


@dataclass(frozen=True, eq=False)
class Finished:
    # (H, W) uint8, 0 for bare paper, at the size `controls.layout(shape).drawn`. With `controls.page`, a pipeline that
    # cannot draw at that size gives any other, and `Extractor` redraws it from curves.
    ink: np.ndarray
    unfilled: WorkingInk | None = None  # the ink without solid blacks, if the pipeline adds them last
    strokes: Any = None  # what `trace` gave; `finished_from` sets it


class Pipeline[Analysis, Maps, Strokes, Rendering](Protocol):
    """Each stage gives a frozen dataclass, and changes nothing that it is given."""

    def cache_keys(self, shape: tuple[int, ...]) -> tuple[Hashable, Hashable]:
        """What decides the analysis of a picture of this shape, and what else decides its strokes."""

    def analyse(self, colour: np.ndarray, history: History | None = None) -> Analysis:
        """The costly stage, on (H, W, 3) uint8. In a clip, carried planes need to be right only where it moved."""

    def condition(self, analysis: Analysis) -> Maps:
        """Applies the controls that act on a network's output. A pipeline without any returns the analysis."""

    def trace(self, maps: Maps) -> Strokes:
        """Decides where strokes go."""

    def render(self, strokes: Strokes) -> Rendering:
        """Gives them their width, tone and grain."""

    def finish(self, rendering: Rendering) -> Finished:
        """Adds whatever is not a stroke, and gives the ink the output's size."""


AnyPipeline = Pipeline[Any, Any, Any, Any]


@dataclass(frozen=True, eq=False)
class Setup:
    """What a pipeline draws with. Each pipeline is a subclass."""

    style: Style
    controls: Controls
    device: Device = "auto"
    tile: int = 1280

    def run(self, graph: str, **inputs: np.ndarray) -> np.ndarray:
        return self.style.model.run(graph, self.device, **inputs)

    def condition(self, analysis: Any) -> Any:
        return analysis


def finished_from(pipeline: AnyPipeline, strokes: Any) -> Finished:
    return replace(pipeline.finish(pipeline.render(strokes)), strokes=strokes)


def run_stages(pipeline: AnyPipeline, colour: np.ndarray) -> Finished:
    analysis = pipeline.analyse(colour)
    maps = pipeline.condition(analysis)
    return finished_from(pipeline, pipeline.trace(maps))
