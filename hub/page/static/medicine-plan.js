// What a carer confirms before a medicine is saved: the coming days and their amounts.
// The hub makes the table from the file that it will store, and keeps that file until it is confirmed.
import { timeText, unbrokenDate } from "./clock.js";
import { button, byId, closeSheet, el, openSheet, toast } from "./dom.js";
import { undo } from "./edit.js";
import { request } from "./hub.js";
import { sending } from "./lengths.js";
import { capital, worded, words } from "./words.js";

// Days in a row that are alike share a row, so that each change of amount stands out.
function runsOf(days) {
  const runs = [];
  for (const day of days) {
    const doses = day.doses.map(({ at, amount }) => [timeText(at), amount]);
    const last = runs[runs.length - 1];
    if (last && JSON.stringify(last.doses) === JSON.stringify(doses)) last.days.push(day.noon);
    else runs.push({ days: [day.noon], doses });
  }
  return runs;
}

function planTable(days) {
  const row = ({ days: own, doses }, place) => {
    const [first, last] = [unbrokenDate(own[0]), unbrokenDate(own[own.length - 1])];
    const none = place === 0 && own.length === 1 ? words.plan.none_today : words.plan.none;
    return el("tr", {},
      el("th", { scope: "row" }, own.length > 1 ? worded(words.plan.days, { first, last }) : first,
        own.length > 1 && el("small", {}, worded(words.plan.day_count, { count: own.length }))),
      el("td", { dir: "auto" },
        doses.length ? doses.map(([time, amount]) => el("p", {}, time, amount && " · ", el("b", {}, amount))) : el("p", { class: "muted" }, none)));
  };
  return days.length > 0 && el("table", { class: "lined plan" }, el("tbody", {}, runsOf(days).map(row)));
}

// Someone else has changed the medicine since `version`: theirs takes the place of the sheet that holds `trouble`.
export async function showTheirs({ rule, version }, trouble) {
  const theirs = rule && (await request("medicines")).medicines?.[rule];
  if (!theirs || theirs.version === version || !trouble.isConnected || !byId("sheet").open) return;
  openSheet(theirs.form?.name ?? words.medicines,
    trouble,
    el("ul", { class: "in-words" }, theirs.lines.map((text) => el("li", { dir: "auto" }, capital(text)))),
    button({ class: "strong", click: closeSheet }, words.close));
}

function showPlan(plan, change, goBack, saved) {
  const trouble = el("p", { class: "trouble", role: "alert" });
  const save = sending(trouble, ({ rule }) => {
    toast(worded(words.saved, { rule: plan.name }), undo(rule));
    saved?.(plan.name);
  }, () => showTheirs(change, trouble));
  openSheet(worded(words.plan.title, { medicine: plan.name }),
    plan.warnings.map((text) => el("p", { class: "warning" }, text)),
    planTable(plan.days),
    plan.ending && el("p", {}, plan.ending),
    el("ul", { class: plan.days.length ? "muted fine in-words" : "in-words" },
      [...plan.lines, ...plan.details].map((text) => el("li", { dir: "auto" }, capital(text)))),
    trouble,
    el("div", { class: "row in-sight" },
      button({ class: "strong", click: () => save("confirm", { plan: plan.plan }) }, words.save),
      button({ click: goBack }, words.plan.back),
      button({ class: "plain", click: closeSheet }, words.cancel)));
  // Not onto Save: a second press of Enter must not confirm a table that nobody has read.
  byId("sheet-title").tabIndex = -1;
  byId("sheet-title").focus();
  byId("sheet").scrollTop = 0;
}

// Opens a form whose `change()` is first shown as a table. `saved` is given the medicine's name.
// `warnings` are shown above the table, and `extra` is one more button.
export function openPlanned(title, fields, change, { saved, extra, warnings = [] } = {}) {
  const trouble = el("p", { class: "trouble", role: "alert" });
  const open = () => openSheet(title, form);
  async function submit(event) {
    event.preventDefault();
    const asked = change();
    const plan = await request("plan", asked);
    if (!form.isConnected || !byId("sheet").open) return;
    trouble.textContent = plan.ok ? "" : plan.text;
    if (plan.ok) showPlan({ ...plan, warnings: [...warnings, ...plan.warnings] }, asked, open, saved);
    else trouble.scrollIntoView({ block: "center" });
    if (plan.conflict) showTheirs(asked, trouble);
  }
  const form = el("form", { class: "medicine-form", submit },
    fields,
    trouble,
    el("div", { class: "row in-sight" },
      el("button", { class: "strong" }, words.plan.check), button({ click: closeSheet }, words.cancel), extra));
  open();
  byId("sheet").scrollTop = 0;
}
