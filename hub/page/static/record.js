// The record of doses, for a carer: any span of days as a table, a CSV file and a page to print.
import { dateText, dayFromToday, timeText, wallTime } from "./clock.js";
import { button, byId, el, fill } from "./dom.js";
import { correctButton, doseMark, markKey, outcomeText } from "./dose.js";
import { lookup } from "./hub.js";
import { capital, worded, words } from "./words.js";

const SPANS = [7, 30, 90];
let lastDays = SPANS[0]; // Null once dates have been picked. Else the span follows today.
let news = null;
let parts = null;

const askRecord = lookup("record", (record, span) => {
  parts.files.hidden = !record.ok;
  const query = new URLSearchParams(span);
  parts.csv.href = `record.csv?${query}`;
  parts.print.href = `record.html?${query}`;
  fill(parts.body, record, () => (record.ok ? tables(record) : el("p", { class: "trouble", role: "alert" }, record.text)));
});

function choose(days) {
  lastDays = days;
  drawRecord(news);
}

function build() {
  const day = () => el("input", { type: "date", change: () => choose(null) });
  parts = {
    first: day(),
    last: day(),
    spans: SPANS.map((count) => button({ click: () => choose(count) }, worded(words.record.days, { count }))),
    csv: el("a", { class: "button", download: "" }, words.record.csv),
    print: el("a", { class: "button", target: "_blank" }, words.record.print),
    body: el("div", {}, el("p", { class: "muted" }, words.loading)),
  };
  parts.files = el("div", { class: "files", hidden: "" }, parts.print, parts.csv);
  byId("record").append(
    el("div", { class: "head" }, el("h2", {}, words.record.title), parts.spans),
    el("div", { class: "span" },
      el("label", {}, words.record.first, parts.first), el("label", {}, words.record.last, parts.last), parts.files),
    parts.body);
}

// `facts` changes whenever a dose may have.
export function drawRecord(facts) {
  news = facts;
  if (!parts) build();
  if (lastDays && !byId("record").querySelector("input:focus")) {
    parts.first.value = dayFromToday(1 - lastDays);
    parts.last.value = dayFromToday();
  }
  parts.spans.forEach((node, place) => node.setAttribute("aria-pressed", SPANS[place] === lastDays));
  if (parts.first.value && parts.last.value) askRecord({ first: parts.first.value, last: parts.last.value }, facts);
}

function tables({ totals, gaps, doses, earlier }) {
  return [
    gaps.map((text) => el("p", { class: "line doubt" }, text)),
    doses.length ? [totalsTable(totals), doseTable(doses)] : el("p", { class: "line muted" }, words.record.none),
    earlier > 0 && el("p", { class: "line muted" }, worded(words.record.earlier, { count: earlier })),
  ];
}

// On a phone the heading is hidden, and each count has its own label.
function totalsTable([heading, ...rows]) {
  const count = (text, place) =>
    el("td", { class: text === "0" ? "none" : "" }, el("small", {}, heading[place + 1]), text);
  return el("table", { class: "lined totals", "aria-label": words.record.totals },
    el("thead", {}, el("tr", {}, heading.map((text) => el("th", { scope: "col" }, capital(text))))),
    el("tbody", {}, rows.map(([name, ...counts]) =>
      el("tr", {}, el("th", { scope: "row", dir: "auto" }, name), counts.map(count)))));
}

function doseTable(doses) {
  const days = new Map();
  for (const dose of doses) {
    const date = wallTime(dose.due).slice(0, 10);
    days.set(date, [...(days.get(date) ?? []), dose]);
  }
  const row = (dose) =>
    el("tr", {},
      el("td", { class: "at" }, doseMark(dose), timeText(dose.due)),
      el("th", { scope: "row", dir: "auto" }, dose.cells.medicine, el("small", {}, dose.cells.amount)),
      el("td", { class: "outcome" }, [outcomeText(dose), dose.cells.how].filter(Boolean).join(" · "),
        el("small", {}, capital(dose.cells.notes))),
      el("td", { class: "act" }, correctButton(dose)));
  const day = (own) =>
    el("tbody", {},
      el("tr", { class: "day" }, el("th", { colspan: 4, scope: "rowgroup" }, dateText(own[0].due))), own.map(row));
  return [
    el("ul", { class: "key" }, markKey()),
    el("table", { class: "lined each", "aria-label": words.record.each }, [...days.values()].map(day)),
  ];
}
