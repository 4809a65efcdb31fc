// Nobody scrolls a wall. What does not fit is made smaller, and then counted as "and 2 more".
import { byId } from "./dom.js";
import { worded, words } from "./words.js";

const SCALES = { single: [1.25, 1, 0.85, 0.7, 0.58, 0.46], several: [1.3, 1.1, 0.9] };
const TOGETHER_SCALES = [0.4, 0.35]; // Smaller words are better than a dose that is out of sight.
const MOST_ENTRIES = 5;

const overflows = (node) => node.scrollHeight > node.clientHeight + 1;

// Shows the first `count` of `items`, and says on the button `more` how many are left.
function showFirst(items, count, more) {
  items.forEach((item, place) => (item.hidden = place >= count));
  more.hidden = count >= items.length;
  more.textContent = worded(count ? words.more : words.show, { count: items.length - count });
}

function fitCards(stage) {
  const [holder, cards] = [byId("cards"), [...byId("cards").children]];
  const { role } = document.body.dataset;
  stage.classList.remove("tight");
  for (let count = cards.length; count; count--) {
    showFirst(cards, count, byId("more-cards"));
    holder.className = count > 1 || role === "carer" ? "several" : "single";
    const isOneGroup = holder.className === "single" && cards[0].classList.contains("together");
    const scales = [...SCALES[holder.className], ...(isOneGroup ? TOGETHER_SCALES : [])];
    // The resident's are a size up: fewer cards at a time, sooner than smaller words.
    for (const scale of role !== "resident" ? scales.slice(1) : count > 1 ? scales.slice(0, -1) : scales) {
      holder.style.setProperty("--scale", scale);
      if (!overflows(stage)) return;
    }
  }
  stage.classList.add("tight"); // The words scroll, so that the buttons stay in reach.
}

function fitSide(side, unfolded) {
  const lists = [...side.querySelectorAll(".panel:not([hidden]) .entries")].map((list) => {
    const items = [...list.children];
    return { items, more: list.nextElementSibling, count: Math.min(items.length, unfolded ? Infinity : MOST_ENTRIES) };
  });
  for (;;) {
    for (const list of lists) showFirst(list.items, list.count, list.more);
    if (!overflows(side)) return;
    // The longest gives way, down to one entry each. Then they go, and what is coming up goes last.
    const longest = lists.reduce((a, b) => (b.count >= a.count ? b : a), lists[0]);
    const left = lists.filter((list) => list.count);
    const next = longest?.count > 1 ? longest : left.find((list) => !byId("coming").contains(list.more)) ?? left[0];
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
  fitSide(side, byId("now").classList.contains("unfolded"));
}
