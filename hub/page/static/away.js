// For the carer: saying that the resident is away, or at home again.
import { dayFromToday, minutes, whenText } from "./clock.js";
import { button, byId, closeSheet, el, fill, openSheet } from "./dom.js";
import { instantField } from "./fields.js";
import { icon } from "./icons.js";
import { sending } from "./lengths.js";
import { worded, words } from "./words.js";

const USUAL_DAYS = 7;

export function drawAway({ away, away_until: until }) {
  const said = words.away;
  const state = !away ? said.at_home : until ? worded(said.until, { when: whenText(until) }) : said.no_end;
  fill(byId("away"), [away, state, minutes(15)], () => [
    el("h2", {}, icon("door"), said.title),
    el("p", { class: "line" }, state),
    el("div", { class: "row" },
      away && button({ class: "strong", "data-key": "home", click: confirmHome }, said.is_home),
      button({ "data-key": "away", click: askUntilWhen }, away ? said.change_end : said.is_away)),
  ]);
}

function openAwaySheet(title, note, controls) {
  const trouble = el("p", { class: "trouble", role: "alert" });
  const send = sending(trouble);
  openSheet(title,
    el("p", { class: "warning" }, note),
    ...controls((fields) => send("command", { do: "flag", flag: "away", ...fields })),
    trouble,
    button({ class: "plain", click: closeSheet }, words.cancel));
}

function askUntilWhen() {
  const picker = instantField(words.until, `${dayFromToday(USUAL_DAYS)}T18:00`);
  openAwaySheet(words.away.how_long, words.away.what_stops, (send) => {
    const submit = (event) => {
      event.preventDefault();
      send({ on: true, until: picker.value });
    };
    return [
      el("div", { class: "choices" }, button({ click: () => send({ on: true }) }, words.away.endless)),
      el("form", { class: "row", submit }, el("p", {}, words.until), picker, el("button", {}, words.set)),
    ];
  });
}

function confirmHome() {
  openAwaySheet(words.away.is_home, words.away.what_resumes, (send) => [
    el("div", { class: "choices" }, button({ class: "strong", click: () => send({ on: false }) }, words.away.yes)),
  ]);
}
