// Messages over the canvas. News fades, and an error stays until the user dismisses it or moves on.

import { $, $$, fromTemplate, sentence } from "./dom.js";

const SECONDS = 8;

// `offer` is a label and what to do when it is pressed.
export function notify(text, { isError = false, offer } = {}) {
  const notice = fromTemplate("notice");
  $("p", notice).textContent = sentence(text);
  for (const other of $$("#notices li")) if ($("p", other).textContent === sentence(text)) other.remove();
  $(".close", notice).onclick = () => notice.remove();
  if (offer) {
    const onclick = () => (notice.remove(), offer.act());
    Object.assign($(".offer", notice), { hidden: false, textContent: offer.label, onclick });
  }
  notice.classList.toggle("error", isError);
  if (isError) notice.role = "alert";
  setTimeout(() => (isError ? notice.classList.add("old") : notice.remove()), (isError ? 2 : 1) * SECONDS * 1000);
  $("#notices").append(notice);
  notice.scrollIntoView({ block: "nearest" });
  return notice;
}

export const complain = (text) => notify(text, { isError: true });
export const dismissOldErrors = () => $$("#notices .old").forEach((notice) => notice.remove());

addEventListener("keydown", ({ key }) => key === "Escape" && $("#notices").replaceChildren());
