// The Medicines tab: each medicine with its next dose and today's, and for a carer the record.
import { minutes, now, timeText, wallTime, whenText } from "./clock.js";
import { button, byId, closeSheet, el, fill, keep, openSheet } from "./dom.js";
import { correctButton, doseMark, outcomeText } from "./dose.js";
import { blindNote } from "./house.js";
import { changes, conflicts, lookup } from "./hub.js";
import { icon } from "./icons.js";
import { sending } from "./lengths.js";
import { openChanges } from "./medicine-changes.js";
import { openNewMedicine } from "./medicine-new.js";
import { drawRecord } from "./record.js";
import { drawRemoved, standing, toggle } from "./rules.js";
import { whyPanel } from "./why.js";
import { capital, worded, words } from "./words.js";

let latest = null;
let listed = { medicines: {}, removed: [] };
let failure = null;
const askMedicines = lookup("medicines", (answer) => {
  if (answer.ok) listed = answer;
  failure = answer.ok ? null : answer.text;
  drawList(latest);
});

const plainOf = (rule) => (Object.keys(listed.medicines).includes(rule.name) ? listed.medicines[rule.name] : null);
const isTooSoon = ({ allowed_from: from }) => Boolean(from) && Date.parse(from) > now();

function asNeededText({ last_taken: last, allowed_from: from }) {
  return [
    last && worded(words.medicine.last_taken, { when: whenText(last) }),
    from && Date.parse(from) > now() && worded(words.medicine.not_before, { when: whenText(from) }),
  ].filter(Boolean);
}

// It asks first, since a sleeve can brush the screen. The warning is of the latest that is known.
function offerAsNeeded(name, role) {
  const { medicine } = latest.rules.find((rule) => rule.name === name);
  const trouble = el("p", { class: "trouble", role: "alert" });
  const send = sending(trouble, ({ text }) => openSheet(text, button({ class: "strong", click: closeSheet }, words.close)));
  const record = () => send("command", { do: "done", rule: name });
  // Not "done", which the hub may take for the last dose reported twice.
  const recordAnother = () => send("command", { do: "correct", rule: name, outcome: "extra" });
  const [tooSoon, say] = [isTooSoon(medicine), words.medicine];
  const lines = asNeededText(medicine).map((text) => el("p", { class: tooSoon ? "warning" : "muted" }, text));
  const question = role === "carer" ? say.was_it_taken : say.have_you_taken;
  openSheet(worded(tooSoon ? say.too_soon : question, { medicine: medicine.name }),
    lines,
    el("div", { class: "choices large" },
      tooSoon
        ? [button({ class: "strong", click: closeSheet }, say.wait), button({ click: recordAnother }, role === "carer" ? say.another_was_taken : say.i_took_another)]
        : [button({ class: "strong", click: record }, say.record_it), button({ click: closeSheet }, words.cancel)]),
    trouble);
}

// A dose that waits for an answer comes before the next one. One that may have been taken is only asked about.
function dueText(rule, plain, card) {
  if (card?.asked_again) return card.text;
  const dose = rule.status === "on" && plain?.doses.find((each) => each.outcome === "open");
  return dose && [worded(words.medicine.due_now, { when: whenText(dose.due) }), dose.cells.amount].filter(Boolean).join(" · ");
}

function nextText(rule) {
  const { next_amount: amount } = rule.medicine;
  if (rule.status === "retired") return words.statuses.retired;
  if (rule.status === "paused" && !rule.paused_until) return words.medicine.paused;
  const state = standing(rule);
  return rule.status === "on" && state && amount ? `${state} · ${amount}` : state;
}

