// The Timeline tab: a day of activities, sensors and nudges on one axis.
import { dateText, minutes, rangeText, timeText, wallTime } from "./clock.js";
import { button, byId, drawn, el, fill, keep } from "./dom.js";
import { pictureOf } from "./house.js";
import { lookup } from "./hub.js";
import { ACTIVITY_ICONS, icon } from "./icons.js";
import { key, mark, story, textOf } from "./results.js";
import { whyPanel } from "./why.js";
import { named, words } from "./words.js";

const WIDTH = 1000;
const QUARTER_HOUR_S = 900;
// The room that things need on the axis, in rem.
const LABEL_REM = 12.5; // Beside it, on a wide screen. On a narrow one a lane's name is above it.
const TIMES_REM = 6.5; // For a span's times.
const TICK_REM = 3.6;
const MARK_REM = 1.5;
const NARROW = matchMedia("(max-width: 760px)");
const MOST_ROWS = 4;
const MOST_TOLD = 12;
let daysBack = 0;
let visits = 0;
let drawnFor = null;
let board = null;
let shown = null;

// How many seconds one rem of the axis stands for. The whole day always fits, without scrolling.
function secondsPerRem({ since, until }) {
  const rems = byId("chart").clientWidth / parseFloat(getComputedStyle(document.documentElement).fontSize);
  return (until - since) / Math.max(8, Math.round(rems) - (NARROW.matches ? 1 : LABEL_REM));
}

function drawChart() {
  const remS = shown.ok && secondsPerRem(shown);
  fill(byId("chart"), [shown, remS], () => (shown.ok ? chart(shown, remS) : el("p", { role: "alert" }, shown.text)));
}

const askDay = lookup("day", (day, { back }) => {
  const fresh = drawnFor !== `${visits} ${back}`;
  drawnFor = `${visits} ${back}`;
  drawHead(day.ok && back ? dateText(day.since * 1000) : back ? "" : words.last_day);
  shown = day;
  drawChart();
  if (fresh) byId("picked").textContent = words.tap_a_row;
  fill(byId("key"), day.nudges?.map((nudge) => [nudge.result, nudge.early, nudge.told]), () => [
    key(day.nudges ?? []),
    el("li", {}, el("i", { class: "blind" }), words.hatched),
  ]);
  drawSaid(day.nudges ?? []);
});

export function showLatestDay() {
  [daysBack, visits] = [0, visits + 1];
}

export function drawDay(latest) {
  board = latest;
  if (drawnFor !== `${visits} ${daysBack}`) drawHead(words.loading);
  if (shown) drawChart(); // The screen may have been turned.
  askDay({ back: daysBack }, [visits, board.open, board.news, daysBack ? 0 : minutes()]);
}

function turnTo(back) {
  daysBack = back;
  drawDay(board);
}

function drawHead(title) {
  const step = (label, back, ...children) =>
    button(
      { "data-key": label, disabled: back < 0 ? "" : null, click: () => turnTo(back) },
      children,
    );
  fill(byId("day-head"), [title, daysBack], () => [
    el("h2", { "aria-live": "polite" }, title),
    step("earlier", daysBack + 1, icon("back"), words.earlier),
    step("later", daysBack - 1, words.later, icon("next")),
  ]);
}

function ticks({ since, until }, remS) {
  const everyH = [2, 3, 4].find((hours) => hours * 3600 >= TICK_REM * remS) ?? 6;
  const found = [];
  for (let at = Math.ceil(since / QUARTER_HOUR_S) * QUARTER_HOUR_S; at < until; at += QUARTER_HOUR_S) {
    const [hour, minute] = wallTime(at * 1000).slice(11).split(":").map(Number);
    if (minute === 0 && hour % everyH === 0) found.push(at);
  }
  return found;
}

// Each goes in the first row where it has room.
function inRows(nudges, remS) {
  const lastIn = Array(MOST_ROWS).fill(-Infinity);
  return nudges.map((nudge) => {
    const free = lastIn.findIndex((at) => nudge.at - at >= MARK_REM * remS);
    const row = free < 0 ? lastIn.indexOf(Math.min(...lastIn)) : free;
    lastIn[row] = nudge.at;
    return { nudge, row };
  });
}

