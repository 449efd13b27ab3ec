"""Drives the studio's page as a user would, and reads what it shows."""

import base64
import io
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

expect.set_options(timeout=120_000)

_HAND_OVER = """(target, [type, files]) => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of files) {
        transfer.items.add(new File([Uint8Array.from(atob(bytes), (each) => each.charCodeAt(0))], name));
    }
    const event = new Event(type, {bubbles: true, cancelable: true});
    target.dispatchEvent(Object.assign(event, {dataTransfer: transfer, clipboardData: transfer}));
}"""
_ON_CANVAS = """async () => {
    const {camera, canvas} = await import("/canvas/canvas.js");
    return [camera.place(camera.sheet), canvas.toDataURL()];
}"""


class StudioPage:
    def __init__(self, page, studio, address):
        self.page, self.studio, self.address = page, studio, address

    def __call__(self, selector):
        return self.page.locator(selector)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def drop(self, where, *paths, event="drop"):
        files = [(Path(path).name, base64.b64encode(Path(path).read_bytes()).decode()) for path in paths]
        self(where).evaluate(_HAND_OVER, [event, files])

    def drop_folder(self, where, folder):
        """Only a drag from outside the page can hold a folder, and only Chromium can be made to do one."""
        box, session = self(where).bounding_box(), self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(Path(folder).resolve())], "dragOperationsMask": 1}
        for stage in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": stage, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})

    def pick(self, style):
        self.page.get_by_role("radio", name=style, exact=True).click()

    def slide(self, name, value):
        self(f"[type=range][name={name}]").fill(f"{value:g}")

    def paint(self, tool, *points):
        """The points are shares of the sheet's width and height."""
        self(f"[name=tool][value={tool}]").click()
        sheet, canvas = self.page.evaluate(_ON_CANVAS)[0], self("#canvas").bounding_box()
        for index, (x, y) in enumerate(points):
            across, down = sheet["x"] + x * sheet["width"], sheet["y"] + y * sheet["height"]
            self.page.mouse.move(canvas["x"] + across, canvas["y"] + down)
            if not index:
                self.page.mouse.down()
        self.page.mouse.up()
        self("[name=tool][value=move]").click()

    def settle(self):
        expect(self("#stage:has([data-status=final]):has(#canvas[aria-busy=false])")).to_be_visible()

    def shown(self):
        """The canvas's own pixels of the whole sheet at 100%, in grey."""
        self.settle()
        self.page.evaluate("for (const id of ['fit', 'actual']) document.getElementById(id).click()")
        self.settle()
        box, url = self.page.evaluate(_ON_CANVAS)
        image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        return np.asarray(
            image.crop((box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"])).convert("L")
        )

    def saving(self, action):
        """The file that the action downloads, in `downloads/` and under its own name."""
        with self.page.expect_download(timeout=240_000) as download:
            action()
        # A browser saves no angle brackets, and Firefox numbers a name that it has saved before.
        name = re.sub(r"\(\d+\)", "", download.value.suggested_filename).replace("_b_", "<b>")
        (path := Path("downloads", name)).parent.mkdir(exist_ok=True)
        return Path(shutil.copy(download.value.path(), path))

    def fetched(self, button="Download"):
        return self.saving(lambda: self.press(button))

    def words(self):
        """Of the command that is shown, after `linework`."""
        return shlex.split(self("#command").text_content())[1:]

    def expect_command(self, arguments):
        expect(self("#command")).to_have_text(f"linework extract {arguments}")

    def expect_error(self, text):
        expect(self("#notices .error[role=alert]").filter(has_text=text)).to_be_visible()

    def expect_style(self, name):
        expect(self("#active strong")).to_have_text(name)
        expect(self("#style-name")).to_contain_text(name)
        expect(self(".tile:has(:checked) .name")).to_have_text([name])
