"""The plain grammar of an English request for a reminder.

A request is some of these, in any order: words that ask ("remind me"), times, conditions, extras
("urgent", "tell my daughter") and one short thing to say. If any word is none of them, the request
is not read at all, and goes to the model or to a question.
"""

import re
from dataclasses import replace

from hub.authoring.intent import Act, Condition, Create, Link, Part, Timing
from hub.authoring.reading import message
from hub.authoring.reading.conditions import condition_asked_about, marked
from hub.authoring.reading.names import Names
from hub.authoring.reading.pieces import TAKEN, Pieces, is_plain_message, pieces_of
from hub.authoring.reading.times import total
from hub.authoring.reading.vocabulary import english, has, is_all, word_set
from hub.authoring.reading.words import Word, keys, split

ALARM = "This is your alarm."
_FOR_THE_RESIDENT = "(remind|prompt|nudge|ask|tell|warn|let|alert|wake) (<resident>|him|her)"


def request_in(words: list[Word], names: Names, quoted: str = "") -> Create | None:
    """The reminder that a sentence asks for, if the grammar accounts for all of it.

    `quoted` is a message that was given in quotes, and has been taken out of the words.
    """
    pieces = pieces_of(words, names)
    is_asked = bool(pieces.frames or pieces.terms.action) or bool(
        pieces.extras.keys() & {"tells_other", "nag"}
    )
    say = _message_of(pieces, is_asked)
    occasion = _occasion_taken_from(pieces)
    if say is None or (say and quoted) or not _times_agree(pieces):
        return None
    if say and _may_mean_more(say, pieces, names, is_asked):
        return None
    is_timed = bool(pieces.timing or pieces.conditions)
    if not (is_asked or (say and is_timed)):
        return None
    made = with_extras(
        Create(say=quoted or say or _usual_words(pieces), occasion=occasion, asked=is_asked), pieces
    )
    made = replace(made, conditions=made.conditions + _left_on(made, pieces, names))
    return _with_its_hearers(_with_its_rhythm(made, pieces), pieces)


def _occasion_taken_from(pieces: Pieces) -> Timing:
    """In "the bus is at 9 on Friday, remind me at 8", the first two times are the bus's."""
    start = pieces.frames[0][0] if pieces.frames else 0
    theirs = [x for x in pieces.phrases if x.first < start]
    own = [x for x in pieces.phrases if x not in theirs and x.kind != "same_day"]
    is_only_a_clock = len(own) == 1 and own[0].timing == Timing(own[0].timing.clocks)
    occasion = total(theirs)
    has_its_own_hour = occasion.clocks or (occasion.after and occasion.before)
    if not (is_only_a_clock and has_its_own_hour and any(x.stop <= start for x in pieces.runs())):
        return Timing()
    pieces.phrases = own
    return replace(occasion, after=None, before=None)


def _may_mean_more(say: str, pieces: Pieces, names: Names, is_asked: bool) -> bool:
    """Whether a sentence that the grammar accounts for could as well be read in another way."""
    about_someone = any(has("he|she", keys(split(x.words))) for x in pieces.conditions)
    if about_someone and has("remind me", pieces.frame):
        return True  # In "remind me to ring Dad when he wakes", Dad need not live here.
    if "once" in pieces.extras and pieces.timing.every:
        return True
    if pieces.timing.length and has("(open|on|off|running|than|over) \\.$", keys(split(say))):
        return True  # In "fridge open 2 min", the length is the fridge's.
    return not is_asked and bool(condition_asked_about(split(say), names))


def with_extras(made: Create, pieces: Pieces) -> Create:
    """A reminder with the times, the conditions and the extras of a sentence."""
    extras = pieces.extras
    to = "phone" if "on_my_phone" in extras else ""
    if "tells_other" in extras:
        to = english("<other>").findall(extras["tells_other"])[0]
    return replace(
        made,
        timing=pieces.timing,
        conditions=pieces.conditions,
        terms=pieces.terms,
        to=to,
        priority="low" if "unimportant" in extras else "high" if "urgent" in extras else "",
        nag="nag" in extras,
        fallback="or_else" in extras,
        once="once" in extras or any(has("next", x.words.lower()) for x in pieces.conditions),
        standing="standing" in extras
        or any(
            has("<standing>", x.words.lower().replace("each", "every")) for x in pieces.conditions
        ),
    )


