"""Which words of a tagged request the hub will say."""

import re
from itertools import groupby

from hub.authoring.intent import Act, Condition, Link, Timing
from hub.authoring.reading import message
from hub.authoring.reading.spans import Role
from hub.authoring.reading.tagged import Tagged
from hub.authoring.reading.vocabulary import has, is_all
from hub.authoring.reading.words import PUNCTUATION, Word, find, keys

FOR_RESIDENT = (
    "(remind|reminding|suggest|tell|telling|prompt|nudge|ask|get|have|give|let|encourage|warn|wake|sure)"
    " (<resident>|him|her|he|she)|(<resident>|he|she) (\\w+ )?(needs?|has|must|should|takes|forgets"
    "|keeps|is|'s|never)"
)


# Possessive, since many words are in two of these, and each would double the ways to try.
_IDLE = "((<courtesy>|<closing>|<idle>|<small_talk>)( |$))*+"
_LAPSE = "(forget\\w*|never (remembers?|thinks?)) to(?= \\w)"


def words_of(request: Tagged, conditions: tuple[Condition, ...], timing: Timing) -> str:
    whole = keys(request.words)
    theirs = has(f"{FOR_RESIDENT}|(if|when) <resident>", whole) and not has("remind me", whole)

    def worded(role: Role) -> list[tuple[list[Word], str]]:
        found = []
        for run in request.runs(role):
            words = message.trimmed(request.said(run, role))
            if message.says_something(words):
                before = request.words[: request.words.index(words[0])]
                found.append((words, keys(w for w in before[-1:] if w.key not in PUNCTUATION)))
        return found

    deeds, subjects = worded(Role.MESSAGE), worded(Role.SUBJECT)
    if (
        deeds
        and len(deeds[0][0]) < 3
        and has("^(the|a)", keys(deeds[0][0]))
        and deeds[0][1] == "to"
    ):
        deeds = deeds[1:]  # "… would get me to the gate"
    if (
        not deeds
        and has("(wake|rouse) <me>|(get|knock) <me> up|woken", whole)
        and all(x.act is Act.SLEEPS for x in conditions)
    ):
        return "Time to wake up."
    watching = any(x.link is not Link.UNTIL and x.act is not Act.ANSWERS for x in conditions)
    of_things = watching and any(x.subject in request.names.things or x.measure for x in conditions)
    if (
        of_things
        and deeds
        and has("<aux>|keeps?|always", keys(deeds[0][0]))
        and has("<left_so>", keys(deeds[0][0]))
    ):
        deeds = deeds[1:] if Role.CONDITION not in request.roles else deeds
    if has("by \\S+( am| pm)? (\\w+ )?means", whole) and watching:
        return ""  # "No lunch by two means I have forgotten"
    if of_things and deeds:
        first, opener = deeds[0]
        itself = opener == "about" and keys(first[1:]) in {
            x.subject for x in conditions if x.lasting
        }
        deeds = (
            deeds[1:]
            if itself or opener in ("would", "because") or has("^(is|are|was|has)", keys(first))
            else deeds
        )  # Its news says more.
    if deeds and not of_things:
        deeds[0] = _with_antecedent(deeds[0][0], request), deeds[0][1]
    elif not deeds and subjects and (lapse := next(find(_LAPSE, subjects[0][0]), None)):
        deeds, subjects = [(subjects[0][0][lapse[1] :], "to")], subjects  # "I forget to floss"
        subjects = subjects if message.needs_a_subject(deeds[0][0]) and len(deeds[0][0]) > 1 else []
    lacking = not deeds or message.needs_a_subject(deeds[0][0])
    if watching and not deeds and has("<tells_other>", whole):
        return ""  # The carer is told what was seen.
    vague = [x for x in subjects[:1] if has("^they", keys(x[0]))]  # The chatter may say who.
    subjects = [] if vague else subjects
    if lacking and not subjects and not of_things:
        subjects = [x for x in worded(Role.CHATTER) if not is_all(_IDLE, keys(x[0]))]
        clauses = [
            (x, opener if x[0] is words[0] else "")
            for words, opener in subjects
            for x in _clauses(words)
        ]
        subjects = sorted(clauses, key=lambda pair: -_pertinence(pair[0]))[:1]
    subjects += vague
    if (deeds and not message.needs_a_subject(deeds[0][0])) or (
        of_things and (not deeds or not subjects)
    ):
        subjects = []
    chosen = subjects[:1] + deeds[:2]
    if not deeds:
        chosen = subjects[:2]
    while len(chosen) > 1 and sum(len(words) for words, _ in chosen) > message.MOST_WORDS:
        del chosen[-1 if len(chosen) > 2 or not (subjects and deeds) else 0]
    if subjects and not deeds and timing.leads:  # "Your bus leaves at 4:20."
        chosen = [(_with_its_time(words, request), opener) for words, opener in chosen]
    said = [message.sentence(words, opener, theirs) for words, opener in chosen]
    if (
        not said
        and (timing.wait or timing.length or has("timer", whole))
        and has("timer|time|countdown|count|alarm", whole)
    ):
        return "Time is up."
    if not said and timing.clocks and has("alarm", whole) and not has("remind\\w*", whole):
        return "This is your alarm."
    until = [x.subject for x in conditions if x.link is Link.UNTIL and x.subject]
    if not said and until and not watching:
        return f"Remember the {until[0]}."
    return re.sub(r"\s+", " ", " ".join(dict.fromkeys(said)))


