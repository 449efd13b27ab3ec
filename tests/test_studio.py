"""The studio in a browser: Chromium, or with STUDIO_BROWSER=firefox an installed Firefox."""

import io
import os
import random
import re
import shutil
import sys
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pypdfium2
import pytest
import resvg_py
from mock_hub import mock_hub, vgg16
from pictures import ball_stroke, ink_of, pair, patch, save_pairs, scene, sketch
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from studio_page import StudioPage

import linework
from linework.controls import PRESETS
from linework.evaluation import report
from linework.frontends.studio.jobs import learning
from linework.frontends.studio.server import listen, running
from linework.frontends.studio.state import inputs
from linework.runtime.model import Model

ODD = "<b>&'x"
BROWSER = os.getenv("STUDIO_BROWSER", "chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
STYLE_BOX = "[data-drop=style]"
# The real learner, for a few long steps on small crops. It draws no random weights that are then replaced.
BRIEF_LEARNER = """
from dataclasses import replace
from torch.nn import init
init.kaiming_uniform_ = init.normal_ = lambda tensor, *given, **named: tensor
from linework.controls import PRESETS
from linework.evaluation import report
from linework.frontends.studio.jobs import learner
from linework.jobs import learn
from linework.training import finetuning
finetuning._CROP, finetuning._RATE = 64, 4e-3
learn.FREEHAND = replace(learn.FREEHAND, steps_a_minute=1)
learner.main()
"""


@pytest.fixture(scope="module")
def tab():
    """One for all the tests, since starting a tab's process costs more than most of them."""
    if not (program := shutil.which(BROWSER)):
        pytest.skip(f"needs {BROWSER}")
    with sync_playwright() as playwright:
        if BROWSER == "firefox":
            saves = {"pdfjs.disabled": True}  # or it would open a PDF, and report no download
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=saves
            )
        else:
            browser = playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-gpu"])
        (tab := browser.new_page()).set_default_timeout(120_000)
        yield tab
        browser.close()


@pytest.fixture(scope="module", autouse=True)
def small_sample(tmp_path_factory):
    """Each test starts by drawing the sample in every style."""
    folder = Path(shutil.copytree(inputs.SAMPLES, tmp_path_factory.mktemp("studio") / "samples"))
    Image.open(folder / "cat.png").resize((48, 48)).save(folder / "cat.png")
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(inputs, "SAMPLES", folder)
        inputs.sample.cache_clear()
        yield
    inputs.sample.cache_clear()


@pytest.fixture
def ui(tab, command):
    """A new studio, open in a tab, with `a.png` and `b.jpg` to hand. No test may leave a fault or ask another host."""
    scene(96).save("a.png")
    pair(1, 80)[0].save("b.jpg")
    listener, asked, faults = listen(0), [], []
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    listeners = {"request": lambda request: asked.append(request.url), "pageerror": lambda fault: faults.append(fault)}
    with ExitStack() as serving:
        ui = StudioPage(tab, serving.enter_context(running(listener, "cpu")), address)
        ui.serving = serving
        for event, listening in listeners.items():
            tab.on(event, listening)
        tab.set_viewport_size({"width": 1024, "height": 600})
        tab.goto(address)
        ui.expect_command("cat.png -s ink")
        yield ui
        made_bold = ui("b").count()
        for event, listening in listeners.items():
            tab.remove_listener(event, listening)
        tab.unroute_all()
        tab.goto("about:blank")
    assert not made_bold
    assert not faults and all(url.startswith((address, "data:")) for url in asked)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with mock_hub() as server:
        for name in [name for name in os.environ if name.startswith("HF_") or name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "600")
        monkeypatch.setattr(learning, "COMMAND", [sys.executable, "-c", BRIEF_LEARNER])
        yield server


def grey(path):
    if path.suffix == ".pdf":
        page = pypdfium2.PdfDocument(path)[0]
        return np.asarray(page.render(236 / page.get_width() - 1e-4).to_pil().convert("L"))
    if path.suffix == ".svg":
        path = io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(path))))
    return np.asarray(Image.open(path).convert("L"))


def difference(a, b):
    return np.abs(a.astype(int) - b)


