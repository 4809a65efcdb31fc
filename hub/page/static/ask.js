// The Ask tab: the same conversation as `nudgehub chat`.
import { button, byId, el, fill } from "./dom.js";
import { request } from "./hub.js";
import { words } from "./words.js";

const KEPT_LINES = 40;
const PATIENCE_MS = 120e3; // A language model on a Pi is slow.
let session;
let busy = false;

function line(who, text) {
  const talk = byId("talk");
  const node = el("p", { class: who, dir: "auto" }, text);
  talk.append(node);
  byId("ask").classList.add("talking");
  while (talk.children.length > KEPT_LINES) talk.firstChild.remove();
  talk.scrollTop = talk.scrollHeight;
  return node;
}

function offer(hints) {
  byId("hints").classList.toggle("yes-no", hints === words.answers);
  fill(byId("hints"), hints, () => hints.map((hint) => button({ click: () => send(hint) }, hint)));
}

async function send(text) {
  if (busy || !text.trim()) return;
  busy = true;
  byId("ask-text").value = "";
  offer([]);
  line("mine", text);
  const dots = line("thinking", "…");
  const answer = await request("chat", { session, text }, PATIENCE_MS);
  dots.remove();
  busy = false;
  offer(answer.confirm ? words.answers : []);
  if (!answer.ok) {
    line("theirs failed", answer.text);
    byId("ask-text").value = byId("ask-text").value || text; // Not to be typed twice.
  } else {
    // The hub answers "skip" with silence, which on a screen looks as if nothing had happened.
    line(`theirs ${answer.status}`, answer.reply || words.all_right);
  }
}

// A question that was left on the wall must not take the next person's words as its answer.
export function forgetTalk() {
  session = Math.random().toString(36).slice(2);
  byId("talk").replaceChildren();
  byId("ask").classList.remove("talking");
  offer(words.hints);
}

export function startAsk() {
  byId("ask-text").placeholder = words.ask_placeholder;
  byId("ask-form").addEventListener("submit", (event) => {
    event.preventDefault();
    send(byId("ask-text").value);
  });
  // The on-screen keyboard takes room, and the latest line must stay in sight.
  new ResizeObserver(() => byId("talk").scrollTo(0, byId("talk").scrollHeight)).observe(byId("talk"));
  forgetTalk();
}
