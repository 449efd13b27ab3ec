"""Adding to a data set: no sequence of runs loses a finished row."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from pictures import scene
from PIL import Image
from test_dataset import contents, rows_of

from linework.errors import LineworkError
from linework.jobs.dataset import building
from linework.jobs.dataset.building import open_build
from linework.jobs.dataset.recipe import Recipe

RELEASED = Path(__file__).with_name("released") / "1-folders.zip"


def paint(path, number):
    """A picture that its width identifies, in the data set and in its drawings."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    scene(32).resize((16 + number, 16)).save(path)


def build(pictures, out, styles=1, seed=0, shard_size=None, overwrite=False, interrupt=False):
    recipe = Recipe.of(styles, seed, None, [], "ink", "white", "cpu")
    with open_build(pictures, out, recipe, shard_size, overwrite, print) as job, closing(job.run()) as outcomes:
        return [next(outcomes)] if interrupt else list(outcomes)


def assert_agreement(out):
    """Each row's files exist and match, and the shards, if any, hold exactly the rows."""
    rows, samples = rows_of(out), []
    assert len({row["conditioning_image_file_name"].casefold() for row in rows}) == len(rows)
    for row in rows:
        image, drawing = Path(out, row["file_name"]), Path(out, row["conditioning_image_file_name"])
        assert Image.open(image).size == Image.open(drawing).size
        extra = json.dumps({"style": row["style"], "source": row["source"]})
        samples += [drawing.read_bytes(), image.read_bytes(), extra.encode(), row["text"].encode()]
    packed = []
    for shard in sorted(Path(out).glob("shards/*.tar")):
        with tarfile.open(shard) as archive:
            packed += [archive.extractfile(member).read() for member in archive]
    assert packed in ([], samples)


FOLDERS = st.sampled_from(["x", "y"])
NAMES = st.sampled_from(["a.png", "a.jpg", "A.png", "a-2.png", "val/a.png"])


class Growth(RuleBasedStateMachine):
    @initialize(shard_size=st.sampled_from([1, None]))
    def start(self, shard_size):
        self.root = Path(tempfile.mkdtemp())
        self.out, self.painted, self.finished, self.interrupted = self.root / "data", 0, {}, False
        for folder in ("x", "y"):
            self.add_or_change(folder, "a.png")
        self.run("x", 1, 0, shard_size, False, False)

    def teardown(self):
        shutil.rmtree(self.root)

    @rule(folder=FOLDERS, name=NAMES)
    def add_or_change(self, folder, name):
        self.painted += 1
        paint(self.root / folder / name, self.painted)

    @rule(folder=FOLDERS, name=NAMES, damage=st.booleans())
    def remove_or_damage(self, folder, name, damage):
        if (path := self.root / folder / name).exists():
            path.write_bytes(b"damaged") if damage else path.unlink()

    @rule(folder=FOLDERS, shard_size=st.sampled_from([None, 2]))
    def run_as_at_first(self, folder, shard_size):
        self.run(folder, 1, 0, shard_size, False, False)

    @rule(
        folder=FOLDERS,
        styles=st.integers(1, 2),
        seed=st.integers(0, 1),
        shard_size=st.sampled_from([None, 1, 3]),
        overwrite=st.booleans(),
        interrupt=st.booleans(),
    )
    def run(self, folder, styles, seed, shard_size, overwrite, interrupt):
        before = contents(self.out)
        try:
            outcomes = build(self.root / folder, self.out, styles, seed, shard_size, overwrite, interrupt)
        except LineworkError:
            assert contents(self.out) == before
            return
        after = contents(self.out)
        made = [outcome.entry for outcome in outcomes if outcome.entry]
        widths = {Image.open(self.root / folder / entry.source).width for entry in made}
        assert widths == {Image.open(self.out / entry.image).width for entry in made}
        # Only --overwrite changes a file, and only one that came from this folder.
        for name, owner in self.finished.items():
            assert after[name] == before[name] or (overwrite and owner == folder)
        self.interrupted |= interrupt
        if interrupt:
            return
        assert_agreement(self.out)
        listed = {Path(row[key]) for row in rows_of(self.out) for key in ("file_name", "conditioning_image_file_name")}
        ours = {Path(name) for entry in made for name in (entry.image, *map(entry.drawing, range(styles)))}
        self.finished = dict.fromkeys(ours, folder) | self.finished
        assert self.interrupted or listed == {name for name in after if name.parts[0] in ("images", "conditioning")}
        assert any(name.parts[0] == "shards" for name in after) == bool(
            shard_size or any(name.parts[0] == "shards" for name in before)
        )

    @invariant()
    def every_finished_row_is_in_the_index(self):
        listed = {Path(row[key]) for row in rows_of(self.out) for key in ("file_name", "conditioning_image_file_name")}
        assert listed >= set(self.finished)


