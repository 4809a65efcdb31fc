// The everyday changes to a medicine, each a button and a short form.
import { dayFromToday } from "./clock.js";
import { button, closeSheet, el, openSheet } from "./dom.js";
import { deleted } from "./edit.js";
import { chooser, dayInput, labelled, numberIn, numberInput, textInput } from "./fields.js";
import { sending } from "./lengths.js";
import { openMedicineForm, wholeForm } from "./medicine-form.js";
import { openPlanned, showTheirs } from "./medicine-plan.js";
import { capital, words } from "./words.js";

const say = words.medicine;
const amountInput = () => textInput("", { required: "", placeholder: say.amount_example });

// Each gives the fields of its form, and a `read` for their values.
function step({ has_end: hasEnd }) {
  const [amount, days] = [amountInput(), numberInput(null, { max: 366 })];
  const start = dayInput(null, { min: dayFromToday(), required: hasEnd ? null : "" });
  return {
    node: [labelled(say.amount, amount), labelled(say.step_days, days), labelled(hasEnd ? say.step_start : say.step_from, start)],
    read: () => ({ amount: amount.value, days: numberIn(days), day: start.value || null }),
  };
}

// With several times of day nothing is chosen beforehand, so that "all" is never an oversight.
function oneDay({ slots }) {
  const [day, amount] = [dayInput(dayFromToday(), { required: "", min: dayFromToday() }), amountInput()];
  const choices = [["", ""], ...slots.map((text, place) => [place, capital(text)]), ["all", say.every_dose]];
  const slot = slots.length > 1 && chooser(choices, "", { required: "" });
  return {
    node: [labelled(words.edit_date, day), slot && labelled(say.which_dose, slot), labelled(say.amount, amount)],
    read: () => ({ day: day.value, amount: amount.value, slot: slot && slot.value !== "all" ? Number(slot.value) : null }),
  };
}

// The form starts with no doses, so that no old amount is carried over to a new strength.
function prescription({ form: old }, hasPillbox) {
  const start = dayInput(null, { min: dayFromToday() });
  const form = wholeForm({ name: old.name, doses: [], in_pillbox: old.in_pillbox }, hasPillbox);
  return {
    node: [labelled(say.prescription_from, start), form.node],
    read: () => ({ day: start.value || null, form: form.read() }),
  };
}

function extend() {
  const days = numberInput(null, { required: "", max: 366 });
  return { node: labelled(say.more_days, days), read: () => ({ days: numberIn(days) }) };
}

function stock() {
  const count = numberInput(null, { required: "", min: 0, max: 1000000, step: "any" });
  return { node: labelled(say.stock_now, count), read: () => ({ stock: numberIn(count) }) };
}

function stop() {
  const last = dayInput(null, { min: dayFromToday() });
  return { node: labelled(say.stop_after, last), read: () => ({ day: last.value || null }) };
}

export function openChanges(rule, plain, hasPillbox) {
  const { name } = rule.medicine;
  const about = { rule: rule.name, version: plain.version };
  const choice = (change, label, build) => {
    const click = () => {
      const form = build(plain, hasPillbox);
      openPlanned(`${label}: ${name}`, form.node, () => ({ change, ...about, ...form.read() }));
    };
    return button({ click }, label);
  };
  const trouble = el("p", { class: "trouble", role: "alert" });
  const remove = sending(trouble, () => deleted(rule.name, name), () => showTheirs(about, trouble));
  const hasTimes = plain.slots.length > 0;
  openSheet(name,
    plain.form
      ? el("div", { class: "choices" },
          button({ click: () => openMedicineForm(rule, plain, hasPillbox) }, say.edit),
          choice("prescription", say.prescription, prescription),
          hasTimes && choice("step", say.step, step),
          hasTimes && choice("one_day", say.one_day, oneDay),
          plain.has_end && choice("extend", say.extend, extend),
          choice("stock", say.count, stock),
          rule.status !== "retired" && choice("stop", say.stop, stop))
      : el("p", { class: "warning" }, say.broken),
    trouble,
    el("div", { class: "row" },
      button({ click: closeSheet }, words.close),
      button({ class: "plain danger", click: () => remove("remove", about) }, words.delete)));
}
