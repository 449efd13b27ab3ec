// Messages over the canvas. An error stays until it is dismissed, and other news fades.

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
  else setTimeout(() => notice.remove(), SECONDS * 1000);
  $("#notices").append(notice);
  notice.scrollIntoView({ block: "nearest" });
  return notice;
}

export const complain = (text) => notify(text, { isError: true });
