// The head of the carer's page: is all well, when they were last seen, and why not.
import { now } from "./clock.js";
import { button, byId, el, fill, keep, toast } from "./dom.js";
import { request } from "./hub.js";
import { icon } from "./icons.js";
import { worded, words } from "./words.js";

const DOUBLE_TAP_MS = 1000;
const LEVEL_ICONS = { well: "check", look: "alert", act: "phone", unknown: "blind" };
const TOPIC_ICONS = {
  alarm: "alert", unseen: "person", dose: "pill", sensor: "blind", battery: "plug",
  hub: "plug", away: "door", quiet: "muted", paused: "dash", duty: "phone",
};

// The reasons that someone can answer. Any other open nudge has an ordinary card.
export const alarmsOf = ({ verdict }) =>
  verdict?.reasons.filter((reason) => reason.nudges.length && reason.level !== "well") ?? [];

// What the other tabs must not hide.
export const pressingReasons = (board) =>
  board.verdict.reasons.filter((reason) => reason.level === "act" || alarmsOf(board).includes(reason));

export function lengthText(seconds) {
  const hours = seconds >= 5400;
  return worded(hours ? words.hours : words.minutes, { count: Math.round(seconds / (hours ? 3600 : 60)) });
}

function agoText(at) {
  const seconds = (now() - Date.parse(at)) / 1000;
  const whole = seconds < 7200 ? seconds : seconds - (seconds % 3600); // As the hub's sentences count.
  return seconds < 90 ? words.verdict.just_now : worded(words.verdict.ago, { length: lengthText(whole) });
}

// Without `isFresh` the page has lost touch with the hub, and what it last heard is no verdict.
export function drawVerdict(board, isFresh) {
  const { verdict, resident } = board;
  byId("verdict").hidden = !verdict;
  if (!verdict) return;
  const level = isFresh ? verdict.level : "unknown";
  const headline = isFresh ? verdict.headline : words.verdict.out_of_touch;
  const ago = isFresh && verdict.last_seen_at && agoText(verdict.last_seen_at);
  byId("verdict").className = `panel ${level}`;
  fill(byId("verdict-head"), [level, headline, resident], () => [
    el("i", {}, icon(LEVEL_ICONS[level])),
    el("h2", {}, resident && el("small", { dir: "auto" }, resident), headline),
  ]);
  fill(byId("last-seen"), [verdict.last_seen, ago], () => [ago && el("b", {}, ago), verdict.last_seen]);
  const alarms = alarmsOf(board);
  const reasons = verdict.reasons.filter((reason) => alarms.includes(reason) || !reason.nudges.length);
  keep(byId("reasons"), reasons, (reason) => reason.nudges[0] ?? reason.text, () => el("li"), (node, reason) => {
    node.className = `${reason.level} ${reason.nudges.length ? "answerable" : ""}`;
    fill(node, reason, () => reasonBody(reason));
  });
}

function reasonBody({ topic, text, details, nudges, taken_on: isTakenOn, doses, is_question: isQuestion, is_check_in: isCheckIn }) {
  const { was_taken: wasTaken, was_nothing: wasNothing, dealt_with: dealtWith } = words.verdict;
  const answer = (verb, label, look) =>
    button({ class: look, "data-key": verb, "aria-label": `${label}: ${text}`, click: () => send(verb, nudges) }, label);
  return [
    icon(TOPIC_ICONS[topic]),
    el("div", {},
      el("p", { dir: "auto" }, text),
      details.map((detail) => el("p", { class: "detail", dir: "auto" }, detail)),
      isTakenOn && el("p", { class: "taken-on" }, icon("person"), el("span", {}, isTakenOn))),
    isQuestion && el("div", { class: "answers" }, answer("done", words.away.yes, ""), answer("skip", words.away.no, "")),
    !isQuestion && nudges.length > 0 && el("div", { class: "answers" },
      !isTakenOn && answer("seen", words.carer_seen, "strong alarm"),
      answer("done", doses ? wasTaken : isCheckIn ? wasNothing : dealtWith, "")),
  ];
}

// The buttons move once an answer is in, so the second half of a double tap must do nothing.
async function send(verb, ids) {
  const list = byId("reasons");
  if (list.hasAttribute("aria-disabled")) return;
  list.setAttribute("aria-disabled", "true");
  const answers = [];
  for (const id of ids) answers.push(await request("command", { do: verb, id }));
  const failure = answers.find((answer) => !answer.ok);
  if (failure) toast(failure.text);
  setTimeout(() => list.removeAttribute("aria-disabled"), DOUBLE_TAP_MS);
}
