"""The plain grammar of an answer or a correction: "every morning", "no, at 9", "say good night"."""

from dataclasses import replace

from hub.authoring.intent import Create, Expecting
from hub.authoring.reading import message
from hub.authoring.reading.conditions import marked
from hub.authoring.reading.names import Names
from hub.authoring.reading.pieces import Pieces, is_plain_message, pieces_of
from hub.authoring.reading.requests import with_extras
from hub.authoring.reading.vocabulary import english, has, is_all, word_set
from hub.authoring.reading.words import Word, find, keys, shown, split


def reply_in(
    words: list[Word], names: Names, expecting: Expecting = Expecting.NOTHING, quoted: str = ""
) -> Create | None:
    """The part of a reminder that some words give, if the grammar accounts for all of them."""
    adds = has("<adding>", keys(words))
    words = _without_preamble(words)
    if new_words := _new_words(words, quoted):
        return Create(say=new_words)
    if thing := english("((the|my) )?[@#](?P<name>\\S+)( 1)?( <mark>)*").fullmatch(
        keys(marked(words, names))
    ):
        is_the_message = expecting is Expecting.WORDS
        if not is_the_message:
            return Create(subject=thing["name"].replace("_", " "))
    words = _spelt_out(words, expecting)
    starts_with_a_deed = bool(words) and words[0].key in word_set("verbs")
    is_a_time = expecting is Expecting.TIME or (
        expecting is Expecting.NOTHING and not starts_with_a_deed
    )
    pieces = pieces_of(words, names, bare_numbers=is_a_time)
    for run in pieces.runs():
        if is_all("((<adding>|<in_a_reply>|<mark>) ?)+", keys(pieces.words[run.start : run.stop])):
            pieces.take(run.start, run.stop)
    say = _message_of(pieces, expecting)
    dated = [x for x in pieces.phrases if x.timing.days]
    if say is None or (len(dated) > 1 and len(pieces.timing.clocks) > 1):
        return None  # In "Monday at 7 and Tuesday at 8", each time has a day of its own.
    return replace(with_extras(Create(say=say), pieces), adds=adds)


def _without_preamble(words: list[Word]) -> list[Word]:
    start = english("^(<preamble> )*\\S+").match(keys(words))
    return words[start[0].count(" ") :] if start else words


def _new_words(words: list[Word], quoted: str) -> str:
    """The message of "make it say good night", which is kept whatever it holds."""
    found = next(find("^((so|to|and|it|that|have|just|should) )*(say|says|read)", words), None)
    if found is None:
        return ""
    rest = words[found[1] :]
    if is_all("(at |about )?(<clock>|<length>)( .*)?", keys(rest)):
        return ""  # "Say six o'clock"
    return quoted or (message.closed(shown(message.trimmed(rest))) if rest else "")


def _spelt_out(words: list[Word], expecting: Expecting) -> list[Word]:
    """An answer of "pm" is the evening, and "ten" to "after how long?" is ten minutes."""
    text = keys(words)
    if is_all("(in the )?(am|pm)( <mark>)*", text):
        return split("morning" if has("am", text) else "evening")
    if expecting is Expecting.LENGTH and is_all("(<about> )*\\d+<or_so>( <mark>)*", text):
        return split(f"{english('[0-9]+').findall(text)[0]} minutes")
    return words


def _message_of(pieces: Pieces, expecting: Expecting) -> str | None:
    runs = pieces.runs()
    words = [pieces.words[at] for run in runs for at in run]
    if not words:
        return ""
    if len(runs) > 1 or not is_plain_message(words, pieces):
        return None
    is_a_deed = has("^(to )?<verbs>|^about", keys(words))
    is_timed = bool(pieces.timing or pieces.conditions)
    is_a_note = expecting is Expecting.NOTHING and (not is_timed or len(words) <= 2)
    if expecting is Expecting.WORDS or is_a_deed or is_a_note:
        return message.sentence(words) if message.says_something(words) else ""
    return None
