"""How long the studio keeps its user waiting, in Chromium on the same cores. Run it on an otherwise idle machine."""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page, expect, sync_playwright
from timing import PAGE, PHOTO, at_megapixels

# Milliseconds from an action until the canvas first shows its result, and until it shows the finished drawing.
_TIME = """([selector, value]) => new Promise((done) => {
    const [control, status, canvas] = [selector, "#status", "#canvas"].map((each) => document.querySelector(each));
    const began = performance.now();
    let first = null;
    const watcher = new MutationObserver(() => {
        if (status.dataset.status === "stale" || canvas.ariaBusy === "true") return;
        first ??= performance.now() - began;
        if (status.dataset.status === "draft") return;
        watcher.disconnect();
        done([first, performance.now() - began]);
    });
    if (value === null) control.click();
    else Object.assign(control, {value}).dispatchEvent(new Event("input", {bubbles: true}));
    watcher.observe(document.querySelector("#stage"), {attributes: true, subtree: true});
})"""
_MOVES = [
    (name, each * top) for each in (0.3, 0.45, 0.6, 0.8) for name, top in (("width", 2.5), ("detail", 1), ("fill", 1))
]


def _after(page: Page, selector: str, value: float | None = None) -> list[float]:
    time.sleep(0.4)
    return page.evaluate(_TIME, [selector, value])


def _time_picture(page: Page, path: Path) -> None:
    began = time.perf_counter()
    page.locator("#pick-pictures").set_input_files(path)
    expect(page.locator("#name")).to_have_text(path.name)
    page.wait_for_function("() => document.querySelector('#status').dataset.status === 'final'")
    opened = time.perf_counter() - began
    expect(page.locator(".tile img[hidden]")).to_have_count(0)
    first, final = np.transpose([_after(page, f"[type=range][name={name}]", value) for name, value in _MOVES])
    zoomed, moved = _after(page, "#actual")[1], _after(page, "[type=range][name=detail]", 0.5)[1]
    began = time.perf_counter()
    with page.expect_download():
        page.locator("#download").click()
    print(
        f"{path.stem}: opened in {opened:.1f} s; slider to preview, median {np.median(first):.0f} ms and worst",
        f"{first.max():.0f} ms; to the finished drawing, {np.median(final):.0f} and {final.max():.0f} ms;",
        f"100% view {zoomed:.0f} ms, and after a slider {moved:.0f} ms; download {time.perf_counter() - began:.1f} s",
        flush=True,
    )
    page.locator("#reset").click()


def waits(data: Path) -> None:
    expect.set_options(timeout=120_000)
    serve = [sys.executable, "-m", "linework", "studio", "--no-browser"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as driver:
        try:
            page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(server.stderr.readline().split()[4].rstrip(";"))
            expect(page.locator(".tile img:visible")).to_have_count(6)
            for kind, source in (("comic page", PAGE), ("photo", PHOTO)):
                for megapixels in (1, 24):
                    with TemporaryDirectory() as folder:
                        path = Path(folder, f"{kind}, {megapixels} megapixels.jpg")
                        at_megapixels(data / source, megapixels).save(path)
                        _time_picture(page, path)
        finally:
            server.terminate()
