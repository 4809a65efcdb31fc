"""English turns that are not new reminders: answers, questions, changes, and calls for help."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from hub.authoring.intent import (
    Act,
    Ask,
    Change,
    Condition,
    Create,
    Delete,
    Flag,
    Help,
    Intent,
    Pause,
    Quiet,
    Reply,
    Respond,
    Tell,
    Timing,
    Topic,
)
from hub.authoring.reading.amounts import seconds_in
from hub.authoring.reading.conditions import condition_asked_about
from hub.authoring.reading.message import closed
from hub.authoring.reading.names import Names, spoken
from hub.authoring.reading.terms import lifted
from hub.authoring.reading.times import TimePhrase, time_phrases, total
from hub.authoring.reading.vocabulary import english, has, is_all
from hub.authoring.reading.words import Word, keys, shown

_WHOLE_TURNS: tuple[tuple[str, Intent], ...] = (
    ("thanks", Reply.THANKS),
    ("cancel", Reply.CANCEL),
    ("undo", Reply.UNDO),
    ("examples", Ask(Topic.EXAMPLES)),
    ("senses", Ask(Topic.SENSES)),
    ("list", Ask(Topic.LIST)),
    ("next", Ask(Topic.NEXT)),
    ("clock_now", Ask(Topic.TIME)),
    ("again", Ask(Topic.AGAIN)),
    ("who_is_home", Ask(Topic.WHO_IS_HOME)),
    ("how_are_they", Ask(Topic.WELLBEING)),
    ("done", Respond("done")),
    ("skip", Respond("skip")),
    ("quiet_off", Quiet(False)),
    ("water_on", Pause("hydration", resume=True)),
    ("water_off", Pause("hydration")),
)
_QUESTIONS = (
    ("why", Topic.WHY),
    ("how_long", Topic.HOW_LONG),
    ("last", Topic.LAST),
    ("did", Topic.DID),
    ("state", Topic.STATE),
    ("when_is", Topic.NEXT),
)


def command_in(
    words: list[Word], text: str, names: Names, read_new: Callable[[str], Create | None]
) -> Intent | None:
    """None if it is no command. `read_new` reads the "to 9am" of a change."""
    whole = keys(words)
    if call := _call_for_help(words, text):
        return call
    if has("<not_for_a_hub>", whole) and not has("remind\\w*|tell me (at|in|when|every)", whole):
        return Ask(Topic.OTHER)
    if is_all("<thanks>( <mark>)*", whole):
        return Reply.THANKS
    for source, reply in (("<yes>", Reply.YES), ("<no>", Reply.NO)):
        if is_all(source, whole) and has("[a-z]+", whole):
            return reply
    words = _without_courtesies(words)
    core = keys(words)
    for name, intent in _WHOLE_TURNS:
        if is_all(f"<{name}>", core):
            return intent
    length = english("<length>").search(core)
    seconds = seconds_in(length[0]) if length else None
    if switch := _switch(words, names) or _message(words) or _escalation(words, names, seconds):
        return switch
    if found := english("<snooze>").fullmatch(core):
        return Respond("snooze", shown(_named(found, words)), seconds)
    return _question(words, names) or _order(words, read_new)


def _call_for_help(words: list[Word], text: str) -> Help | None:
    whole = keys(words)
    if has("<emergency>", whole):
        return Help(text)
    if has("<in_trouble>", whole) and not has("<no_emergency>", whole):
        later = any(p.kind != "past" and not p.timing.length for p in time_phrases(words))
        if not later:
            return Help(text, sure=has("<in_danger>", whole))
    return None


def _without_courtesies(words: list[Word]) -> list[Word]:
    text = keys(words)
    start = english("(<courtesy> )*<courtesy>").match(text)
    first = start[0].count(" ") + 1 if start else 0
    end = english("<closing>( <closing>)*$").search(text)
    return words[first : text.count(" ", 0, end.start()) if end else None] or words


def _named(found: re.Match[str], words: Sequence[Word], *groups: str) -> list[Word]:
    """The words of whichever of these groups took part, or else of all that did."""
    taken: list[Word] = []
    for name in groups or found.groupdict():
        if said := (found[name] or "").strip():
            first = found.string.count(" ", 0, found.string.index(said, found.start(name)))
            taken += words[first : first + said.count(" ") + 1]
    return taken


def _timeless(words: list[Word], kinds: tuple[str, ...] = ()) -> tuple[list[Word], Create]:
    phrases = [p for p in time_phrases(words) if not kinds or p.kind in kinds]
    left = [w for at, w in enumerate(words) if not any(p.first <= at < p.last for p in phrases)]
    return left, Create(timing=total(phrases))


def _switch(words: list[Word], names: Names) -> Quiet | Flag | None:
    left, said = _timeless(words)
    core = re.sub(" (until|for)$", "", keys(left))
    if is_all("<quiet_on>", core):
        return Quiet(True, said.timing)
    if is_all("<going_away>", core) or is_all("<back_home>", core):
        return Flag("", is_all("<going_away>", core), said.timing)
    for flag in (name for name, kind in names.kinds.items() if kind == "flag"):
        name = f"(the )?{re.escape(spoken(flag))}( (flag|mode|switch))?"
        if is_all(f"((turn|switch|set|put) )?((on|off) {name}|{name}( to| is)? (on|off))", core):
            return Flag(flag, not has("off", core), said.timing)
    return None


def _message(words: list[Word]) -> Tell | None:
    """ "Tell Mum that I will come at three" is for now; "… that it is lunch, at noon" is not."""
    if not (found := english("<passing_on>").fullmatch(keys(words))):
        return None
    said = _named(found, words)
    timing, text = total(time_phrases(said)), keys(said)
    later = (
        timing.every or timing.interval or has("(if|when|whenever) (she|he|<resident>|the)", text)
    )
    if later or ((timing.clocks or timing.wait) and not has("^(i|we)|will|coming", text)):
        return None
    return Tell(closed(shown(said)))


def _escalation(words: list[Word], names: Names, seconds: int | None) -> Change | None:
    """ "Tell my daughter if I miss the pills reminder" adds to a rule that is there."""
    words, terms = lifted(words, names)
    if not (found := english("<escalating>").fullmatch(keys(words))):
        return None
    unanswered = Condition(Act.ANSWERS, negated=True, seconds=seconds)
    to = english("<other>").findall(found[0])[0]
    return Change(shown(_named(found, words)), Create(conditions=(unanswered,), terms=terms, to=to))


def _question(words: list[Word], names: Names) -> Intent | None:
    left, said = _timeless(words)
    asks_for_agenda = "<agenda>( (for|on))?"
    if said.timing.days:
        asks_for_agenda += "|what ('s|is)"
    if is_all(asks_for_agenda, keys(left)):
        return Ask(Topic.AGENDA, timing=said.timing)
    if is_all("<how_it_went>|how (did|was)( go)?" if said.timing else "<how_it_went>", keys(left)):
        return Ask(Topic.DAY, timing=said.timing)
    if found := english("<reading>").fullmatch(keys(left)):
        return Ask(Topic.READING, keys(_named(found, left)))
    is_put_as_a_question = has("^(why|did|have i|has|when|what)", keys(words))
    asks_for_one = has(", <frame> (to|that)" if is_put_as_a_question else "<frame>", keys(words))
    for name, topic in _QUESTIONS:
        if (found := english(f"<{name}>").fullmatch(keys(left))) and not asks_for_one:
            if topic is Topic.DID and has("^(have|had) <resident>", keys(left)):
                return None  # "Have Mum take her pills"
            target = [word for word in _named(found, left) if word.key != "last"]
            state = [Word("on", "")] if topic is Topic.HOW_LONG else []
            about = condition_asked_about(target, names) or condition_asked_about(
                target + state, names
            )
            return Ask(topic, shown(target), said.timing, about)
    if is_all("<question>", keys(words)) and not has("<frame>|do you think you", keys(words)):
        return Ask(Topic.OTHER)
    return None


def _skipping(words: list[Word]) -> Pause | Respond | None:
    """ "Skip the heart pill" answers its nudge. With a day, the reminder is paused for that day."""
    core = keys(words)
    found = english("<skipping>").fullmatch(core)
    if not found or not has("<medicine>|<drugs>|^skip", core):
        return None
    named, when = _timeless(_named(found, words))
    is_definite = has("<medicine>|<drugs>|<the_reminders>|^skip (the|my|his|her)", core)
    if when.timing and not is_definite:
        return None  # "Skip rope at five" is a thing to be reminded of.
    if when.timing.days:
        return Pause(shown(named), timing=when.timing)
    if when.timing.every or not has("^skip", core):
        return None
    return Respond("skip", shown(_named(found, words)))


def _prescription(words: list[Word]) -> Change | Delete | None:
    """A medicine's dose changes or ends."""
    core = keys(words)
    if found := english("<new_dose>").fullmatch(core):
        dose, when = _timeless(_named(found, words, "new", "to", "now"))
        target = shown(_named(found, words, "target", "ordered", "told"))
        if is_all("<dose>", keys(dose)):
            return Change(target, replace(when, dose=shown(dose)))
    if not has("<medicine>|<drugs>", core):
        return None
    if found := english("<stopped>").fullmatch(core):
        named, when = _timeless(_named(found, words))
        if not when.timing:
            return Delete(shown(named))
        if has("after$", keys(named)) and when.timing == Timing(days=when.timing.days[:1]):
            return Change(shown(named[:-1]), Create(timing=Timing(end=when.timing.days[0])))
    return None


