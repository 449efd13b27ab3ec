import http.client
import os
import shlex
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from pictures import ball_stroke, scene, sketch
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import linework
from linework.controls import Controls
from linework.frontends.studio.workspace import Choice, Workspace

ODD = '<b>&"x'
# Learning itself has tests of its own. This stand-in checks its pairs, reports, and saves a style.
STUDIO = """
import sys
from linework.frontends.cli import main
from linework.frontends.studio import learning
learning.COMMAND = [sys.executable, "-c", '''
import json, os, sys, time, linework
pairs, _, style = sys.argv[1:4]
if os.listdir(pairs + "/color") != os.listdir(pairs + "/sketch"):
    sys.exit(f"linework: {pairs}: no partner")
print(json.dumps({"progress": 0.4}), flush=True)
time.sleep(2)
linework.Style.load("bold").save(style)
print(json.dumps({"message": "after: LPIPS 0.100 (-9%)"}))
''']
main()
"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    home = tmp_path_factory.mktemp("home")
    careless = {"GRADIO_SERVER_NAME": "0.0.0.0", "GRADIO_ALLOWED_PATHS": str(home), "TMPDIR": str(home)}
    arguments = [sys.executable, "-c", STUDIO, "studio", "--port", str(port), "--no-browser"]
    with psutil.Popen(arguments, cwd=home, env=os.environ | careless, stderr=subprocess.PIPE, text=True) as server:
        assert f"127.0.0.1:{port}" in server.stderr.readline()
        server.port, server.home = port, home
        yield server
        server.terminate()
    assert not list(home.glob("linework-studio-*"))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(studio, browser, command):
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(home := f"http://127.0.0.1:{studio.port}/")
    expect(said(page, "command")).to_have_value("linework extract cat.png -s ink")
    yield page
    assert all(url.startswith((home, "data:", "blob:")) for url in asked)
    page.close()


def said(page, where="message"):
    return page.locator(f"#{where} textarea")


def drop(page, where, *paths):
    page.locator(f"#{where} input[type=file]").first.set_input_files(paths)


def fetched(page, button="Download"):
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("button", name=button, exact=True).click()
    return download.value.path()


def test_the_download_is_what_the_shown_command_gives(page, command):
    Image.fromarray(np.asarray(scene().convert("L")).astype(np.uint16) * 257).save(picture := f"{ODD}.png")
    sketch(5).save("-my pen.png")
    drop(page, "pictures", picture)
    expect(said(page)).to_have_value(picture)
    drop(page, "sketches", "-my pen.png")
    expect(said(page, "command")).to_have_value(shown := f"linework extract '{picture}' -r './-my pen.png'")
    before = page.locator("#preview img").last.get_attribute("src")
    page.locator("#width input[type=range]").fill("1.5")
    expect(page.locator("#preview img").last).not_to_have_attribute("src", before)
    for format_ in ("png", "svg"):
        page.get_by_label("Format").click()
        page.get_by_role("option", name=format_, exact=True).click()
        expect(said(page, "command")).to_have_value(
            line := f"{shown} --width 1.5" + " --format svg" * (format_ == "svg")
        )
        assert command(*shlex.split(line)[1:])[0] == 0
        assert fetched(page).read_bytes() == Path(f"{ODD}-lines.{format_}").read_bytes()
    assert ball_stroke(Image.open(f"{ODD}-lines.png"))[0] > 5 and not page.locator("b").count()


def test_styles_are_picked_saved_and_loaded(page):
    page.locator("#styles button").filter(has_text="pencil").click()
    expect(said(page, "command")).to_have_value("linework extract cat.png -s pencil")
    shutil.copy(fetched(page, "Save style"), f"{ODD}.style")
    assert linework.Style.load(f"{ODD}.style").references[0].grain > 0
    drop(page, "sketches", f"{ODD}.style")
    expect(said(page, "command")).to_have_value(f"linework extract cat.png -s '{ODD}.style'")
    assert not page.locator("b").count()


def test_errors_are_sentences_and_several_files_come_as_an_archive(page):
    Image.new("L", (64, 64), 255).save("blank.png")
    Path("bad.png").write_text("no picture")
    scene(64).save("a.png")
    scene(80).save("b.jpg")
    drop(page, "sketches", "blank.png")
    expect(said(page)).to_have_value("blank.png: the page is blank, and a reference must show some lines")
    drop(page, "pictures", "a.png", "bad.png", "b.jpg")
    expect(said(page)).to_have_value("a.png and 2 more")
    assert sorted(zipfile.ZipFile(fetched(page)).namelist()) == ["a.png", "b.png"]
    expect(said(page)).to_have_value("made lines.zip\nbad.png: not a picture in a format that linework reads")


def test_learning_shows_progress_and_hands_over_the_style(page):
    scene(64).save("a.png")
    page.get_by_text("Learn a style from pairs").click()
    for side in ("colour", "drawings"):
        drop(page, side, "a.png")
        expect(page.locator(f"#{side} .file-preview")).to_be_visible()
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("button", name="Learn", exact=True).click()
        expect(page.locator("#progress input[type=range]")).to_have_value("40")
    assert linework.Style.load(download.value.path()).references
    expect(said(page, "command")).to_have_value("linework extract cat.png -s learned.style")


def test_it_keeps_to_this_computer_and_to_its_own_files(studio):
    def status(path, **headers):
        link = http.client.HTTPConnection("127.0.0.1", studio.port)
        link.request("GET", path, headers=headers)
        return link.getresponse().status

    (secret := studio.home / "secret.txt").write_text("mine")
    assert {each.laddr.ip for each in studio.net_connections()} == {"127.0.0.1"}
    assert status("/") == 200 and status(f"/gradio_api/file={secret}") == 403
    assert status(f"/gradio_api/file=http://127.0.0.1:{studio.port}/") == 403
    assert status("/", Host="other.test") == status("/config", Origin="http://localhost:1") == 403


def test_a_large_pictures_preview_has_the_pen_in_proportion(tmp_path):
    scene(2400).save(tmp_path / "a.jpg")
    sketch(12, side=1600).save(tmp_path / "pen.png")
    choice = Choice((tmp_path / "a.jpg",), None, (tmp_path / "pen.png",))
    preview = Image.open(Workspace(tmp_path, "cpu").preview(choice, Controls())[1])
    assert preview.width == 800 and ball_stroke(preview)[0] == pytest.approx(4, rel=0.2)
