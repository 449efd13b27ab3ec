// Small ways to find and fill elements. Text only ever enters the page as text.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

export const fromTemplate = (name) => $(`#${name}-template`).content.firstElementChild.cloneNode(true);

// A message as a sentence. One that starts with a file's name keeps its letter case.
export function sentence(text) {
  const start = /^[^:]*\.\w+[: ]/.test(text) ? text[0] : text[0].toUpperCase();
  return start + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

// Setting the same text again would drop the user's selection, and make a screen reader repeat it.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setImage(image, url) {
  image.hidden = !url;
  if (url && image.getAttribute("src") !== url) image.src = url;
}

export function setLabel(element, label) {
  element.title = element.ariaLabel = label;
}

// One plain child for each value.
export function setAll(parent, tag, property, values) {
  if (parent.dataset.shown === values.join("\n")) return;
  parent.dataset.shown = values.join("\n");
  parent.replaceChildren(...values.map((value) => Object.assign(document.createElement(tag), { alt: "", [property]: value })));
}

// Keeps one child for each item. Those that stay are the same elements, so they keep the focus.
export function setChildren(parent, items, template, fill) {
  const old = new Map([...parent.children].map((child) => [child.dataset.id, child]));
  for (const [id, child] of old) if (!items.some((item) => item.id === id)) child.remove();
  items.forEach((item, index) => {
    const child = old.get(item.id) ?? fromTemplate(template);
    child.dataset.id = item.id;
    fill(child, item);
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}
