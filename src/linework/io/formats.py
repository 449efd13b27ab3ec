"""The formats that a drawing is saved in, and what each cannot hold."""

from linework.controls import Controls, Svg, check_choice
from linework.errors import LineworkError
from linework.io import raster
from linework.io.layered import openraster, psd

VECTOR_FORMATS: dict[str, Svg] = {"svg": "centre", "pdf": "outline", "dxf": "plotter"}  # each with its usual curves
FORMATS = (*raster.FORMATS, *VECTOR_FORMATS, "psd", "ora")


def vector_kind(format_: str, controls: Controls, asked: Svg | None) -> Svg:
    return asked or ("plotter" if controls.preset == "plotter" else VECTOR_FORMATS[format_])


def check_format(name: str, controls: Controls, svg: Svg | None = None) -> None:
    if svg is not None:
        check_choice("svg", svg, Svg)
    if name not in FORMATS or name in raster.FORMATS:
        raster.check_format(name, controls.background, FORMATS)
    if controls.bilevel and raster.FORMATS.get(name) == "JPEG":
        raise LineworkError("JPEG cannot hold pure black and white; choose png, tiff or pdf")
    if controls.flats and name in VECTOR_FORMATS and (name == "dxf" or vector_kind(name, controls, svg) == "plotter"):
        raise LineworkError("a plotter's file has no fills, so it takes no --flats")


def check_writable(format_: str, size: tuple[int, int]) -> None:
    """Refuses a width and height that the format cannot hold. The message names no file."""
    if format_ in raster.FORMATS:
        raster.check_writable(format_, size)
    elif format_ == "psd" and max(size) > psd.LONGEST_SIDE:
        raise LineworkError(f"PSD holds at most {psd.LONGEST_SIDE} px a side; choose ora")
    elif format_ == "ora" and max(size) > openraster.LONGEST_SIDE:
        raise LineworkError(f"OpenRaster holds at most {openraster.LONGEST_SIDE} px a side; choose png")
