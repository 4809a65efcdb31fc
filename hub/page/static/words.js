// The page's words: the [page] tables of the home's language, which the hub serves as a module.
import words from "./catalogue.js";

export { words };
export const language = document.documentElement.lang;
let names = new Map();

// An entry with its {blanks} filled. It may be a table of `one` and `other`, chosen by {count}.
export function worded(entry, values) {
  const sentence = (values.count === 1 && entry.one) || entry.other || entry;
  return sentence.replace(/\{(\w+)\}/g, (_, blank) => values[blank]);
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// The hub sends what it calls each sensor and room, so that the page and its sentences agree.
export const setNames = (byId) => (names = new Map(Object.entries(byId)));
export const named = (name) => capital(names.get(name) ?? name.replace(/[_.]+/g, " "));
