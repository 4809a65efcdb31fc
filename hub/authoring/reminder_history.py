"""What became of ordinary reminders in a span of time, some of which are doses.

A rule with `times` or `early_by` has entries in the record of doses. One that only waits for the
pillbox has none, and is known by its firings alone.
"""

from dataclasses import dataclass
from functools import cached_property

from hub.authoring.reading.names import names_in
from hub.authoring.search import terms_shared
from hub.authoring.spans_of_time import Span, when_said
from hub.authoring.turn import Turn
from hub.home.times import local_time
from hub.messages.doses import DoseEntry
from hub.reports.outcomes import Story, stories_from_history
from hub.store.editions import Editions
from hub.store.history import Past
from hub.triggers.book import PLACEHOLDER, Rule


def is_a_dose(rule: Rule, turn: Turn) -> bool:
    """Whether "my medicine" can mean this rule, whatever its words are."""
    pillboxes = names_in(turn.home).things["pillbox"]
    waits_for_the_box = rule.done_by is not None and rule.done_by.subject in pillboxes
    return bool(rule.medicine or rule.times or rule.early_by or waits_for_the_box)


@dataclass(frozen=True)
class ReminderHistory:
    span: Span
    turn: Turn

    @cached_property
    def entries(self) -> list[DoseEntry]:
        return self.turn.dose_record(self.span.since, self.span.until)

    @cached_property
    def _stories(self) -> list[Story]:
        turn, span = self.turn, self.span
        return list(stories_from_history(turn.folder, turn.home, span.since, span.until))

    @cached_property
    def rules(self) -> list[Rule]:
        """Today's rules, and then as they were those that fired and were removed or reworded."""
        turn = self.turn
        editions = Editions(turn.book, Past(turn.folder))
        former: dict[tuple[str, str], Rule] = {}
        for story in self._stories:
            present = turn.book.rules.get(story.rule)
            is_as_now = present and (present.medicine or not _is_reworded(story, present))
            if is_as_now or (story.rule, story.label) in former:
                continue
            rule = editions.rule_at(story.rule, story.at)
            if rule and turn.may_see(rule.to):
                former[story.rule, story.label] = rule
        return [*turn.rules.values(), *former.values()]

    def stories_of(self, rule: Rule) -> list[Story]:
        return [story for story in self._stories if story.rule == rule.name]

    def was_done(self, rule: Rule) -> bool:
        return any(story.result == "done" for story in self.stories_of(rule))

    def was_of_something_else(self, rule: Rule, asked: str) -> bool:
        """Whether a rule is about what was asked only since it last fired, by being reworded."""
        home, stories = self.turn.home, self.stories_of(rule)
        if not stories or not all(_is_reworded(story, rule) for story in stories):
            return False
        shared_now = terms_shared(asked, self.turn.describer.message(rule), home)
        return all(terms_shared(asked, story.label, home) < shared_now for story in stories)

    def how_it_ended(self, story: Story, rule: Rule) -> str:
        """One firing in a sentence, in the words that its rule had then."""
        turn = self.turn
        key, at = "not_marked", story.at
        if story.result in ("done", "skipped"):
            key = "marked_resolved" if story.way == "sensor" else f"marked_{story.result}"
            if story.way != "sensor" and "carer" in (story.way, turn.actor.role):
                key = f"was_{key}"  # It was not the person who is asking.
            at = story.ended or at
        elif story.claimed:
            key, at = "marked_claimed", story.claimed
        elif story.result in ("missed", "unsaid"):
            key = "could_not_say"
        say = story.label or turn.wording.say(story.text)
        if story.label and not _is_reworded(story, rule):
            say = turn.describer.message(rule)  # The same words, in the language of this turn.
        return turn.words(key, say=say, when=when_said(local_time(at, turn.home.timezone), turn))


def _is_reworded(story: Story, rule: Rule) -> bool:
    labels = (PLACEHOLDER.sub("…", lines[0]) for lines in rule.say.values())
    return bool(story.label) and story.label not in labels
