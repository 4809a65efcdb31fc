// The Now tab: cards, what is coming up, what was missed and what is wrong.
import { cardsOf, drawCards, joinCards, withWholeDoses } from "./cards.js";
import { dayText, minutes, timeText, unfilled } from "./clock.js";
import { button, byId, closeSheet, el, fill, openSheet } from "./dom.js";
import { fit } from "./fit.js";
import { lookup } from "./hub.js";
import { icon } from "./icons.js";
import { quietText } from "./lengths.js";
import { resultName, textOf } from "./results.js";
import { words } from "./words.js";

const SPEECH_FIRST_MS = 2000; // The same small process is about to speak the nudge.
let fitted = null;
let firstCard = null;
let rules = [];

const askMissed = lookup("missed", (answer) => answer.ok && drawMissed(answer.missed), SPEECH_FIRST_MS);

export function drawNow(board) {
  const carer = board.role === "carer";
  rules = board.rules;
  const cards = cardsOf(board);
  drawCards(cards, board.role, () => drawNow(board));
  fill(byId("calm-words"), true, () => words.calm);
  byId("now").classList.toggle("without-house", board.role === "resident" && !board.sensors.length);
  const changed = [drawComing(board), drawProblems(carer ? [] : board.problems, board.remedies)];
  if (!carer) askMissed({}, [board.open, board.news, minutes(15)]);
  const mark = JSON.stringify([cards, board.can_call]);
  if (cards[0]?.id !== firstCard) byId("cards").scrollTop = 0;
  firstCard = cards[0]?.id;
  if (mark !== fitted || changed.includes(true)) fit();
  fitted = mark;
}

function unfold(part) {
  byId(part).classList.add("unfolded");
  fit();
}

export function foldNow() {
  joinCards();
  for (const part of ["stage", "side"]) byId(part).classList.remove("unfolded");
  byId("cards").scrollTop = byId("side").scrollTop = 0;
  fit();
}

// A list, and the button that fit.js shows for what is left out of it.
const listed = (items) => [
  el("ul", { class: "entries" }, items),
  button({ class: "more", hidden: "", click: () => unfold("side") }),
];

export function entry(at, text, note, time = at ? timeText(at) : icon("moon")) {
  const day = at && dayText(at) !== words.today && dayText(at);
  return el("li", {},
    el("span", { class: "at" }, time, day && el("small", {}, day)),
    el("span", { class: "what", dir: "auto" }, text, note && el("small", {}, note)),
  );
}

function drawComing({ coming, quiet, quiet_until, role }) {
  const notes = { quiet: words.after_quiet, snooze: words.snoozed, guard: words.checked_first };
  const wordsOf = ({ text, at, doses }) =>
    doses.length > 1 ? el("span", { class: "several-doses" }, withWholeDoses(text, doses)) : unfilled(text, at);
  const row = (each) =>
    each.event
      ? entry(each.at, [icon("week"), each.text], each.place, each.all_day ? words.all_day : undefined)
      : entry(each.at, wordsOf(each), each.may_be_more ? words.may_be_more : notes[each.held]);
  const hush = role === "resident" && quiet && quietText(quiet_until);
  const facts = coming.map((each) => (each.all_day ? { ...each, at: dayText(each.at) } : each));
  return fill(byId("coming"), [facts, hush, minutes(15)], () => [
    el("h2", {}, icon("clock"), words.coming),
    hush && el("p", { class: "muted hush" }, hush),
    coming.length ? listed(coming.map(row)) : el("p", { class: "muted" }, words.nothing_coming),
  ]);
}

// A remedy names files and commands. It is for whoever mends it, so it waits behind a tap.
export function remediesButton(remedies) {
  const click = () =>
    openSheet(words.problems, remedies.map((text) => el("p", {}, text)), button({ click: closeSheet }, words.close));
  return remedies.length > 0 && button({ class: "more remedies", click }, words.details);
}

function drawProblems(problems, remedies) {
  byId("problems").hidden = !problems.length;
  return fill(byId("problems"), [problems, remedies], () => [
    el("h2", {}, icon("alert"), words.problems),
    listed(problems.map((text) => el("li", {}, text))),
    remediesButton(remedies),
  ]);
}

function drawMissed(missed) {
  // Under this heading, a bare "Not known" could have a dose taken twice.
  const note = (each) => (each.dose?.outcome === "unknown" ? words.may_be_taken : resultName(each));
  const row = (each) => entry(each.at * 1000, textOf(each, rules), note(each));
  byId("missed").hidden = !missed.length;
  fill(byId("missed"), [missed, minutes(15)], () => [el("h2", {}, icon("bell"), words.missed), listed(missed.map(row))]);
  fit();
}

export function startNow() {
  byId("more-cards").addEventListener("click", () => unfold("stage"));
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(byId("now"));
  document.fonts.addEventListener("loadingdone", fit);
}