def agreed(ui, command):
    """Downloads at once, and checks that the page, the command and the file then agree."""
    file = ui.fetched()
    shown, words = ui.shown(), ui.words()
    if "--mask" in words:
        ui("[name=tool][value=erase]").click()
        shutil.copy(ui.fetched("Download mask"), ".")
        ui("[name=tool][value=move]").click()
    assert command(*words, "--overwrite")[0] == 0
    assert file.read_bytes() == Path(file.name).read_bytes()
    assert words[1].removeprefix("./") == ui("#pictures [aria-current=true]").get_attribute("title")
    assert ui(".tile:has(:checked) .name").text_content() in (word.removeprefix("./") for word in words)
    if file.suffix in (".svg", ".pdf"):  # two renderers smooth edges differently
        assert difference(shown, grey(file)).mean() < 2
    else:
        assert difference(shown, grey(file)).max() <= 1
    return file


def test_a_style_clicked_while_a_picture_is_on_its_way_draws_that_picture(ui, command):
    Image.fromarray(np.asarray(scene(160).convert("L")).astype(np.uint16) * 257).save(f"-{ODD}.png")
    held = []
    ui.page.route("**/actions/add_picture", lambda route: held.append(route))
    with ui.page.expect_request("**/actions/add_picture"):
        ui.drop("#canvas", f"-{ODD}.png")
    ui.pick("bold")
    ui.slide("width", 2)
    expect(ui("#jobs")).to_contain_text(f"-{ODD}.png")
    expect(ui("#status")).to_have_attribute("data-status", "stale")
    held[0].continue_()
    file = agreed(ui, command)
    assert ui.words() == ["extract", f"./-{ODD}.png", "-s", "bold", "--width", "2"]
    assert file.name == f"-{ODD}-lines.png" and grey(file).shape == (160, 160)
    expect(ui("#pictures li")).to_have_count(1)


def test_after_any_quick_actions_the_page_the_command_and_the_file_agree(ui, command):
    sketch(5).save("pen.png")
    rng = random.Random(3)
    actions = [
        lambda: ui.drop("body", rng.choice(["a.png", "b.jpg"])),
        lambda: ui.drop(STYLE_BOX, "pen.png"),
        lambda: ui.pick(rng.choice(["fine", "bold", "pencil", "manga"])),
        lambda: ui.slide("width", rng.choice([0.5, 1, 2])),
        lambda: ui.slide(rng.choice(["detail", "fill"]), rng.choice([0.2, 0.5, 0.9])),
        lambda: ui("#format").select_option(rng.choice(["png", "jpg", "webp", "tiff"])),
        lambda: ui("#background").select_option(rng.choice(["white", "black"])),
        lambda: ui("#pictures .show").first.click(),
        lambda: ui.paint("erase", (rng.random(), rng.random()), (0.5, 0.5)),
        lambda: ui("#canvas").press("Control+z"),
    ]
    ui.drop("body", "a.png")
    expect(ui("#name")).to_have_text("a.png")
    files = set()
    for _ in range(4):
        for action in rng.sample(actions, 7):
            action()
        files.add(agreed(ui, command).read_bytes())
    assert len(files) == 4 and not ui(".error:visible").count()


def test_a_large_page_is_shown_as_it_is_downloaded(ui):
    scene(1401).crop((0, 0, 992, 1401)).save("page.png")
    ui.pick("manga")
    ui.drop("body", "page.png", event="paste")
    expect(ui("#measures")).to_contain_text("992")
    ui.page.set_viewport_size({"width": 1500, "height": 1550})
    shown = ui.shown()
    assert np.array_equal(shown, grey(ui.fetched())) and shown[1100, 420] == 0


def test_vector_formats_are_shown_as_their_files_and_not_as_pixels(ui, command):
    ui.drop("body", "a.png")
    ui.pick("pencil")
    ui.slide("width", 3)
    pixels = ui.shown()
    ui("#format").select_option("svg")
    vectors = grey(agreed(ui, command))
    assert difference(ui.shown(), vectors).mean() < 0.5 * difference(pixels, vectors).mean()

    ui("#preset").select_option("colouring")
    ui.expect_style(PRESETS["colouring"].style)
    ui("#more summary").click()
    ui("#other-size").fill("20x15mm")
    ui("#other-size").press("Enter")
    ui("#format").select_option("pdf")
    expect(ui("#command")).to_have_text(re.compile("--preset colouring.* --size 20x15mm --format pdf"))
    assert grey(agreed(ui, command)).shape == (177, 236)
    ui.drop("body", "b.jpg")
    assert len(pypdfium2.PdfDocument(ui.fetched("Download all 2 as one PDF"))) == 2


