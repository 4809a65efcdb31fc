// For the carer: today so far, messages to the home, and the hub's health.
import { drawAway } from "./away.js";
import { minutes, whenText } from "./clock.js";
import { button, byId, el, fill, toast } from "./dom.js";
import { acting, lookup, request } from "./hub.js";
import { icon } from "./icons.js";
import { remediesButton } from "./now.js";
import { isFromAfar, mark, story } from "./results.js";
import { worded, words } from "./words.js";

const SPEECH_FIRST_MS = 1500;
let board = null;
let sent = [];

const askToday = lookup("today", drawToday, SPEECH_FIRST_MS);
const askMessages = lookup("messages", (answer) => {
  if (answer.ok) sent = answer.messages;
  drawMessages();
});

export function drawCare(latest, wallOpen) {
  board = latest;
  askMessages({}, board.open.filter((id) => id.startsWith("@message")));
  if (board.role === "carer") {
    askToday({}, [board.open, board.news, board.activities, board.someone_home, minutes(2)]);
  }
  drawMessages();
  byId("away").hidden = board.role === "resident";
  drawAway(board);
  drawHealth(wallOpen);
}

const lines = (look, picture, texts) =>
  texts.map((text) => el("p", { class: `line ${look}` }, picture && icon(picture), el("span", {}, text)));

function drawToday(today) {
  fill(byId("so-far"), today, () => [
    el("h2", {}, icon("sun"), board.resident ? worded(words.so_far_named, { name: board.resident }) : words.so_far),
    today.ok
      ? [
          lines("doubt", "blind", today.unseen),
          lines("doubt", "day", today.changes),
          lines("", null, today.routine),
          el("ul", { class: "entries stories" }, [...today.nudges].reverse().map((nudge) =>
            el("li", {}, el("div", { class: "story" }, story(nudge, board.rules))))),
          today.earlier > 0 && el("a", { href: "#day" }, worded(words.more, { count: today.earlier })),
        ]
      : el("p", { role: "alert" }, today.text),
  ]);
}

// Only an answer from the home counts as read: a carer can close a message too.
function fate({ result, way, ended }) {
  if (result === "done" && !isFromAfar(way)) return ["done", worded(words.message_read, { when: whenText(ended * 1000) })];
  if (isFromAfar(way)) return ["off", words.message_closed];
  return ["unanswered", result === "unsaid" || result === "missed" ? words.not_heard : words.message_unread];
}

function waitingText({ heard, held }) {
  return [heard ? words.heard : words.not_heard, held === "quiet" && words.message_held].filter(Boolean).join(" · ");
}

function drawMessages() {
  const waiting = board.messages;
  const over = sent.filter((message) => message.result !== "open");
  const row = (text, at, [result, note], action) =>
    el("li", {},
      el("div", { class: "story" }, mark({ result }),
        el("span", { class: "what", dir: "auto" }, text, el("small", {}, `${whenText(at)} · ${note}`))),
      action);
  const takeBack = ({ id }) => button({ click: acting("command", { do: "skip", id }) }, words.take_back);
  fill(byId("told"), [waiting, over, minutes(15)], () =>
    el("ul", { class: "entries stories" },
      waiting.map((card) =>
        row(card.text, card.at, ["open", waitingText(card)], takeBack(card))),
      over.map((message) => row(message.text, message.at * 1000, fate(message)))));
}

// What is wrong is named in the verdict. Its causes, which are the maker's, are behind "Details".
function drawHealth(wallOpen) {
  const { remedies, faults } = board;
  const watching = board.sensors.filter(({ name, kind }) => kind !== "flag" && kind !== "button" && !name.startsWith("weather."));
  const sensors = new Set(watching.map(({ name }) => name.split(".")[0]));
  const count = sensors.size - faults.filter((fault) => fault.is_unread && sensors.has(fault.sensor)).length;
  const facts = [
    [true, remedies.length || faults.length ? words.running : words.no_problems],
    [count === sensors.size, sensors.size > 0 && worded(words.sensors_read, { count, all: sensors.size })],
    [wallOpen, wallOpen ? words.wall_open : words.wall_shut],
  ].filter(([, text]) => text);
  fill(byId("health"), [remedies, facts], () => [
    el("h2", {}, icon("plug"), words.health),
    facts.map(([fine, text]) => lines(fine ? "good" : "doubt", fine ? "check" : "alert", [text])),
    remediesButton(remedies),
  ]);
}

export function startCare() {
  const [form, field] = [byId("tell-form"), byId("tell-text")];
  field.placeholder = words.tell_placeholder;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const send = form.querySelector("button");
    if (!field.value.trim()) return;
    send.disabled = true;
    const answer = await request("command", { do: "tell", text: field.value });
    send.disabled = false;
    if (answer.ok) field.value = "";
    else toast(answer.text);
  });
}
