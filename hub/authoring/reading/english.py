"""One English turn as Intents."""

import re
from dataclasses import replace

from hub.authoring.intent import Act, Change, Create, Expecting, Help, Reply, Respond, Understood
from hub.authoring.reading import message, tagger
from hub.authoring.reading.commands import command_in
from hub.authoring.reading.conditions import conditions_in, things_in
from hub.authoring.reading.mending import mended
from hub.authoring.reading.names import Names
from hub.authoring.reading.repairs import put_plainly
from hub.authoring.reading.requests import creates_in
from hub.authoring.reading.spans import Sentence
from hub.authoring.reading.terms import lifted
from hub.authoring.reading.times import time_phrases, total
from hub.authoring.reading.vocabulary import english, has, is_all, word_set
from hub.authoring.reading.words import find, keys, shown, split, tidy

_QUOTED = re.compile(r'(?i)\b(?:say|says|saying|announce|read|(?:tell|remind) \w+),?:? "(.+)"')
_NAMED = re.compile(
    r"\b(?:[Rr]emind|[Pp]rompt|[Nn]udge|[Tt]ell) ([A-Z][a-z]+)\b(?= (?:to|at|every))"
)
_SPOKEN_OF = re.compile(
    r"\b(?:[Ww]hen(?:ever)?|[Ii]f|[Oo]nce) "
    r"([A-Z][a-z]+|my (?:wife|husband|brother|sister|aunt|uncle))\b"
    r"(?=.*\b(?:(?:remind|tell|prompt|ask|nudge) (?:him|her)|carer|caregiver|(?:he|she) should)\b)"
)
_PAST = "(?<!have )(?<!has )(?<!'s )(?!left (eye|ear|arm|leg|foot))<past_verbs>|used to|we would"
_PREAMBLE = (
    "^((no|nope|sorry|actually|wait|oops|oh|i mean|i meant|rather|but|well|<mark>"
    "|(make|change|move) (it|that)( to)?) )*"
)


def read_english(text: str, names: Names, expecting: Expecting) -> Understood:
    text, quoted = tidy(text), ""
    if found := _QUOTED.search(text):  # Quoted words are said as they are, and not read.
        quoted = message.closed(found[1])
        named = [x[1:].replace("_", " ") for x in things_in(split(found[1]), names)]
        text = f"{text[: found.start(1) - 1]} check {''.join(named[:1])} {text[found.end() :]}"
    sentence = Sentence.of(_with_resident(text, names))
    if not sentence.words:
        return Understood((Reply.CHATTER,))
    whole = keys(sentence.words)
    command = command_in(sentence.words, text, names, lambda new: _fragment(new, names, quoted))
    answering = expecting is not Expecting.NOTHING
    if command and (not answering or _interrupts(command, whole, expecting)):
        return Understood((command,))
    anew = has("remind (me|us)|reminder|tell me (to|if|when)|let me know", whole)
    adding = has("<adding>", whole) and sentence.phrases and not _fragment(text, names, quoted).say
    if (
        (adding or has("<correcting>", whole))
        and not anew
        and not (quoted and has("<link>|at", whole))
    ):
        new = _fragment(text, names, quoted)
        if len(sentence.words) < 12 and not has(
            "<past_verbs>|<link> .* say|^say .* (<link>|every|at)", whole
        ):
            return Understood((Change("", new),))
    if expecting in (Expecting.TIME, Expecting.LENGTH) and not _is_whole(sentence):
        return Understood((_fragment(text, names, quoted, expecting),))
    words, terms = lifted(sentence.words, names)
    if terms and not has("<frame>", keys(words)) and not message.says_something(words):
        return Understood((Change("", Create(terms=terms)),))
    sentence = Sentence(words, time_phrases(words)) if words != sentence.words else sentence
    request = mended(sentence, tagger.roles_of(sentence), names)
    made = [replace(create, terms=terms) for create in creates_in(request)]
    if terms.action or terms.calendar:
        made = [replace(made[0], asked=True)]
    if quoted:
        made[0] = replace(made[0], say=quoted, asked=True)
    if expecting is Expecting.WORDS and has("^<link>", whole) and not has("<frame>", whole):
        return Understood((_fragment(text, names, quoted, Expecting.TIME),))
    if expecting is Expecting.WORDS and not made[0].say:
        made[0] = replace(made[0], say=_fragment(text, names, quoted).say)
    if not answering and not _is_request(made[0], whole):
        return Understood((Reply.CHATTER,))
    return Understood(tuple(made), tuple(request.aside()))


