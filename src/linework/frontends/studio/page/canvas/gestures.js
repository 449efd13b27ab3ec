// Turns the mouse, pen, fingers and keys into moves of the camera, the divider and the brush.

import { endStroke, extendStroke, redo, resizeBrush, showRing, tool, undo } from "./brush.js";
import { camera, canvas, moved, paint, refresh, scene } from "./canvas.js";
import { $ } from "../dom.js";

const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const divider = $("#divider");
const pointers = new Map();
let isPainting = false;
let isSpaceDown = false;

function pointOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [(event.clientX - left) * devicePixelRatio, (event.clientY - top) * devicePixelRatio];
}

// The middle of the pointers that are down, and how far apart the first two are.
function grip() {
  const [a, b = a] = pointers.values();
  return { middle: [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], spread: Math.hypot(a[0] - b[0], a[1] - b[1]) };
}

function zoomTo(zoom, point) {
  camera.zoomTo(zoom, point);
  moved();
}

function fit() {
  camera.fit();
  moved();
}

function setSplit(split) {
  scene.split = split === null ? null : Math.min(Math.max(split, 0), 1);
  divider.hidden = split === null;
  divider.style.left = `${scene.split * 100}%`;
  divider.ariaValueNow = Math.round(scene.split * 100);
  $("#compare").ariaPressed = String(split !== null);
  paint();
  refresh();
}

const compare = () => setSplit(scene.split === null ? 0.5 : null);

canvas.onpointerdown = (event) => {
  if (event.button > 1) return;
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, pointOf(event));
  isPainting = tool() !== "move" && pointers.size === 1 && event.button === 0 && !isSpaceDown;
  if (isPainting) extendStroke(pointOf(event));
  else endStroke({ isCancelled: true }); // a second finger makes it a pinch
};
canvas.onpointermove = (event) => {
  showRing(pointOf(event));
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, pointOf(event));
  if (isPainting) return extendStroke(pointOf(event));
  const { middle, spread } = grip();
  camera.pan(middle[0] - before.middle[0], middle[1] - before.middle[1]);
  zoomTo(before.spread ? (camera.zoom * spread) / before.spread : camera.zoom, middle);
};
canvas.onpointerup = canvas.onpointercancel = (event) => {
  pointers.delete(event.pointerId);
  endStroke({ isCancelled: event.type === "pointercancel" });
};
canvas.onpointerleave = canvas.onblur = () => showRing(null);
canvas.ondblclick = (event) => tool() === "move" && (camera.isFitted ? zoomTo(1, pointOf(event)) : fit());
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  zoomTo(camera.zoom * Math.exp(-Math.min(Math.max(pixels * (event.ctrlKey ? 4 : 1), -150), 150) / 500), pointOf(event));
}, { passive: false });

canvas.onkeydown = (event) => {
  if (event.key in ARROWS) {
    camera.pan(...ARROWS[event.key].map((way) => way * (event.shiftKey ? 120 : 20) * devicePixelRatio));
    moved();
  } else if (event.key === "Enter" && tool() !== "move") {
    extendStroke(camera.centre);
    endStroke();
  } else return;
  showRing(camera.centre);
  event.preventDefault();
};

divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
divider.onpointermove = (event) => divider.hasPointerCapture(event.pointerId) && setSplit(pointOf(event)[0] / canvas.width);
divider.onkeydown = ({ key }) => key in ARROWS && setSplit(scene.split - ARROWS[key][0] * 0.05);

const choose = (name) => () => $(`[name=tool][value=${name}]`).click();
const zoomBy = (factor) => () => zoomTo(camera.zoom * factor);
const SHORTCUTS = {
  m: choose("move"), e: choose("erase"), k: choose("keep"), c: compare, 0: fit, 1: () => zoomTo(1),
  "+": zoomBy(1.25), "=": zoomBy(1.25), "-": zoomBy(0.8), "[": () => resizeBrush(0.8), "]": () => resizeBrush(1.25),
};

addEventListener("keydown", (event) => {
  if (event.target.matches("select, [type=number], [type=text], dialog *")) return;
  const key = event.key.toLowerCase();
  if (key === " ") isSpaceDown = true;
  if (!(event.ctrlKey || event.metaKey)) SHORTCUTS[key]?.();
  else if (key === "z" || key === "y") {
    event.preventDefault();
    (event.shiftKey || key === "y" ? redo : undo)();
  }
});
for (const type of ["keyup", "blur"]) addEventListener(type, () => (isSpaceDown = false));

$("#compare").onclick = compare;
$("#fit").onclick = fit;
$("#actual").onclick = () => zoomTo(1);
