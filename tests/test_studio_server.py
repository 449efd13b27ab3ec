"""The studio without a browser: its state, its files, and whom it answers."""

import http.client
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import ball_stroke, scene, sketch
from PIL import Image

import linework
from linework.controls import PRESETS, RANGES, Controls
from linework.frontends.studio.actions import ACTIONS, Studio
from linework.frontends.studio.images import region
from linework.frontends.studio.jobs import learning
from linework.frontends.studio.jobs.downloads import Downloads
from linework.frontends.studio.previews.easel import Easel
from linework.frontends.studio.previews.previewer import shown
from linework.frontends.studio.state import pairs
from linework.frontends.studio.state.brush import Stroke, mask_of
from linework.frontends.studio.state.inputs import sources_in, style_from
from linework.frontends.studio.state.settings import FORMATS
from linework.frontends.studio.state.spec import Spec
from linework.frontends.studio.state.store import Preview, State
from linework.frontends.studio.view import view

RELEASED = Path(__file__).with_name("released")
PAGE = Path(linework.__file__).parent / "frontends/studio/page/index.html"
shares = st.floats(0, 1)
choices = st.one_of(
    *(st.tuples(st.just(name), st.floats(least / 2, 1.1 * most)) for name, (least, most) in RANGES.items()),
    st.tuples(st.sampled_from(["subject_only", "flats", "bilevel"]), st.booleans()),
    st.tuples(st.just("preset"), st.sampled_from([None, *PRESETS])),
    st.tuples(st.just("format"), st.sampled_from(list(FORMATS))),
    st.tuples(st.just("tones"), st.sampled_from([None, "none", "grey", "screen"])),
    st.tuples(st.just("size"), st.sampled_from(["input", "A5", "90x60mm", "huge"])),
    st.tuples(st.just("background"), st.sampled_from(["white", "transparent", "black"])),
)


@pytest.fixture
def studio(command, tmp_path):
    """With no previews, which would only cost time."""
    (tmp_path / "studio").mkdir()
    studio = Studio(tmp_path / "studio", "cpu")
    yield studio
    studio.close()


def uploaded(studio, path):
    upload, place = studio.new_upload(Path(path).name)
    shutil.copy(path, place)
    return upload


def finished(studio, reply):
    return studio.store.wait(lambda state: state.jobs[reply["job"]].status != "running").jobs[reply["job"]]


@given(st.lists(choices, max_size=8))
def test_any_choices_leave_options_that_draw_and_what_is_offered_is_accepted(choices):
    state = State.initial()
    for name, value in choices:
        offered = view(state, "")["unavailable"]
        try:
            state = state.with_option(name, value)
        except linework.LineworkError as error:
            assert "\n" not in str(error)
            assert name not in ("format", "background") or f"{name}={value}" in offered
            continue
        seen = view(state, "")
        assert seen["values"][name] == value or value is None or name in seen["unavailable"]
        assert state.spec.extractor("cpu").controls == Controls.of(**state.spec.options)


def test_every_option_and_choice_has_a_control():
    page = PAGE.read_text()
    assert all(f'name="{name}"' in page for name in vars(Controls()))
    assert all(f'<option value="{value}"' in page for value in (*FORMATS, *PRESETS))


def test_an_option_that_a_learned_style_does_not_take_waits_for_one_that_does():
    learned = style_from([RELEASED / "3-freehand.style"], "cpu")
    state = State.initial().with_option("fill", 1).with_style(learned)
    assert state.spec.command() == "linework extract cat.png -s 3-freehand.style"
    assert "fill" in view(state, "")["unavailable"] and replace(state, style="ink").spec.options == {"fill": 1}


@given(st.permutations([(0, True), (0, False), (1, True), (1, False), (2, True), (2, False)]))
def test_drawings_may_finish_in_any_order_and_the_right_one_stays(order):
    states = [replace(State.initial().with_option("width", 1 + index), revision=index) for index in range(3)]
    state, seen = states[-1], []
    for index, draft in order:
        state = shown(Preview(states[index].spec, index, draft), state)
        seen.append(state.preview.revision)
    assert state.is_drawn and seen == sorted(seen)


