"""From a new medicine's keys to the file that is offered, and the words that read it back."""

import re
from datetime import datetime
from typing import Any

import tomlkit

from hub.authoring import gate
from hub.authoring.directions import Answers, Label, read_label
from hub.authoring.directions.recognition import mentions_a_medicine
from hub.authoring.directions.signs import has_sign
from hub.authoring.medicines.file_edits import CannotEdit
from hub.authoring.medicines.file_text import file_name_for
from hub.authoring.medicines.new_prescription import with_prescription
from hub.authoring.planning.plan import Plan
from hub.authoring.state import Offer
from hub.authoring.turn import Turn
from hub.home.problems import Mistake
from hub.reports import dose_plan
from hub.store import rule_writer
from hub.triggers import syntax as s
from hub.triggers.book import Rule
from hub.triggers.dose_label import dose_label
from hub.triggers.medicine import drug_in

_OTHER_WORDS_FOR_TAKE = re.compile(
    r"(?i)^((it is |it's )?time (for|to take) |have |remember |(?=(pills|tablets|medication)\.$))"
)
_DAYS_COMPARED = 62
_DOSE_KEYS = ("when", "start_date", "end_date", "times")
_KEYS_OF_ANY_RULE = ("to", "priority", "repeat", "max_repeats", "until", "early_by", "escalate")


def namesake(name: str, turn: Turn) -> Rule | None:
    """The stored medicine of this name, if there is one."""
    rules = [rule for rule in turn.rules.values() if rule.medicine]
    alike = [x for x in rules if x.medicine and drug_in(x.medicine.name) == drug_in(name)]
    exact = [x for x in alike if x.medicine and x.medicine.name.lower() == name.lower()]
    return next(iter(exact or alike), None)


def offer_of(keys: dict[str, Any], turn: Turn, is_second: bool = False) -> Offer:
    """The file for these keys. Unless `is_second`, it is that of a medicine of the same name.

    Raises Mistake.
    """
    tables: dict[str, Any] = {name: keys[name] for name in ("dose", "as_needed") if name in keys}
    own = {name: value for name, value in keys.items() if name not in tables}
    text = f"{rule_writer.edited('', own)}\n{tomlkit.dumps(tables)}"
    offer = Offer("_".join(drug_in(keys["medicine"])[:3])[:40] or "medicine", text)
    old = None if is_second else namesake(keys["medicine"], turn)
    if old is None:
        return offer
    new = gate.admit(offer, turn.home).medicine
    assert new
    file = rule_writer.read(turn.folder, old.name, turn.home.language)
    is_over = any(x.name == old.name and x.status == "retired" for x in turn.status.view.rules)
    try:
        text = with_prescription(file.text, turn.home, new, turn.local, is_over)
    except CannotEdit as refusal:
        raise Mistake(str(refusal)) from None
    text = rule_writer.edited(text, own, file_name_for(text))
    return Offer(old.name, text, replaces=True, shown_version=file.version)


def reminder_of(keys: dict[str, Any], turn: Turn) -> Offer:
    """The ordinary reminder for the keys of a single dose."""
    (dose,) = keys["dose"]
    what = turn.wording.say(dose_label(dose.get("amount", ""), keys["medicine"]))
    say = turn.joined(turn.wording("dose.time_for", doses=what), keys.get("note", ""))
    own = {"say": say, "when": dose["when"], "date": dose["start_date"]}
    own |= {key: keys[key] for key in ("escalate", "repeat", "max_repeats") if key in keys}
    if "repeat" in keys and "until" in keys:
        own["until"] = keys["until"]
    return Offer(
        "_".join(("take", *drug_in(keys["medicine"])[:2]))[:40], rule_writer.edited("", own)
    )


def would_double(keys: dict[str, Any], turn: Turn) -> bool:
    """Whether a second file with these keys would have a dose at the same time as a namesake's."""

    def moments(rule: Rule) -> set[datetime]:
        plan = dose_plan.of_new_rule(rule, turn.home, turn.now, _DAYS_COMPARED)
        return {dose.at for dose in plan.doses}

    if "dose" not in keys:
        return False
    new = moments(gate.admit(offer_of(keys, turn, is_second=True), turn.home))
    drug = drug_in(keys["medicine"])
    return any(
        new & moments(rule)
        for rule in turn.rules.values()
        if rule.medicine and rule.medicine.doses and drug_in(rule.medicine.name) == drug
    )


