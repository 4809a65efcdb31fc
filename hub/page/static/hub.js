// Talking to the hub: requests, and the stream of news that reconnects by itself.
import { toast } from "./dom.js";
import { words } from "./words.js";

const SILENCE_MS = 15000; // Three missed beats: a pulled plug closes no connection.
const RETRY_MS = 1500;
const LOOKUP_MS = 60000;
const CONFLICT = 409;
const CHANGING = ["chat", "command", "confirm", "remove", "restore", "undo"];

// How often the hub has said that something was changed by someone else, and must be read again.
let conflictCount = 0;
export const conflicts = () => conflictCount;

// How many changes this page has made. What it shows of the doses is read again after each.
let changeCount = 0;
export const changes = () => changeCount;

export async function post(route, body = {}, patienceMs = 20000) {
  const patience = new AbortController();
  setTimeout(() => patience.abort(), patienceMs);
  return fetch(route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: patience.signal,
  });
}

// The hub's answer, or {ok: false, text}. It never throws.
export async function request(route, body, patienceMs) {
  try {
    const response = await post(route, body, patienceMs);
    if (response.status === CONFLICT) conflictCount += 1;
    if (CHANGING.includes(route)) changeCount += 1;
    return { ok: true, conflict: response.status === CONFLICT, ...(await response.json()) };
  } catch {
    return { ok: false, text: words.failed };
  }
}

// A button that waits for the hub, and says so if it was refused. `then` is given its answer.
export const acting = (route, body, then) => async (event) => {
  const pressed = event.currentTarget;
  if (pressed.getAttribute("aria-busy")) return;
  pressed.setAttribute("aria-busy", "true");
  const answer = await request(route, body);
  pressed.removeAttribute("aria-busy");
  if (answer.ok) then?.(answer);
  else toast(answer.text);
};

// Keeps `show` supplied from a route. Call the result with the request and with all that the answer
// depends on: the hub is asked only when one of them changes, or a while after a failure.
// Await its `catchUp()` before offering a change: it is true once `show` has been given this page's own changes.
export function lookup(route, show, delayMs = 0) {
  let wanted = null;
  let lastBody = null;
  let changesShown = 0;

  async function catchUp() {
    if (changesShown === changeCount) return true;
    const changesBefore = changeCount;
    const answer = await request(route, lastBody, LOOKUP_MS);
    if (answer.ok) showUnlessOlder(answer, lastBody, changesBefore);
    else toast(answer.text);
    return answer.ok && catchUp();
  }

  function showUnlessOlder(answer, body, changesBefore) {
    if (changesBefore < changesShown) return;
    if (answer.ok) changesShown = changesBefore;
    show(answer, body);
  }

  async function ask(body, facts) {
    lastBody = body;
    const mark = JSON.stringify([body, facts]);
    if (mark === wanted) return;
    const first = wanted === null;
    wanted = mark;
    if (!first && delayMs) await new Promise((later) => setTimeout(later, delayMs));
    if (mark !== wanted) return;
    const changesBefore = changeCount;
    const answer = await request(route, body, LOOKUP_MS);
    if (mark !== wanted) return;
    if (!answer.ok) setTimeout(() => mark === wanted && (wanted = null), SILENCE_MS);
    showUnlessOlder(answer, body, changesBefore);
  }

  return Object.assign(ask, { catchUp });
}

// `on` has clock, board, delivery, lost and unpaired. Gives a function that connects anew.
export function follow(on) {
  let stream, timer;

  function after(delayMs, work) {
    clearTimeout(timer);
    timer = setTimeout(work, delayMs);
  }

  async function broken() {
    const failed = stream;
    failed.close();
    clearTimeout(timer);
    on.lost();
    // EventSource does not tell why it failed.
    const answer = await post("hello", {}, 4000).catch(() => null);
    if (failed !== stream) return;
    if (answer?.status === 401) on.unpaired();
    after(answer?.status === 401 ? SILENCE_MS : RETRY_MS, connect);
  }

  function connect() {
    stream?.close();
    stream = new EventSource("events");
    stream.onerror = broken;
    for (const name of ["clock", "board", "delivery"]) {
      stream.addEventListener(name, (event) => {
        after(SILENCE_MS, broken);
        on[name](JSON.parse(event.data));
      });
    }
    after(SILENCE_MS, broken);
  }

  connect();
  return connect;
}
