// What became of a nudge: a mark, whose shape tells as much as its colour, and words.
import { timeText, unfilled } from "./clock.js";
import { el } from "./dom.js";
import { icon } from "./icons.js";
import { named, worded, words } from "./words.js";

const LOOKS = {
  done: ["good", "check"],
  over: ["good", "check"],
  unanswered: ["bad", "cross"],
  unsaid: ["bad", "bang"],
  missed: ["bad", "bang"],
  snoozed: ["doubt", "moon"],
  skipped: ["doubt", "next"],
  open: ["open", "clock"],
  sent: ["plain", "sound"],
  off: ["plain", "dash"],
};

// The endings that only a dose has, by their key in `words.dose_results`.
const DOSE_LOOKS = new Map([
  ["box_not_opened", ["doubt", "bang"]],
  ["visitor", ["doubt", "bang"]],
  ["too_early", ["doubt", "bang"]],
  ["other_prompt", ["doubt", "bang"]],
  ["too_soon", ["doubt", "bang"]],
  ["as_needed", ["good", "check"]],
  ["not_taken", ["bad", "cross"]],
  ["taken_back", ["plain", "dash"]],
  ["away", ["plain", "door"]],
  ["paused", ["plain", "dash"]],
  ["unknown", ["doubt", "blind"]],
]);

// Null if it is no dose, or ended as any reminder may.
function doseEnding(dose) {
  if (!dose) return null;
  if (dose.outcome === "taken") {
    if (dose.too_soon && dose.doubt !== "other prompt") return "too_soon";
    if (dose.doubt) return dose.doubt.replace(/ /g, "_");
    return dose.as_needed ? "as_needed" : null;
  }
  if (dose.as_needed) return "taken_back";
  if (dose.outcome === "missed") return dose.corrected ? "not_taken" : null;
  return DOSE_LOOKS.has(dose.outcome) ? dose.outcome : null;
}

export function resultName({ result, dose, rule, way }) {
  if (rule && isMessage({ rule }) && result === "skipped" && isFromAfar(way)) return words.message_closed;
  return words.dose_results[doseEnding(dose)] ?? words.results[result];
}

export const isFromAfar = (way) => way === "carer" || way === "command";

export const isMessage = (nudge) => nudge.rule.startsWith("@message");

// A firing that was never put into words goes by its rule's.
export const textOf = (nudge, rules) =>
  nudge.text || unfilled(rules.find((rule) => rule.name === nudge.rule)?.say[0] || named(nudge.rule), nudge.at * 1000);

export function mark({ result, early, told, priority, dose }) {
  const ending = doseEnding(dose);
  const [tone, picture] = DOSE_LOOKS.get(ending) ?? LOOKS[result];
  // A gentle reminder is free to ignore, so it is never red.
  const look = priority === "low" && tone === "bad" && !told.length ? "plain" : tone;
  return el("i", { class: `mark ${look} ${early && !ending ? "early" : ""} ${told?.length ? "told" : ""}` }, icon(picture));
}

// The marks that these nudges have, each with its meaning.
export function key(nudges) {
  const kinds = new Map();
  for (const { result, early, told, dose } of nudges) {
    kinds.set(early && !doseEnding(dose) ? words.done_early : resultName({ result, dose }), { result, early, dose });
    if (told.length) kinds.set(words.alarm_raised, { result: "off", told });
  }
  return [...kinds].map(([label, kind]) => el("li", {}, mark(kind), label));
}

export function resultText(nudge) {
  const at = (seconds) => ({ time: timeText(seconds * 1000) });
  const done = nudge.result === "done" && nudge.ended && !doseEnding(nudge.dose);
  return [
    done ? worded(nudge.early ? words.done_early_at : words.done_at, at(nudge.ended)) : resultName(nudge),
    done && words.ways[nudge.way],
    nudge.count > 1 && worded(words.times, { count: nudge.count }),
    nudge.claimed && !done && worded(words.claimed, at(nudge.claimed)),
    nudge.told.length > 0 && words.alarm_raised,
  ].filter(Boolean).join(" · ");
}

export const story = (nudge, rules) => [
  mark(nudge),
  el("span", { class: "at" }, timeText(nudge.at * 1000)),
  el("span", { class: "what", dir: "auto" }, textOf(nudge, rules), el("small", {}, resultText(nudge))),
];
