// A screen that was paired with no role asks once whose it is. Until then it is the resident's.
import { button, byId, el, fill } from "./dom.js";
import { acting } from "./hub.js";
import { words } from "./words.js";

export function drawWhose({ must_choose_role: asks }) {
  const choice = (role, label) =>
    button({ click: acting("role", { role }, () => location.reload()) }, label);
  byId("whose").hidden = !asks;
  fill(byId("whose"), asks, () => asks && [
    el("h2", { id: "whose-title" }, words.whose_title),
    choice("resident", words.whose_resident),
    choice("carer", words.whose_carer),
  ]);
}