TestGrowth = Growth.TestCase
TestGrowth.settings = settings(max_examples=10, stateful_step_count=10)


def test_a_second_folder_is_added_whatever_its_names(command):
    paint("x/a.png", 0), paint("x/b.png", 1), paint("y/a.png", 2)
    command("dataset", "x", "-o", "data", "--shard-size", 1)
    assert command("dataset", "y", "-o", "data") == (0, ["1 drawn, 0 already done, 0 failed; 3 rows in data"])
    assert [row["file_name"] for row in rows_of("data")] == ["images/a.png", "images/b.png", "images/a-2.png"]
    assert len(list(Path("data/shards").iterdir())) == 3
    whole = contents("data")
    Path("data/metadata.jsonl").unlink()
    Path("y").rename("moved")
    assert command("dataset", "moved", "-o", "data")[1] == ["0 drawn, 1 already done, 0 failed; 3 rows in data"]
    assert "would not redraw" in command("dataset", "x", "-o", "data", "--seed", 1, "--overwrite")[1][0]
    paint("x/a.png", 3)
    assert "changed since" in command("dataset", "x", "-o", "data")[1][0] and contents("data") == whole
    assert command("dataset", "x", "-o", "data", "--overwrite")[0] == 0 and len(rows_of("data")) == 3
    assert_agreement("data")
    Path("data/images/a-2.png").unlink()
    assert "would lose its rows" in command("dataset", "x", "-o", "data")[1][0]


def test_simultaneous_runs_take_turns(tmp_path):
    for number in range(3):
        paint(tmp_path / str(number) / "a.png", number)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda name: build(tmp_path / name, tmp_path / "data"), "0012"))
    assert not any(outcome.error for run in runs for outcome in run) and len(rows_of(tmp_path / "data")) == 3
    assert_agreement(tmp_path / "data")


def test_a_killed_runs_names_are_kept_for_it(command):
    for number in range(30):
        paint(f"x/{number:02}.png", number)
    paint("y/00.png", 40)
    with subprocess.Popen([sys.executable, "-m", "linework", "dataset", "x", "-o", "data"]) as process:
        while process.poll() is None and not Path("data/images/00.png").exists():
            time.sleep(0.005)
        process.kill()
    code, (notice, _) = command("dataset", "y", "-o", "data")
    assert code == 0 and "their run was killed" in notice
    assert command("dataset", "x", "-o", "data")[0] == 0 and len(rows_of("data")) == 31
    assert not list(Path("data").rglob(".linework-*"))
    assert_agreement("data")


def test_a_change_of_code_costs_no_row(command, monkeypatch):
    paint("in/a.png", 0)
    command("dataset", "in", "-o", "data")
    drawn = contents("data/conditioning")
    monkeypatch.setattr(building, "code_digest", lambda: b"another version")
    monkeypatch.setattr("linework.extractor.code_digest", lambda: b"another version")
    paint("in/b.png", 1)
    code, (notice, summary) = command("dataset", "in", "-o", "data")
    assert code == 0 and "another version" in notice and summary.startswith("1 drawn, 1 already done, 0 failed; 2 rows")
    assert drawn.items() <= contents("data/conditioning").items()


@pytest.mark.parametrize(
    ("name", "options"), [("sampled", "--styles 2 --background black --seed 3"), ("ink", "-s ink"), ("own", "-r r.png")]
)
def test_a_released_data_set_opens_whole(command, name, options):
    zipfile.ZipFile(RELEASED).extractall()
    rows, drawings = rows_of(name), contents(f"{name}/conditioning")
    assert "other settings" in command("dataset", "in", "-o", name, "--seed", 9)[1][0]
    paint("more/a.png", 0)
    assert command("dataset", "more", "-o", name, *options.split())[0] == 0
    shutil.rmtree(f"{name}/images/sub")
    code, lines = command("dataset", "in", "-o", name, *options.split())
    assert code == 0 and lines[-1].startswith("0 drawn, 3 already done, 0 failed")
    assert rows_of(name)[: len(rows)] == rows and len(rows_of(name)) == len(rows) * 4 // 3
    assert drawings.items() <= contents(f"{name}/conditioning").items()
    assert_agreement(name)


def test_every_page_of_a_tiff_is_a_picture(command):
    Path("in").mkdir()
    pages = [scene(32).resize((20 + page, 16)) for page in range(3)]
    pages[0].save("in/a.tif", append_images=pages[1:])
    assert command("dataset", "in", "-o", "data")[0] == 0
    for row, page in zip(rows_of("data"), pages, strict=True):
        assert np.array_equal(Image.open(Path("data", row["file_name"])), page)
    assert command("dataset", "in", "-o", "data")[1] == ["0 drawn, 3 already done, 0 failed; 3 rows in data"]