def _order(words: list[Word], read_new: Callable[[str], Create | None]) -> Intent | None:
    core = keys(words)
    if has("remind (me|us)(?! again)", core) and not has(
        "^(stop|quit|do not|no need|you do not)", core
    ):
        return None
    if order := _skipping(words) or _prescription(words) or _addition(words, read_new):
        return order
    if found := english("<change>").fullmatch(core):
        said = shown(_named(found, words, "new", "to"))
        if (new := read_new(re.sub(r"(?i)^(from .+? )?to ", "", said))) is None:
            return None
        if change := _change(shown(_named(found, words, "target", "loose")), said, new, core):
            return change
    phrases = time_phrases(words)
    return _pausing(words, phrases) or _deleting(words, phrases) or _done(words, phrases)


def _names_a_reminder(core: str) -> bool:
    """ "Cancel the milk on Friday at 9" and "move the car at 3" do not: they are things to do."""
    return has("<the_reminders>|the .+ 1|reminding", core)


def _has_a_time(phrases: list[TimePhrase]) -> bool:
    return any(p.timing.clocks or p.timing.wait for p in phrases)


def _addition(words: list[Word], read_new: Callable[[str], Create | None]) -> Change | None:
    """One more time or day for a reminder that is there."""
    if found := english("<adding_to>").fullmatch(keys(words)):
        new = read_new(shown(_named(found, words, "new")))
        if new and new.timing and not new.say and not (new.timing.days and new.timing.clocks):
            return Change(shown(_named(found, words, "target")), replace(new, adds=True))
    return None


