// Shows running jobs with their progress, and saves the files of those that this tab started.

import { $, setChildren, setText } from "../dom.js";
import { complain, notify } from "../notices.js";
import { inTurn, send, state, watch } from "../server.js";

// They are kept in the tab's storage, so that a reload does not lose a download.
const awaited = new Set(JSON.parse(sessionStorage.getItem("jobs") ?? "[]"));
const remember = () => sessionStorage.setItem("jobs", JSON.stringify([...awaited]));
let ownJob = null;

export function startJob(action, values) {
  inTurn(async () => {
    const reply = await send(action, values);
    if (reply) awaited.add(reply.job);
    remember();
    render();
  });
}

// Sending files is the one job that the page runs itself. It has a title, a message, progress and `stop`.
export function showOwnJob(job) {
  ownJob = job && { id: "own", status: "running", ...job };
  render();
}

function finish(job) {
  awaited.delete(job.id);
  remember();
  if (job.file) Object.assign(document.createElement("a"), { href: job.file, download: "" }).click();
  if (job.status === "failed") complain(job.message);
  else if (job.kind === "learning") notify(job.message, { offer: { label: "See it", act: showResult } });
  else notify(`${job.title} is in your downloads`);
  if (job.kind === "learning" && job.status === "done") return;
  job.notes.forEach(complain);
  send("end_job", { job: job.id });
}

function showResult() {
  $("[name=tab][value=learn]").click();
  $("#result").scrollIntoView();
}

function fill(card, job) {
  setText($("strong", card), job.title);
  setText($("small", card), [job.message || "Drawing", ...(job.notes ?? [])].join(". "));
  const bar = $("progress", card);
  bar.ariaLabel = job.title;
  if (job.progress === null) bar.removeAttribute("value");
  else bar.value = job.progress;
  $(".stop", card).onclick = job.stop ?? (() => send("end_job", { job: job.id }));
}

function render() {
  const running = [...state.jobs, ownJob].filter((job) => job?.status === "running");
  setChildren($("#jobs"), running, "job", fill);
  for (const job of state.jobs) if (job.status !== "running" && awaited.has(job.id)) finish(job);
}

watch(render);
