// Adding a medicine: by hand, or from pasted labels, which are checked and saved one after another.
import { dayFromToday } from "./clock.js";
import { button, closeSheet, el, openSheet } from "./dom.js";
import { dayInput, labelled } from "./fields.js";
import { request } from "./hub.js";
import { timesPart, weekdaysPart, wholeForm } from "./medicine-form.js";
import { openPlanned } from "./medicine-plan.js";
import { worded, words } from "./words.js";

const MAX_LABEL_BYTES = 7000; // The hub takes 8 KiB a request.
const say = words.medicine;

export function openNewMedicine(hasPillbox) {
  const form = wholeForm({ doses: [] }, hasPillbox);
  openPlanned(say.add, [labelBox(hasPillbox), form.node], () => ({ form: form.read() }));
}

function labelBox(hasPillbox) {
  const text = el("textarea", { rows: 4, "aria-label": say.paste, placeholder: say.paste_example });
  const trouble = el("p", { class: "trouble", role: "alert" });
  async function read() {
    const isTooLong = new Blob([JSON.stringify(text.value)]).size > MAX_LABEL_BYTES;
    const answer = isTooLong ? { text: say.paste_too_long } : await request("label", { text: text.value });
    if (answer.ok) openLabel({ labels: answer.labels, place: 0, hasPillbox });
    else trouble.textContent = answer.text;
  }
  return el("details", { class: "paste" }, el("summary", {}, say.paste),
    el("div", { class: "stack" }, text, trouble, button({ click: read }, say.fill_in)));
}

// `list` has the labels, and the place of the one in hand. `answers` are those given for it so far.
function openLabel(list, answers = {}) {
  const { labels, place, hasPillbox, lastSaved } = list;
  const label = labels[place];
  if (!label) return;
  const next = (name) => openLabel({ ...list, place: place + 1, lastSaved: name });
  const title = labels.length > 1 ? worded(say.one_of, { place: place + 1, count: labels.length }) : say.add;
  const extra = place + 1 < labels.length && button({ class: "plain", click: () => next() }, say.leave_out);
  const source = [
    lastSaved && el("p", { class: "muted" }, worded(words.saved, { rule: lastSaved })),
    el("q", { dir: "auto" }, label.text),
    label.doubts.map((text) => el("p", { class: "warning", role: "alert" }, text)),
  ];
  if (label.missing) {
    openSheet(title, questionForm(list, answers, source, extra));
  } else {
    const form = wholeForm(label.form, hasPillbox);
    const warnings = label.form.is_unread ? [] : label.doubts;
    openPlanned(title, [source, form.node], () => ({ form: form.read() }), { saved: next, extra, warnings });
  }
}

// Times to start from, spread over the day. They are used only once a person has accepted them.
function spreadTimes(count) {
  const hours = (n) => (count > 7 ? n * (24 / count) : 8 + (n * 12) / Math.max(count - 1, 1));
  return Array.from({ length: count }, (_, n) => `${String(Math.floor(hours(n))).padStart(2, "0")}:00`);
}

// Neither is chosen to begin with, since a wrong guess multiplies the dose.
function eachOrDayPart() {
  const choice = el("select", { required: "" },
    el("option", { value: "" }),
    el("option", { value: "day" }, say.of_the_day),
    el("option", { value: "each" }, say.of_each_dose));
  return { node: labelled(say.amount_is_of, choice), read: () => ({ each_or_day: choice.value }) };
}

// The question for what a label leaves open, and the part of a form that answers it.
function questionFor({ missing, amount, wanted: [least, most] }) {
  if (missing === "each_or_day") return [worded(say.ask_each_or_day, { amount }), eachOrDayPart()];
  if (missing === "first_time") return [say.ask_first_time, timesPart(spreadTimes(1))];
  if (missing === "weekdays") return [worded(say.ask_weekdays, { count: least }), weekdaysPart([])];
  if (missing === "times") {
    const question = worded(least === most ? say.ask_times : say.ask_some_times, { count: least, least, most });
    return [question, timesPart(spreadTimes(least))];
  }
  const day = dayInput(null, { required: "", min: dayFromToday() });
  return [say.ask_first_day, { node: labelled(words.edit_date, day), read: () => ({ day: day.value }) }];
}

function questionForm(list, answers, source, extra) {
  const label = list.labels[list.place];
  const [question, part] = questionFor(label);
  const trouble = el("p", { class: "trouble", role: "alert" });
  async function submit(event) {
    event.preventDefault();
    const given = { ...answers, ...part.read() };
    const answer = await request("label", { text: label.text, ...given });
    const [again] = answer.labels ?? [];
    if (!again || again.missing === label.missing) {
      trouble.textContent = answer.text ?? question;
      return;
    }
    list.labels[list.place] = again;
    openLabel(list, given);
  }
  return el("form", { class: "medicine-form", submit },
    source, el("p", {}, el("b", {}, question)), part.node, trouble,
    el("div", { class: "row" },
      el("button", { class: "strong" }, say.fill_in), button({ click: closeSheet }, words.cancel), extra));
}