def _with_resident(text: str, names: Names) -> str:
    """In "remind Ada to …", Ada is who lives here."""
    text = put_plainly(text)
    found = _NAMED.search(text) or _SPOKEN_OF.search(text)
    name = found[1] if found and found[1].lower() not in ("me", *names.people) else names.resident
    return re.sub(rf"\b{re.escape(name)}\b", "Mum", text) if name else text


def _interrupts(command: object, whole: str, expecting: Expecting) -> bool:
    """ "Cancel the gym" is a fair answer to "remind you of what?", and "ten minutes" to "when?"."""
    if isinstance(command, Reply | Help) or (isinstance(command, Change) and not command.target):
        return True
    if is_all("(<examples>|<list>|<senses>|<again>|<clock_now>)( <mark>)*", whole):
        return True
    if isinstance(command, Respond) and has("^i .* (<medicine>|<drugs>)", whole):
        return True
    return has("<the_reminders>|^(did|have) i", whole) and expecting is not Expecting.WORDS


def _is_whole(sentence: Sentence) -> bool:
    return has("remind (me|us) (.+ )?(to|about|that) (?!\\d)\\S+", keys(sentence.words))


def _is_request(made: Create, whole: str) -> bool:
    if has("<for_news>", whole) and not has("remind\\w*", whole):
        return False
    if made.asked:
        return True
    if has("<operating>|<side_talk>", whole):  # A reminder was not asked for.
        return False
    sensed = any(x.act not in (Act.UNKNOWN, Act.PLACE) for x in made.conditions)
    wanted = has("<wanting>", whole)
    limited = any(x.seconds or x.limit is not None for x in made.conditions) or made.conditions[1:]
    if sensed and limited and not has("(?<!is )(?<!'s )(?<!been )<past_verbs>|usually", whole):
        return True
    if (
        (has("<appeal>", whole) and (not made.timing.clocks or has("remember|forget", whole)))
        or is_all("<length>", whole)
        or (made.say and is_all("<verbs>( \\w+){1,6}( \\.)?", whole))
    ):
        return True
    timed = bool(made.timing or made.occasion)
    wanted = wanted or has("takes? <length>|<length> .*<just_begun>", whole)
    if sensed and (has("<norm>", whole) or made.to or len(whole.split()) < 6):
        return True
    if made.say and not timed and (made.habit or len(whole.split()) < 3):
        return True  # It will be asked when, so nothing is saved on this guess alone.
    if not has(_PAST, whole) or has("<lament>", whole):
        open_ended = not (made.timing.clocks or made.occasion.clocks or made.timing.wait or sensed)
        if has("<lament>", whole) and (open_ended or (sensed and not has(_PAST, whole))):
            return True
        noted = has("<things_named>", whole) and not has("<small_talk>|weather|what an?", whole)
        if made.say and open_ended and noted and not has(_PAST, whole):
            return True
        if not made.say and (sensed or (timed and len(whole.split()) < 6)):
            return True
    if has("(my|the|our) (\\w+ ){1,2}(always|usually|often)", whole) and not wanted:
        return False
    dated = [x for x in re.split("[.?!] ", whole) if time_phrases(split(x))] or [whole]
    past = len(english(_PAST).findall(" ".join(dated)))
    if has("^you (?!put|got|had)<past_verbs>", made.say.lower()) and not wanted:
        return False
    if has("(we|they) would|used to", " ".join(dated)) and not wanted:
        return False
    if sensed and has("whenever|every time|if|say", whole):
        past = 0
    excused = 1 if has("due|next|tomorrow|every|daily|in <length>|says|said|told", whole) else 0
    if past > excused and not wanted:
        return False
    return (bool(made.say) and (timed or sensed or wanted)) or (sensed and (timed or wanted))


