"""A new or changed reminder, from its first draft through questions and the offer to the save."""

from dataclasses import replace
from datetime import date
from math import inf

from hub.authoring import gate, manage
from hub.authoring import intent as i
from hub.authoring.changes import changed
from hub.authoring.coverage import Doubt
from hub.authoring.drafts import amended, beside, chosen_day, with_thing
from hub.authoring.exchange import Exchange
from hub.authoring.medicines import offering, reminder_gate, twins
from hub.authoring.planning.diary import with_event
from hub.authoring.planning.planner import plan
from hub.authoring.planning.question import Gap, Question
from hub.authoring.reading.times import time_phrases
from hub.authoring.reading.vocabulary import has
from hub.authoring.reading.words import keys, shown, split
from hub.authoring.search import picked_by_place
from hub.authoring.state import Offer, Option, Stage, Talk
from hub.home.problems import Mistake
from hub.messages.commands import Answer, Command
from hub.reports.agenda import next_firing

Drafts = tuple[i.Create, ...]
OTHER_WORDS = "other_words"  # The catalogue key of "Please say it again in other words".


def advance(exchange: Exchange, drafts: Drafts, doubt: Doubt | None = None) -> Answer:
    """Offer the drafts, or ask about the first that is not yet a rule, or about the doubt."""
    watches = exchange.talk.by_model and any(draft.written for draft in drafts)
    if doubt and doubt.kind != "reworded" and watches:
        # No one answer would mend a sentence about the house that may be wrong in any part.
        reminder_gate.check_unplanned(_words_for(exchange, drafts[0]), exchange.turn.rules.values())
        return ask_for_other_words(exchange, exchange.talk.said, drafts[0])
    if doubt and doubt.kind != "unused":
        drafts = tuple(_without_what_was_made_up(draft, doubt) for draft in drafts)
    exchange.move_to(Stage.ASKING, drafts)
    offers: list[Offer] = []
    for at, draft in enumerate(drafts):
        try:
            offers += _offers_of(exchange, draft)
        except Question as question:
            if question.key == "time_or_event" or exchange.talk.by_model:
                reminder_gate.check_unplanned(
                    _words_for(exchange, draft), exchange.turn.rules.values()
                )
            return _ask(exchange, question, at)
    if doubt and doubt.kind == "unused":
        return _ask(exchange, Question(Gap.UNUSED, "unused", text=doubt.words), len(drafts) - 1)
    return _offer(exchange, offers)


def ask_for_other_words(exchange: Exchange, said: str, draft: i.Create) -> Answer:
    """Give up on a watch. Its words are kept, in case the next turn has only a part of it."""
    exchange.talk = Talk(
        question=OTHER_WORDS, said=said, drafts=(i.Create(draft.say, to=draft.to),)
    )
    return exchange.turn.answer("ask", OTHER_WORDS)


def _without_what_was_made_up(draft: i.Create, doubt: Doubt) -> i.Create:
    """What is left of a draft, so that the planner asks for the rest."""
    if doubt.kind == "reworded":
        return replace(draft, say="")
    return i.Create(say=draft.say, to=draft.to, also_resident=draft.also_resident, asked=True)


def offer_both(exchange: Exchange, first: Drafts, second: Drafts) -> Answer:
    """Ask which of two readings is meant, if both make rules and those differ."""
    turn = exchange.turn
    exchange.move_to(Stage.ASKING, first)
    try:
        offers = [
            [x for draft in each for x in _offers_of(exchange, draft)] for each in (first, second)
        ]
    except Question:
        return advance(exchange, first)
    rules = [[gate.admit(offer, turn.home) for offer in each] for each in offers]
    timed = [[(rule.when, rule.date, rule.to) for rule in each] for each in rules]
    if timed[0] == timed[1]:
        return advance(exchange, first)
    labels = [turn.joined(*map(turn.describer.rule, each)) for each in rules]
    options = (Option("", first), Option("", second))
    exchange.talk = replace(exchange.talk, gap=Gap.WHEN, question="two_readings", options=options)
    return turn.answer("ask", "two_readings", first=labels[0], second=labels[1])


