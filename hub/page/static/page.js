// The page as a whole: its tabs, its link to the hub, and pairing.
import { forgetTalk, startAsk } from "./ask.js";
import { cardsOf } from "./cards.js";
import { drawCare, startCare } from "./care.js";
import { drawClock, isNight, now, setClock, whenText } from "./clock.js";
import { drawDay, showLatestDay } from "./day.js";
import { byId, closeSheet, el, fill, makeRoomForToasts, scrollToTop, toast } from "./dom.js";
import { drawHelp, isOfferingHelp, setEmergencyNumber, startHelp, withNumber } from "./help.js";
import { drawHouse } from "./house.js";
import { follow, post } from "./hub.js";
import { icon } from "./icons.js";
import { drawMedicines } from "./medicines.js";
import { drawNow, foldNow, startNow } from "./now.js";
import { drawRules } from "./rules.js";
import { chime, speak, startSound } from "./sound.js";
import { drawVerdict, pressingReasons } from "./verdict.js";
import { drawWeek } from "./week.js";
import { drawWhose } from "./whose.js";
import { closeWhys, refreshWhys } from "./why.js";
import { setNames, worded, words } from "./words.js";

const TABS = { now: "home", medicines: "pill", day: "day", week: "week", rules: "bell", ask: "talk" };
const RESIDENT_TABS = ["now", "medicines", "rules", "ask"]; // The server refuses the others' data too.
const GRACE_MS = 5000; // A restart of a service is over by then, and should alarm nobody.
const STALE_MS = 12000; // Two missed beats, as when a phone wakes from sleep.
const IDLE_MS = 5 * 60e3;

let board = null;
let edition = null;
let wallOpen = true;
let trouble = { cause: "unreachable", since: Date.now() };
let unpaired = false;
let beatAt = 0;
let touchedAt = Date.now();

function ownTabs() {
  if (board && board.role !== "resident") return Object.keys(TABS);
  const hasMedicines = board?.rules.some((rule) => rule.medicine);
  return RESIDENT_TABS.filter((tab) => tab !== "medicines" || hasMedicines);
}

const currentTab = () => ownTabs().find((tab) => location.hash === `#${tab}`) ?? "now";

function showTab() {
  const role = board?.role ?? "everyone";
  for (const link of byId("tabs").children) {
    const tab = link.hash.slice(1);
    byId(tab).hidden = tab !== currentTab();
    link.hidden = !ownTabs().includes(tab);
    link.setAttribute("aria-current", tab === currentTab() ? "page" : "false");
    link.lastChild.textContent = tab === "now" && role === "carer" ? words.today : words[tab];
  }
  // The hub's own screen may hang on the resident's wall, so its first tab is kept for them.
  if (role === "carer") {
    byId("stage").before(byId("verdict"));
    byId("stage").after(byId("care"));
  }
  Object.assign(document.body.dataset, { tab: currentTab(), role });
  closeWhys();
  showLatestDay();
  scrollToTop();
  draw();
}

function showCards() {
  if (!isOfferingHelp()) closeSheet();
  if (currentTab() !== "now") location.hash = "now";
  scrollToTop();
}

function setTrouble(cause) {
  trouble = cause && { cause, since: trouble?.since ?? Date.now() };
}

function drawLink() {
  const gone = !unpaired && trouble && Date.now() - trouble.since >= GRACE_MS;
  const link = unpaired ? "unpaired" : gone ? "gone" : board ? "live" : "connecting";
  if (link === "gone" && document.body.dataset.link === "live" && !board.quiet) chime([660, 520, 440]);
  document.body.dataset.link = link;
  byId("pairing").hidden = !unpaired;
  byId("gone").hidden = !gone;
  if (gone && !isOfferingHelp()) closeSheet();
  drawHelp(unpaired ? null : board, Boolean(gone));
  const cause = trouble?.cause === "unreachable" && board?.role === "carer" ? "away" : trouble?.cause;
  fill(byId("gone"), gone && trouble, () => gone && [
    icon("alert"),
    el("h2", {}, trouble.cause === "unreachable" ? words.gone_tablet_title : words.gone_title),
    el("p", {}, board?.role === "resident" ? words.gone.resident : words.gone[cause]),
    board?.role !== "carer" && el("p", { class: "ring" }, withNumber(words.call.if_needed)),
    el("p", { class: "since" },
      worded(words.gone_since, { when: whenText(now() - (Date.now() - trouble.since)) })),
  ]);
  document.title = gone ? `⚠ ${words.gone_title}` : board?.cards[0]?.text ?? "nudgehub";
}

