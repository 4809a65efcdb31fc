"""Asks for what a sentence left out: when a dose was taken, or what a new amount is.

The sentence waits in `Memory.said`. A reply makes it whole, and it is then read like any other.
"""

from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.memory import Memory, Outcome
from hub.authoring.medicines.reader import read
from hub.authoring.medicines.request import Request
from hub.authoring.medicines.tokens import completed, is_such
from hub.authoring.medicines.when_words import names_another_day
from hub.authoring.reading.vocabulary import is_japanese
from hub.authoring.turn import Turn
from hub.messages.commands import Answer


def ask(said: str, rules: tuple[str, ...], facts: Facts) -> Outcome:
    """The question about a sentence that is for these medicines."""
    turn = facts.turn
    if not all(name in turn.rules for name in rules):
        return Answer("refused", turn.wording("reply.gone")), Memory(undo=())
    if _lacks_an_amount(said, turn):
        steps = turn.joined(*turn.describer.steps(turn.rules[rules[0]]))
        question = facts.words("what_amount", steps=steps)
    else:
        question = facts.words("when_taken", names=[facts.name(name) for name in rules])
    return Answer("ask", question), Memory(about=rules, said=said)


def made_whole(reply: str, memory: Memory, turn: Turn) -> str:
    """The waiting sentence with a reply in it. Empty if the words do not answer the question."""
    if not memory.said or memory.options or not all(name in turn.rules for name in memory.about):
        return ""
    if _lacks_an_amount(memory.said, turn):
        sentence = completed("amount", reply, said=memory.said)
        request = _read(sentence, turn)
        return sentence if request and request.kind == "amount" else ""
    names = (Facts(turn).name(name) for name in memory.about)
    sentence = completed("took", reply, names=("と" if is_japanese(reply) else " and ").join(names))
    request = _read(sentence, turn)
    if not (request and request.kind == "took"):
        return ""
    if not (request.has_a_time or is_such("just_now", reply)):
        return ""
    # A bare "at 6pm" would put yesterday's dose down as today's.
    lacks_its_day = names_another_day(memory.said) and not request.which.day
    return "" if lacks_its_day and request.at else sentence


def _lacks_an_amount(said: str, turn: Turn) -> bool:
    request = _read(said, turn)
    return request is not None and request.kind == "amount_unsaid"


def _read(text: str, turn: Turn) -> Request | None:
    medicines = [rule for rule in turn.rules.values() if rule.medicine]
    return read(text, medicines, turn.local, turn.home.resident or "")