def test_bad_files_are_named_and_the_good_ones_come_under_names_of_their_own(ui):
    Path("bad.png").write_text("no picture")
    Path("clip.mp4").write_text("never read")
    for name in ("a.jpg", "a-lines.png"):
        scene(64).save(name)
    ui.drop("body", "bad.png", "a.png", "clip.mp4", "b.jpg")
    ui.expect_error(re.compile(r"^bad.png: not a picture in a format that linework reads\."))
    ui.expect_error("clip.mp4: the studio takes no video")
    ui.drop("body", "bad.png")
    assert ui.shown().shape == (96, 96)
    assert zipfile.ZipFile(ui.fetched("Download all 2 as a ZIP")).namelist() == ["a-lines.png", "b-lines.png"]

    ui.press("b.jpg")
    assert ui.fetched("Download the drawing of b.jpg").name == "b-lines.png"
    ui.press("Remove b.jpg")
    expect(ui("#pictures li")).to_have_text(["a.png"])
    ui.press("Put it back")
    ui.drop("body", "a.jpg", "a-lines.png")
    names = zipfile.ZipFile(ui.fetched("Download all 4 as a ZIP")).namelist()
    assert len(set(names) - {"a.png", "a.jpg", "a-lines.png"}) == 4


def test_a_dropped_sketch_or_style_is_the_active_one_and_a_damaged_one_changes_nothing(ui, command):
    sketch(6).save(f"{ODD}.png")
    ui.drop("body", "a.png")
    ui.drop(STYLE_BOX, f"{ODD}.png")
    ui.expect_style(f"{ODD}.png")
    expect(ui("#active img")).to_have_js_property("naturalWidth", 192)
    expect(ui(".tile img:visible")).to_have_count(7)
    assert len(set(ui(".tile img").evaluate_all("images => images.map(each => each.src)"))) == 7
    shutil.copy(ui.fetched("Save style"), ".")
    ui.pick("fine")
    ui.drop("body", f"{ODD}.style")
    ui.expect_style(f"{ODD}.style")

    graphs = dict(Model.shipped().graphs, finder=b"not a graph")
    replace(linework.Style.load("ink"), own_model=Model(graphs)).save("broken.style")
    Image.new("L", (64, 64), 255).save("blank.png")
    ui.drop(STYLE_BOX, "broken.style")
    ui.expect_error(re.compile(r"^broken.style: its model is damaged, so it cannot draw\.$"))
    ui.drop(STYLE_BOX, "blank.png")
    ui.expect_error("blank.png: the page is blank")
    ui.expect_style(f"{ODD}.style")
    assert ball_stroke(Image.open(agreed(ui, command)))[0] > 1.5 * ball_stroke(linework.extract("a.png"))[0]


def test_the_brush_erases_and_keeps_with_undo_and_its_work_survives_a_reload(ui, command):
    ui.drop("body", "a.png")
    ui.pick("manga")
    whole = ui.shown()
    ui.press("Fit")
    ui.paint("erase", *[(x, y) for y in np.arange(0.7, 0.87, 0.04) for x in (0.2, 0.4)])
    erased = grey(agreed(ui, command))
    assert patch(whole).min() > 0.9 and patch(erased).max() == 0 and np.array_equal(erased[:60], whole[:60])

    ui.page.reload()
    ui.expect_command("a.png -s manga --mask a-mask.png")
    assert np.array_equal(ui.shown(), erased)
    ui.press("Undo")
    assert np.array_equal(ui.shown(), whole)
    ui.press("Redo")
    assert np.array_equal(ui.shown(), erased)
    ui.press("Undo")
    ui.press("Fit")
    ui.paint("keep", (0.25, 0.78), (0.35, 0.78))
    kept = ink_of(ui.shown())
    assert kept[75, 29] > 0.9 and kept[:60].max() == 0


