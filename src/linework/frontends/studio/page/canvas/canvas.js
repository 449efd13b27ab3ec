// Paints the drawing, the original and the mask, and says truthfully what is on show.

import { Camera } from "./camera.js";
import { $, sentence, setText } from "../dom.js";
import { Layer, loadImage } from "./layers.js";
import { isBusy, state, watch } from "../server.js";

const STATUSES = { final: "Ready to download", draft: "Draft", stale: "Drawing\u2026", failed: "Not drawn" };
const RESTING = 70; // milliseconds without a move before the part in view is fetched

export const canvas = $("#canvas");
export const camera = new Camera(canvas);
// `split` is the share of the canvas that shows the original, and `strokes` are those not yet in the mask's overlay.
export const scene = { split: null, showsMask: false, strokes: [] };
const context = canvas.getContext("2d");
let shown = {}; // the picture's id, its sheet, and the layers that are loaded
let asked = null;
let isLoading = false;
let isBehind = false;
let resting = null;

export const frame = () => shown.sheet && camera.place(shown.sheet.frame);
export const shownPicture = () => shown.id ?? state.picture.id;

function checkerboard() {
  const side = Math.round(8 * devicePixelRatio);
  const pen = new OffscreenCanvas(2 * side, 2 * side).getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, 2 * side, 2 * side);
  pen.fillStyle = "#e6e6e6";
  for (const at of [0, side]) pen.fillRect(at, at, side, side);
  return context.createPattern(pen.canvas, "repeat");
}

function paintStroke({ tool, points, diameter }, box) {
  Object.assign(context, { lineWidth: diameter * box.width, lineCap: "round", lineJoin: "round" });
  context.strokeStyle = tool === "erase" ? "#ff5a7866" : "#2fae6866";
  context.beginPath();
  for (const [x, y] of [points[0], ...points]) context.lineTo(box.x + x * box.width, box.y + y * box.height);
  context.stroke();
}

export function paint() {
  context.reset();
  if (!shown.sheet) return;
  const [sheet, box] = [camera.place(shown.sheet), frame()];
  context.save();
  Object.assign(context, { fillStyle: "#fff", shadowColor: "#0004", shadowBlur: 14 * devicePixelRatio });
  context.fillRect(sheet.x, sheet.y, sheet.width, sheet.height);
  context.restore();
  context.fillStyle = checkerboard();
  shown.drawing?.paint(context, sheet, (...place) => context.fillRect(...place));
  if (shown.erased && scene.showsMask) context.drawImage(shown.erased, box.x, box.y, box.width, box.height);
  if (shown.original && (scene.split !== null || !shown.drawing)) {
    context.save();
    context.rect(0, 0, canvas.width * (shown.drawing ? scene.split : 1), canvas.height);
    context.clip();
    context.globalAlpha = shown.drawing ? 1 : 0.35;
    shown.original.paint(context, box);
    context.restore();
  }
  for (const stroke of scene.strokes) paintStroke(stroke, box);
  setText($("#zoom"), `${Math.round(camera.zoom * 100)}%`);
}

// A camera for this sheet: the one in use, or a new one that shows all of a sheet of another picture or size.
function cameraFor(id, sheet) {
  if (id === shown.id && sheet.width === camera.sheet.width && sheet.height === camera.sheet.height) return camera;
  const other = Object.assign(new Camera(canvas), { sheet });
  other.fit();
  return other;
}

async function loadScene({ picture, preview, sheet: wanted }) {
  const sheet = preview?.sheet ?? wanted;
  const view = cameraFor(picture.id, sheet);
  const kept = (layer, url) => (layer?.url === url ? layer : null);
  const next = { id: picture.id, sheet };
  if (preview?.url) next.drawing = kept(shown.drawing, preview.url) ?? new Layer(preview.url, [sheet.width, sheet.height], preview.isVector);
  if (scene.split !== null || !next.drawing) next.original = kept(shown.original, picture.url) ?? new Layer(picture.url, picture.size);
  const applied = scene.strokes.filter((stroke) => stroke.isSent);
  const erased = scene.showsMask && picture.erased;
  [next.erased] = await Promise.all([
    erased && (shown.erased?.getAttribute?.("src") === erased ? shown.erased : loadImage(erased)),
    next.drawing?.load(view.place(sheet), canvas),
    next.original?.load(view.place(sheet.frame), canvas),
  ]);
  scene.strokes = scene.strokes.filter((stroke) => !applied.includes(stroke));
  Object.assign(camera, view);
  shown = next;
}

// Loads one scene at a time, and then the latest, so that a dragged slider never builds up a backlog.
export async function refresh() {
  isBehind = true;
  if (isLoading || !state) return;
  isLoading = true;
  while (isBehind) {
    isBehind = false;
    await loadScene(state).catch(() => (asked = null)); // a preview that was just replaced is gone, and the next is due
    paint();
    showStatus();
  }
  isLoading = false;
  canvas.ariaBusy = String(resting !== null);
}

// After the camera has moved.
export function moved() {
  paint();
  canvas.ariaBusy = "true";
  clearTimeout(resting);
  resting = setTimeout(() => ((resting = null), refresh()), RESTING);
}

function showStatus() {
  const { preview } = state;
  const isCurrent = !isBusy() && preview && preview.url === shown.drawing?.url;
  const status = !isCurrent ? "stale" : preview.error ? "failed" : preview.status;
  $("#status").dataset.status = status;
  setText($("#status"), STATUSES[status]);
}

watch(({ picture, pictures, preview, sheet }) => {
  const paper = sheet.millimetres ? `, ${sheet.millimetres.join(" \u00d7 ")} mm` : "";
  setText($("#name"), picture.name);
  setText($("#measures"), `${sheet.width} \u00d7 ${sheet.height} px${paper}`);
  setText($("#failure"), preview?.error ? sentence(preview.error) : "");
  $("#failure").hidden = !preview?.error;
  $("#welcome").hidden = !(picture.isSample && pictures.length === 1);
  showStatus();
  // A job's progress changes the state many times a second, and none of that is on the canvas.
  const wanted = JSON.stringify([picture, preview, sheet]);
  if (wanted !== asked) refresh();
  asked = wanted;
});

new ResizeObserver(() => {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
  Object.assign(canvas, { width, height });
  if (camera.isFitted) camera.fit();
  moved();
}).observe(canvas);
