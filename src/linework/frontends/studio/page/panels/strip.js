// The strip of pictures, and the buttons that download their drawings.

import { $, setChildren, setImage, setLabel, setText } from "../dom.js";
import { startJob } from "./jobs.js";
import { notify } from "../notices.js";
import { act, watch } from "../server.js";

let undoNotice = null;
let current = null;

async function remove({ id, name }) {
  if (!(await act("remove_picture", { picture: id }))) return;
  undoNotice?.remove();
  undoNotice = notify(`${name} was removed`, { offer: { label: "Put it back", act: () => act("restore_picture", { picture: id }) } });
  if (document.activeElement === document.body) $("#pictures [aria-current=true]").focus();
}

watch((state) => {
  setChildren($("#pictures"), state.pictures, "picture", (item, picture) => {
    const [show, removing, saving] = item.children;
    setImage($("img", show), picture.thumbnail);
    setText($("span", show), picture.name);
    setLabel(show, picture.name);
    setLabel(removing, `Remove ${picture.name}`);
    setLabel(saving, `Download the drawing of ${picture.name}`);
    show.ariaCurrent = String(picture.id === state.picture.id);
    removing.hidden = picture.isSample && !picture.canUndo;
    show.onclick = () => act("show_picture", { picture: picture.id });
    removing.onclick = () => remove(picture);
    saving.onclick = () => startJob("download", { what: "drawing", picture: picture.id });
  });
  if (current !== state.picture.id) $("#pictures [aria-current=true]").scrollIntoView({ block: "nearest", inline: "nearest" });
  current = state.picture.id;
  $("#download").title = state.fileName;
  $("#download-all").hidden = state.pictures.length < 2;
  setText($("#download-all"), `All ${state.pictures.length}`);
  setLabel($("#download-all"), `Download all ${state.pictures.length} as ${state.values.format === "pdf" ? "one PDF" : "a ZIP"}`);
});

$("#download").onclick = () => startJob("download", { what: "drawing" });
$("#download-all").onclick = () => startJob("download", { what: "all" });