function doseList(doses, role) {
  const isToday = (dose) => wallTime(dose.due).slice(0, 10) === wallTime(now()).slice(0, 10);
  const row = (dose) =>
    el("li", {},
      doseMark(dose),
      el("span", { class: "what", dir: "auto" },
        el("b", {}, isToday(dose) ? timeText(dose.due) : whenText(dose.due)), dose.cells.amount && ` · ${dose.cells.amount}`,
        el("small", {}, outcomeText(dose))),
      role !== "resident" && correctButton(dose));
  const shown = role === "resident" ? doses.filter(isToday) : doses;
  return shown.length > 0 && el("ul", { class: "doses", "aria-label": words.today }, shown.map(row));
}

function summary(rule, plain, role, card) {
  const { name, stock, is_stock_low: isLow } = rule.medicine;
  const next = dueText(rule, plain, card) || nextText(rule);
  const left = stock !== null && worded(isLow ? words.medicine.stock_low : words.medicine.stock_left, { count: stock });
  return [
    el("h3", { dir: "auto" }, name),
    plain?.lines.map((line) => el("p", { class: "when", dir: "auto" }, capital(line))),
    next && el("p", { class: "next" }, next),
    plain?.is_as_needed && asNeededText(rule.medicine).map((text) => el("p", { class: "next" }, text)),
    role !== "resident" && left && el("p", { class: isLow ? "line doubt" : "line muted" }, left),
    blindNote(latest, rule),
    plain && doseList(plain.doses, role),
  ];
}

async function offerChanges(name) {
  if (!(await askMedicines.catchUp())) return;
  const rule = latest.rules.find((each) => each.name === name);
  if (rule && plainOf(rule)) openChanges(rule, plainOf(rule), listed.has_pillbox);
}

function controls(rule, plain, role) {
  const labelled = (label, click) =>
    button({ "data-key": label, "aria-label": `${label}: ${rule.medicine.name}`, click }, label);
  const record = role === "carer" ? words.medicine.record_dose : words.medicine.i_took_one;
  return [
    plain?.is_as_needed && el("p", { class: "as-needed" }, labelled(record, () => offerAsNeeded(rule.name, role))),
    role !== "resident" && [
      rule.status === "retired" ? el("span") : toggle(rule),
      plain && labelled(words.medicine.change, () => offerChanges(rule.name)),
    ],
  ];
}

function drawList({ rules, role, cards }) {
  const isOver = (rule) => rule.status === "retired";
  const medicines = rules
    .filter((rule) => rule.medicine && !(role === "resident" && isOver(rule) && !plainOf(rule)?.doses.length))
    .sort((a, b) => isOver(a) - isOver(b) || a.medicine.name.localeCompare(b.medicine.name));
  const make = (rule) =>
    el("li", {}, el("div", { class: "summary" }), el("div", { class: "controls" }),
      role !== "resident" && whyPanel(rule.name, rule.medicine.name));
  keep(byId("medicine-list"), medicines, (rule) => rule.name, make, (node, rule) => {
    const plain = plainOf(rule);
    node.className = `rule medicine panel ${rule.status}`;
    const card = cards.find((each) => each.rule === rule.name);
    fill(node.children[0], [rule, plain, card, latest.faults, minutes()], () => summary(rule, plain, role, card));
    fill(node.children[1], [rule.status, rule.medicine.name, rule.medicine.stock, plain], () => controls(rule, plain, role));
  });
  const note = failure ?? (medicines.length ? "" : words.medicine.none);
  fill(byId("medicines-note"), note, () => note);
  drawRemoved(byId("removed-medicines"), listed.removed);
  fill(byId("medicines-head"), [role, listed.ok], () => [
    el("h2", {}, words.medicines),
    role !== "resident" && listed.ok &&
      button({ class: "strong", click: () => openNewMedicine(listed.has_pillbox) }, icon("plus"), words.medicine.add),
  ]);
}

export function drawMedicines(board) {
  latest = board;
  const facts = [board.rules.filter((rule) => rule.medicine), board.open, board.news, changes(), conflicts(), minutes(5)];
  askMedicines({}, facts);
  drawList(board);
  byId("record").hidden = board.role === "resident";
  if (board.role !== "resident") drawRecord(facts);
}
