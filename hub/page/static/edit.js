// Changing or deleting one reminder. Each is done at once, and can be undone.
import { weekdayName } from "./clock.js";
import { button, byId, closeSheet, el, openSheet, toast } from "./dom.js";
import { timeField } from "./fields.js";
import { acting, request } from "./hub.js";
import { sending } from "./lengths.js";
import { worded, words } from "./words.js";

export const undo = (rule) => button({ click: acting("undo", { rule }, () => toast(words.undone)) }, words.undo);
export const deleted = (rule, title) => toast(worded(words.deleted, { say: title }), undo(rule));

// `version` is that of the rule as it is shown. The hub refuses if someone has changed it since.
export const deleteButton = (rule, title, version) =>
  button(
    { "aria-label": `${words.delete}: ${title}`, click: acting("remove", { rule, version }, () => deleted(rule, title)) },
    words.delete,
  );

export function putBackButton(rule, title) {
  const click = acting("restore", { rule }, () => toast(worded(words.is_back, { say: title }), undo(rule)));
  return button({ "aria-label": `${words.put_back}: ${title}`, click }, words.put_back);
}

// `form` holds the values that this rule has of: say, times, weekdays and date.
// `refusal` says why the form has been opened anew.
export function openEditor(view, title, { form, when, version }, refusal = "") {
  const { name: rule, grave: needsCarer } = view;
  const input = (attributes) => el("input", { required: "", ...attributes });
  const say = form.say && input({ value: form.say, maxlength: 500, autocomplete: "off" });
  const date = form.date && input({ type: "date", value: form.date });
  const times = form.times?.map((value) => timeField(words.edit_times, value));
  const days = form.weekdays && [0, 1, 2, 3, 4, 5, 6].map((day) =>
    el("input", { type: "checkbox", checked: form.weekdays.includes(day) ? "" : null }));
  const trouble = el("p", { class: "trouble", role: "alert" }, refusal);
  async function showTheirs(text) {
    const theirs = (await request("rules")).rules?.[rule];
    const isStillOpen = trouble.isConnected && byId("sheet").open;
    if (theirs && isStillOpen) openEditor(view, theirs.form.say ?? title, theirs, text);
  }
  const save = sending(trouble, ({ text }) => toast(worded(words.saved, { rule: text }), undo(rule)), showTheirs);
  const remove = sending(trouble, () => deleted(rule, title), showTheirs);
  const submit = (event) => {
    event.preventDefault();
    save("edit", {
      rule,
      version,
      say: say?.value,
      date: date?.value,
      times: times?.map((field) => field.value),
      weekdays: days?.flatMap((box, day) => (box.checked ? [day] : [])),
    });
  };
  const group = (label, fields) => el("fieldset", {}, el("legend", {}, label), fields);
  openSheet(words.edit_title,
    el("form", { submit },
      needsCarer && el("p", { class: "warning" }, words.grave_note),
      say ? el("label", {}, words.edit_say, say) : el("q", {}, title),
      times ? group(words.edit_times, times) : el("p", { class: "muted" }, worded(words.edit_in_ask, { when })),
      date && el("label", {}, words.edit_date, date),
      days && group(words.edit_days, days.map((box, day) => el("label", { class: "tick" }, box, weekdayName(day)))),
      trouble,
      el("div", { class: "row" },
        (say || times) && el("button", { class: "strong" }, words.save),
        button({ click: closeSheet }, words.cancel),
        button({ class: "plain danger", click: () => remove("remove", { rule, version }) }, words.delete))),
  );
}