def choose(exchange: Exchange, text: str) -> Answer | None:
    """The answer, if the words pick among the days, sensors or readings that were offered."""
    talk = exchange.talk
    if day := chosen_day(text, talk.days):
        return amend(exchange, i.Create(timing=i.Timing(days=(day,))))
    said = [word for word in keys(split(text)).split() if not has("the|1|please|<mark>", word)]
    named = [
        at
        for at, x in enumerate(talk.options)
        if said and set(said) <= set(keys(split(x.label)).split())
    ]
    places = picked_by_place(text, len(talk.options)) or (named if len(named) == 1 else [])
    if not places:
        return None
    chosen = [draft for at in places for draft in talk.options[at].drafts]
    return advance(exchange, tuple(dict.fromkeys(chosen)))


def _ask(exchange: Exchange, question: Question, at: int) -> Answer:
    turn, drafts, values = exchange.turn, exchange.talk.drafts, question.values
    days = [x for x in values.values() if isinstance(x, date) and question.key == "which_of_days"]
    sensors = values["choices"] if question.gap is Gap.SENSOR else []
    assert isinstance(sensors, list)
    others = [with_thing(drafts[at], str(values["thing"]), name) for name in sensors]
    exchange.talk = replace(
        exchange.talk,
        asked_of=at,
        gap=question.gap,
        question=question.key,
        if_yes=question.offer,
        days=tuple(i.Day(day=x.day, month=x.month, year=x.year) for x in days),
        options=tuple(
            Option(name, (*drafts[:at], other, *drafts[at + 1 :]))
            for name, other in zip(sensors, others, strict=True)
        ),
    )
    reply = turn.words(question.key, senses=turn.senses(), **values)
    if len(drafts) > 1 and (say := drafts[at].say):
        reply = turn.words("about_this", say=say, question=reply)
    return Answer("refused" if question.gap is Gap.IMPOSSIBLE else "ask", reply)


def yes_or_no(exchange: Exchange, reply: i.Reply) -> Answer | None:
    """The answer, if the question about a draft was one that a yes or a no settles."""
    talk = exchange.talk
    match reply:
        case i.Reply.YES if talk.if_yes:
            return advance(exchange, _with_draft(exchange, talk.if_yes))
        case i.Reply.YES if talk.question == "whether":
            exchange.talk = replace(talk, question="when")
            return exchange.turn.answer("ask", "when")
        case i.Reply.NO if talk.question == "whether":
            exchange.talk = Talk()
            return exchange.turn.answer("done", "ok")
        case i.Reply.NO if talk.gap is Gap.UNUSED:
            return advance(exchange, talk.drafts)
    return None


def _with_draft(exchange: Exchange, draft: i.Create) -> tuple[i.Create, ...]:
    drafts, at = exchange.talk.drafts, exchange.talk.asked_of
    return (*drafts[:at], draft, *drafts[at + 1 :])


def amend(exchange: Exchange, new: i.Create, asked: bool = True) -> Answer:
    talk = exchange.talk
    if talk.stage is not Stage.ASKING and len(talk.drafts) > 1:
        exchange.talk = Talk()
        return exchange.turn.answer("refused", "one_at_a_time")
    old = talk.drafts[talk.asked_of]
    if talk.gap is Gap.UNUSED and talk.by_model and new.timing.clocks and new.timing.days:
        # The answer is the whole time, and not one more part of it.
        repeats = any(x.timing.every for x in time_phrases(split(talk.said)))
        old = replace(old, timing=i.Timing(every=old.timing.every if repeats else None))
    if another := beside(old, new):
        if talk.rules:  # The stored one stays as it is.
            exchange.talk = Talk()
            return advance(exchange, (another,))
        return advance(exchange, (*talk.drafts, another))
    gap = talk.gap if asked else None
    draft = amended(old, new, gap or (None if not asked else Gap.UNUSED))
    if draft == old and talk.stage is not Stage.ASKING:
        exchange.move_to(Stage.REVISING, talk.drafts)
        return exchange.turn.answer("ask", "what_to_change")
    return advance(exchange, _with_draft(exchange, draft), _lost_rhythm(talk, draft))


def _lost_rhythm(talk: Talk, draft: i.Create) -> Doubt | None:
    """An answer such as "at sunset" must not make "every evening" into one evening."""
    was_misread = talk.by_model and talk.stage is Stage.ASKING
    if not was_misread or draft.timing.every or draft.conditions or draft.written or draft.once:
        return None
    words = split(talk.said)
    repeating = [x for x in time_phrases(words) if x.timing.every]
    repeating = [x for x in repeating if not has("the weekend", keys(words[x.first : x.last]))]
    return (
        Doubt("unused", shown(words[repeating[0].first : repeating[0].last])) if repeating else None
    )


