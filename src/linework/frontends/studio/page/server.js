// The page's only link to the server: it follows the state, and sends actions one at a time, in the user's order.

import { $ } from "./dom.js";
import { complain, dismissOldErrors, notify } from "./notices.js";

const UNREACHABLE = "the studio is not running; start it again with linework studio";

export let state = null;
const watchers = [];
const queue = [];
let events = null;
let offline = null;

// While actions are on their way, the state is behind what the user has done.
export const isBusy = () => queue.length > 0;

export function watch(watcher) {
  watchers.push(watcher);
}

function tellWatchers() {
  if (state) for (const watcher of watchers) watcher(state);
}

function receive(next) {
  if (state && next.session !== state.session) return sayRestarted();
  if (!state || next.revision > state.revision) {
    state = next;
    tellWatchers();
  }
}

function sayRestarted() {
  events?.close();
  offline?.remove();
  if (!$("#restarted").open) $("#restarted").showModal();
}

// The reply, or null after its error has been shown.
async function post(url, body, signal) {
  let response;
  try {
    response = await fetch(url, { method: "POST", body, signal, headers: { "Studio-Session": state.session } });
  } catch {
    if (signal?.aborted) return null;
    if (body instanceof File && !offline) complain(`${body.name}: it cannot be read`);
    else offline = complain(UNREACHABLE);
    return null;
  }
  if (response.status === 409) return sayRestarted(), null;
  const reply = await response.json().catch(() => ({ error: "linework failed; the terminal has more" }));
  if (reply.error) return complain(reply.error), null;
  if (reply.notice) notify(reply.notice);
  if (reply.state) receive(reply.state);
  return reply;
}

// For use inside `inTurn`, and for what must not wait its turn.
export const send = (action, values = {}) => post(`/actions/${action}`, JSON.stringify(values));

export async function upload(file, signal) {
  return (await post(`/uploads?name=${encodeURIComponent(file.name)}`, file, signal))?.upload;
}

// Runs `work` after all that was asked before it. It replaces the last in the queue if that has the same `key`.
export function inTurn(work, key) {
  dismissOldErrors();
  return new Promise((resolve) => {
    if (key && queue.length > 1 && queue.at(-1).key === key) queue.pop().resolve(null);
    queue.push({ work, key, resolve });
    if (queue.length === 1) drain();
    tellWatchers();
  });
}

async function drain() {
  while (queue.length) {
    const result = await queue[0].work().catch(reportError);
    queue.shift().resolve(result);
  }
  tellWatchers();
}

export const act = (action, values, key) => inTurn(() => send(action, values), key);

// A hidden tab with no job to wait for lets go of its connection, since a browser allows only six to one server.
function follow() {
  events?.close();
  if (document.hidden && state && !isBusy() && !state.jobs.some((job) => job.status === "running")) return;
  events = new EventSource("/events");
  events.onmessage = (event) => {
    offline?.remove();
    offline = null;
    receive(JSON.parse(event.data));
  };
  events.onerror = () => (offline ??= complain(UNREACHABLE));
}

export function connect() {
  $("#restarted button").onclick = () => $("#restarted").close();
  $("#restarted").onclose = () => location.reload();
  document.addEventListener("visibilitychange", follow);
  addEventListener("beforeunload", (event) => isBusy() && event.preventDefault());
  follow();
}
