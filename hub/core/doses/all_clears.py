"""Tells the carers in one message how doses that were due together have ended."""

from collections.abc import Mapping
from dataclasses import replace

from hub.core.context import Context
from hub.core.doses import wording
from hub.core.doses.together import with_words
from hub.core.ledger import Entry
from hub.core.nudges import carer
from hub.core.nudges.running_rule import RunningRule
from hub.language import Wording
from hub.messages.events import Delivery, Together
from hub.messages.phrase import Phrase, phrase


def send_together(rules: Mapping[str, RunningRule], context: Context) -> None:
    """At the end of a step, join its all-clears, and send the news of doses taken late."""
    _join_all_clears(rules, context)
    _tell_of_late_doses(rules, context)


def _join_all_clears(rules: Mapping[str, RunningRule], context: Context) -> None:
    """Give a joint sentence to the all-clears of doses that shared an alarm and ended alike."""
    events = context.effects.events
    alike: dict[object, list[tuple[int, Delivery, Entry]]] = {}
    for number, event in enumerate(events):
        if not (isinstance(event, Delivery) and event.kind == "resolved"):
            continue
        run = rules.get(event.rule)
        entry = run.ledger.of_nudge(event.id) if run and run.rule.medicine and run.ledger else None
        if entry and isinstance(event.text, Phrase):
            likeness = (entry.group, event.to, repr(with_words(event.text, "")))
            alike.setdefault(likeness, []).append((number, event, entry))
    for all_clears in (each for each in alike.values() if len(each) > 1):
        _, first, first_entry = all_clears[0]
        assert isinstance(first.text, Phrase)
        doses = _listed([entry for _, _, entry in all_clears], context)
        question = Wording(context.home)("dose.have_you_had", doses=doses)
        key = f"{first_entry.group} {first.id}-{first.delivery}"
        together = Together(key, with_words(first.text, question))
        for number, event, _ in all_clears:
            joined = events[number] = replace(event, together=together)
            rules[event.rule].outbox.pending.amend(joined)


def _tell_of_late_doses(rules: Mapping[str, RunningRule], context: Context) -> None:
    """Tell the carers that doses of which they heard as missed were taken after all."""
    alike: dict[tuple[str, str, float], list[tuple[RunningRule, Entry]]] = {}
    for name, entry_id, by in context.taken_late:
        run = rules.get(name)
        for entry in run.ledger.entries if run and run.ledger else ():
            if run and entry.id == entry_id:
                likeness = (entry.group, by, entry.answered or entry.due)
                alike.setdefault(likeness, []).append((run, entry))
    context.taken_late.clear()
    for (_, by, taken), doses in alike.items():
        run, first = doses[0]
        text = phrase(
            "dose.taken_after_all" if len(doses) == 1 else "dose.all_taken_after_all",
            who=carer.resident_name(context),
            dose=_listed([entry for _, entry in doses], context),
            due=context.local(first.due).isoformat(),
            at=context.local(taken).isoformat(),
        )
        others = carer.other_carers(by, context.home.carers)
        run.outbox.notice_to(others, "dose", text, rule=run.rule.name)


def _listed(entries: list[Entry], context: Context) -> str:
    words = Wording(context.home)
    return words.all([words.say(wording.label(entry)) for entry in entries])
