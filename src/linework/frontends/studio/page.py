"""The studio's page. Users' text reaches it only through text boxes, which show it as it is."""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import gradio as gr

from linework.controls import Kind
from linework.errors import LineworkError, cause
from linework.frontends.studio.learning import learning
from linework.frontends.studio.workspace import FORMATS, SAMPLES, Choice, Workspace, command
from linework.style.style import BUILT_IN

Uploads = list[tuple[str, str]]
Changes = dict[Any, Any]

CSS = """
#message textarea { background: none; box-shadow: none; border: none; font-weight: 600; }
#command textarea { font-family: var(--font-mono); font-size: 13px; }
#styles .grid-container { grid-template-columns: repeat(6, minmax(0, 1fr)); gap: 4px; }
#styles .grid-wrap { min-height: 0; overflow: hidden; }
#styles .caption-label { font-size: 11px; padding: 0 3px; max-width: 100%; }
.drop .wrap { font-size: 13px; min-height: 0; padding-top: 24px; }
.drop .icon-wrap, .drop .or { display: none; }
"""
_SAVE = """(file) => {
    if (file) Object.assign(document.createElement("a"), {href: file.url, download: file.orig_name}).click();
}"""


def _drop(label: str, elem_id: str) -> gr.File:
    """Gives (where, name) for each file. gr.Image would clip a 16-bit picture, and gr.File rewrites names."""
    drop = gr.File(label=label, file_count="multiple", height=96, min_width=150, elem_id=elem_id, elem_classes="drop")
    drop.preprocess = lambda payload: [(file.path, file.orig_name or file.path) for file in payload or ()]  # type: ignore[method-assign, assignment, return-value, union-attr]
    return drop