def read_back(offer: Offer, rule: Rule, turn: Turn) -> str:
    """A sentence for each step, and a table of the coming days, from the file that is offered."""
    describer = turn.describer
    lines = []
    if offer.replaces:
        lines.append(turn.wording("entry.replaces", rule=describer.line(turn.rules[offer.name])))
    lines.append(describer.rule(rule))
    if rule.medicine and rule.medicine.doses:
        lines.append(dose_plan.as_table(plan_of(offer, rule, turn), turn.wording))
    else:
        lines.append(turn.wording("entry.never_prompted"))
    if rule.medicine and has_sign("removal", rule.medicine.note):
        lines.append(turn.wording("entry.removal_not_prompted"))
    if offer.replaces or (turn.book.removed and rule.name not in turn.book.rules):
        lines += turn.cautions(rule)
    if not offer.replaces:
        lines += gate.same_medicine([offer], turn)
    return "\n".join(lines) + "\n"


def plan_of(offer: Offer, rule: Rule, turn: Turn) -> dose_plan.DosePlan:
    """The coming doses of an offer, as the core forecasts them."""
    from hub.store.recall import saved_state  # It brings in the whole core.

    assert rule.medicine
    may_follow_a_removed_one = turn.book.removed and rule.name not in turn.book.rules
    docs = saved_state(turn.folder)
    if not (offer.replaces or may_follow_a_removed_one):
        return dose_plan.of_added_rule(rule, turn.book, docs, turn.now)
    days = dose_plan.days_past_change(rule.medicine, turn.local.date())
    return dose_plan.of_stored_rule(rule, turn.book, docs, turn.now, days)


def keys_of_reminder(plan: Plan, turn: Turn) -> dict[str, Any] | None:
    """A medicine's keys for what the everyday reader made of "take my pills", if it is regular.

    The everyday reader knows whom to tell and when. The words are still read by the strict grammar.
    """
    if any((plan.once, plan.date, plan.source, plan.cooldown, plan.recheck)):
        return None
    if not (_is_regular(plan.when) and turn.home.reaches_resident(plan.to or ("tablet",))):
        return None
    label = _label_in(plan.say, turn)
    if label is None:
        return None
    given = plan.keys()
    if plan.times and not plan.start_date:  # Else an earlier course's count would go on.
        given["start_date"] = turn.local.date()
    dose = {name: value for name, value in label.keys["dose"][0].items() if name == "amount"}
    dose |= {name: given[name] for name in _DOSE_KEYS if name in given}
    return label.keys | {x: given[x] for x in _KEYS_OF_ANY_RULE if x in given} | {"dose": [dose]}


def _label_in(say: str, turn: Turn) -> Label | None:
    """The name and amount in a reminder's words, if they only say to take a medicine."""
    say = _OTHER_WORDS_FOR_TAKE.sub("Take ", say).removesuffix("時間です。")
    if not re.search("(?i)^(take|use|inject|apply) |飲|のむ|服用", say):
        return None
    label = read_label(say, turn.home, turn.local, Answers(times=(0,)))[0]
    if label.missing == "name" and mentions_a_medicine(say):
        answers = Answers(name=turn.wording("entry.no_name"), times=(0,))
        label = read_label(say, turn.home, turn.local, answers)[0]
    if not label.is_complete or len(label.keys.get("dose", ())) != 1:
        return None
    return label if mentions_a_medicine(label.keys["medicine"]) else None


def _is_regular(when: s.Node | None) -> bool:
    """Whether a moment comes again and again by the clock or the daily round, come what may."""
    match when:
        case s.Schedule(days):
            return not isinstance(days, s.OnDate)
        case s.Either(choices):
            return all(map(_is_regular, choices))
        case s.Otherwise(moment) | s.After(_, moment):
            return _is_regular(moment)
        case s.Change("breakfast" | "lunch" | "dinner") | s.Change(s.ME, "wake up" | "go to bed"):
            return True
    return False