def _message_of(pieces: Pieces, is_asked: bool) -> str | None:
    """The words that are left over as a thing to say. None if they may be anything else."""
    runs = [x for x in pieces.runs() if not is_all("<loose_word>", pieces.keys_of(x))]
    if not runs:
        return ""
    words = [pieces.words[at] for run in runs for at in run]
    if not (_is_one_piece(runs, pieces) and is_plain_message(words, pieces)):
        return None
    if _is_split_by_a_time(runs, pieces):
        words = pieces.words[runs[0].start : runs[1].stop]
    is_only_a_topic = is_all("about <whose> \\S+", keys(words))
    if is_only_a_topic and pieces.conditions and pieces.conditions[0].seconds:
        # "Warn me about the fridge if it is open for a minute" has better words of its own.
        return ""
    follows_the_frame = any(last <= runs[0].start for _, last in pieces.frames)
    if not (follows_the_frame or (is_asked and words[0].key in ("to", "that"))):
        return _as_a_note(_with_its_own_time(runs[-1], words, pieces), words, pieces, is_asked)
    return _as_an_order(words, runs[0].start, pieces)


def _as_an_order(words: list[Word], start: int, pieces: Pieces) -> str | None:
    """The message of "remind me to ring the vet". Its words begin at `start` in the sentence."""
    is_opened = has("^(<opener>|<verbs>)", keys(words)) or has("<needs_no_opener>", pieces.frame)
    if not (is_opened or (_is_short(words) and not pieces.conditions)):
        return None
    before = keys(pieces.words[:start][-1:])
    opener = words[0].key if words[0].key in ("about", "of", "for") else before
    about_resident = has(_FOR_THE_RESIDENT, pieces.frame)
    return message.sentence(words, opener, about_resident) if message.says_something(words) else ""


def _is_one_piece(runs: list[range], pieces: Pieces) -> bool:
    """Whether the words left over are one message, and not partly the rest of a condition."""
    if any(runs[0].start < first < runs[-1].start for first, _ in pieces.frames):
        return False
    for run in runs:
        ends = [end for end in pieces.condition_ends if end <= run.start]
        between = keys(pieces.left[max(ends) : run.start + 1]) if ends else ","
        is_fenced_off = has("<mark>|§|to|that|about", between) or (
            run is runs[0] and has("^<verbs>", between)
        )
        if not is_fenced_off or (ends and runs[0].start < max(ends)):
            return False
    goes_on = all(
        has("^<goes_on>", pieces.keys_of(run)) and pieces.left[run.start - 1].key == TAKEN
        for run in runs[1:]
    )
    return goes_on or _is_split_by_a_time(runs, pieces)


def _is_split_by_a_time(runs: list[range], pieces: Pieces) -> bool:
    """As in "about my 3pm meeting"."""
    return len(runs) == 2 and is_all("<whose>|an?", pieces.words[runs[0].stop - 1].key)


def _with_its_own_time(run: range, words: list[Word], pieces: Pieces) -> list[Word]:
    """A warning ahead of "my bus leaves at 4:20" says that time too."""
    own = [x for x in pieces.phrases if x.first == run.stop and x.timing.clocks]
    return (
        words + pieces.words[own[0].first : own[0].last] if own and pieces.timing.leads else words
    )


def _is_short(words: list[Word]) -> bool:
    return len(words) <= 5 and not has("<not_in_a_note>", keys(words))


def _as_a_note(spoken: list[Word], words: list[Word], pieces: Pieces, is_asked: bool) -> str | None:
    """The message of "eggs, 12 minutes", or of "I have a meeting at 3, remind me"."""
    if is_asked and not pieces.conditions and is_all("<occasion>", keys(words)):
        return message.sentence(spoken)
    timing = pieces.timing
    is_exact = timing.clocks or timing.wait or timing.length or timing.every or timing.interval
    is_a_deed = words[0].key in word_set("verbs")
    is_a_note = is_a_deed or ((is_asked or is_exact) and not pieces.conditions)
    return message.sentence(spoken) if _is_short(words) and is_a_note else None


def _usual_words(pieces: Pieces) -> str:
    """What an alarm or a timer says when it is given no words."""
    if has("wake|up", pieces.frame) and all(x.act is Act.SLEEPS for x in pieces.conditions):
        return "Time to wake up."
    if has("timer", pieces.frame):
        return "Time is up."
    return ALARM if has("alarm", pieces.frame) and not pieces.conditions else ""


