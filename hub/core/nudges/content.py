"""What a rule says when it fires."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from math import inf

from hub.core.context import Context
from hub.home.model import Home
from hub.home.times import local_time
from hub.home.values import value_text
from hub.language import Wording
from hub.messages.calendars import Occurrence
from hub.messages.phrase import Text, phrase
from hub.triggers.book import PLACEHOLDER, Rule, Sentences, in_language
from hub.triggers.scene import Scene


def sentence(say: Sentences, count: int, scene: Scene, context: Context) -> str:
    """The sentence whose turn it is after `count` firings of a rule, with its blanks filled."""
    choices = in_language(say, context.home.language)
    text = choices[count % len(choices)]
    if "{" not in text:
        return text
    if scene.events and all(event.all_day for event in scene.events):
        # "You have Recycling at {event.time}" becomes "You have Recycling all day".
        text = re.sub(Wording(context.home).entry("event.time_with_its_word"), "{event.time}", text)
    if scene.must_name_day and "{event.day}" not in text:
        text = _with_day(text, scene, context)
    return PLACEHOLDER.sub(lambda blank: _value_of_blank(blank, scene, context), text)


def about_events(
    say: Sentences,
    count: int,
    events: Sequence[Occurrence],
    scene: Scene,
    context: Context,
    *,
    by_own_alarm: bool,
) -> str:
    """A rule's sentence about these events. An alarm may ring days ahead, so it gives the day."""
    today, zone = context.at().date(), context.home.timezone
    is_ahead = any(local_time(event.start, zone).date() != today for event in events)
    scene = replace(scene, events=events, must_name_day=by_own_alarm and is_ahead)
    return sentence(say, count, scene, context)


def _with_day(text: str, scene: Scene, context: Context) -> str:
    """Add {event.day} to a sentence: beside the time if it has one, and else after its end."""
    words = Wording(context.home)
    if "{event.time}" not in text:
        return words("event.sentence_and_day", text=text, day="{event.day}")
    if all(event.all_day for event in scene.events):
        return text.replace("{event.time}", "{event.day}")
    return text.replace(
        "{event.time}", words("event.time_and_day", time="{event.time}", day="{event.day}")
    )


def translated(text: Text, rule: Rule, language: str) -> Text:
    """An open nudge's text in the home's new language, if its rule has words in that language.

    The values that filled its blanks, such as a temperature, are carried over.
    """
    if not isinstance(text, str) or rule.medicine:
        return text
    for say in (rule.say, *(other.say for other in rule.instead if other.say)):
        wanted = say.get(language)
        if not wanted or text in wanted:
            continue
        for templates in (say[code] for code in say if code != language):
            for number, template in enumerate(templates):
                values = _values_that_fill(template, text)
                if values is not None:
                    return _fill_with(wanted[number % len(wanted)], values)
    return text


def _values_that_fill(template: str, text: str) -> dict[str, str] | None:
    """The value of each {blank} that turns a template into this text; None if none would."""
    pieces = PLACEHOLDER.split(template)
    fixed, blanks = pieces[::2], pieces[1::2]
    found = re.fullmatch("(.*)".join(map(re.escape, fixed)), text) if any(fixed) else None
    return dict(zip(blanks, found.groups(), strict=True)) if found else None


def _fill_with(template: str, values: dict[str, str]) -> str:
    """Put values into a template's {blanks}, with "…" for each that has no value."""
    return PLACEHOLDER.sub(lambda blank: values.get(blank[1], "…"), template)


def needs_silent_card(rule: Rule, context: Context) -> bool:
    """Whether a rule's `card_if_away` applies: nobody has moved near its speakers for that long.

    With no sensor to tell, the card is left too, since a silent card costs nothing.
    """
    if not rule.card_if_away or "tablet" in rule.to:
        return False
    home = context.home
    since = context.clock.now - rule.card_if_away
    rooms = {home.outputs[name].room for name in rule.to} - {None}
    for sensor in home.sensors.values():
        if sensor.kind == "motion" and (sensor.room in rooms or not rooms):
            fact = context.facts[sensor.name]
            if fact.on or max(fact.last_at.values(), default=-inf) > since:
                return False
    return True


def _value_of_blank(blank: re.Match[str], scene: Scene, context: Context) -> str:
    """What to say for one blank such as {minutes}, {bedroom.temperature} or {time}."""
    name = blank[1]
    if name == "minutes":  # How long the rule's longest `for` has held.
        starts = [
            memory["since_at"] - memory.get("total", 0)
            for memory in scene.memory.values()
            if "since_at" in memory
        ]
        return str(int((scene.now - min(starts, default=scene.now)) // 60))
    if channel := context.home.channels.get(name):
        value = context.facts[name].value
        return value_text(channel, round(value, 1) if isinstance(value, float) else value)
    fillers = _time_blanks(context.at(), scene.events, context.home)
    return fillers[name]() if name in fillers else blank[0]


def _time_blanks(
    now: datetime, events: Sequence[Occurrence], home: Home
) -> dict[str, Callable[[], str]]:
    """For each blank that the clock or a calendar can fill, a function that gives its words."""
    words = Wording(home)
    starts = [local_time(event.start, home.timezone) for event in events if not event.all_day]
    days = dict.fromkeys(local_time(event.start, home.timezone).date() for event in events)
    return {
        "time": lambda: words.clock(now),
        "weekday": lambda: str(words.entry("time.weekday_names")[now.weekday()]),
        "date": lambda: words.day(now),
        "event": lambda: words.all([event.title or phrase("time.untitled") for event in events]),
        "event.time": lambda: (
            words.all(list(dict.fromkeys(map(words.clock, starts)))) or words("time.all_day")
        ),
        "event.day": lambda: words.all(
            [words("event.today" if day == now.date() else "event.on_day", day=day) for day in days]
        ),
        "event.place": lambda: words.all([event.place for event in events if event.place]),
    }
