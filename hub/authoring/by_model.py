"""The one way in for a model's reading: small or large, it passes the same check."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from hub.authoring import gate
from hub.authoring.coverage import Doubt, doubt_about
from hub.authoring.intent import Create, Timing
from hub.authoring.model.meaning import Meaning, Reworded, Verdict, parse_meaning
from hub.authoring.model.prompt import KIND_WORDS, TURN_BREAK, USUAL_THINGS, prompt_for
from hub.authoring.model.small import SMALL_READER
from hub.authoring.planning.planner import plan
from hub.authoring.planning.question import Question
from hub.authoring.reading.conditions import marked
from hub.authoring.reading.names import names_in, spoken
from hub.authoring.reading.times import time_phrases, total
from hub.authoring.reading.vocabulary import has, table, word_set
from hub.authoring.reading.words import Word, keys, shown, split, tidy
from hub.authoring.turn import Turn
from hub.home.problems import Mistake
from hub.triggers.syntax import MONTHS

# Shares of the probability of all the model's meanings together.
LEAST_SHARE = 0.05  # Below this, a meaning is not offered, even if it alone passes the check.
STRANGE_WORD = 0.3  # What each word that the request has not does to the odds of a message.
RIVAL_SHARE = 0.4  # With this much, a second meaning is offered beside the first.


@dataclass(frozen=True)
class Reading:
    """Reminders as a model read them. With a `doubt`, they are to be asked about, not offered."""

    drafts: tuple[Create, ...]
    doubt: Doubt | None = None
    rival: tuple[Create, ...] = ()  # Another reading that is nearly as likely.


Outcome = Reading | Verdict | Reworded


def doubt_of(drafts: Sequence[Create], turns: Sequence[str], turn: Turn) -> Doubt | None:
    """What the one check finds, for drafts that were made of a request and its later turns."""
    return doubt_about(
        turns[-1], drafts, names_in(turn.home), turn.local.date(), " . ".join(turns[:-1])
    )


def _unusual_things(request: str, turn: Turn) -> dict[str, str]:
    """The things in a request that are this home's own, each with the word for its kind."""
    names, found = names_in(turn.home), {}
    usual = {sensor for name in USUAL_THINGS for sensor in names.things.get(spoken(name), ())}
    text = f" {' '.join(re.findall('[a-z0-9]+', request.lower()))} "
    for name in sorted(names.things, key=len, reverse=True):
        sensors = names.things[name]
        if sensors and f" {name} " in text:
            text = text.replace(f" {name} ", " ")
            is_an_alias = any(
                name in map(spoken, getattr(turn.home.sensors.get(x), "aliases", ()))
                for x in sensors
            )
            if is_an_alias or usual.isdisjoint(sensors):
                found[name] = KIND_WORDS.get(names.kinds[sensors[0]], "runs")
    return found


def _put_plainly(request: str, turn: Turn) -> str:
    """A request in small letters, with dates and short forms spelt out and the usual names."""
    names, spellings = names_in(turn.home), table("lexicon")["spellings"]

    def plain(word: Word) -> str:
        sensors = names.things.get(spoken(word.key[1:]), ()) if word.key[0] == "@" else ()
        if word.key[0] == "#" or (
            len(sensors) == 1 and sensors[0] in USUAL_THINGS and word.key != "@door"
        ):
            return spoken(sensors[0] if sensors else word.key[1:])
        if found := re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)", word.key):
            return f"{int(found[3])} {MONTHS[int(found[2]) - 1]} {found[1]}"
        written = word.shown.lower()
        is_short = "'" not in written and len(spellings.get(written, "")) > len(written)
        return str(spellings[written]) if is_short else written

    words = marked(split(request), names)
    return shown(replace(word, shown=plain(word)) for word in words)


def _on_its_day(draft: Create, unused: str) -> Create:
    """A meaning gives no date to a watch, so the unused day of "tomorrow when I wake" is added."""
    days = total(time_phrases(split(unused))).days
    is_one_watch = draft.written and draft.once and not draft.timing
    return replace(draft, timing=Timing(days=days)) if is_one_watch else draft