def _offers_of(exchange: Exchange, draft: i.Create) -> list[Offer]:
    turn, talk = exchange.turn, exchange.talk
    replaces = talk.rules[0] if talk.rules and talk.rules[0] in turn.rules else None
    try:
        if replaces and talk.pending.change:
            offers = changed(turn.rules[replaces], draft, turn)
        else:
            draft = with_event(draft, turn.calendars, turn.now)
            offers = [_offer_of(exchange, draft, replaces)]
            if replaces:
                version = manage.version_of(turn.rules[replaces], turn)
                offers = [replace(offers[0], shown_version=version)]
        due = next_firing(gate.admit(offers[-1], turn.home), turn.home, turn.now)
    except (Mistake, OverflowError):
        raise Question(Gap.IMPOSSIBLE, "unfit") from None
    if due == inf:
        raise Question(Gap.CLOCK, "time_passed")
    return offers


def _offer_of(exchange: Exchange, draft: i.Create, replaces: str | None) -> Offer:
    """The file for a draft: a medicine's, if it is a regular dose."""
    turn = exchange.turn
    made = plan(draft, turn.home, turn.local, turn.wording)
    medicine = offering.keys_of_reminder(made, turn)
    words = _words_for(exchange, draft)
    is_a_dose = medicine is not None or reminder_gate.may_ask_for_a_dose(
        f"{words} {draft.say}", turn.rules.values()
    )
    if exchange.talk.by_model and is_a_dose:
        raise reminder_gate.IsADose(words)  # No time or amount of a dose is taken from a model.
    if medicine is None:
        reminder_gate.check(words, made, turn.rules.values())
        return gate.offer_of(made, replaces)
    offer = offering.offer_of(medicine, turn, is_second=bool(replaces))
    return replace(offer, name=replaces, replaces=True) if replaces else offer


def _words_for(exchange: Exchange, draft: i.Create) -> str:
    """All that was said of the request in hand, or the draft's words if the rest is lost."""
    return ", ".join((exchange.talk.said or draft.say, *exchange.talk.said_since))


def _offer(exchange: Exchange, offers: list[Offer]) -> Answer:
    turn = exchange.turn
    told, doubt = [], ""
    for offer in offers:
        rule = gate.admit(offer, turn.home)
        turn.changes.require_right_to(rule)
        if not offer.replaces:
            doubt = doubt or twins.question_about(rule, turn)
        if rule.medicine:
            told.append(offering.read_back(offer, rule, turn))
            continue
        if offer.replaces:
            told.append(gate.read_back_of_change(rule, turn))
            continue
        source = f"\n\n{offer.source}\n\n" if offer.source else ""
        told += [turn.describer.rule(rule) + source, gate.preview(rule, turn)]
        told += gate.same_medicine([offer], turn)
    exchange.talk = replace(exchange.talk, stage=Stage.OFFERED, offers=tuple(offers))
    replaces_unasked = not exchange.talk.rules and any(offer.replaces for offer in offers)
    if exchange.confirm or replaces_unasked or doubt:
        return Answer("ask", turn.joined(*told, doubt or turn.words("save")), confirm=True)
    saved = save(exchange)
    return replace(saved, reply=turn.joined(*told, saved.reply))


def save(exchange: Exchange) -> Answer:
    turn, talk = exchange.turn, exchange.talk
    rules = [gate.admit(offer, turn.home) for offer in talk.offers]
    for at, rule in enumerate(rules[-len(talk.drafts) :]):  # Not one that is being ended.
        if next_firing(rule, turn.home, turn.now) == inf:
            exchange.talk = replace(talk, stage=Stage.ASKING, offers=())
            return _ask(exchange, Question(Gap.CLOCK, "time_passed"), at)
    names, revisions = [], []
    for offer, rule in zip(talk.offers, rules, strict=True):
        if name := gate.twin(offer, rule, turn.folder):
            turn.command(Command("resume", rule=name))
        else:
            revisions.append(gate.save(offer, turn))
            name = revisions[-1].rule
        names.append(name)
    replaces_unasked = not talk.rules and any(offer.replaces for offer in talk.offers)
    if talk.pending.change or replaces_unasked:
        exchange.talk = Talk(Stage.CHANGED, revisions=tuple(revisions))
    elif len(revisions) == len(names):
        exchange.move_to(Stage.SAVED, talk.drafts)
        exchange.talk = replace(exchange.talk, rules=tuple(names))
    else:
        exchange.talk = Talk()
    return Answer("saved", turn.words("saved" if revisions else "already"), names[0])