def test_a_draft_is_marked_and_has_its_pen_in_proportion(tmp_path):
    scene(1920).save(tmp_path / "a.jpg")
    sketch(12, side=1600).save(tmp_path / "pen.png")
    (source,) = sources_in(tmp_path / "a.jpg")
    draft = Easel(source, "cpu").draft(Spec(source, (), style_from([tmp_path / "pen.png"], "cpu"), {}, "png"))
    assert draft.shape == (640, 640) and ball_stroke(draft)[0] == pytest.approx(4, rel=0.2)
    state = State.initial()
    state = shown(Preview(state.spec, 0, True, draft), state)
    assert view(state, "")["preview"]["status"] == "draft"
    assert view(state.with_option("width", 2), "")["preview"]["status"] == "stale"


def test_a_draft_lies_on_the_sheet_as_the_drawing_does_and_has_its_tones_as_greys(tmp_path):
    scene(128).save(tmp_path / "a.png")
    (source,) = sources_in(tmp_path / "a.png")
    options = {"tones": "screen", "size": "40x20mm", "dpi": 300, "fill": 0}
    easel, spec = Easel(source, "cpu"), Spec(source, (), State.initial().spec.style, options, "png")
    drawing, draft = (
        np.asarray(Image.fromarray(each).resize((40, 20), Image.Resampling.BOX), int)
        for each in (easel.draw(spec).array(), easel.draft(spec))
    )
    assert np.abs(drawing - draft).mean() < 0.3 * (255 - drawing).mean()


@given(st.lists(st.tuples(st.sampled_from(["erase", "keep"]), shares, shares), min_size=1, max_size=5))
def test_the_last_stroke_decides_what_is_under_it(dabs):
    strokes = tuple(Stroke(tool, ((x, y),), 0.1) for tool, x, y in dabs)
    tool, x, y = dabs[-1]
    assert mask_of(strokes, (120, 80))[min(79, int(y * 80)), min(119, int(x * 120))] == (255 if tool == "keep" else 0)
    assert mask_of((*strokes, Stroke("clear")), (120, 80)) is None


@given(st.tuples(shares, shares, shares, shares), st.integers(1, 50))
def test_any_region_has_pixels_and_fits_its_side(box, side):
    part = region(np.zeros((30, 41), np.uint8), box, side)
    assert part.size and max(part.shape) <= side


@pytest.mark.parametrize(
    ("path", "place"),
    [("A.PNG", ("color", "a")), ("/sketch/x/1.png", ("color", "x - 1")), ("/pairs/Sketch/1.jpg", ("sketch", "1"))],
)
def test_a_dropped_folder_of_pairs_sorts_itself(path, place):
    assert pairs.place_of(path, "color") == place


def test_pages_and_animations_are_drawn_as_their_commands_draw_them(studio, command):
    for name in ("pages.tiff", "moving.gif"):
        scene(48).save(name, save_all=True, append_images=[scene(48).rotate(90)])
        notice = studio.add_picture(uploaded(studio, name))
    assert "first frame" in notice["notice"]
    state = studio.store.state
    for picture, made in zip(
        state.items, ("pages-lines/pages.png", "pages-lines/pages_p2.png", "moving-lines.png"), strict=True
    ):
        assert command(*shlex.split(state.spec_of(picture).command())[1:])[0] == 0
        assert finished(studio, studio.download("drawing", picture)).file.read_bytes() == Path(made).read_bytes()


@pytest.mark.parametrize(
    "choices",
    [
        {"preset": "plotter", "size": "30x20mm", "margin": 2, "format": "dxf"},
        {"preset": "plotter", "size": "input", "format": "png", "bilevel": True, "line_px": 2},
        {"tones": "grey", "flats": True, "kind": "art", "format": "psd"},
        {"preset": "controlnet", "background": "white", "format": "svg outline"},
    ],
)
def test_the_command_gives_the_download_whatever_is_chosen(studio, command, choices):
    scene(48).save("a.png")
    studio.add_picture(uploaded(studio, "a.png"))
    for name, value in choices.items():
        ACTIONS["set_option"](studio, name=name, value=value)
    file = finished(studio, studio.download("drawing")).file
    assert command(*shlex.split(studio.store.state.spec.command())[1:])[0] == 0
    assert file.read_bytes() == Path(file.name).read_bytes()


