// A browser's own time field follows its locale, and would mix 12 and 24 hours on one page.
import { el } from "./dom.js";
import { words } from "./words.js";

const twoDigits = (count) => Array.from({ length: count }, (_, n) => String(n).padStart(2, "0"));

// Each has a `value`, as an input has: "19:30", or "2027-01-13T19:30".
function field(label, parts, split, join, value) {
  const node = el("span", { class: "field", role: "group", "aria-label": label }, parts);
  Object.defineProperty(node, "value", { get: join, set: split });
  node.value = value;
  return node;
}

export function timeField(label, value) {
  const choose = (name, count) =>
    el("select", { "aria-label": name }, twoDigits(count).map((digits) => el("option", {}, digits)));
  const [hour, minute] = [choose(words.hour, 24), choose(words.minute, 60)];
  const split = (text) => ([hour.value, minute.value] = text.split(":"));
  return field(label, [hour, ":", minute], split, () => `${hour.value}:${minute.value}`, value);
}

export function instantField(label, value) {
  const date = el("input", { type: "date", required: "", "aria-label": words.edit_date });
  const time = timeField(words.edit_times, "00:00");
  const split = (text) => ([date.value, time.value] = text.split("T"));
  return field(label, [date, time], split, () => `${date.value}T${time.value}`, value);
}

export const labelled = (label, input) => el("label", {}, label, input);
export const textInput = (value, attributes = {}) => el("input", { value, maxlength: 200, autocomplete: "off", ...attributes });
export const dayInput = (value, attributes = {}) => el("input", { type: "date", value, ...attributes });
export const numberInput = (value, attributes = {}) =>
  el("input", { type: "number", inputmode: attributes.step ? "decimal" : "numeric", min: 1, value, ...attributes });
export const numberIn = (input) => (input.value === "" ? null : Number(input.value));
export const checkbox = (isChecked, attributes = {}) => el("input", { type: "checkbox", checked: isChecked ? "" : null, ...attributes });
export const ticked = (box, label) => el("label", { class: "tick" }, box, label);

// `choices` are pairs of a value and its label.
export function chooser(choices, value, attributes = {}) {
  const node = el("select", attributes, choices.map(([each, label]) => el("option", { value: each }, label)));
  node.value = value;
  return node;
}
