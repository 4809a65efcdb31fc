// Building the page. Strings only ever become text nodes, so a user's text stays text.

export const byId = (id) => document.getElementById(id);

function built(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

export const el = (tag, attributes = {}, ...children) =>
  built(document.createElement(tag), attributes, children);

export const drawn = (tag, attributes = {}, ...children) =>
  built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (attributes, ...children) =>
  el("button", { type: "button", ...attributes }, ...children);

const shown = new WeakMap();

// Rebuilds `node` only if `facts` changed, and gives the focus back to the same `data-key`.
// True if it did.
export function fill(node, facts, build) {
  const mark = JSON.stringify(facts);
  if (shown.get(node) === mark) return false;
  shown.set(node, mark);
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren(...present([build()]));
  const again = key && [...node.querySelectorAll("[data-key]")].find((n) => n.dataset.key === key);
  if (again) again.focus({ preventScroll: true });
  return true;
}

// One lasting child for each item, so that a change to one disturbs no tap or focus in another.
export function keep(parent, items, keyOf, make, update) {
  const old = new Map([...parent.children].map((child) => [child.dataset.item, child]));
  const wanted = new Set(items.map(keyOf));
  for (const [key, child] of old) if (!wanted.has(key)) child.remove();
  items.forEach((item, place) => {
    const child = old.get(keyOf(item)) ?? make(item);
    child.dataset.item = keyOf(item);
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
    update(child, item);
  });
}

let toastTimer;

// With `action`, a button, it stays long enough for a slow hand to reach it.
export function toast(text, action = null) {
  byId("toast").replaceChildren(...present([text && el("span", {}, text), action]));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), action ? 30000 : 8000);
}

// While there is a toast the page ends above it and scrolls there, so that it covers no control.
export function makeRoomForToasts() {
  const [root, body] = [document.documentElement, document.body];
  function makeRoom() {
    const { top, height } = byId("toast").getBoundingClientRect();
    const scrolled = root.scrollTop + body.scrollTop;
    root.style.setProperty("--toast-room", `${height ? innerHeight - top : 0}px`);
    root.classList.toggle("has-toast", height > 0);
    (height ? body : root).scrollTop = scrolled;
  }
  new ResizeObserver(makeRoom).observe(byId("toast"));
  new MutationObserver(makeRoom).observe(byId("toast"), { childList: true });
  addEventListener("resize", makeRoom);
}

export function scrollToTop() {
  scrollTo(0, 0);
  document.body.scrollTop = document.querySelector("main").scrollTop = 0;
}

// A question over the page. There is one at a time.
export function openSheet(title, ...children) {
  byId("sheet").replaceChildren(el("h2", { id: "sheet-title", dir: "auto" }, title), ...present(children));
  if (!byId("sheet").open) byId("sheet").showModal();
}

export const closeSheet = () => byId("sheet").close();
