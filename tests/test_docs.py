"""Runs the manual's quick examples: every block, but for the lines that install, learn or serve."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from clips import numbered, save_clip
from PIL import Image

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW = ("learn", "train", "evaluate", "edit", "studio", "--ray")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(examples(page, "sh")).replace("&&", "\n").splitlines()
    words = [shlex.split(line, comments=True) for line in lines if line.strip().startswith("linework ")]
    return [each[1:] for each in words if not any(word in SLOW or "runs/" in word for word in each)]


@pytest.fixture
def files(command):
    """What the examples speak of."""
    for folder in ("samples", "pictures", "sketches", "shot"):
        Path(folder).mkdir()
    cat, inks = (Image.open(ROOT / "samples" / name).resize((192, 192)) for name in ("cat.png", "inks.png"))
    for name in (
        "samples/cat.png",
        "picture.png",
        "page.png",
        "photo.jpg",
        "pictures/a.jpg",
        "shot/1.png",
        "shot/2.png",
    ):
        cat.save(name)
    for name in ("samples/inks.png", "inks.png", "sketches/a.png", "a.png", "b.png"):
        inks.save(name)
    Image.new("L", (96, 96), 255).save("mask.png")
    shutil.copy(ROOT / "tests/released/2-freehand.style", "mine.style")
    shutil.copy(ROOT / "tests/released/2-freehand.style", "faces.style")
    save_clip("clip.mp4", [numbered(0), numbered(1)], sound="aac")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_work(command, files, page):
    given = set(Path().iterdir())
    for words in commands(page):
        assert command(*words)[0] == 0, words
        for made in set(Path().iterdir()) - given:
            shutil.rmtree(made) if made.is_dir() else made.unlink()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.name)
def test_the_python_works(files, page, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    for example in examples(page, "python"):
        exec(example, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
