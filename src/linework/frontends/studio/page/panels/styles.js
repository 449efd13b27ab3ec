// The style in use, and a tile of the picture in each style.

import { $, setChildren, setImage, setLabel, setText } from "../dom.js";
import { startJob } from "./jobs.js";
import { act, isBusy, watch } from "../server.js";

watch((state) => {
  setImage($("#active img"), state.style.thumbnail ?? state.style.tile);
  setText($("#active strong"), state.style.name);
  setText($("#style-name"), `Style: ${state.style.name}`);
  setText($("#active small"), state.style.about);
  setChildren($("#styles"), state.styles, "style", (tile, style) => {
    const [radio, remove] = [$("input", tile), $(".remove", tile)];
    setImage($("img", tile), style.tile);
    setText($(".name", tile), style.name);
    setLabel(remove, `Remove the style ${style.name}`);
    tile.title = style.about;
    radio.value = style.id;
    if (!isBusy()) radio.checked = style.id === state.style.id;
    remove.hidden = style.isBuiltIn;
    remove.onclick = () => act("remove_style", { style: style.id });
  });
});

// A click, and not a change: the style that looks chosen may be about to give way to a file that is on its way.
$("#styles").addEventListener("click", ({ target }) => {
  if (target.name === "style") act("use_style", { style: target.value }, "style");
});
$("#sample-style").onclick = () => act("add_sample_style");
$("#save-style").onclick = () => startJob("download", { what: "style" });
