"""Makes the pictures of docs/recipes.md by running its commands: python scripts/make_recipes.py"""

import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pypdfium2
import resvg_py
from PIL import Image, ImageOps
from skimage import data

from linework.io.reading import read

ROOT, HEIGHT = Path(__file__).parents[1], 440
PHOTOS = {"portrait": data.astronaut, "controlnet": data.astronaut, "plotter": data.chelsea}
RECIPE = r"\]\(recipes/(\w+)\.png\)\n\n```sh\n(.*)\n"


def shown(path: Path) -> Image.Image:
    if path.suffix == ".pdf":
        return pypdfium2.PdfDocument(path)[0].render(2).to_pil()
    if path.suffix == ".svg":
        png = resvg_py.svg_to_bytes(svg_path=str(path), background="white", dpi=150)
        return Image.open(io.BytesIO(bytes(png)))
    return Image.fromarray(read(path).on())


def made(name: str, command: str, folder: Path) -> Image.Image:
    """The command's input beside its output."""
    ImageOps.scale(Image.fromarray(PHOTOS.get(name, data.coffee)()), 2).save(folder / "photo.jpg", quality=95)
    shutil.copy(ROOT / "samples/cat.png", folder / "page.png")
    shutil.copy(ROOT / "samples/inks.png", folder)
    subprocess.run([sys.executable, "-m", *(words := shlex.split(command))], cwd=folder, check=True)
    before, after = (
        ImageOps.contain(shown(folder / words[i]), (9999, HEIGHT), Image.Resampling.LANCZOS) for i in (2, -1)
    )
    sheet = Image.new("RGB", (before.width + 12 + after.width, HEIGHT), "white")
    sheet.paste(before)
    sheet.paste(after, (before.width + 12, 0))
    return sheet


if __name__ == "__main__":
    (ROOT / "docs/recipes").mkdir(exist_ok=True)
    for name, command in re.findall(RECIPE, (ROOT / "docs/recipes.md").read_text("utf-8")):
        with tempfile.TemporaryDirectory() as scratch:
            made(name, command, Path(scratch)).quantize(128).save(ROOT / f"docs/recipes/{name}.png", optimize=True)