function chart(day, remS) {
  if (!day.lanes.length && !day.activities.length && !day.nudges.length) {
    return el("p", { class: "muted" }, words.nothing_seen);
  }
  const share = (at) => (at - day.since) / (day.until - day.since);
  const placed = (node, from, to) => {
    node.style.left = `${100 * share(from)}%`;
    if (to) node.style.width = `${100 * (share(to) - share(from))}%`;
    return node;
  };
  const range = ([from, to]) => (to - from < 60 ? timeText(from * 1000) : rangeText(from * 1000, to * 1000));
  const bars = (spans, look, labelled) =>
    spans.map((span) =>
      placed(el("i", { class: look }, labelled && span[1] - span[0] >= TIMES_REM * remS && el("span", {}, range(span))), ...span));
  const marks = ticks(day, remS);
  // A phone has no hover, so a tap puts a row's times into words.
  const lane = (look, picture, name, summary, ...content) =>
    el("div", { class: `lane ${look}`, click: () => (byId("picked").textContent = `${name}: ${summary}`) },
      el("span", { class: "label" }, icon(picture), el("span", {}, name),
        look.startsWith("activity") && el("small", { "aria-hidden": "true" }, summary)),
      el("div", { class: "track", role: "img", "aria-label": `${name}: ${summary}` },
        marks.map((at) => placed(el("u"), at)), content),
    );
  const told = (spans) =>
    (spans.length > MOST_TOLD ? "… " : "") + spans.slice(-MOST_TOLD).map(range).join(", ") || words.nothing_seen;
  const unseen = () => bars(day.blind, "blind");
  const rows = inRows(day.nudges, remS);
  const nudges = lane("nudges", "bell", words.nudges, told(day.nudges.map(({ at }) => [at, at])), unseen(),
    rows.map(({ nudge, row }) => {
      const node = placed(mark(nudge), nudge.at);
      node.style.setProperty("--row", row);
      return node;
    }));
  nudges.style.setProperty("--rows", 1 + Math.max(0, ...rows.map(({ row }) => row)));
  return [
    el("div", { class: "lane axis", "aria-hidden": "true" },
      el("span", { class: "label" }),
      el("div", { class: "track" }, marks.filter((at) => share(at) < 0.97).map((at) =>
        placed(el("span", {}, timeText(at * 1000)), at))),
    ),
    nudges,
    day.blind.length > 0 &&
      lane("activity unwatched", "blind", words.not_seen, told(day.blind), bars(day.blind, "blind", true)),
    day.activities.map(({ name, spans }) =>
      lane(`activity ${name}`, ACTIVITY_ICONS[name] ?? "door", words.activities[name], told(spans),
        unseen(), bars(spans, "bar", true))),
    el("hr"),
    day.lanes.map((each) => {
      const name = named(each.name);
      const blind = bars(each.blind, "blind");
      if (each.kind !== "number") {
        return lane(each.kind, pictureOf(each), name, told(each.spans), blind, bars(each.spans, "bar"));
      }
      const values = each.points.map(([, value]) => value).filter((value) => value !== null);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      const extent = values.length ? `${Math.round(low)}–${Math.round(high)}${each.unit}` : "";
      const label = [named(each.room ?? each.name), extent.replace("–", "–\u2060")].join(" ");
      return lane("number", pictureOf(each), label, name, blind, curve(each.points, share, low, high));
    }),
  ];
}

function curve(points, share, low, high) {
  const height = (value) => 18 - (16 * (value - low)) / Math.max(high - low, 2);
  const steps = points.map(([at, value], place) => {
    if (value === null) return "";
    const pen = place && points[place - 1][1] !== null ? "L" : "M";
    return `${pen}${(WIDTH * share(at)).toFixed(1)} ${height(value).toFixed(1)}`;
  });
  const frame = { viewBox: `0 0 ${WIDTH} 20`, preserveAspectRatio: "none" };
  return drawn("svg", frame, drawn("path", { d: steps.join("") }));
}

// Rows last through a refresh, so that an open "Why?" stays open.
function drawSaid(nudges) {
  const holder = byId("said");
  fill(holder, nudges.length > 0, () => [
    el("h2", {}, words.said),
    nudges.length ? el("ul", { class: "entries stories" }) : el("p", { class: "muted" }, words.nothing_said),
  ]);
  if (!nudges.length) return;
  const make = (nudge) =>
    el("li", {}, el("div", { class: "story" }),
      !nudge.rule.startsWith("@") && whyPanel(nudge.rule, textOf(nudge, board.rules), nudge.at));
  keep(holder.lastChild, [...nudges].reverse(), (nudge) => `${nudge.rule} ${nudge.at}`, make, (node, nudge) =>
    fill(node.firstChild, nudge, () => story(nudge, board.rules)));
}