def _change(target: str, said: str, new: Create, core: str) -> Change | None:
    """`said` is the "from 8 to 9" of the sentence `core`, and `new` is what its "9" means."""
    if target.lower() in ("it", "that", "the time", "the day"):
        return Change("", new)
    reworded = has("say|says|read", said.lower())
    if _names_a_reminder(core) or ((new.timing or new.conditions) and not new.say) or reworded:
        old = re.match(r"(?i)from (.+?) to ", said)
        return Change(f"{target} {old[1]}" if old else target, new)
    return None


def _pausing(words: list[Word], phrases: list[TimePhrase]) -> Pause | None:
    core = keys(words)
    # In "until tomorrow at 1pm", the time of day belongs to the end.
    end_times = [b.kind for a, b in pairwise(phrases) if a.kind == "end" and b.timing.clocks]
    if _has_a_time(phrases) and not (_names_a_reminder(core) or end_times):
        return None
    for name in ("pause", "resume"):
        if found := english(f"<{name}>").fullmatch(core):
            lasting = ("end", "course", "length_phrase", "bound", "date", "start", "date_range")
            named, how_long = _timeless(_named(found, words), (*lasting, *end_times))
            everything = is_all("(more )?(<everything>|reminders)", keys(named))
            return Pause(shown(named), name == "resume", how_long.timing, everything)
    return None


def _deleting(words: list[Word], phrases: list[TimePhrase]) -> Delete | None:
    core = keys(words)
    is_plain = not phrases and has("^(delete|remove|cancel|get rid|erase|do not|no need)", core)
    if (found := english("<delete>").fullmatch(core)) and (is_plain or _names_a_reminder(core)):
        named = _named(found, words)
        return Delete(shown(named), is_all("<everything>", keys(named)))
    return None


def _done(words: list[Word], phrases: list[TimePhrase]) -> Respond | None:
    core = keys(words)
    found = english("<done_named>").fullmatch(core)
    if not found or has("<frame>|<link>|<mark>|need|to|forgot|missed|not", core):
        return None
    named, _ = _timeless(_named(found, words))
    return None if _has_a_time(phrases) else Respond("done", shown(named))
