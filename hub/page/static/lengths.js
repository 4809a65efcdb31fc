// Whatever is switched for a while, such as a pause, quiet or a flag, is asked for its end here.
import { dayFromToday, whenText } from "./clock.js";
import { button, closeSheet, el, openSheet } from "./dom.js";
import { instantField } from "./fields.js";
import { request } from "./hub.js";
import { worded, words } from "./words.js";

export const quietText = (until) =>
  until ? worded(words.quiet_until, { when: whenText(until) }) : words.quiet;

// A form's work. A refusal is shown in the sheet, so that nothing has to be chosen twice.
// `onConflict` is given the refusal if someone else has changed the thing meanwhile.
export function sending(trouble, then, onConflict) {
  let busy = false;
  return async (route, body) => {
    if (busy) return;
    busy = true;
    const answer = await request(route, body);
    busy = false;
    trouble.textContent = answer.ok ? "" : answer.text;
    if (answer.conflict) onConflict?.(answer.text);
    if (!answer.ok) return;
    closeSheet();
    then?.(answer);
  };
}

// `endless` is the label of the choice with no end, where there may be one.
export function askHowLong(title, command, { endless, note } = {}) {
  const trouble = el("p", { class: "trouble", role: "alert" });
  const send = sending(trouble);
  const choice = (label, end) => button({ click: () => send("command", { ...command, ...end }) }, label);
  const midnight = `${dayFromToday(1)}T00:00`;
  const picker = instantField(words.until, midnight);
  const submit = (event) => {
    event.preventDefault();
    send("command", { ...command, until: picker.value });
  };
  openSheet(title,
    note && el("p", { class: "warning" }, note),
    el("div", { class: "choices" },
      choice(words.for_two_hours, { for: "2 h" }),
      choice(words.for_today, { until: midnight }),
      endless && choice(endless, {})),
    el("form", { class: "row", submit }, el("p", {}, words.until), picker, el("button", {}, words.set)),
    trouble,
    button({ class: "plain", click: closeSheet }, words.cancel),
  );
}
