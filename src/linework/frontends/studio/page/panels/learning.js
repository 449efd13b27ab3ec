// The panel for learning a style: the pairs, whether they will do, and the result.

import { $, $$, sentence, setAll, setImage, setText } from "../dom.js";
import { startJob } from "./jobs.js";
import { act, watch } from "../server.js";

const LONE = { color: "No drawing has the name of", sketch: "No picture has the name of" };

function renderSide(side, { count, thumbnails, unmatched }, hasBoth) {
  const box = $(`#${side}`);
  setText($(".count", box), count ? String(count) : "");
  setAll($(".thumbnails", box), "img", "src", thumbnails);
  setText($(".unmatched", box), hasBoth && unmatched.length ? `${LONE[side]} ${unmatched.join(", ")}` : "");
  Object.assign($(".clear", box), { hidden: !count, onclick: () => act("clear_pairs", { side }) });
}

watch(({ pairs, matched, cannotLearn, jobs }) => {
  for (const side in pairs) renderSide(side, pairs[side], pairs.color.count && pairs.sketch.count);
  const lone = pairs.color.unmatched.length + pairs.sketch.unmatched.length;
  $("#start").disabled = Boolean(cannotLearn);
  setText($("#readiness"), sentence(cannotLearn ?? `${matched} pairs are ready${lone ? ", and unmatched files will be left out" : ""}`));

  const result = jobs.find((job) => job.sheet);
  $("#result").hidden = !result;
  if (!result) return;
  setText($("#verdict"), result.message);
  setImage($("#sheet img"), ($("#sheet").href = result.sheet));
  setAll($("#result .notes"), "li", "textContent", result.notes);
  $("#learned-file").href = result.file;
});

$("#portrait").onchange = ({ target }) => ($("#minutes").value = target.checked ? 15 : 5);
$("#learn").onsubmit = (event) => {
  event.preventDefault();
  startJob("learn", { portrait: $("#portrait").checked, minutes: $("#minutes").valueAsNumber });
};
$("#tabs").onchange = ({ target }) => $$(".page").forEach((page) => (page.hidden = page.id !== target.value));