def test_an_archive_shows_its_progress_and_stops_when_told(studio, monkeypatch):
    scene(48).save("a.png")
    for _ in range(3):
        studio.add_picture(uploaded(studio, "a.png"))
    drawn, go_on, draw = [], threading.Semaphore(1), Downloads._draw
    monkeypatch.setattr(Downloads, "_draw", lambda *given: (go_on.acquire(), drawn.append(draw(*given))))
    job = studio.download("all")["job"]
    assert studio.store.wait(lambda state: state.jobs[job].progress).jobs[job].message == "2 of 3: a.png"
    studio.end_job(job)
    go_on.release(2)
    finished(studio, studio.download("style"))
    assert len(drawn) == 2 and job not in studio.store.state.jobs


def test_what_cannot_be_done_gets_a_sentence(studio):
    picture = studio.store.state.current
    for action, values, cause in (
        ("paint", {"picture": picture, "tool": "erase", "points": [[0.5, 0.5]], "diameter": 3}, "nothing to draw"),
        ("download", {"what": "mask"}, "no mask"),
        ("undo", {"picture": "gone"}, "has been removed"),
        ("learn", {"portrait": False, "minutes": 5}, "4 to 100 pairs"),
    ):
        with pytest.raises(linework.LineworkError, match=cause):
            ACTIONS[action](studio, **values)
    for name in ("../a.png", "..", ""):
        with pytest.raises(linework.LineworkError, match="not a file's name"):
            studio.new_upload(name)
    assert studio.store.state.revision == 0


def test_the_learner_ends_when_the_studio_does(tmp_path):
    task = json.dumps([str(tmp_path), str(tmp_path / "a.style"), False, 1, "cpu"])
    done = subprocess.run([*learning.COMMAND, task], input="", capture_output=True, text=True)
    assert done.returncode and not done.stdout and "No module named" not in done.stderr


def test_the_command_serves_only_this_computer_and_its_own_page_and_leaves_no_files(tmp_path, command):
    def ask(path, method="GET", body=None, **headers):
        link = http.client.HTTPConnection("127.0.0.1", port)
        link.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        return link.getresponse()

    arguments = [sys.executable, "-m", "linework", "studio", "--no-browser"]
    with psutil.Popen(arguments, env=os.environ | {"TMPDIR": str(tmp_path)}, stderr=subprocess.PIPE) as server:
        try:
            port = int(server.stderr.readline().split(b":")[2].split(b"/")[0])
            assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}
            assert "default-src 'self'" in ask("/").headers["content-security-policy"]
            session = json.loads(next(line for line in ask("/events") if line.startswith(b"data:"))[5:])["session"]
            change = ("/actions/set_option", "POST", '{"name": "width", "value": 2}')
            assert ask(*change, Studio_Session=session).status == 200 and ask(*change).status == 409
            for stranger in ({"Host": "other.test"}, {"Origin": "http://localhost:1"}, {"Sec_Fetch_Site": "same-site"}):
                assert (
                    ask(*change, Studio_Session=session, **stranger).status == ask("/events", **stranger).status == 403
                )
            assert ask("/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document").status == 200
            assert ask("/../server.py").status == ask("/actions/close", "POST", Studio_Session=session).status == 404
            wrong = ask(*change[:2], '{"name": "width", "value": "wide"}', Studio_Session=session)
            assert wrong.status == 400 and "number" in json.load(wrong)["error"]
            assert command("studio", "--port", port)[1][0].endswith("choose another with --port")
            assert list(tmp_path.glob("linework-studio-*"))
        finally:
            server.terminate()
        assert server.stderr.read() == b""
    assert server.returncode == 0 and not list(tmp_path.glob("linework-studio-*"))
