// The call for help: its button, and the panel that tells how far the call has got.
import { whenText } from "./clock.js";
import { button, byId, closeSheet, el, fill, openSheet, scrollToTop } from "./dom.js";
import { request } from "./hub.js";
import { icon } from "./icons.js";
import { speakUnaided } from "./sound.js";
import { worded, words } from "./words.js";

const PATIENCE_MS = 10000;
const LOOKS = {
  sending: ["waiting", "phone"],
  reached: ["reached", "phone"],
  taken_on: ["good", "check"],
  over: ["good", "check"],
};
const MAY_BE_CLOSED = ["taken_on", "over", "no_way", "not_sent"];

let number = words.call.usual_number;
// The hub decides each stage. This is a call that it has yet to show, or never got.
let own = null;
let hubsLatest = null;
let closed = null;
let redraw = () => {};

export const setEmergencyNumber = (text) => (number = text ?? number);
export const withNumber = (sentence) => worded(sentence, { number });
const markOf = (call) => `${call.id} ${call.stage}`;

function callToShow(hubs, isHubGone) {
  if (own && hubs && hubs.id !== own.after) own = null;
  hubsLatest = hubs;
  const call = own ?? hubs;
  if (!call || markOf(call) === closed) return null;
  if (!isHubGone || call.stage === "not_sent") return call;
  // What had happened stays true, but no more news can come.
  if (call.stage === "sending") return { ...call, stage: "unknown", news: words.call.unknown, advice: withNumber(words.call.ring) };
  return { ...call, stage: call.stage === "reached" ? "unknown" : call.stage, advice: withNumber(words.call.no_more_news) };
}

export function drawHelp(board, isHubGone) {
  const hasButton = board?.role === "resident" && board.can_call;
  byId("help").hidden = !hasButton || isHubGone;
  document.body.classList.toggle("can-call", Boolean(hasButton));
  const call = callToShow(board?.help, isHubGone);
  const isNews = call && byId("call").dataset.mark !== markOf(call);
  const [look, picture] = LOOKS[call?.stage] ?? ["bad", "alert"];
  Object.assign(byId("call"), { hidden: !call, className: look }).dataset.mark = call ? markOf(call) : "";
  document.body.classList.toggle("calling", Boolean(call));
  const close = () => {
    closed = markOf(call);
    redraw();
  };
  const when = call?.at && worded(words.call.called, { when: whenText(call.at) });
  fill(byId("call"), [call, when], () => call && [
    icon(picture),
    el("div", {}, el("h2", {}, call.news), el("p", {}, call.advice), when && el("p", { class: "since" }, when)),
    MAY_BE_CLOSED.includes(call.stage) && button({ click: close }, words.close),
  ]);
  if (isNews) scrollToTop();
}

async function sendCall() {
  const started = { id: `own-${Date.now()}`, after: hubsLatest?.id };
  own = { ...started, stage: "sending", news: words.help_calling, advice: "" };
  closeSheet();
  location.hash = "now";
  redraw();
  const answer = await request("command", { do: "help", text: words.help_words }, PATIENCE_MS);
  if (own?.id !== started.id) return;
  if (answer.called) {
    own = null;
  } else {
    own = { ...started, stage: "not_sent", news: words.call.not_sent, advice: withNumber(words.call.ring) };
    speakUnaided(`${own.news} ${own.advice}`);
  }
  redraw();
}

// It asks first, since a sleeve can brush the screen.
function offerHelp() {
  openSheet(words.help_title,
    el("div", { class: "choices large", id: "help-offer" },
      button({ class: "strong alarm", click: sendCall }, words.help_yes),
      button({ click: closeSheet }, words.help_no)));
}

export const isOfferingHelp = () => byId("sheet").open && byId("help-offer") !== null;

export function startHelp(draw) {
  redraw = draw;
  byId("help").append(icon("phone"), words.help);
  byId("help").addEventListener("click", offerHelp);
}
