// The hub's time and zone. The tablet's own clock only counts the seconds between beats.
import { byId, el, fill } from "./dom.js";
import { language, worded, words } from "./words.js";

const locale = navigator.languages.find((tag) => tag.split("-")[0] === language) ?? language;
const DAY_MS = 86400e3;
let beat = null;
let aheadMs = 0;
let formats;

function useZone(timeZone) {
  const format = (options, tag = locale) => new Intl.DateTimeFormat(tag, { ...options, timeZone });
  formats = {
    shortWeekday: format({ weekday: "short" }),
    weekday: format({ weekday: "long" }),
    shortMonth: format({ month: "short" }),
    sortable: format({ dateStyle: "short", timeStyle: "short" }, "sv"), // 2027-01-13 14:10
  };
}
useZone(undefined);

export function setClock(news) {
  if (news.zone !== beat?.zone) {
    try {
      useZone(news.zone);
    } catch {
      useZone(undefined); // A zone that is newer than this browser.
    }
  }
  beat = news;
  aheadMs = news.now * 1000 - Date.now();
}

export const now = () => Date.now() + aheadMs;
export const isNight = () => beat?.night ?? matchMedia("(prefers-color-scheme: dark)").matches;

// Times come as ISO text, or here as milliseconds.
export const wallTime = (at) => formats.sortable.format(new Date(at)).replace(" ", "T");

// By the catalogue's pattern and not the browser's, so that the hub's sentences agree with the page.
export function timeText(at) {
  const [hour, minute] = wallTime(at).slice(11).split(":").map(Number);
  const { clock, clock_12, halves, hour_zero } = words.clock;
  const twelve = beat?.hours === 12;
  const parts = { hour: twelve ? hour % 12 || hour_zero : hour, minute, half: halves[Math.floor(hour / 12)] };
  return (twelve ? clock_12 : clock).replace(/\{(\w+)(:02)?\}/g, (_, part, padded) =>
    String(parts[part]).padStart(padded ? 2 : 0, "0"));
}

export const rangeText = (from, to) => `${timeText(from)}–${timeText(to)}`;
export const shortWeekday = (at) => formats.shortWeekday.format(new Date(at));
export const minutes = (each = 1) => Math.floor(now() / (each * 60e3));
// Monday is 0, as in the hub.
export const weekdayName = (day) =>
  new Intl.DateTimeFormat(locale, { weekday: "short", timeZone: "UTC" }).format(Date.UTC(2024, 0, 1 + day));

// Dates too follow the catalogue's patterns: "3 January", whatever the browser's region.
function dateParts(at) {
  const date = new Date(wallTime(at).slice(0, 10));
  const { months, weekdays } = words.calendar;
  return { day: date.getUTCDate(), month: months[date.getUTCMonth()], weekday: weekdays[(date.getUTCDay() + 6) % 7] };
}

export const dateText = (at) => worded(words.calendar.day, dateParts(at));
const dayAndMonth = (at) => worded(words.calendar.date, dateParts(at));
const shortDate = (at) => worded(words.calendar.date, { ...dateParts(at), month: formats.shortMonth.format(new Date(at)) });

// For a narrow column: a line may break after the weekday, but not between the day and its month.
export const unbrokenDate = (at) => dateText(at).replace(dayAndMonth(at), (date) => date.replace(/ /g, "\u00a0"));

// A day on the home's calendar, as in a date field: today's, or that so many days from it.
export const dayFromToday = (days = 0) =>
  new Date(Date.parse(wallTime(now()).slice(0, 10)) + days * DAY_MS).toISOString().slice(0, 10);

const dayNumber = (at) => Date.parse(wallTime(at).slice(0, 10)) / DAY_MS;

export function dayText(at) {
  const ahead = dayNumber(at) - dayNumber(now());
  const near = [words.yesterday, words.today, words.tomorrow][ahead + 1];
  return near ?? (ahead > 0 && ahead < 7 ? formats.weekday.format(new Date(at)) : shortDate(at));
}

export function whenText(at) {
  const [day, time] = [dayText(at), timeText(at)];
  return day === words.today ? time : worded(words.day_time, { day, time });
}

// A phrase that is not said yet still has its {blanks}. Those for the time are known, if `at` is.
export function unfilled(text, at = null) {
  const known = at && { time: timeText(at), date: dateText(at), weekday: formats.weekday.format(new Date(at)) };
  return text.replace(/\{([\w.]+)\}/g, (_, blank) => known?.[blank] ?? "…");
}

export function drawClock() {
  const weekday = formats.weekday.format(now());
  const part = beat?.part === "evening" && beat.night ? words.late_evening : words[beat?.part];
  const pattern = beat?.part === "before_dawn" ? words.before_dawn_day : part && words.day_part;
  const inWords = pattern ? worded(pattern, { weekday, part }) : weekday;
  const time = timeText(now());
  // "pm" is set small beside the digits.
  fill(byId("time"), time, () => time.split(/([\d:.]+)/).map((piece, place) => (place % 2 ? piece : piece && el("small", {}, piece))));
  for (const [id, text] of [
    ["weekday", inWords],
    ["calm-day", inWords],
    ["date", dayAndMonth(now())],
  ]) {
    fill(byId(id), text, () => text);
  }
}
