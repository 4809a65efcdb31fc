// The Reminders tab: each rule in plain words, with its switch, its editor and its "why".
import { minutes, unfilled, whenText } from "./clock.js";
import { button, byId, el, fill, keep } from "./dom.js";
import { deleteButton, openEditor, putBackButton } from "./edit.js";
import { blindNote } from "./house.js";
import { acting, changes, conflicts, lookup } from "./hub.js";
import { icon } from "./icons.js";
import { askHowLong, quietText } from "./lengths.js";
import { whyPanel } from "./why.js";
import { capital, named, worded, words } from "./words.js";

let latest = null;
let places = new Map();
let described = new Map();
let removed = [];
const describe = lookup("rules", (answer) => {
  if (answer.ok) {
    described = new Map(Object.entries(answer.rules));
    removed = answer.removed;
  }
  drawLists(latest);
});

const titleOf = (rule) => {
  if (rule.title) return rule.title;
  if (rule.say[0]?.startsWith("{event")) return words.an_appointment; // Else it is all blanks.
  return rule.say[0] ? unfilled(rule.say[0], rule.next) : named(rule.name);
};
const isOn = (rule) => rule.status === "on" || rule.status === "snoozed";
// Nothing that a switch could do would make it speak again.
const isFinished = (rule) =>
  rule.status === "retired" || (rule.status !== "snoozed" && described.get(rule.name)?.over);

export function standing(rule) {
  const resume = acting("command", { do: "resume", rule: rule.name });
  const until = (entry, at) => worded(entry, { when: whenText(at) });
  if (rule.status === "snoozed" && rule.snoozed_until) {
    const end = button({ "data-key": "resume", click: resume }, words.end_snooze);
    return [until(words.snoozed_until, rule.snoozed_until), end];
  }
  if (rule.status === "paused" && rule.paused_until) return until(words.paused_until, rule.paused_until);
  return rule.status === "on" && rule.next && until(words.next, rule.next);
}

function summary(rule, plain) {
  const state = standing(rule);
  return [
    // In quotes, so that "The fridge is open." is not taken for news.
    el("h3", { dir: "auto" }, rule.title ?? el("q", {}, titleOf(rule))),
    el("p", { class: "when" }, plain && capital(plain.when)),
    plain?.details.length > 0 && el("p", { class: "muted extras" }, plain.details.join(" ")),
    state && el("p", { class: "next" }, state),
    blindNote(latest, rule),
  ];
}

export function toggle(rule) {
  const pause = () =>
    askHowLong(worded(words.pause_title, { say: titleOf(rule) }), { do: "pause", rule: rule.name }, {
      endless: words.until_switched_on,
      note: rule.grave && words.grave_note,
    });
  const click = isOn(rule) ? pause : acting("command", { do: "resume", rule: rule.name });
  return button(
    { role: "switch", "aria-checked": isOn(rule), "aria-label": titleOf(rule), "data-key": "switch", click },
    el("i"),
    el("span", {}, words.statuses[rule.status]),
  );
}

function controls(rule, plain, role) {
  const title = titleOf(rule);
  if (role === "resident" && rule.grave) return el("span", { class: "locked" }, icon("check"), words.always_on);
  async function click() {
    if (!(await describe.catchUp())) return;
    const present = described.get(rule.name);
    if (present) openEditor(rule, title, present);
  }
  return [
    toggle(rule),
    // One with a title comes from home.toml, and has no file to edit.
    plain && !rule.title && button({ "data-key": "edit", "aria-label": `${words.edit}: ${title}`, click }, words.edit),
  ];
}

// The soonest first, and those switched off last; but none moves from under the finger at a tap.
function inOrder(rules) {
  if (rules.some((rule) => !places.has(rule.name))) {
    const rank = (rule) => (rule.next ? Date.parse(rule.next) : Number.MAX_SAFE_INTEGER - (isOn(rule) ? 1 : 0));
    places = new Map([...rules].sort((a, b) => rank(a) - rank(b)).map((rule, place) => [rule.name, place]));
  }
  return [...rules].sort((a, b) => places.get(a.name) - places.get(b.name));
}

