"""The one way in for a rule, whoever read the request: check it, preview it, save it."""

import re
from dataclasses import replace
from datetime import datetime
from itertools import islice
from math import inf

from hub.authoring.directions.drug_names import drugs_in
from hub.authoring.planning.plan import Plan
from hub.authoring.reading.vocabulary import word_set
from hub.authoring.rule_changes import Revision
from hub.authoring.state import Offer
from hub.authoring.turn import Turn
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.rule_files import rule_file_names, rule_name
from hub.home.times import DAY_S
from hub.messages.events import Delivery, Notice
from hub.reports.agenda import Agenda, choices_in, first_saying, is_dated, next_firing
from hub.store import rule_writer
from hub.triggers import syntax as s
from hub.triggers.book import Book, Rule, load_rule

WEEK_S = 7 * DAY_S
NAME_WORDS = 3
MOST_COUNTED = 1000  # Of the times that a changed course has left.


def offer_of(plan: Plan, replaces: str | None = None) -> Offer:
    name = replaces or name_for(plan.say)
    script = {"trigger": f"{name}.py"} if plan.source else {}
    return Offer(name, rule_writer.edited("", plan.keys() | script), bool(replaces), plan.source)


def admit(offer: Offer, home: Home) -> Rule:
    """The rule that the offer's text loads as. Raises Mistake, in the words of `check`."""
    file = f"{offer.name}.{'json' if offer.text.lstrip().startswith('{') else 'toml'}"
    rule, problems = load_rule(offer.name, file, offer.text, home, offer.source)
    if rule is None:
        raise Mistake(" ".join(problem.text for problem in problems if not problem.warning))
    return rule


def name_for(say: str) -> str:
    words = re.findall(r"[^\W_]+", say.lower().replace("'", ""))
    telling = [word for word in words if word not in word_set("not_in_names")] or words
    return (
        "_".join(telling[:NAME_WORDS]).removesuffix("時間です").removesuffix("の")[:40]
        or "reminder"
    )


def read_back_of_change(rule: Rule, turn: Turn) -> str:
    """A stored rule as it is and as it will be, given what it has said and counted so far."""
    old = turn.rules[rule.name]
    at_present = turn.words("instead_of", rule=turn.describer.line(old))
    if not rule.to or next_firing(rule, turn.home, turn.now) is None:
        view = next((x for x in turn.status.view.rules if x.name == rule.name), None)
        if rule.times and old.times and view and view.left is not None:
            rule = replace(rule, times=max(0, rule.times - (old.times - view.left)))
        return turn.joined(at_present, turn.describer.rule(rule), preview(rule, turn))
    from hub.store.recall import saved_state

    book = replace(turn.book, rules=turn.book.rules | {rule.name: rule})
    agenda = Agenda(book, saved_state(turn.folder), turn.now, turn.calendars)
    sayings = (x for x in agenda.sayings([rule], turn.now, inf) if not x.is_open_already)
    coming = list(islice(sayings, MOST_COUNTED if rule.times else 1))
    if not coming:
        return turn.joined(at_present, turn.describer.rule(rule), turn.words("not_due_again"))
    if rule.times and len(coming) < MOST_COUNTED:
        rule = replace(rule, times=len(coming))
    return turn.joined(at_present, turn.describer.rule(rule), _first_time(rule, coming[0].at, turn))


def _first_time(rule: Rule, due: float, turn: Turn) -> str:
    """A sentence on when a rule first speaks, unless its description says so already."""
    at = datetime.fromtimestamp(due, turn.home.timezone)
    if rule.when and any(isinstance(x, s.Season) for x in rule.when.walk()):
        return ""
    if due - turn.now > 300 * DAY_S:
        return turn.words("in_year", year=at.year)
    if all(map(is_dated, choices_in(rule.when))):
        return ""
    return turn.words("next_check" if isinstance(rule.when, s.While) else "next", at=at)


def preview(rule: Rule, turn: Turn) -> str:
    """Its next time, or how often it would have spoken last week. Raises Mistake if it breaks."""
    home, now = turn.home, turn.now
    if (due := next_firing(rule, home, now)) is not None:
        return _first_time(rule, due, turn)
    if rule.when and any(isinstance(x, s.EventTime) for x in rule.when.walk()):
        if saying := first_saying(rule, home, now, turn.calendars):
            return turn.words("next", at=datetime.fromtimestamp(saying.at, home.timezone))
        return turn.words("no_events_yet") if turn.calendars else ""  # The hub has yet to read it.
    from hub.store.history import Past

    first = Past(turn.folder).first_at()
    recorded = first is not None and first < now
    if not recorded and rule.source is None:
        return ""
    from hub.core.replay import replay
    from hub.store.recall import replay_history

    book = Book(
        home, {rule.name: replace(rule, once=False, date=None, start_date=None, end_date=None)}
    )
    if recorded:
        lines = list(replay_history(turn.folder, book, now - WEEK_S, now))
    else:
        lines = list(replay(book, [], now - DAY_S, now))
    for line in lines:
        if isinstance(line, Notice) and line.kind == "rule_broken":
            raise Mistake(turn.wording.say(line.text))
    # The history also replays messages and calls for help, which are deliveries too.
    count = len({x.id for x in lines if isinstance(x, Delivery) and x.rule == rule.name})
    if not (first and recorded):
        return ""
    return turn.words("so_far" if first > now - WEEK_S else "last_week", count=count)


def same_medicine(offers: list[Offer], turn: Turn) -> list[str]:
    """A word about each reminder that a new one might double, as when a prescription changes."""
    new = _medicines_in(" ".join(x.text for x in offers))
    return [
        turn.words("there_is_also", rule=turn.describer.line(rule))
        for rule in (turn.rules.values() if new else ())
        if new & _medicines_in(turn.describer.message(rule))
        and next_firing(rule, turn.home, turn.now) != inf
    ][:2]


def _medicines_in(text: str) -> set[str]:
    named = word_set("drugs") | {"insulin", "antibiotic"}
    return drugs_in(text) | named.intersection(re.findall("[a-z]+", text.lower()))


def twin(offer: Offer, rule: Rule, folder: Folder) -> str | None:
    """The rule that already says just this. One that waits once for the house may have retired."""
    if (
        offer.replaces
        or rule.source
        or (rule.once and not all(map(is_dated, choices_in(rule.when))))
    ):
        return None
    wanted = offer.text.encode()
    for file in rule_file_names(folder):
        path = folder.rules / file
        alike = file.startswith(rule.name) and path.is_file() and path.stat().st_size == len(wanted)
        if alike and path.read_bytes() == wanted:
            return rule_name(file)
    return None


def save(offer: Offer, turn: Turn) -> Revision:
    """Store an offer that was confirmed. Raises Forbidden or Conflict."""
    if offer.replaces:
        path = turn.changes.path_of(offer.name)
        return turn.changes.replace(path, offer.text, offer.shown_version)
    return turn.changes.add(offer.name, offer.text, offer.source)
