"""Talk about being away and about visits. Every change is read back, and waits for a yes.

It comes ahead of the everyday reader, and takes only a sentence that it can account for whole.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from math import ceil

from hub.authoring import away_history, gate
from hub.authoring.away_requests import Request, is_same_visitor, read
from hub.authoring.intent import Intent, Reply
from hub.authoring.state import Offer, Proposal, Stage, Talk
from hub.authoring.turn import Turn
from hub.core.permissions import Act
from hub.home.times import LONGEST_S, duration_text, instant, local_time
from hub.home.until import end_on
from hub.messages.commands import Answer, Command
from hub.messages.phrase import Phrase
from hub.messages.view import NudgeView
from hub.store import rule_writer
from hub.triggers import syntax as s
from hub.triggers import visits
from hub.triggers.book import Rule
from hub.triggers.calendar import day_of
from hub.triggers.empty_house import BACK_HOME
from hub.triggers.events import Diary

MOST_LISTED = 12
Outcome = tuple[Answer, Talk]


def hear(text: str, intent: Intent, turn: Turn, talk: Talk, *, confirm: bool) -> Outcome | None:
    """The answer and the next stage, or None if the words are for another reader."""
    if talk.proposal and intent is Reply.YES:
        return _carry_out(talk.proposal, turn)
    if talk.proposal and intent in (Reply.NO, Reply.CANCEL, Reply.UNDO):
        return turn.answer("done", "kept"), Talk()
    if intent in (Reply.YES, Reply.NO) and talk == _idle(talk):
        return _answer_whether_back(intent is Reply.YES, turn)
    request = read(text, turn.local.date(), turn.home.resident or "")
    match request:
        case None:
            return None
        case Request("is_away"):
            return Answer("done", whether_away(turn)), Talk()
        case Request("list"):
            return Answer("done", _listed(_visits(turn), turn)), Talk()
        case Request("came"):
            return _whether_came(request, turn)
        case Request("why_rang") if not turn.is_resident:
            return Answer("done", away_history.why_rang(request, turn)), Talk()
        case Request("away" | "home"):
            return offer_away(request.kind == "away", _length(request, turn), turn, confirm=confirm)
        case Request("weekly" | "single") if not turn.is_resident:
            return _offer_visit(request, turn, confirm)
        case Request("cancel" | "not_coming"):
            return _offer_to_cancel(request, turn, confirm)
    return None


def _idle(talk: Talk) -> Talk:
    """The same conversation with nothing in hand, so that a "yes" answers none of its questions."""
    return Talk(language=talk.language, last_reply=talk.last_reply, at=talk.at)


def _propose(proposal: Proposal, read_back: str, turn: Turn, confirm: bool) -> Outcome:
    if not confirm:
        return _carry_out(proposal, turn)
    question = turn.joined(read_back, turn.words("shall_i"))
    return Answer("ask", question, confirm=True), Talk(proposal=proposal)


def _carry_out(proposal: Proposal, turn: Turn) -> Outcome:
    if proposal.away is not None:
        seconds = max(1, ceil(proposal.until - turn.now)) if proposal.until else None
        reply = turn.command(Command("flag", flag="away", on=proposal.away, seconds=seconds))
        if not reply.ok:
            return turn.answer("refused", "not_listening"), Talk()
        standing = _standing(proposal.away, proposal.until, turn)
        doses = _doses_named_in(reply.text, turn)
        return Answer("done", turn.joined(standing, *doses, proposal.then)), Talk()
    revisions = [gate.save(offer, turn) for offer in proposal.offers]
    revisions += [turn.changes.remove(x.name, x.shown_version) for x in proposal.removals]
    is_new = any(not offer.replaces for offer in proposal.offers)
    said = turn.wording("visit.saved" if is_new else "visit.cancelled")
    answer = Answer("saved" if is_new else "done", said, revisions[0].rule)
    return answer, Talk(Stage.CHANGED, revisions=tuple(revisions))


def _doses_named_in(reply: object, turn: Turn) -> list[str]:
    """What the core's reply to a return says of the doses that fell in the time away."""
    if not (isinstance(reply, Phrase) and reply.key == "dose.after_return"):
        return []
    dose = reply.values["dose"]
    assert isinstance(dose, Phrase)
    return [*_doses_named_in(reply.values["text"], turn), turn.wording.say(dose)]


