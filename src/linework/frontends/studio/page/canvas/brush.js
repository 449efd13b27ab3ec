// The tools that erase lines and mark what to keep. A finished stroke goes to the server, which makes the mask.

import { frame, paint, refresh, scene, shownPicture } from "./canvas.js";
import { $, setText } from "../dom.js";
import { startJob } from "../panels/jobs.js";
import { act, state, watch } from "../server.js";

const size = $("#brush-size");
let stroke = null;

export const tool = () => $("[name=tool]:checked").value;

// Points are in the canvas's pixels.
export function extendStroke([x, y]) {
  const box = frame();
  if (!box) return;
  if (!stroke) {
    stroke = { picture: shownPicture(), tool: tool(), points: [], diameter: (size.value * devicePixelRatio) / box.width };
    scene.strokes.push(stroke);
  }
  stroke.points.push([(x - box.x) / box.width, (y - box.y) / box.height]);
  paint();
}

export async function endStroke({ isCancelled = false } = {}) {
  const ended = stroke;
  stroke = null;
  if (!ended) return;
  if (!isCancelled) await act("paint", { ...ended });
  ended.isSent = true;
  refresh();
}

// At a point of the canvas, or nowhere.
export function showRing(point) {
  $("#ring").hidden = !point || tool() === "move";
  const [left, top] = (point ?? [0, 0]).map((at) => `${at / devicePixelRatio}px`);
  Object.assign($("#ring").style, { left, top });
}

export function resizeBrush(factor) {
  size.value = Math.round(size.value * factor);
  render();
}

function render() {
  const hasMask = Boolean(state?.picture.erased);
  const keeping = hasMask ? "Paint to bring lines back." : "Paint what to keep, and the rest is left bare.";
  setText($("#brush-hint"), tool() === "erase" ? "Paint over lines to erase them." : keeping);
  $("#brush").hidden = tool() === "move";
  $("#canvas").classList.toggle("painting", tool() !== "move");
  $("#ring").style.width = $("#ring").style.height = `${size.value}px`;
  $("#clear-mask").disabled = $("#save-mask").disabled = !hasMask;
  $("#undo").disabled = !state?.picture.canUndo;
  $("#redo").disabled = !state?.picture.canRedo;
}

export const undo = () => act("undo", { picture: shownPicture() });
export const redo = () => act("redo", { picture: shownPicture() });

$("#tools").onchange = () => {
  scene.showsMask = tool() !== "move";
  if (!scene.showsMask) showRing(null);
  render();
  refresh();
};
size.oninput = render;
$("#undo").onclick = undo;
$("#redo").onclick = redo;
$("#clear-mask").onclick = () => act("clear_mask", { picture: shownPicture() });
$("#save-mask").onclick = () => startJob("download", { what: "mask" });
watch(render);