def test_a_restart_is_announced_and_nothing_is_saved_in_place_of_the_users_style(ui):
    sketch(6).save("pen.png")
    ui.drop(STYLE_BOX, "pen.png")
    ui.expect_style("pen.png")
    ui.serving.close()
    ui.expect_error("The studio is not running")
    ui.page.route("**/events", lambda route: None)  # so that the click is the first to meet the new studio
    studio = ui.serving.enter_context(running(listen(int(ui.address.split(":")[2][:-1])), "cpu"))
    ui("#save-style").dispatch_event("click")
    expect(ui.page.get_by_role("dialog")).to_contain_text("The studio was restarted")
    assert not studio.store.state.jobs
    ui.page.unroute("**/events")
    ui.press("Start afresh")
    ui.expect_style("ink")


def test_typed_numbers_are_judged_when_whole_and_transparency_is_shown_and_rules_out_jpeg(ui):
    ui.drop("body", "a.png")
    ui("#width").select_text()
    ui("#width").press_sequentially("0.5")
    ui.expect_command("a.png -s ink --width 0.5")
    assert not ui(".error:visible").count()
    for key in (*["Backspace"] * 3, "9", "9", "Enter"):
        ui.page.keyboard.press(key)
    ui.expect_error("Width must be a number from 0.1 to 10")
    expect(ui("#width")).to_have_value("0.5")

    ui("#background").select_option("transparent")
    expect(ui("#format [value=jpg]")).to_have_js_property("disabled", True)
    assert set(np.unique(ui.shown()[72:, 60:])) == {230, 255}
    assert Image.open(ui.fetched()).getpixel((90, 90))[3] == 0
    ui("#background").select_option("white")
    expect(ui("#format [value=jpg]")).to_have_js_property("disabled", False)
    ui("#format").select_option("jpg")
    expect(ui("#background [value=transparent]")).to_have_js_property("disabled", True)


def test_it_works_by_keyboard_in_the_dark_and_at_phone_width(ui):
    ui.drop("body", "a.png")
    lines = ui.shown()
    ui("[name=style]:checked").press("ArrowRight")
    ui.expect_command("a.png -s bold")
    for key in ("e", "Enter"):
        ui("#canvas").press(key)
    ui.expect_command("a.png -s bold --mask a-mask.png")
    for key in ("Control+z", "m", "c"):
        ui("#canvas").press(key)
    ui.expect_command("a.png -s bold")
    compared = ui.shown()
    assert compared[2, 2] < 230 < lines[2, 2] == compared[2, -2]

    ui.page.set_viewport_size({"width": 390, "height": 800})
    for part in ("#canvas", "#download", "#add", "#actual", "#tools"):
        expect(ui(part)).to_be_in_viewport(ratio=0.99)
    assert ui.page.evaluate("document.documentElement.scrollWidth") <= 390
    if BROWSER == "chromium":
        ui.page.emulate_media(color_scheme="dark")
        assert np.median(Image.open(io.BytesIO(ui("#output").screenshot())).convert("L").crop((0, 0, 9, 9))) < 60


def give_pairs(ui, pairs):
    folder = save_pairs(Path("pairs"), pairs)
    ui.pick("Learn a style")
    for side in ("color", "sketch"):
        ui.drop(f"#{side}", *sorted((folder / side).iterdir()))
    expect(ui("#readiness")).to_have_text(f"{len(pairs)} pairs are ready.")


def test_pairs_add_up_and_unmatched_names_are_shown_before_learning_starts(ui):
    for side in ("color", "sketch"):
        Path(side).mkdir()
        for index in range(8):
            pair(0, 16)[side == "sketch"].save(f"{side}/{'scan' if side == 'sketch' and index > 2 else ''}{index}.png")
    ui.pick("Learn a style")
    for batch in (range(4), range(4, 8)):
        ui.drop("#color", *(f"color/{index}.png" for index in batch))
    if BROWSER == "chromium":
        ui.drop_folder("#sketch", "sketch")
    else:
        ui.drop("#sketch", *Path("sketch").iterdir())
    expect(ui(".box .count")).to_have_text(["8", "8"])
    expect(ui("#color .unmatched")).to_have_text("No drawing has the name of 3.png, 4.png, 5.png, 6.png, 7.png")
    expect(ui("#sketch .unmatched")).to_contain_text("scan3.png, scan4.png, scan5.png, scan6.png, scan7.png")
    expect(ui("#readiness")).to_contain_text("you have 3")
    expect(ui("#start")).to_be_disabled()
    ui.drop("#sketch", shutil.copy("sketch/scan3.png", "3.PNG"))
    expect(ui("#start")).to_be_enabled()


