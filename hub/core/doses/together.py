"""Gives doses that are said at the same moment one sentence."""

from collections.abc import Iterable
from dataclasses import replace

from hub.core.doses import wording
from hub.core.effects import Effects
from hub.core.nudges.running_rule import RunningRule
from hub.language import Wording
from hub.messages.events import Delivery, Event, Together
from hub.messages.phrase import Phrase, Text, phrase


def group_of(run: RunningRule, among: Iterable[RunningRule]) -> list[RunningRule]:
    """A rule, and the others whose open doses are due together with its own."""
    group = run.nudge and run.nudge.firing.group
    return (
        [each for each in among if each.nudge and each.nudge.firing.group == group]
        if group
        else [run]
    )


def join_sayings(runs: Iterable[RunningRule], events: list[Event], first_new: int) -> None:
    """Add the joint sentence to those of the events from `first_new` on that can share one."""
    by_id = {run.nudge.firing.id: run for run in runs if run.nudge and run.nudge.firing.group}
    if len(by_id) < 2:
        return
    alike: dict[object, list[tuple[int, Delivery, RunningRule]]] = {}
    for number, event in enumerate(events[first_new:], first_new):
        if isinstance(event, Delivery) and (run := by_id.get(event.id)):
            alike.setdefault(_likeness(event, run), []).append((number, event, run))
    for sayings in alike.values():
        if len(sayings) < 2:
            continue
        _, first, first_run = sayings[0]
        assert first_run.nudge
        key = f"{first_run.nudge.firing.group} {first.id}-{first.delivery}"
        together = Together(key, _joint_text(first, [run for _, _, run in sayings]))
        for number, event, run in sayings:
            joined = events[number] = replace(event, together=together)
            run.outbox.pending.amend(joined)


def part_old_sayings(runs: Iterable[RunningRule], effects: Effects) -> None:
    """Once any dose is answered, snoozed or edited, have those still pending go in their own words.

    Their joint sentence could otherwise name a dose that has been taken.
    """
    changed = {entry.rule for entry in effects.doses}
    run = next((run for run in runs if run.rule.name in changed), None)
    if run is None:
        return
    for message in run.outbox.pending.by_key.values():
        event = message.event
        if isinstance(event, Delivery) and event.together and event not in effects.events:
            message.event = replace(event, together=None)


def _likeness(event: Delivery, run: RunningRule) -> object:
    """What sayings must have in common to be joined: time, outputs, kind of sentence and doubt."""
    assert run.nudge and run.rule.medicine
    firing, text = run.nudge.firing, event.text
    is_question = text == firing.question or event.kind != "nudge"
    if firing.asked_again or (run.rule.medicine.own_words and not is_question):
        return event.id
    doubt = repr(with_words(text, "")) if isinstance(text, Phrase) else ""
    return (firing.group, event.kind, event.to, is_question, doubt)


def _joint_text(one: Delivery, runs: list[RunningRule]) -> Text:
    """The one sentence, then each note, and whatever else `one` says around its own words."""
    nudge, words = runs[0].nudge, Wording(runs[0].context.home)
    assert nudge
    is_question = one.text == nudge.firing.question or one.kind != "nudge"
    key = "dose.have_you_had" if is_question else "dose.time_for"
    text = words(key, doses=words.all([run.nudge.firing.dose or "" for run in runs if run.nudge]))
    for run in runs:
        asked_at = (run.nudge or nudge).firing.fired_at
        if (entry := run.open_entry) and (note := wording.all_notes_of(entry, run, asked_at)):
            text = words("dose.with_note_for", text=text, medicine=entry.medicine, note=note)
    return with_words(one.text, text) if isinstance(one.text, Phrase) else text


def with_words(doubted: Phrase, text: str) -> Phrase:
    """A "please check first" sentence, or an alarm, about other words."""
    return phrase(doubted.key, **{**doubted.values, "text": text})
