// The Ask tab: the same conversation as `nudgehub chat`.
import { button, byId, el, fill } from "./dom.js";
import { request } from "./hub.js";
import { words } from "./words.js";

const KEPT_LINES = 40;
const PATIENCE_MS = 120e3; // A language model on a Pi is slow.
const QUICK_MS = 1000; // Most turns are over by then.
const MOST_WAITING = 5; // A further message stays in the box.
const waiting = [];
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

// Puts messages that were not taken back in the box, so that none has to be typed twice.
function giveBack(texts) {
  byId("ask-text").value = [...texts, byId("ask-text").value].filter(Boolean).join(" ");
}

// A message that is sent before the last has been answered waits its turn.
async function send(text) {
  if (!text.trim() || waiting.length >= MOST_WAITING) return;
  byId("ask-text").value = "";
  offer([]);
  const message = { text, node: line("mine", text) };
  waiting.push(message);
  if (busy) return passIfHelp(message);
  busy = true;
  while (waiting.length) await takeTurn(waiting.shift());
  busy = false;
}

// A call for help does not wait its turn.
async function passIfHelp(message) {
  await new Promise((later) => setTimeout(later, QUICK_MS));
  if (!waiting.includes(message)) return;
  const answer = await request("chat", { session, text: message.text, only_help: true });
  if (!answer.ok || !waiting.includes(message)) return;
  waiting.splice(waiting.indexOf(message), 1);
  line(`theirs ${answer.status}`, answer.reply);
  offer(answer.confirm ? words.answers : []);
}

async function takeTurn({ text, node }) {
  const dots = line("thinking", "…");
  node.after(dots);
  const answer = await request("chat", { session, text }, PATIENCE_MS);
  // The hub answers "skip" with silence, which on a screen looks as if nothing had happened.
  const reply = answer.ok ? line(`theirs ${answer.status}`, answer.reply || words.all_right) : line("theirs failed", answer.text);
  dots.replaceWith(reply);
  offer(answer.confirm ? words.answers : []);
  if (answer.ok && !answer.confirm) return;
  // Words that were typed before a question was seen must not confirm it.
  const unsent = waiting.splice(0);
  for (const each of unsent) each.node.remove();
  if (unsent.length) line("theirs", words.not_sent_yet);
  giveBack([!answer.ok && text, ...unsent.map((each) => each.text)]);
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