class Page:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        with gr.Blocks(title="linework studio", analytics_enabled=False, fill_width=True) as self.blocks:
            self._choice = gr.State(Choice())
            with gr.Row():
                with gr.Column(scale=3, min_width=300):
                    self._lay_out_preview()
                with gr.Column(scale=2, min_width=300):
                    self._lay_out_controls()
                    self._lay_out_learning()
            self._wire()

    def _lay_out_preview(self) -> None:
        self._preview = gr.ImageSlider(
            type="filepath", interactive=False, show_label=False, buttons=["fullscreen"], slider_position=35,
            max_height=600, elem_id="preview",
        )  # fmt: skip
        self._message = gr.Textbox(label="Message", container=False, interactive=False, max_lines=8, elem_id="message")
        label = "The same on the command line"
        self._command = gr.Textbox(label=label, buttons=["copy"], interactive=False, elem_id="command")

    def _lay_out_controls(self) -> None:
        with gr.Row():
            self._pictures = _drop("Pictures", "pictures")
            self._sketches = _drop("Sketch or .style", "sketches")
        thumbnails = [*self._workspace.thumbnails()]
        self._styles = gr.Gallery(
            thumbnails, show_label=False, columns=len(thumbnails), allow_preview=False, buttons=[], interactive=False,
            selected_index=list(BUILT_IN).index("ink"), elem_id="styles",
        )  # fmt: skip
        self._width = gr.Slider(0.25, 4, 1, step=0.05, label="Width", elem_id="width")
        self._detail = gr.Slider(0, 1, 0.5, step=0.05, label="Detail", elem_id="detail")
        self._fill = gr.Slider(0, 1, 0.5, step=0.05, label="Fill", elem_id="fill")
        with gr.Row():
            backgrounds = ["white", "transparent", "black"]
            self._background = gr.Dropdown(backgrounds, label="Background", filterable=False, min_width=120)
            self._format = gr.Dropdown(list(FORMATS), label="Format", filterable=False, min_width=120)
        with gr.Row():
            self._kind = gr.Dropdown(list(get_args(Kind)), label="Kind", filterable=False, min_width=120)
            self._subject_only = gr.Checkbox(label="Subject only", min_width=120)
        with gr.Row():
            self._download = gr.Button("Download", variant="primary", min_width=90)
            self._save = gr.Button("Save style", min_width=90)
            self._sample = gr.Button("Sample sketch", min_width=90)
        self._result = gr.File(visible="hidden", interactive=False)

    def _lay_out_learning(self) -> None:
        with gr.Accordion("Learn a style from pairs", open=False):
            gr.Markdown(
                "Drop 4 to 100 pictures, and your drawings of them under the same names. "
                "The first run fetches VGG16, and for portraits DINOv2 and CLIP, from Hugging Face."
            )
            with gr.Row():
                self._pairs = [_drop("Colour", "colour"), _drop("Drawings", "drawings")]
            self._portrait = gr.Checkbox(label="Portraits (give them 15 minutes)")
            self._minutes = gr.Slider(1, 60, 5, step=1, label="Minutes", elem_id="minutes")
            self._learn = gr.Button("Learn")
            self._progress = gr.Slider(0, 100, 0, step=1, label="Progress, %", interactive=False, elem_id="progress")

    def _wire(self) -> None:
        settings = [self._choice, self._width, self._detail, self._fill, self._background]
        settings += [self._kind, self._subject_only, self._format]
        shown = [self._preview, self._command, self._message]
        chosen = [self._choice, self._fill, self._styles, *shown]
        quick: dict[str, Any] = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}
        moves = [self.blocks.load, *(each.change for each in settings[1:])]  # type: ignore[attr-defined]
        gr.on(moves, self._guarded(self._redrawn), settings, shown, trigger_mode="always_last", **quick)
        for drop, handler in ((self._pictures, self._with_pictures), (self._sketches, self._with_sketches)):
            taking = drop.upload(self._guarded(handler), [drop, *settings], chosen, **quick)
            # Emptied by the page itself: an update from here would rebuild the component without its `preprocess`.
            taking.then(None, None, drop, js="() => null")
        self._sample.click(self._guarded(self._with_sample), settings, chosen, **quick)

        def pick(event: gr.SelectData, choice: Choice, *rest: Any) -> Changes:
            return self._guarded(self._chosen)(replace(choice, style=list(BUILT_IN)[event.index], references=()), *rest)

        self._styles.select(pick, settings, chosen, **quick)
        task = [*self._pairs, self._portrait, self._minutes, *settings]
        for making in (
            self._download.click(
                self._guarded(self._downloaded, self._result), settings, [self._result, self._message]
            ),
            self._save.click(self._guarded(self._saved, self._result), self._choice, [self._result, self._message]),
            self._learn.click(self._learned, task, [self._result, self._progress, *chosen], show_progress="hidden"),
        ):
            making.success(None, self._result, js=_SAVE)

    def _complaint(self, error: LineworkError | OSError) -> Changes:
        return {self._message: self._workspace.without_paths(cause(error, "the picture"))}

    def _guarded(self, handler: Callable[..., Changes], *emptied: gr.File) -> Callable[..., Changes]:
        """Wraps a handler so that an error shows as a message and leaves the rest of the page as it was."""

        def guarded(*values: Any) -> Changes:
            try:
                return dict.fromkeys(emptied) | handler(*values)
            except (LineworkError, OSError) as error:
                return dict.fromkeys(emptied) | self._complaint(error)
            except Exception as error:  # Gradio would otherwise show no message
                traceback.print_exc()
                return dict.fromkeys(emptied) | {self._message: f"linework failed ({error!r}); the terminal has more"}

        return guarded

    def _redrawn(self, choice: Choice, *settings: Any) -> Changes:
        controls, others = choice.controls(*settings[:-1]), len(choice.pictures) - 1
        more = f" and {others} more" if others else ""
        texts = {self._command: command(choice, controls, settings[-1]), self._message: choice.pictures[0].name + more}
        return {self._preview: self._workspace.preview(choice, controls), **texts}

    def _chosen(self, choice: Choice, *settings: Any) -> Changes:
        changes = {self._choice: choice, self._fill: gr.update(interactive=choice.loaded().model.descriptor.takes_fill)}
        if choice.style not in BUILT_IN:
            changes[self._styles] = gr.update(selected_index=None)
        try:
            return changes | self._redrawn(choice, *settings)
        except LineworkError as error:  # the style stays chosen, since a portrait style fails only for want of a face
            return changes | self._complaint(error) | {self._preview: None, self._command: ""}

    def _with_pictures(self, uploads: Uploads, choice: Choice, *settings: Any) -> Changes:
        return self._chosen(replace(choice, pictures=self._workspace.gathered(uploads)), *settings)

    def _with_sketches(self, uploads: Uploads, choice: Choice, *settings: Any) -> Changes:
        files = self._workspace.gathered(uploads)
        styles = [path for path in files if path.suffix.lower() == ".style"]
        if len(styles) > 1:
            raise LineworkError("drop one .style file at a time")
        sketches = tuple(path for path in files if path not in styles)
        return self._chosen(replace(choice, style=styles[0] if styles else None, references=sketches), *settings)

    def _with_sample(self, choice: Choice, *settings: Any) -> Changes:
        return self._chosen(replace(choice, style=None, references=(SAMPLES / "inks.png",)), *settings)

    def _downloaded(self, choice: Choice, *settings: Any) -> Changes:
        path, errors = self._workspace.download(choice, choice.controls(*settings[:-1]), settings[-1])
        message = self._workspace.without_paths("\n".join([f"made {path.name}", *errors]))
        return {self._result: str(path), self._message: message}

    def _saved(self, choice: Choice) -> Changes:
        path = self._workspace.saved_style(choice)
        return {self._result: str(path), self._message: f"made {path.name}, which holds the look but not the sliders"}

    def _learned(
        self, colour: Uploads, drawings: Uploads, portrait: bool, minutes: float, choice: Choice, *settings: Any
    ) -> Iterator[Changes]:
        folder = self._workspace.new_folder()
        pairs, style = folder / "pairs", folder / "learned.style"
        try:
            if not (colour and drawings):
                raise LineworkError("drop the colour pictures and your drawings of them first")
            pairs.mkdir()
            self._workspace.gathered(colour, pairs / "color")
            self._workspace.gathered(drawings, pairs / "sketch")
            for share, said in learning(pairs, style, portrait, minutes, self._workspace.device):
                news = {self._progress: round(100 * share), self._message: self._workspace.without_paths(said)}
                yield news | {self._result: None}
            chosen = self._chosen(replace(choice, style=Path(style), references=()), *settings)
            yield chosen | news | {self._result: str(style)}
        except (LineworkError, OSError) as error:
            yield self._complaint(error) | {self._progress: 0, self._result: None}