def test_the_first_download_shows_its_progress_outlasts_a_reload_and_can_be_stopped(ui, hub):
    give_pairs(ui, [pair(seed, 96) for seed in range(4)])
    ui.press("Learn")
    expect(ui("#jobs")).to_contain_text(re.compile(r"Downloading VGG16, this once: [1-9]\d of 553 MB"))
    # An earlier test's Ray cluster leaves zombies, whose command lines cannot be read.
    alive = (each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE)
    (learner,) = (each for each in alive if learning.COMMAND[-1] in each.cmdline())
    ui.page.reload()
    expect(ui("#jobs progress")).to_have_attribute("value", re.compile(r"0\.0[1-9]"))
    assert learner.is_running()
    ui.press("Stop")
    expect(ui("#jobs li")).to_have_count(0)
    assert not psutil.wait_procs([learner], timeout=60)[1]
    expect(ui("#start")).to_be_enabled()
    assert not ui(".error:visible").count() and len(ui.studio.store.state.styles) == 6


def test_learning_beats_its_start_says_so_and_leaves_the_users_work_alone(ui, hub, command):
    pairs = [pair(seed, 352, wash=True) for seed in range(8)]
    give_pairs(ui, [*pairs, (pairs[0][0], Image.new("L", (352, 352), 255))])
    ui("#minutes").fill("40")
    ui.press("Learn")
    expect(ui("#jobs")).to_contain_text("Left out sketch/8.png")

    colour, truth = pair(99, 352, wash=True)
    colour.save("new.png")
    ui.pick("Draw")
    ui.drop("body", "new.png")
    ui.slide("detail", 0.55)
    ui.expect_command("new.png -s ink --detail 0.55")
    shutil.copy(ui.saving(hub.go_on.set), ".")
    ui.expect_style("learned.style")
    ui.expect_command("new.png -s learned.style --detail 0.55")
    ui.pick("Learn a style")
    expect(ui("#verdict")).to_have_text(re.compile(r"Better: on 2 pairs that it did not learn from.* \d+% nearer"))
    ui.page.wait_for_function("() => document.querySelector('#sheet img').naturalWidth > 1000")
    assert vgg16()[1] in (path.name for path in Path("hub").rglob("blobs/*"))

    misses = [
        difference(each, truth).mean() for each in (grey(agreed(ui, command)), np.asarray(linework.extract(colour)))
    ]
    assert misses[0] < 0.7 * misses[1]


def test_the_evaluation_report_enlarges_pictures_explains_scores_and_keeps_words_whole(tab, tmp_path):
    colour, lines = map(np.asarray, pair(0))
    row = {"lpips": 0.1234, "line_f1": 0.5, "psnr": 12.0, "fid": 123.4, "fid_reliable": False}
    scores = dict.fromkeys(["linework", "anime2sketch"], row)
    case = report.case("a.png", scores, colour, None, lines, dict.fromkeys(scores, lines), {})
    report.write(tmp_path, "pairs", scores, [case], "linework", False)
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto((tmp_path / "index.html").as_uri())
    expect(tab.locator("dt")).to_have_text(["LPIPS", "line F1", "PSNR", "FID"])
    first, longest = (tab.locator("tr").nth(index).bounding_box()["height"] for index in (1, 2))
    assert longest == pytest.approx(first, abs=1) and first < 40
    expect(tab.locator("th", has_text="FID")).to_be_in_viewport(ratio=0.99)
    tab.get_by_alt_text("truth").click()
    assert tab.locator("dialog img[alt=truth]").bounding_box()["width"] > 600
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()
