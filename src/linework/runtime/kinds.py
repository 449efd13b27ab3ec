"""One descriptor for each kind of model. Other modules read a descriptor's fields, and never test a kind's name."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Kind:
    pipeline: Literal["reference", "photo", "direct", "portrait"]
    graphs: tuple[str, ...]
    optional_graphs: tuple[str, ...] = ()
    config: tuple[str, ...] = ()  # the positive numbers that its pipeline needs
    tensors: tuple[str, ...] = ()  # weights for torch, as safetensors
    takes_references: bool = False
    takes_fill: bool = False
    takes_widths: bool = False  # its renderer is told each stroke's width, and not only the median's
    needs_face: bool = False
    editable: bool = False  # it draws from a StyleGAN2 latent, which `linework edit` can move
    firming_optional: bool = False  # `linework learn` may drop its PEN_KEYS if they make the score worse


PEN_KEYS = ("pen_width", "pen_darkness")  # extra config of a learned model whose artist uses one even pen
_FRAMING = ("units", "above", "size")
_INVERTING, _STYLEGAN_TENSORS = (*_FRAMING, "inversion_steps"), ("generator", "sketcher", "directions")
_TRACED_GRAPHS = ("surveyor", "finder", "encoder", "pen")

# These names are stored in .style files. The graph "surveyor" is the context encoder, "finder" the line detector,
# "steering" its conditioning head, "encoder" the reference encoder, and "pen" the renderer.
KINDS = {
    "ranked": Kind(
        "reference", (*_TRACED_GRAPHS, "steering", "eyes"), takes_references=True, takes_fill=True, takes_widths=True
    ),
    "traced": Kind("reference", _TRACED_GRAPHS, ("steering",), takes_references=True, takes_fill=True),
    "photo": Kind("photo", ("inker", "quick_kind", "sure_kind"), takes_references=True, takes_fill=True),
    "freehand": Kind("direct", ("surveyor", "finder"), config=("size", "zoom"), firming_optional=True),
    "guided": Kind("direct", ("dinov2", "guided"), config=("size", "zoom", "cells"), firming_optional=True),
    "ref2sketch": Kind("direct", ("generator",), takes_references=True),
    "portrait": Kind("portrait", ("faces", "portrait"), config=_FRAMING, needs_face=True),
    "stylegan": Kind("portrait", ("faces",), (), _INVERTING, _STYLEGAN_TENSORS, needs_face=True, editable=True),
}