def _fragment(
    text: str, names: Names, quoted: str = "", expecting: Expecting = Expecting.NOTHING
) -> Create:
    """An answer or a correction, in which every time counts and nothing is chatter."""
    words = split(text)
    start = english(f"{_PREAMBLE}\\S+").match(keys(words))
    words = words[start[0].count(" ") if start else 0 :]
    if found := next(find("^((so|to|and|it|that|have|just|should) )*(say|says|read)", words), None):
        rest = words[found[1] :]
        if not is_all("(at |about )?(<clock>|<length>)( .*)?", keys(rest)):
            asked_for = [] if expecting is Expecting.NOTHING else time_phrases(rest)[-1:]
            rest = rest[: asked_for[0].first] if asked_for else rest
            say = quoted or message.closed(shown(message.trimmed(rest)))
            return Create(say=say, timing=total(asked_for))
    left, terms = lifted(words, names)
    words = left if terms else words
    sentence = Sentence.of(shown(words), bare_numbers=expecting is not Expecting.LENGTH)
    words, whole = sentence.words, keys(sentence.words)
    if is_all("(in the )?(am|pm)( <mark>)*", whole):
        return _fragment("morning" if has("am", whole) else "evening", names)
    if expecting is Expecting.LENGTH and is_all("(<about> )*\\d+<or_so>( <mark>)*", whole):
        return _fragment(f"{english('[0-9]+').findall(whole)[0]} minutes", names)
    phrases = sentence.phrases
    if expecting is Expecting.NOTHING and has("<verbs>", words[0].key if words else ""):
        phrases = Sentence.of(shown(words)).phrases  # "Take 2" is no time.
    timed = {at for p in phrases for at in range(p.first, p.last)}
    lengths = {
        at for p in phrases if p.timing.length or p.timing.wait for at in range(p.first, p.last)
    }
    clause = [word for at, word in enumerate(words) if at not in timed - lengths]
    extras = "<urgent>|<unimportant>|<once>|every time|instead|<tells_other>|<frame>|<nag>|<adding>"
    for first, last, _ in reversed(list(find(extras, clause))):
        del clause[first:last]
    linked = has("<link>|(with|at) (my |his |her )?<meal_word>|@\\S+", keys(clause))
    found_conditions = conditions_in(clause, names, things_in(words, names) or ["@it"])
    known = [x for x in found_conditions if x.act not in (Act.UNKNOWN, Act.ANSWERS)]
    conditions = known if known or not linked else found_conditions
    if conditions and not linked and (expecting is Expecting.NOTHING or total(phrases).clocks):
        conditions = []
    rest = [word for word in clause if words.index(word) not in timed]
    worded = not conditions and message.says_something(rest)
    if worded and expecting is not Expecting.NOTHING:
        worded = not phrases or rest[0].key in word_set("verbs") - {
            "say",
            "make",
            "do",
            "let",
            "try",
        }
    other = english("<tells_other>").search(whole)
    if other and is_all("(call|ring|phone) <relative>( <mark>)*", whole):  # It is the deed.
        return Create(say=message.sentence(words))
    timing = total([p for p in phrases if not (conditions and p.first in lengths)])
    return Create(
        say=message.sentence(rest) if worded else "",
        timing=timing,
        conditions=tuple(conditions),
        terms=terms,
        to=english("<other>").findall(other[0])[0] if other else "",
        priority="low" if has("<unimportant>", whole) else "high" if has("<urgent>", whole) else "",
        nag=has("<nag>", whole),
        adds=has("<adding>", keys(split(text))),
        once=has("<once>", whole),
        standing=has("<standing>", whole),
    )
