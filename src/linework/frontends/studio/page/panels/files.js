// Takes files that are dropped, pasted or chosen, and sends them to where they were put.

import { $, $$ } from "../dom.js";
import { showOwnJob } from "./jobs.js";
import { complain } from "../notices.js";
import { inTurn, send, upload } from "../server.js";

const isStyle = ({ file }) => /\.style$/i.test(file.name);
const byPath = (a, b) => a.path.localeCompare(b.path, undefined, { numeric: true });
const plain = (file) => ({ file, path: file.name });

// Sends each file in turn and hands its id to `use`. It says whether all of them arrived.
async function sendEach(files, use) {
  const stopper = new AbortController();
  let arrived = 0;
  for (const [index, { file, path }] of files.entries()) {
    if (stopper.signal.aborted) break;
    const [title, progress] = files.length > 1 ? [`Adding ${index + 1} of ${files.length}`, index / files.length] : ["Adding", null];
    showOwnJob({ title, progress, message: file.name, stop: () => stopper.abort() });
    const id = await upload(file, stopper.signal);
    if (id) await use(id, path), arrived++;
  }
  showOwnJob(null);
  return arrived === files.length;
}

async function addStyle(files) {
  const uploads = [];
  if (await sendEach(files, (id) => uploads.push(id))) await send("add_style", { uploads });
}

async function addPictures(files) {
  let show = true;
  await sendEach(files.filter((each) => !isStyle(each)), async (upload) => {
    if (await send("add_picture", { upload, show })) show = false;
  });
  for (const each of files.filter(isStyle)) await addStyle([each]);
}

// `found` may be a promise, which holds its place in the queue while a folder is being listed.
function take(place, found) {
  inTurn(async () => {
    const files = await found;
    if (!files.length) complain("there are no files in that folder");
    else if (place === "pictures") await addPictures(files);
    else if (place === "style") await addStyle(files);
    else await sendEach(files, (upload, path) => send("add_to_pairs", { upload, path, side: place }));
  });
}

async function filesIn(entry) {
  if (entry.isFile) return [{ file: await new Promise((...ends) => entry.file(...ends)), path: entry.fullPath }];
  const reader = entry.createReader();
  const files = [];
  // A folder's entries come in batches, until an empty one.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const each of batch) if (!/^(\.|__MACOSX$|Thumbs\.db$)/.test(each.name)) files.push(...(await filesIn(each)));
  }
  return files.sort(byPath);
}

async function dropped(transfer) {
  const found = [...transfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : plain(item.getAsFile());
  });
  return Promise.all(found).then((lists) => lists.flat(), () => []);
}

const placeOf = (event) => event.target.closest?.("[data-drop]") ?? document.body;

function highlight(place) {
  for (const each of $$("[data-drop]")) each.classList.toggle("dropping", each === place);
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  if (event.dataTransfer.types.includes("Files")) highlight(placeOf(event));
});
addEventListener("dragleave", (event) => event.relatedTarget || highlight(null));
addEventListener("drop", (event) => {
  event.preventDefault();
  highlight(null);
  if (event.dataTransfer.types.includes("Files")) take(placeOf(event).dataset.drop, dropped(event.dataTransfer));
  else complain("that is a link or text, not a file; copy the picture and paste it here");
});
addEventListener("paste", (event) => {
  if (!event.clipboardData.files.length) return;
  event.preventDefault();
  take("pictures", [...event.clipboardData.files].map(plain));
});

for (const button of $$("[data-pick]")) {
  const picker = $(`#pick-${button.dataset.pick}`);
  button.onclick = () => picker.click();
  picker.onchange = () => {
    if (picker.files.length) take(button.dataset.pick, [...picker.files].map(plain));
    picker.value = "";
  };
}