def _gathered(lines: list[tuple[str, float]], request: str) -> list[tuple[Meaning, float]]:
    """Meanings with their shares, the likeliest first. Those that differ only in words are one.

    Of those, the one is kept whose words are most the request's own.
    """
    heard = set(keys(split(request)).split()) | word_set("function_words") | word_set("verbs")
    kinds: dict[str, list[tuple[float, Meaning]]] = {}
    shares: dict[str, float] = defaultdict(float)
    whole = sum(odds for _, odds in lines) or 1
    for line, odds in lines:
        try:
            meaning = parse_meaning(line)
        except Mistake:
            continue
        if line.startswith("means delete") and not has("<unwanted>", keys(split(request))):
            continue
        says = [x.say for x in meaning] if isinstance(meaning, tuple) else []
        strange = [x for x in split(" ".join(says)) if x.key.isalpha() and x.key not in heard]
        kind = re.sub(r"say [^|]*", "say ", line)
        kinds.setdefault(kind, []).append((odds * STRANGE_WORD ** len(strange), meaning))
        shares[kind] += odds / whole
    ranked = sorted(shares.items(), key=itemgetter(1), reverse=True)
    return [(max(kinds[kind], key=itemgetter(0))[1], share) for kind, share in ranked]


def by_the_small_model(turns: Sequence[str], turn: Turn) -> Outcome | None:
    """What a request and its later turns mean. None if there is no model, or it wrote nonsense."""
    request = TURN_BREAK.join(map(tidy, turns))
    request = request.lower() if request.isupper() else request
    # It is asked in two wordings, since it seldom makes the same slip in both.
    wordings = dict.fromkeys([request, TURN_BREAK.join(_put_plainly(x, turn) for x in turns)])
    prompts = [prompt_for(text, _unusual_things(text, turn)) for text in wordings]
    meanings = _gathered(SMALL_READER.meanings(prompts, turn.folder.state), request)
    if not meanings or meanings[0][1] < LEAST_SHARE:
        return None
    best = meanings[0][0]
    if not isinstance(best, tuple):
        return best
    doubt = doubt_of(best, turns, turn)
    if doubt and doubt.kind == "unused":
        best = tuple(_on_its_day(draft, doubt.words) for draft in best)
        doubt = doubt_of(best, turns, turn)
    sound = [] if doubt else [(best, meanings[0][1])]
    sound += [
        (other, share)
        for other, share in meanings[1:]
        if isinstance(other, tuple) and share >= LEAST_SHARE and not doubt_of(other, turns, turn)
    ]
    if not sound:
        return Reading(best, doubt)
    rivals = [meaning for meaning, share in sound[1:] if share >= RIVAL_SHARE]
    return Reading(sound[0][0], None, rivals[0] if rivals else ())


def by_the_configured_model(turns: Sequence[str], turn: Turn, allow_code: bool) -> Outcome:
    """The same from home.toml's [model]. Raises Unusable, or Mistake if it cannot be asked."""
    from hub.authoring.model.configured import meaning_of

    def vet(meaning: Meaning) -> None:
        if not isinstance(meaning, tuple):
            return
        is_code = bool(meaning[0].source)  # Its numbers cannot be compared. It is shown in full.
        if not is_code and (doubt := doubt_of(meaning, turns, turn)):
            fault = "it leaves out" if doubt.kind == "unused" else "the request does not say"
            raise Mistake(f'{fault} "{doubt.words}".')
        for draft in meaning:
            try:
                made = plan(draft, turn.home, turn.local, turn.wording)
            except Question:
                continue  # It is for the person to answer.
            gate.preview(gate.admit(gate.offer_of(made), turn.home), turn)

    meaning = meaning_of(TURN_BREAK.join(turns), turn.home, turn.local, vet, allow_code)
    return Reading(meaning) if isinstance(meaning, tuple) else meaning
