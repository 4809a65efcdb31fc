"""One English turn as Intents, by the plain grammar alone."""

import re

from hub.authoring.intent import Change, Create, Expecting, Help, Intent, Reply, Respond
from hub.authoring.reading import message
from hub.authoring.reading.commands import command_in
from hub.authoring.reading.names import Names
from hub.authoring.reading.replies import reply_in
from hub.authoring.reading.requests import request_in
from hub.authoring.reading.vocabulary import has, is_all
from hub.authoring.reading.words import Word, keys, split, tidy

_QUOTED = re.compile(r'(?i)(\b(?:say|says|saying|announce|read|(?:tell|remind) \w+)),?:? "(.+)"')
_NAMED = re.compile(
    r"\b(?:[Rr]emind|[Pp]rompt|[Nn]udge|[Tt]ell) ([A-Z][a-z]+)\b(?= (?:to|at|every))"
)


def read_english(text: str, names: Names, expecting: Expecting) -> Intent:
    """Reply.UNREAD if the grammar does not account for every word."""
    text = tidy(text)
    found = _QUOTED.search(text)  # Quoted words are said as they are, and not read.
    quoted = message.closed(found[2]) if found else ""
    words = split(_with_resident(_QUOTED.sub(r"\1", text), names))
    if not words:
        return Reply.UNREAD
    whole = keys(words)
    command = command_in(words, text, names, lambda new: reply_in(split(new), names, quoted=quoted))
    is_answering = expecting is not Expecting.NOTHING
    if command and (not is_answering or _interrupts(command, whole, expecting)):
        return command
    is_anew = has("remind (me|us)|reminder|tell me (to|if|when)|let me know", whole)
    if not is_anew and (correction := _correction(words, names, quoted)):
        return correction
    is_whole = has("remind (me|us) (.+ )?(to|about|that) (?!\\d)\\S+|<watching> (if|when)", whole)
    reply = reply_in(words, names, expecting, quoted) if is_answering and not is_whole else None
    return reply or request_in(words, names, quoted) or Reply.UNREAD


def _correction(words: list[Word], names: Names, quoted: str) -> Change | None:
    """ "No, at 9", "also at 8pm" and "at most 3 times" are about the reminder in hand."""
    whole = keys(words)
    if has("<link> .* say|^say .* (<link>|every|at)", whole):
        return None
    new = reply_in(words, names, quoted=quoted)
    if new is None or new == Create():
        return None
    only_adds = not new.say and (new.adds or new == Create(terms=new.terms))
    return Change("", new) if only_adds or has("<correcting>", whole) else None


def _with_resident(text: str, names: Names) -> str:
    """In "remind Ada to …", Ada is who lives here."""
    found = _NAMED.search(text)
    name = found[1] if found and found[1].lower() not in ("me", *names.people) else names.resident
    return re.sub(rf"\b{re.escape(name)}\b", "Mum", text) if name else text


def _interrupts(command: Intent, whole: str, expecting: Expecting) -> bool:
    """ "Cancel the gym" is a fair answer to "remind you of what?", and "ten minutes" to "when?"."""
    if isinstance(command, Reply | Help) or (isinstance(command, Change) and not command.target):
        return True
    if is_all("(<examples>|<list>|<senses>|<again>|<clock_now>)( <mark>)*", whole):
        return True
    if isinstance(command, Respond) and has("^i .* (<medicine>|<drugs>)", whole):
        return True
    return has("<the_reminders>|^(did|have) i", whole) and expecting is not Expecting.WORDS
