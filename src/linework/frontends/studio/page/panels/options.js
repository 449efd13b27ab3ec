// Binds each control in a `.field` to the option that has its name, and shows the command.

import { $, $$, sentence, setAll, setText } from "../dom.js";
import { complain, notify } from "../notices.js";
import { act, isBusy, state, watch } from "../server.js";

const TYPING_PAUSE = 600;
const controls = $$("#draw .field [name], #format");
let typing = null; // the box whose text is not yet its option's value

function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  if (control.value.trim() === "") return null;
  return Number.isNaN(control.valueAsNumber ?? NaN) ? control.value.trim() : control.valueAsNumber;
}

const set = (control) => act("set_option", { name: control.name, value: valueOf(control) }, control.name);

function showValue(control, value) {
  if (control.type === "checkbox") control.checked = value;
  else if (control.options && value && ![...control.options].some((option) => option.value === value)) control.add(new Option(value, value, false, true));
  else if (valueOf(control) !== value) control.value = value === control.dataset.blank ? "" : (value ?? "");
}

function render() {
  for (const control of controls) {
    const reason = state.unavailable[control.name];
    const help = control.closest(".field")?.querySelector("small");
    if (help) setText(help, reason ? sentence(reason) : help.dataset.usual);
    control.disabled = Boolean(reason);
    for (const option of control.options ?? []) {
      option.title = state.unavailable[`${control.name}=${option.value}`] ?? "";
      option.disabled = Boolean(option.title);
    }
    if (!isBusy() && control !== typing) showValue(control, state.values[control.name]);
  }
  setAll($("#command"), "span", "textContent", state.command.split(/(?<= )/));
  $("#reset").hidden = !state.isChanged;
}

// Half-typed text, such as the 0 of 0.5, is not an error. Only what is left in the box counts.
function bindBox(box) {
  let pause;
  box.oninput = () => {
    typing = box;
    clearTimeout(pause);
    if (box.closest(".slider") && box.validity.valid) pause = setTimeout(() => set(box), TYPING_PAUSE);
  };
  box.onchange = box.onblur = () => {
    if (typing !== box) return;
    typing = null;
    clearTimeout(pause);
    if (box.validity.valid) return set(box);
    complain(`${box.labels[0].textContent} must be a number from ${box.min} to ${box.max}`);
    box.value = state.values[box.name] ?? "";
  };
  box.onkeydown = ({ key }) => void (key === "Enter" && box.onchange());
}

for (const control of controls) {
  const help = control.closest(".field")?.querySelector("small");
  if (help) {
    Object.assign(help.dataset, { usual: help.textContent });
    control.setAttribute("aria-describedby", (help.id ||= `${control.id || control.name}-help`));
  }
  if (["number", "text"].includes(control.type)) bindBox(control);
  else control.oninput = () => set(control);
  if (control.type === "range") {
    control.addEventListener("input", () => ($(`#${control.name}`).value = control.value));
    control.ondblclick = () => act("set_option", { name: control.name, value: null });
  }
}

$("#draw").onsubmit = (event) => event.preventDefault();
$("#reset").onclick = () => act("reset_options");
$("#copy").onclick = () =>
  navigator.clipboard.writeText(state.command).then(() => notify("the command is copied"), () => complain("the browser would not copy it"));
watch(render);