def _with_antecedent(deed: list[Word], request: Tagged) -> list[Word]:
    """ "Water them" is "water the violets", if no other things were spoken of."""
    pronoun = next((at for at, x in enumerate(deed[:3]) if at and x.key in ("them", "it")), None)
    if pronoun is None or (deed[pronoun].key == "it" and Role.SUBJECT in request.roles):
        return deed
    before = request.words[: request.words.index(deed[0])]
    timed = {at for p in request.phrases for at in range(p.first, p.last)}
    fitting = {}
    for first, last, _ in find("<things_named>", before):
        ends = (at + 1 for at in range(first + 1, last) if re.search("[^su]s$", before[at].key))
        last, plural = (end, True) if (end := next(ends, 0)) else (last, False)
        is_place = has("on|at|in|to|from|since|with|by|of|is|'s|was", keys(before[:first][-1:]))
        if plural == (deed[pronoun].key == "them") and not (is_place or timed & {first, last - 1}):
            fitting[before[last - 1].key] = [Word("the", "the"), *before[first + 1 : last]]
    if len(fitting) == 1:
        return deed[:pronoun] + fitting.popitem()[1] + deed[pronoun + 1 :]
    return deed


def _clauses(words: list[Word]) -> list[list[Word]]:
    runs = (list(x) for is_mark, x in groupby(words, lambda w: w.key in PUNCTUATION) if not is_mark)
    return [x for x in runs if message.says_something(x) and not is_all(_IDLE, keys(x))]


def _pertinence(clause: list[Word]) -> int:
    """How likely a clause of chatter is to be what the reminder is about."""
    said = keys(clause)
    weights = {
        "<of_note>": 1,
        "^(it|he|she|they|that)": -1,
        "always <past_verbs>|used to": -1,
        "god|bless|you know|i suppose": -2,
    }
    return sum(weight for pattern, weight in weights.items() if has(pattern, said))


def _with_its_time(words: list[Word], request: Tagged) -> list[Word]:
    end = request.words.index(words[-1]) + 1
    for phrase in request.times():
        between, said = request.words[end : phrase.first], request.words[phrase.first : phrase.last]
        joined = phrase.first >= end and is_all("(is|'s|are|on|due)?( on| due)?", keys(between))
        if phrase.kind == "clocks" and joined and said[0].key == "at" and not phrase.timing.days:
            return words + between + said
    return words
