// The page's words: the [page] tables of the home's language, which the hub serves as a module.
import words from "./catalogue.js";

export { words };
export const language = document.documentElement.lang;
const names = new Map(Object.entries(words.names));
const ownAlias = words.own_alias && new RegExp(words.own_alias, "u");

// An entry with its {blanks} filled. It may be a table of `one` and `other`, chosen by {count}.
export function worded(entry, values) {
  const sentence = (values.count === 1 && entry.one) || entry.other || entry;
  return sentence.replace(/\{(\w+)\}/g, (_, blank) => values[blank]);
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// A sensor's or room's name as a person would write it.
export function named(name, aliases = []) {
  const alias = ownAlias && aliases.find((each) => ownAlias.test(each));
  const room = name.endsWith("_motion") && names.get(name.replace(/_motion$/, ""));
  const known = room ? worded(words.motion_in, { room }) : names.get(name.replace(".", "_"));
  const plain = name.replace(/[_.]+/g, " ");
  return alias || known || plain.charAt(0).toUpperCase() + plain.slice(1);
}