# Being away.


def offer_away(on: bool, seconds: int | None, turn: Turn, *, confirm: bool) -> Outcome:
    """Read back what it means that the resident is away, perhaps for `seconds`, or at home."""
    turn.require(Act.SET_FLAG)
    if seconds is not None and not 0 < seconds <= LONGEST_S:
        return Answer("refused", turn.wording("away.out_of_range")), Talk()
    until = turn.now + seconds if seconds else None
    key = "away.offer_until" if until else "away.offer" if on else "away.offer_home"
    return _propose(Proposal(away=on, until=until), _worded(key, until, turn), turn, confirm)


def _length(request: Request, turn: Turn) -> int | None:
    if request.day is None:
        return request.seconds
    return ceil(end_on(request.day, turn.home, turn.now) - turn.now)


def whether_away(turn: Turn) -> str:
    view = turn.status.view
    return _standing(view.away, view.away_until.timestamp() if view.away_until else None, turn)


def _standing(is_away: bool, until: float | None, turn: Turn) -> str:
    return _worded(
        "away.is_until" if until else "away.is" if is_away else "away.is_not", until, turn
    )


def _worded(key: str, until: float | None, turn: Turn) -> str:
    end = until and local_time(until, turn.home.timezone)
    return turn.wording(key, who=resident(turn), until=end)


def resident(turn: Turn) -> str:
    """What a reply calls the resident."""
    return turn.home.resident or turn.wording("away.the_resident")


def question_whether_back(turn: Turn) -> NudgeView | None:
    """The hub's open question whether the resident is back, if it is a carer who speaks."""
    if turn.is_resident or not turn.home.watch:
        return None
    return next((nudge for nudge in turn.status.view.nudges if nudge.rule == BACK_HOME), None)


def _answer_whether_back(is_back: bool, turn: Turn) -> Outcome | None:
    """A carer's bare yes or no, while the hub is asking whether the resident is back."""
    asking = question_whether_back(turn)
    if asking is None:
        return None
    if is_back:
        return offer_away(False, None, turn, confirm=True)  # The yes may be for something else.
    reply = turn.command(Command("skip", id=asking.id))
    return Answer("done" if reply.ok else "refused", turn.wording.say(reply.text)), Talk()


# Visits.


def _visits(turn: Turn) -> list[Rule]:
    """The visits that are still to come."""
    today = turn.local.date()

    def is_past(rule: Rule) -> bool:
        if (rule.date or rule.end_date or date.max) < today:
            return True
        return rule.once and not any(_spans(rule, turn.now - visits.LONGEST_S, today, turn))

    return [rule for rule in turn.book.rules.values() if rule.visitor and not is_past(rule)]


def _spans(rule: Rule, after: float, first_day: date, turn: Turn) -> Iterator[visits.Span]:
    """For each moment of a visit's `when`, its first time after `after` and from `first_day` on."""
    diaries = {name: Diary() for name in turn.home.calendars}
    diaries |= {news.name: Diary(news.occurrences) for news in turn.calendars}
    for start in visits.starts_in(rule.when):
        for span in visits.spans(start, rule.lasts, after, turn.home, diaries):
            if day_of(span.start, turn.home) >= first_day:
                yield span
                break


def _comes_on(rule: Rule, day: date, turn: Turn) -> bool:
    spans = _spans(rule, instant(day, 0, turn.home.timezone) - 1, day, turn)
    return rule.is_within_dates(day) and any(day_of(x.start, turn.home) == day for x in spans)


def _listed(rules: list[Rule], turn: Turn) -> str:
    lines = [turn.describer.line(rule) for rule in rules[:MOST_LISTED]]
    if len(rules) > MOST_LISTED:
        lines.append(turn.wording("visit.more", count=len(rules) - MOST_LISTED))
    sentences = (turn.wording("visit.sentence", text=line) for line in lines)
    return turn.joined(*sentences) or turn.wording("visit.none")


