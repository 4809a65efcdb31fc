// One dose: its mark, and the sheet in which a carer corrects, skips or moves it.
import { now, timeText, wallTime, whenText } from "./clock.js";
import { button, closeSheet, el, openSheet, toast } from "./dom.js";
import { instantField } from "./fields.js";
import { icon } from "./icons.js";
import { sending } from "./lengths.js";
import { capital, worded, words } from "./words.js";

const LOOKS = {
  taken: ["good early", "check"],
  skipped: ["doubt", "next"],
  missed: ["bad", "cross"],
  away: ["plain", "door"],
  paused: ["plain", "dash"],
  open: ["open", "clock"],
  unknown: ["doubt", "blind"],
  planned: ["plain", "clock"],
};

// An opened pillbox is a full disc, and somebody's word for it only a ring.
function lookOf(dose) {
  if (dose.outcome !== "taken") return LOOKS[dose.outcome];
  if (dose.in_doubt) return ["doubt", "bang"];
  return dose.by_pillbox ? ["good", "check"] : LOOKS.taken;
}

export function doseMark(dose) {
  const [tone, picture] = lookOf(dose);
  return el("i", { class: `mark ${tone}` }, icon(picture));
}

export const markKey = () => [
  el("li", {}, doseMark({ outcome: "taken", by_pillbox: true }), words.dose.key_pillbox),
  el("li", {}, doseMark({ outcome: "taken" }), words.dose.key_said),
  el("li", {}, doseMark({ outcome: "taken", in_doubt: true }), words.dose.key_doubt),
];

export function outcomeText({ cells: { outcome, at: stamp }, at: instant, due }) {
  // The record's own stamp has 24 hours, and a date if that is not the dose's.
  const isSameDay = stamp && instant && wallTime(instant).slice(0, 10) === wallTime(due).slice(0, 10);
  const at = isSameDay ? timeText(instant) : stamp;
  return capital(at ? worded(words.dose.outcome_at, { outcome, at }) : outcome);
}

function openCorrection(dose) {
  const trouble = el("p", { class: "trouble", role: "alert" });
  const send = sending(trouble, ({ text }) => toast(text));
  const correct = (outcome, at) => send("command", { do: "correct", rule: dose.rule, due: dose.due, outcome, at });
  const choice = (label, outcome) => button({ click: () => correct(outcome) }, label);
  const timed = (label, verb, outcome, at) => {
    const picker = instantField(label, wallTime(at));
    const submit = (event) => {
      event.preventDefault();
      correct(outcome, picker.value);
    };
    return el("form", { class: "row", submit }, el("p", {}, label), picker, el("button", {}, verb));
  };
  const isAhead = Date.parse(dose.due) > now();
  const isComing = dose.outcome === "planned";
  const takenAt = dose.at ?? (isAhead ? now() : dose.due);
  const denial = isAhead && dose.outcome === "skipped" ? words.dose.unskip : words.dose.not_taken;
  openSheet(`${dose.cells.medicine} · ${whenText(dose.due)}`,
    el("p", { class: "muted" }, [dose.cells.amount, outcomeText(dose)].filter(Boolean).join(" · ")),
    el("div", { class: "choices" },
      !isComing && !["missed", "open"].includes(dose.outcome) && choice(denial, "not_taken"),
      !dose.as_needed && dose.outcome !== "skipped" && choice(isComing ? words.dose.skip : words.dose.skipped, "skipped")),
    (isComing || dose.outcome === "open") && timed(words.dose.move_to, words.dose.move, "moved", dose.due),
    !isComing && timed(words.dose.taken_at, words.dose.taken, "taken", takenAt),
    trouble,
    button({ class: "plain", click: closeSheet }, words.cancel));
}

export function correctButton(dose) {
  const label = dose.outcome === "planned" ? words.dose.skip_or_move : words.dose.correct;
  const about = { "aria-label": `${label}: ${dose.cells.medicine} ${whenText(dose.due)}`, "data-key": dose.rule + dose.due };
  return dose.can_correct && button({ ...about, class: "small", click: () => openCorrection(dose) }, label);
}
