// The form of one medicine.
import { weekdayName } from "./clock.js";
import { button, el } from "./dom.js";
import {
  checkbox, chooser, dayInput, labelled, numberIn, numberInput, textInput, ticked, timeField,
} from "./fields.js";
import { icon } from "./icons.js";
import { openPlanned } from "./medicine-plan.js";
import { capital, words } from "./words.js";

const EVERY_DAY = [0, 1, 2, 3, 4, 5, 6];
const NEW_DOSE = { clock: ["08:00"], weekdays: EVERY_DAY };
const say = words.medicine;

// What is hidden is also disabled, so that the browser does not ask for it.
function showIf(isShown, node) {
  node.hidden = !isShown;
  for (const input of node.querySelectorAll("input")) input.disabled = !isShown;
}

// Each part of the form is its node, and a `read` that gives its values.
export function timesPart(clock) {
  const times = el("div", { class: "times" });
  function addTime(value) {
    const remove = button({ class: "plain round", "aria-label": say.remove_time, click: () => time.remove() }, icon("cross"));
    const time = el("span", {}, timeField(words.edit_times, value), remove);
    times.append(time);
  }
  clock.forEach(addTime);
  const add = button({ class: "small", click: () => addTime("20:00") }, icon("plus"), say.add_time);
  return {
    node: el("fieldset", {}, el("legend", {}, words.edit_times), times, add),
    read: () => ({ clock: [...times.children].map((time) => time.firstChild.value) }),
  };
}

export function weekdaysPart(weekdays) {
  const boxes = EVERY_DAY.map((day) => checkbox(weekdays.includes(day)));
  return {
    node: el("fieldset", { class: "weekdays" },
      el("legend", {}, words.edit_days), boxes.map((box, day) => ticked(box, weekdayName(day)))),
    read: () => ({ weekdays: EVERY_DAY.filter((day) => boxes[day].checked) }),
  };
}

// A `when` that the form cannot hold, such as "after dinner", goes back as it came.
const wordsPart = ({ when, when_words: text }) => ({
  node: el("p", {}, el("b", {}, capital(text)), el("small", { class: "muted" }, say.when_stays)),
  read: () => ({ when }),
});

function lengthPart(dose) {
  const first = dayInput(dose.start_date);
  const last = dayInput(dose.end_date, { required: "" });
  const count = numberInput(dose.times, { required: "", max: 100000 });
  const [lastField, countField] = [labelled(say.last_day, last), labelled(say.dose_count, count)];
  const choices = [["never", say.ends_never], ["day", say.ends_day], ["count", say.ends_count]];
  let given = dose.end_date ? "day" : "never";
  if (dose.times) given = dose.end_date ? "both" : "count";
  if (given === "both") choices.push(["both", say.ends_both]);
  const show = () => {
    showIf(["day", "both"].includes(ends.value), lastField);
    showIf(["count", "both"].includes(ends.value), countField);
  };
  const ends = chooser(choices, given, { change: show });
  show();
  return {
    node: el("div", { class: "pairs" }, labelled(say.first_day, first), labelled(say.ends, ends), lastField, countField),
    read: () => ({
      start_date: first.value || null,
      end_date: lastField.hidden ? null : last.value,
      times: countField.hidden ? null : numberIn(count),
    }),
  };
}

function oneDayPart({ date, start_date, end_date, times }) {
  const day = dayInput(date, { required: "" });
  return { node: labelled(say.only_on, day), read: () => ({ date: day.value, start_date, end_date, times }) };
}

function dosePart(dose) {
  const amount = textInput(dose.amount, { placeholder: say.amount_example });
  const note = dose.note && textInput(dose.note, { maxlength: 500 });
  const earlier = dose.medicine && textInput(dose.medicine, { required: "" }); // Until a new prescription starts.
  const timing = dose.when ? [wordsPart(dose)] : [timesPart(dose.clock), weekdaysPart(dose.weekdays)];
  const parts = [...timing, dose.date ? oneDayPart(dose) : lengthPart(dose)];
  const node = el("section", { class: "part" },
    earlier && labelled(say.name, earlier),
    labelled(say.amount, amount),
    parts.map((part) => part.node),
    note && labelled(say.note, note),
    button({ class: "plain danger small", click: () => node.remove() }, say.remove_dose));
  const read = () => Object.assign({ place: dose.place, amount: amount.value, note: note?.value, medicine: earlier?.value }, ...parts.map((part) => part.read()));
  return { node, read };
}

function dosesPart(given, isOn) {
  const [parts, list] = [[], el("div", { class: "stack" })];
  function add(dose) {
    parts.push(dosePart(dose));
    list.append(parts[parts.length - 1].node);
  }
  (given.length ? given : [NEW_DOSE]).forEach(add);
  const body = el("div", { class: "stack" }, list, button({ click: () => add(NEW_DOSE) }, icon("plus"), say.add_dose));
  const wrapper = el("fieldset", { class: "whole" }, body);
  const show = () => (wrapper.hidden = wrapper.disabled = !box.checked);
  const box = checkbox(isOn, { change: show });
  show();
  const kept = () => parts.filter((part) => list.contains(part.node));
  return { node: [ticked(box, say.at_set_times), wrapper], read: () => (box.checked ? kept().map((part) => part.read()) : []) };
}

function asNeededPart(given) {
  const amount = textInput(given?.amount, { placeholder: say.amount_example });
  const gap = numberInput(given?.gap_hours, { min: 0, max: 744, step: "any" });
  const most = numberInput(given?.most_a_day, { max: 40 });
  const body = el("section", { class: "part" },
    labelled(say.amount_as_needed, amount),
    el("div", { class: "pairs" }, labelled(say.gap, gap), labelled(say.most_a_day, most)));
  const box = checkbox(Boolean(given), { change: () => showIf(box.checked, body) });
  showIf(box.checked, body);
  const read = () => (box.checked ? { amount: amount.value, gap_hours: numberIn(gap), most_a_day: numberIn(most) } : null);
  return { node: [ticked(box, say.as_needed), body], read };
}

// `left` is the stock as it now stands. Only a new number restarts the count.
export function wholeForm(form, hasPillbox, left = null) {
  const name = textInput(form.name, { required: "", placeholder: say.name_example });
  const doses = dosesPart(form.doses, form.doses.length > 0 || (!form.as_needed && !form.is_unread));
  const asNeeded = asNeededPart(form.as_needed);
  const note = textInput(form.note, { maxlength: 500, placeholder: say.note_example });
  const stock = numberInput(left ?? form.stock, { min: 0, max: 1000000, step: "any" });
  const pillbox = (hasPillbox || form.in_pillbox) && checkbox(form.in_pillbox);
  const end = form.end_date && dayInput(form.end_date);
  return {
    node: [
      labelled(say.name, name), doses.node, asNeeded.node,
      end && labelled(say.whole_end, end),
      pillbox && ticked(pillbox, say.in_pillbox),
      labelled(say.stock, stock), labelled(say.note, note),
    ],
    read: () => ({
      name: name.value,
      doses: doses.read(),
      as_needed: asNeeded.read(),
      end_date: end?.value || null,
      note: note.value,
      in_pillbox: Boolean(pillbox && pillbox.checked),
      stock: left !== null && numberIn(stock) === left ? undefined : numberIn(stock),
    }),
  };
}

export function openMedicineForm(rule, plain, hasPillbox) {
  const form = wholeForm(plain.form, hasPillbox, rule.medicine.stock);
  const change = () => ({ change: "form", rule: rule.name, version: plain.version, form: form.read() });
  openPlanned(rule.medicine.name, form.node, change);
}
