// The house at a glance, room by room. In a simulated house everything can be tapped.
import { button, byId, el, fill, keep } from "./dom.js";
import { acting } from "./hub.js";
import { ACTIVITY_ICONS, icon } from "./icons.js";
import { quietText } from "./lengths.js";
import { named, worded, words } from "./words.js";

const PICTURES = [
  [/^weather\.(wet|rain)/, "cloud"], [/temperature$/, "warmth"], [/humidity$/, "drop"],
  [/door|window|gate/, "door"], [/fridge|freezer/, "fridge"], [/pill|medic/, "pill"],
  [/stove|oven|hob/, "flame"], [/microwave/, "microwave"], [/washer|dryer/, "washer"],
];
const CHIP_ROWS = 2;
const KIND_PICTURES = { contact: "door", current: "plug", button: "button", motion: "person", alarm: "alert" };

export function pictureOf({ name, kind, appliance }) {
  if (kind === "motion") return "person";
  const known = PICTURES.find(([pattern]) => pattern.test(`${appliance ?? ""}${name}`));
  return known?.[1] ?? KIND_PICTURES[kind] ?? "flag";
}

const isUnknown = (sensor) => sensor.value === null && sensor.kind !== "button";

// A line for a reminder or a medicine that depends on a sensor that cannot be read. Else false.
export function blindNote({ faults = [] }, rule) {
  const names = faults.filter((fault) => fault.is_unread && fault.rules.includes(rule.name)).map(({ sensor }) => named(sensor));
  return names.length > 0 &&
    el("p", { class: "line bad" }, icon("blind"), el("span", {}, worded(words.rule_blind, { names: names.join(words.comma) })));
}

const isWeather = (sensor) => sensor.name.startsWith("weather.");

const hasChip = (sensor) => sensor.kind !== "motion" || isUnknown(sensor) || Boolean(sensor.fault);

// Weather that is switched off, and a button that has nothing to tell, would only be clutter.
function worthShowing(sensor, simulated) {
  if (isWeather(sensor)) return !isUnknown(sensor);
  if (sensor.name.endsWith(".battery")) return false;
  if (sensor.kind === "button") return simulated && sensor.tappable;
  return sensor.kind !== "flag" || sensor.on;
}

function stateText(sensor) {
  if (sensor.kind === "button") return "";
  if (sensor.fault?.is_stuck) return words.not_working;
  if (isUnknown(sensor)) return sensor.fault?.since ? words.not_working : words.unknown;
  if (sensor.kind === "number") return `${Math.round(sensor.value)}${sensor.unit}`;
  if (sensor.name === "weather.wet") return sensor.on ? words.wet : words.dry;
  if (sensor.kind === "contact") return sensor.on ? words.open : words.closed;
  return sensor.on ? words.on : words.off;
}

function chip(sensor, simulated) {
  const name = named(sensor.name);
  const state = stateText(sensor);
  const measured = (sensor.kind === "number" || isWeather(sensor)) && !isUnknown(sensor);
  // An appliance stays on through its pauses, so a simulated one shows that it was switched off.
  const pausing = simulated && sensor.kind === "current" && sensor.on && !sensor.drawing;
  const look = isUnknown(sensor) ? "unknown" : pausing ? "pausing" : sensor.on ? "on" : "";
  const body = [
    icon(pictureOf(sensor)),
    el("span", { class: measured && /^weather\.|\.(temperature|humidity)$/.test(sensor.name) ? "unseen" : "" }, name),
    " ",
    el("b", { class: look || measured ? "" : "unseen" }, pausing ? words.pausing : state),
    sensor.fault?.is_battery_low && el("b", { class: "battery" }, words.battery_low),
  ];
  const attributes = { class: `chip ${look}`, "data-key": sensor.name, title: sensor.reason };
  if (!simulated || !sensor.tappable) return el("span", attributes, body);
  return button({ ...attributes, click: acting("simulate", { sensor: sensor.name }) }, body);
}

function roomBody([title, sensors], simulated) {
  const motion = sensors.filter((sensor) => sensor.kind === "motion");
  const moving = motion.some((sensor) => sensor.on);
  const listed = sensors.filter(hasChip);
  const heading = [
    title,
    motion.some((sensor) => !isUnknown(sensor)) &&
      el("span", { class: `presence ${moving ? "on" : ""}` },
        icon("person"), el("span", { class: "unseen" }, moving ? words.movement : words.still)),
  ];
  const walk = simulated && motion[0]?.tappable && acting("simulate", { sensor: motion[0].name });
  return [
    el("h3", {}, walk ? button({ "data-key": title, click: walk }, heading) : heading),
    el("div", { class: "chips" }, listed.map((sensor) => chip(sensor, simulated))),
  ];
}

function byRoom(sensors) {
  const rooms = new Map();
  for (const sensor of sensors) {
    const title = isWeather(sensor) ? words.outside : named(sensor.room ?? words.elsewhere);
    rooms.set(title, [...(rooms.get(title) ?? []), sensor]);
  }
  return [...rooms];
}

export function drawHouse(board) {
  const { simulated, activities, someone_home, quiet, quiet_until } = board;
  const withFault = (sensor) => ({ ...sensor, fault: board.faults?.find((fault) => fault.sensor === sensor.name.split(".")[0]) });
  const rooms = byRoom(board.sensors.filter((sensor) => worthShowing(sensor, simulated)).map(withFault));
  const doing = Object.keys(ACTIVITY_ICONS).filter((name) => activities[name]);
  const badge = (picture, text) => el("li", {}, icon(picture), text);
  const hush = quiet && quietText(quiet_until);
  byId("house").hidden = !rooms.length && (board.role === "resident" || (!doing.length && !quiet));
  fill(byId("house-head"), [simulated, doing, someone_home, hush], () => [
    el("h2", {}, words.house),
    el("ul", { class: "badges" },
      someone_home !== null && badge("home", someone_home ? words.someone : words.nobody),
      doing.map((name) => badge(ACTIVITY_ICONS[name], words.activities[name])),
      hush && badge("muted", hush),
    ),
    simulated && el("p", { class: "muted" }, words.simulated),
  ]);
  keep(byId("rooms"), rooms, ([title]) => title, () => el("div", { class: "room" }), (node, room) => {
    const facts = room[1].map((s) => [s.name, s.on, s.drawing, s.reason, s.fault, stateText(s)]);
    const things = room[1].filter(hasChip).length;
    node.style.setProperty("--columns", Math.max(1, Math.ceil(things / CHIP_ROWS)));
    fill(node, [facts, simulated], () => roomBody(room, simulated));
  });
}