def _times_agree(pieces: Pieces) -> bool:
    """Whether the times are all the reminder's own, and not also an occasion's."""
    timings = [phrase.timing for phrase in pieces.phrases]
    if any(phrase.kind in ("past", "same_day") for phrase in pieces.phrases):
        return False
    days = {x.days for x in timings if x.days and x.days[0].weeks is None}
    clocks = [x for x in timings if x.clocks]
    spans = [x for x in timings if x.wait or x.length]
    if len(days) > 1 or (clocks and not _clocks_agree(clocks, pieces)):
        return False
    if spans and not pieces.timing.interval:
        # A stray length of time, as in "16 days from 2 February".
        return len(spans) == 1 and not (pieces.timing.start or (clocks and not pieces.conditions))
    return len(spans) <= 1


def _clocks_agree(clocks: list[Timing], pieces: Pieces) -> bool:
    is_ahead = any(x.seconds for x in pieces.timing.leads)
    if is_ahead and has("^(<courtesy> )*<frame> at", keys(pieces.words)):
        return False  # "Remind me at 1, an hour before my meeting" is at 1.
    return len(clocks) == 1 or clocks[1].by or bool(pieces.timing.every)


def _left_on(made: Create, pieces: Pieces, names: Names) -> tuple[Condition, ...]:
    """ "Turn off the stove if nobody is there" is only for when the stove is on."""
    if len(made.conditions) != 1:
        return ()
    (given,) = made.conditions
    is_empty = given.lasting and given.negated == (given.act is not Act.LEAVES)
    found = english(
        "(turn|switch) (off )?(<whose> )?@(?P<thing>\\S+)( off)?(?= (<link>|<mark>)|$)"
    ).search(keys(marked(pieces.words, names)))
    if not (found and is_empty and given.act in (Act.MOVES, Act.LEAVES, Act.ARRIVES)):
        return ()
    thing = found["thing"].replace("_", " ")
    runs = any(names.kinds[sensor] != "contact" for sensor in names.things[thing])
    return (Condition(Act.ON, thing, lasting=True),) if runs else ()


def hint_in(text: str) -> Part | None:
    """The half of the day that a sentence's other words suggest for "at 8"."""
    if has("<evening_hints>", text) and not has("<early_hints>|get up", text):
        return "evening"
    if has("<early_hints>|get up", text):
        return "morning"
    return "afternoon" if has("<morning_hints>", text) else None


def _with_its_rhythm(made: Create, pieces: Pieces) -> Create:
    """Mark what is daily although it does not say so: a check, a regimen, a carer's rule."""
    timing, whole = made.timing, keys(pieces.words)
    is_theirs = has(_FOR_THE_RESIDENT, whole) or _is_about_the_resident(made)
    is_a_check = _is_a_check(made, whole)
    is_a_regimen = has("<medicine>", whole) and (len(timing.clocks) > 1 or is_theirs)
    has_several = len(timing.parts) > 1 or (len(timing.clocks) > 1 and not made.asked)
    is_daily = ((is_a_regimen and bool(timing.clocks)) or has_several) and not timing.days
    is_an_alarm = has("alarm", pieces.frame) and bool(timing.days)
    return replace(
        made,
        standing=made.standing
        or is_a_check
        or (pieces.frame == "say" and bool(made.conditions) and not timing.days),
        habit=is_daily
        or (is_theirs and (bool(made.conditions) or max(len(timing.days), len(timing.clocks)) > 1)),
        asked=made.asked or bool(timing.leads),
        hint="morning"
        if is_an_alarm and made.say == ALARM
        else hint_in(f"{pieces.frame} {made.say.lower().rstrip('.')}"),
    )


def _is_a_check(made: Create, whole: str) -> bool:
    """Whether it checks on the house, as "if the door is open at ten, tell me to shut it" does."""
    watched = [x.subject for x in made.conditions if x.link is Link.IF and x.lasting and x.subject]
    is_about_it = any(has(f"it|{re.escape(x)}", keys(split(made.say))) for x in watched)
    begins_with_if = has("^(<courtesy> )*if", whole)
    return (is_about_it or begins_with_if) and bool(made.conditions) and not made.timing.days


def _is_about_the_resident(made: Create) -> bool:
    return any(
        has("<resident>|he|she", x.words.lower().replace("'", " '")) for x in made.conditions
    )


def _with_its_hearers(made: Create, pieces: Pieces) -> Create:
    """ "Let me know if Mum …" is a carer speaking. "Remind Mum, and tell the carer" tells both."""
    if not made.to and _is_about_the_resident(made) and has("<watching>", pieces.frame):
        is_for_both = has(_FOR_THE_RESIDENT, pieces.frame)
        return replace(made, to="me", also_resident=is_for_both)
    is_for_both = bool(made.to and pieces.frames) and made.to != "phone"
    return replace(made, also_resident=is_for_both)