def _whether_came(request: Request, turn: Turn) -> Outcome | None:
    """How a day's visits went. None if the hub has never heard of such a visitor."""
    day, name = request.day or turn.local.date(), request.visitor

    def is_meant(visitor: str | None) -> bool:
        return bool(visitor) and (not name or is_same_visitor(name, str(visitor)))

    notices = [x for x in away_history.visits_on(day, turn) if is_meant(away_history.visitor_of(x))]
    told = [turn.wording.say(notice.text) for notice in notices]
    theirs = [rule for rule in turn.book.rules.values() if is_meant(rule.visitor)]
    for rule in theirs:
        if _comes_on(rule, day, turn) and all(notice.rule != rule.name for notice in notices):
            key = "visit.not_yet" if day == turn.local.date() else "visit.no_record"
            told.append(turn.wording(key, visits=_listed([rule], turn)))
    if not (told or theirs):
        return None
    nothing = turn.wording("visit.none_that_day", day=day, visits=_listed(theirs, turn))
    return Answer("done", turn.joined(*told) or nothing), Talk()


def _offer_visit(request: Request, turn: Turn, confirm: bool) -> Outcome:
    turn.require(Act.MANAGE_PROTECTED_RULE)
    length, day = request.seconds or visits.USUAL_LENGTH_S, request.day
    if day and instant(day, request.start, turn.home.timezone) + length <= turn.now:
        return Answer("refused", turn.wording("visit.has_passed", day=day)), Talk()
    when = s.Schedule(
        s.OnDate(day) if day else s.Weekly(request.weekdays), (s.TimeOfDay(request.start),)
    )
    keys = {"visitor": request.visitor, "when": str(when), "lasts": duration_text(length)}
    offer = Offer(gate.name_for(f"visit {request.visitor}"), rule_writer.edited("", keys))
    rule = gate.admit(offer, turn.home)
    others = [x for x in _visits(turn) if is_same_visitor(request.visitor, str(x.visitor))]
    if any((x.when, x.lasts) == (rule.when, rule.lasts) and not x.not_on for x in others):
        return Answer("done", turn.wording("visit.known", visits=_listed([rule], turn))), Talk()
    also = turn.wording("visit.also", visits=_listed(others, turn)) if others else ""
    return _propose(
        Proposal(offers=(offer,)), turn.joined(turn.describer.rule(rule), also), turn, confirm
    )


def _offer_to_cancel(request: Request, turn: Turn, confirm: bool) -> Outcome | None:
    """Remove a visitor's visits, or take one day out. None if the hub knows of no such visitor."""
    day, name = request.day, request.visitor
    theirs = [x for x in _visits(turn) if not name or is_same_visitor(name, str(x.visitor))]
    if not theirs:
        return None
    turn.require(Act.MANAGE_PROTECTED_RULE)
    meant = [rule for rule in theirs if day is None or _comes_on(rule, day, turn)]
    if not meant:
        told = turn.wording("visit.not_that_day", day=day, visits=_listed(theirs, turn))
        return Answer("refused", told), Talk()
    offers, removals = [], []
    for rule in meant:
        path = turn.changes.path_of(rule.name)
        text = turn.book.texts["rules"][rule.name][1]
        offer = Offer(rule.name, text, replaces=True, shown_version=rule_writer.version_of(path))
        if day is None or (rule.once and isinstance(rule.when, s.Schedule)):
            removals.append(offer)
            continue
        kept = [each for each in rule.not_on if each >= turn.local.date() - timedelta(1)]
        not_on = [each.isoformat() for each in sorted([*kept, day])]
        offers.append(replace(offer, text=rule_writer.edited(text, {"not_on": not_on}, rule.file)))
    key = "visit.offer_not_coming" if day else "visit.offer_cancel"
    read_back = turn.wording(key, day=day, visits=_listed(meant, turn))
    return _propose(
        Proposal(offers=tuple(offers), removals=tuple(removals)), read_back, turn, confirm
    )