function drawLists({ rules: all, more_rules, role }) {
  const rules = all.filter((rule) => !rule.medicine); // Those have a tab of their own.
  const make = (rule) =>
    el("li", {}, el("div", { class: "summary" }), el("div", { class: "controls" }), whyPanel(rule.name, titleOf(rule)));
  const theirs = (rule) => role !== "resident" || !rule.grave || isOn(rule);
  const current = inOrder(rules).filter((rule) => !isFinished(rule) && theirs(rule));
  keep(byId("rule-list"), current, (rule) => rule.name, make, (node, rule) => {
    const plain = described.get(rule.name);
    node.className = `rule panel ${rule.status}`;
    fill(node.children[0], [rule, plain, latest.faults, minutes(15)], () => summary(rule, plain));
    fill(node.children[1], [rule.status, rule.say, rule.grave, plain], () => controls(rule, plain, role));
  });
  const finished = rules.filter(isFinished);
  byId("finished").hidden = !finished.length;
  fill(byId("finished").firstChild, finished.length, () => worded(words.finished, { count: finished.length }));
  fill(byId("finished-list"), [finished, finished.map((rule) => described.get(rule.name))], () =>
    finished.map((rule) =>
      el("li", { class: "panel" },
        el("div", {}, el("q", { dir: "auto" }, titleOf(rule)),
          el("small", {}, capital(described.get(rule.name)?.when ?? ""))),
        !(role === "resident" && rule.grave) && deleteButton(rule.name, titleOf(rule), described.get(rule.name)?.version))));
  drawRemoved(byId("removed"), removed);
  const more = more_rules ? worded(words.more_rules, { count: more_rules }) : "";
  const note = rules.length ? more : words.no_rules;
  fill(byId("rules-note"), note, () => note);
}

// `details` holds a summary and a list.
export function drawRemoved(details, rules) {
  details.hidden = !rules.length;
  fill(details.firstChild, rules.length, () => worded(words.removed, { count: rules.length }));
  fill(details.lastChild, rules, () =>
    rules.map(({ name, say, when }) =>
      el("li", { class: "panel" },
        el("div", {}, el("q", { dir: "auto" }, say), el("small", {}, capital(when))),
        putBackButton(name, say))));
}

function flagButton(flag) {
  const [name, command] = [named(flag.name), { do: "flag", flag: flag.name, on: !flag.on }];
  const ask = () => askHowLong(worded(words.flag_title, { name }), command, { endless: words.until_switched_off });
  const label = flag.on && flag.until ? worded(words.flag_until, { name, when: whenText(flag.until) }) : name;
  return button(
    { "data-key": flag.name, "aria-pressed": Boolean(flag.on), click: flag.on ? acting("command", command) : ask },
    icon("flag"),
    label,
  );
}

function drawHead({ quiet, quiet_by_hand, quiet_until, role, sensors }) {
  const flags = role === "resident" ? [] : sensors.filter((sensor) => sensor.kind === "flag");
  const hush = quiet && quietText(quiet_until);
  const quietButton = (click, label) => button({ "data-key": "quiet", click }, icon("moon"), label);
  fill(byId("rules-head"), [quiet_by_hand, hush, flags, minutes(15)], () => [
    el("h2", {}, words.rules),
    hush && el("p", { class: "muted" }, hush),
    flags.map(flagButton),
    quiet_by_hand
      ? quietButton(acting("command", { do: "quiet", on: false }), words.end_quiet)
      : role !== "resident" &&
        quietButton(() => askHowLong(words.quiet_title, { do: "quiet", on: true }, { note: words.quiet_note }), words.be_quiet),
  ]);
}

export function drawRules(board) {
  latest = board;
  describe({}, [board.rules.map((rule) => [rule.name, rule.when, rule.say, rule.grave]), minutes(5), changes(), conflicts()]);
  drawHead(board);
  drawLists(board);
}
