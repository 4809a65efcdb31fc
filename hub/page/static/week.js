// The Week tab: a grid of doses and of the daily round, and what differs from the usual.
import { dateText, minutes, shortWeekday, timeText, wallTime } from "./clock.js";
import { button, byId, el, fill, toast } from "./dom.js";
import { lookup } from "./hub.js";
import { icon } from "./icons.js";
import { key, mark, resultText } from "./results.js";
import { lengthText } from "./verdict.js";
import { worded, words } from "./words.js";

const GAP_S = 300; // Less is a restart.
let daysBack = 0;
let board = null;
let opened = null; // The day whose report is unfolded.

const askWeek = lookup("week", (week) => {
  fill(byId("doses"), [week, daysBack], () => [head(week), week.ok ? grid(week) : el("p", { role: "alert" }, week.text)]);
  byId("changes").hidden = byId("days").hidden = !week.ok;
  if (!week.ok) return;
  fill(byId("changes"), week.changes, () => [
    el("h2", {}, icon("day"), words.changes),
    week.changes.map((text) => el("p", { class: "line" }, text)),
    !week.changes.length && el("p", { class: "line muted" }, words.no_changes),
  ]);
  fill(byId("days"), week.days, () => [el("h2", {}, icon("week"), words.each_day), [...week.days].reverse().map(report)]);
});

export function drawWeek(latest) {
  board = latest;
  if (!byId("doses").firstChild) byId("doses").append(el("p", { class: "muted" }, words.loading));
  askWeek({ back: daysBack }, [board.open, board.news, minutes(5)]);
}

function head(week) {
  const step = (label, back, ...children) => {
    const click = () => {
      daysBack = back;
      drawWeek(board);
    };
    return button({ "data-key": label, disabled: back < 0 ? "" : null, click }, children);
  };
  const title = daysBack && week.ok ? worded(words.week_to, { date: dateText(week.days[6].since * 1000) }) : words.last_week;
  return el("div", { class: "head" },
    el("h2", {}, title),
    step("earlier", daysBack + 7, icon("back"), words.week_earlier),
    step("later", daysBack - 7, words.week_later, icon("next")));
}

function grid({ days, doses, undetectable }) {
  const cell = (day, ...content) => el("td", { class: day.blind_s >= GAP_S ? "gap" : "" }, content);
  const isToday = (day) => !daysBack && day === days[6];
  const unknown = () => el("span", { class: "muted", role: "img", "aria-label": words.not_seen }, "?");
  const row = (label, cells) => el("tr", {}, el("th", { scope: "row", dir: "auto" }, label), cells);
  // What was not seen on a day away is not missing.
  const shown = (day, text, needs) =>
    day.away && needs && (!text || text === "0") ? el("small", { class: "muted" }, words.away.cell) : text ?? unknown();
  const fact = (label, needs, text) =>
    !undetectable.includes(needs) && row(label, days.map((day) => cell(day, shown(day, text(day), needs))));
  const labelled = (nudge) => {
    const label = `${timeText(nudge.at * 1000)} ${resultText(nudge)}`;
    const at = nudge.result === "done" && nudge.ended ? nudge.ended : nudge.at;
    const click = () => toast(`${nudge.text}: ${dateText(nudge.at * 1000)} ${label}`);
    return el("span", { class: "timed", role: "img", "aria-label": label, title: label, click },
      mark(nudge), el("small", {}, timeText(at * 1000)));
  };
  // An empty cell means that nothing was due, which is only known of a day that was seen whole.
  const doseCell = (dose) => (day, n) =>
    cell(day, dose.days[n].map(labelled),
      dose.counts[n] > dose.days[n].length && "…",
      !dose.counts[n] && day.blind_s >= GAP_S && !isToday(day) && unknown());
  const heading = (day) =>
    el("th", { scope: "col" }, shortWeekday(day.since * 1000), el("small", {}, String(Number(wallTime(day.since * 1000).slice(8, 10)))));
  return [
    el("table", {},
      el("thead", {}, el("tr", {}, el("td"), days.map(heading))),
      el("tbody", {}, doses.map((dose) => row(el("q", {}, dose.text), days.map(doseCell(dose))))),
      el("tbody", { class: "round" },
        fact(words.got_up, "sleeping", (day) =>
          day.up_at ? timeText(day.up_at * 1000) : day.is_still_asleep ? words.not_up_yet : null),
        fact(words.meals, "eating", (day) => day.meals?.toString()),
        fact(words.outings, "leaving_home", (day) => day.outings?.toString()),
        fact(words.to_bed, "sleeping", (day) =>
          day.bed_at ? timeText(day.bed_at * 1000) : isToday(day) ? "" : null),
        days.some((day) => day.blind_s >= GAP_S) &&
          fact(words.not_seen, null, (day) => (day.blind_s >= GAP_S ? lengthText(day.blind_s) : "")))),
    el("ul", { class: "key" },
      key(doses.flatMap((dose) => dose.days.flat())),
      el("li", {}, el("b", {}, "?"), words.not_seen),
      days.some((day) => day.blind_s >= GAP_S) && el("li", {}, el("i", { class: "blind" }), words.partly_seen),
      doses.length > 0 && el("li", {}, words.mark_times)),
  ];
}

function report(day) {
  const toggle = (event) => (opened = event.target.open ? day.since : opened === day.since ? null : opened);
  return el("details", { open: opened === day.since ? "" : null, toggle },
    el("summary", {}, dateText(day.since * 1000)),
    day.lines.map((text) => el("p", { class: "line", dir: "auto" }, text)));
}
