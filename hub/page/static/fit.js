// Nobody scrolls a wall. What does not fit is made smaller, and then counted as "and 2 more".
// A part that someone unfolds scrolls within its own place, so that it pushes no button away.
import { byId } from "./dom.js";
import { worded, words } from "./words.js";

const SCALES = { single: [1.25, 1, 0.85, 0.7, 0.58, 0.46], several: [1.3, 1.1, 0.9] };
// Smaller words are better than a dose that is out of sight, or a message that is cut off.
const WHOLE_SCALES = { single: [0.4, 0.35], several: [0.9, 0.75, 0.62] };
const MOST_ENTRIES = 5;

const overflows = (node) => node.scrollHeight > node.clientHeight + 1;
const isUnfolded = (node) => node.classList.contains("unfolded");

// Shows the first `count` of `items`, and says on the button `more` how many are left.
function showFirst(items, count, more) {
  items.forEach((item, place) => (item.hidden = place >= count));
  more.hidden = count >= items.length;
  more.textContent = worded(count ? words.more : words.show, { count: items.length - count });
}

// A dose that no size has room for is never only counted: the button names it.
function showFirstCards(cards, count) {
  const more = byId("more-cards");
  showFirst(cards, count, more);
  const doses = cards.slice(count).flatMap((card) => card.dataset.doses || []).join(" · ");
  more.classList.toggle("due", Boolean(doses));
  if (doses) more.textContent = worded(words.also_due, { more: more.textContent, doses });
}

// The sizes to try for the cards that are on show, the largest first.
function scalesFor(shown, layout, role, endsWithDose) {
  const usual = SCALES[layout];
  const last = shown.at(-1).classList;
  const mustBeWhole = endsWithDose || last.contains("letter") || (layout === "single" && last.contains("together"));
  // The resident's are a size up: fewer cards at a time, sooner than smaller words.
  const scales = role !== "resident" ? usual.slice(1) : shown.length > 1 ? usual.slice(0, -1) : usual;
  return mustBeWhole ? [...scales, ...WHOLE_SCALES[layout]] : scales;
}

function fitCards(stage) {
  const [holder, cards] = [byId("cards"), [...byId("cards").children]];
  const { role } = document.body.dataset;
  if (cards.length < 2) stage.classList.remove("unfolded");
  stage.classList.remove("tight");
  for (let count = cards.length; count; count--) {
    showFirstCards(cards, count);
    const layout = (holder.className = count > 1 || role === "carer" ? "several" : "single");
    if (isUnfolded(stage)) return holder.style.setProperty("--scale", SCALES.several.at(-1));
    const endsWithDose = Boolean(cards[count - 1].dataset.doses);
    holder.classList.toggle("dense", endsWithDose && count > 1);
    for (const scale of scalesFor(cards.slice(0, count), layout, role, endsWithDose)) {
      holder.style.setProperty("--scale", scale);
      if (!overflows(stage)) return;
    }
  }
  stage.classList.add("tight"); // The words scroll, so that the buttons stay in reach.
}

// What is coming up gives way first. Bad news keeps at least one entry of each list.
function fitSide(side) {
  const lists = [...side.querySelectorAll(".panel:not([hidden]) .entries")].map((list) => {
    const items = [...list.children];
    const count = Math.min(items.length, isUnfolded(side) ? Infinity : MOST_ENTRIES);
    return { items, count, more: list.nextElementSibling, least: byId("coming").contains(list) ? 0 : 1 };
  });
  for (;;) {
    for (const list of lists) showFirst(list.items, list.count, list.more);
    if (isUnfolded(side) || !overflows(side)) return;
    const [next] = lists.filter((list) => list.count > list.least).sort((a, b) => a.least - b.least || b.count - a.count);
    if (!next) return;
    next.count--;
  }
}

export function fit() {
  if (!byId("stage").offsetParent) return;
  const side = byId("side");
  const parts = side.querySelectorAll(":scope > :not([hidden])").length + (document.body.dataset.role === "resident");
  const hasGroup = byId("cards").querySelector(".together") !== null;
  const crowded = hasGroup || byId("cards").children.length > 2 || parts > 2; // Then the house goes below the fold.
  byId("now").classList.toggle("crowded", crowded);
  if (!byId("cards").hidden) fitCards(byId("stage"));
  else byId("more-cards").hidden = true;
  fitSide(side);
}