// These ask the hub to read its history, so only what is being looked at is drawn.
function drawOpenTab() {
  if (byId("tell").offsetParent) drawCare(board, wallOpen);
  ({ day: drawDay, week: drawWeek, medicines: drawMedicines, rules: drawRules })[currentTab()]?.(board);
  refreshWhys(board);
}

function draw() {
  const dark = isNight();
  document.documentElement.classList.toggle("night", dark);
  document.querySelector("meta[name=theme-color]").content = dark ? "#10161c" : "#f5efe4";
  drawClock();
  drawLink();
  if (!board || unpaired) return;
  byId("listening").hidden = !board.listening;
  drawWhose(board);
  drawVerdict(board, !trouble && Date.now() - beatAt < STALE_MS);
  drawHouse(board);
  drawNow(board);
  if (document.body.dataset.link === "live" && !document.hidden) drawOpenTab();
  const alarms = board.role === "carer" ? pressingReasons(board) : [];
  const cards = [...alarms.map(({ text, level }) => ({ text, priority: level === "act" ? "high" : "" })), ...cardsOf(board)];
  const texts = cards.map((card) => (card.doses ? worded(words.doses_waiting, { count: card.doses.length }) : card.text));
  byId("waiting").hidden = !texts.length || currentTab() === "now";
  byId("waiting").className = cards[0]?.priority ?? "";
  fill(byId("waiting"), texts, () => [
    icon("bell"), el("b", {}, texts[0]),
    el("span", {}, texts.length > 1 && worded(words.more, { count: texts.length - 1 })),
    icon("next"),
  ]);
}

const reconnect = follow({
  clock(news) {
    // The hub was upgraded or its language changed, and nobody reloads a page on a wall.
    if (edition !== null && news.edition !== edition) location.reload();
    edition = news.edition;
    beatAt = Date.now();
    wallOpen = news.wall_open;
    setClock(news);
    setEmergencyNumber(news.emergency_number);
    setTrouble(news.trouble);
  },
  board(news) {
    const [first, tabsBefore] = [!board, ownTabs().length];
    unpaired = false;
    setTrouble(news.trouble);
    if (board && news.cards && news.role !== board.role) location.reload();
    if (news.cards) board = news;
    if (news.names) setNames(news.names);
    if ((first && board) || ownTabs().length !== tabsBefore) showTab();
    draw();
  },
  delivery(news) {
    if (news.kind === "nudge" || news.kind === "escalation") {
      if (news.priority === "high") showCards();
    } else if (news.kind !== "help_stage") {
      toast(news.text);
    }
    if (news.aloud) speak(news);
  },
  lost: () => setTrouble("unreachable"),
  unpaired() {
    if (board) location.reload(); // Revoked: leave nothing of the house in the page.
    unpaired = true;
    draw();
  },
});

async function pair(code) {
  const answer = await post("pair", { code }).catch(() => null);
  const refusal = answer?.status === 401 ? words.refusals.wrong_code : words.failed;
  byId("pair-trouble").textContent = answer?.ok ? "" : refusal;
  if (!answer?.ok) return;
  trouble = null;
  reconnect();
}

// The code comes after the #, which browsers never send and we take out of their history.
function followAddress() {
  const code = location.hash.match(/^#pair=(\d+)$/)?.[1];
  if (code) {
    history.replaceState(null, "", location.pathname);
    pair(code);
  }
  showTab();
}

function tick() {
  if (Date.now() - touchedAt > IDLE_MS && board?.role !== "carer") {
    touchedAt = Date.now();
    forgetTalk();
    foldNow();
    closeSheet();
    showCards();
  }
  draw();
}

// Browsers offer this only over HTTPS or on the hub itself.
const stayAwake = () => navigator.wakeLock?.request("screen").catch(() => {});

for (const node of document.querySelectorAll("[data-word]")) {
  node.textContent = words[node.dataset.word];
}
for (const [tab, picture] of Object.entries(TABS)) {
  byId("tabs").append(el("a", { href: `#${tab}` }, icon(picture), el("span", {}, words[tab])));
}
byId("pairing").addEventListener("submit", (event) => {
  event.preventDefault();
  pair(byId("code").value);
});
for (const name of ["pointerdown", "keydown", "input", "wheel"]) {
  addEventListener(name, () => (touchedAt = Date.now()), { passive: true });
}
addEventListener("hashchange", followAddress);
document.addEventListener("visibilitychange", stayAwake);
document.addEventListener("visibilitychange", draw);
byId("listening").append(icon("microphone"), el("span", {}, words.listening));
makeRoomForToasts();
startNow();
startHelp(draw);
startCare();
startAsk();
startSound((delivery) => delivery.kind !== "nudge" || board?.open.includes(delivery.id));
followAddress();
stayAwake();
setInterval(tick, 1000);
