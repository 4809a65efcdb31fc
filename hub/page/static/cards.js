// A card for each open nudge, or for all the doses that are due together.
import { whenText } from "./clock.js";
import { button, byId, el, fill, keep, toast } from "./dom.js";
import { acting } from "./hub.js";
import { icon } from "./icons.js";
import { isMessage } from "./results.js";
import { alarmsOf } from "./verdict.js";
import { worded, words } from "./words.js";

const DOUBLE_TAP_MS = 1000;

// The groups of doses that someone has chosen to answer one at a time.
const apart = new Set();

export const joinCards = () => apart.clear();

// Doses that are due together are one card, whose `id` is their group's and which has `doses`.
export function cardsOf(board) {
  const { cards, groups, role } = board;
  // A carer's alarms are in the verdict, and their own messages are listed where they were written.
  const alarms = alarmsOf(board).flatMap((alarm) => alarm.nudges);
  const shown = cards.filter((card) => !(role === "carer" && (isMessage(card) || alarms.includes(card.id))));
  return shown.flatMap((card) => {
    if (!card.group || !groups[card.group] || apart.has(card.group)) return [card];
    const doses = shown.filter((each) => each.group === card.group);
    if (card !== doses[0]) return [];
    const heard = doses.every((dose) => dose.heard);
    return [{ ...card, id: card.group, text: groups[card.group], doses, heard }];
  });
}

// `redraw` is called when a card has been split into its doses.
export function drawCards(cards, role, redraw) {
  const holder = byId("cards");
  const hadFocus = holder.contains(document.activeElement);
  holder.hidden = !cards.length;
  byId("calm").hidden = cards.length > 0;
  document.body.classList.toggle("calm", !cards.length);
  keep(holder, cards, (card) => card.id, newCard, (node, card) => {
    node.className = `card ${isMessage(card) ? "letter" : card.priority}`;
    node.classList.toggle("together", Boolean(card.doses));
    node.dataset.doses = (card.doses ?? [card]).flatMap(({ dose }) => dose ?? []).join(" · ");
    fill(node, [card, whenText(card.at)], () => cardBody(card, role, redraw));
  });
  // Not onto the next Done button: a second key press must not answer another nudge.
  if (hadFocus && !holder.contains(document.activeElement)) {
    byId("stage").tabIndex = -1;
    byId("stage").focus({ preventScroll: true });
  }
}

function newCard(card) {
  byId("announcer").append(el("p", {}, card.text));
  setTimeout(() => byId("announcer").firstChild.remove(), 10000);
  return el("article");
}

const showReply = ({ text }) => toast(text);
// Done does not close a warning while its stove is on. Other replies name the rule, and are not shown.
const showIfStillOpen = (reply) => reply.text_words?.key === "reply.asks_again" && showReply(reply);

// The next card slides under the finger, so the second half of a double tap must do nothing.
const answering = (body, then) => (event) => {
  if (byId("cards").hasAttribute("aria-disabled")) return;
  byId("cards").setAttribute("aria-disabled", "true");
  acting("command", body, then)(event).then(() =>
    setTimeout(() => byId("cards").removeAttribute("aria-disabled"), DOUBLE_TAP_MS));
};

// A text in which each of `doses` stays on one line, so that no number is read with the wrong medicine.
export function withWholeDoses(text, doses) {
  const [dose] = doses
    .filter((each) => each && text.includes(each))
    .sort((a, b) => text.indexOf(a) - text.indexOf(b) || b.length - a.length);
  if (!dose) return [text];
  const start = text.indexOf(dose);
  const [punctuation] = text.slice(start + dose.length).match(/^\p{P}?/u);
  const rest = text.slice(start + dose.length + punctuation.length);
  return [text.slice(0, start), el("span", { class: "one-dose" }, dose + punctuation), withWholeDoses(rest, doses)];
}

function cardBody(card, role, redraw) {
  const [urgent, letter, carer] = [card.priority === "high", isMessage(card), role === "carer"];
  const sender = card.sender && el("b", { class: "sender" }, worded(words.message_from, { name: card.sender }));
  const facts = [urgent && words.important, letter && !card.sender && words.a_message, whenText(card.at), card.late && words.late];
  const answer = (name, label, click, ...children) =>
    button({ class: name, "data-key": name, "aria-label": `${label}: ${card.text}`, click }, children);
  const done = letter ? words.read : carer ? words.carer_done : words.done;
  const finish = answering({ do: "done", id: card.id }, card.dose ? showReply : showIfStillOpen);
  const snooze = answering(card.doses ? { do: "snooze", id: card.id } : { do: "snooze", rule: card.rule });
  const split = () => {
    apart.add(card.group);
    redraw();
  };
  return [
    el("div", { class: "message" },
      el("p", { class: "facts" },
        icon(urgent ? "alert" : letter ? "letter" : card.dose ? "pill" : "bell"), sender, facts.filter(Boolean).join(" · "),
        card.doses && button({ class: "apart", "data-key": "apart", click: split }, words.one_at_a_time)),
      el("h3", { dir: "auto" }, withWholeDoses(card.text, (card.doses ?? [card]).map(({ dose }) => dose))),
      carer && card.to.length > 0 && el("p", { class: "state" }, card.heard ? words.heard : words.not_heard),
    ),
    el("div", { class: "answers" },
      answer("strong", done, finish, icon("check"), done),
      !carer && !letter &&
        answer("later", `${words.snooze} ${words.snooze_length}`, snooze,
          words.snooze, el("small", {}, words.snooze_length)),
    ),
  ];
}
