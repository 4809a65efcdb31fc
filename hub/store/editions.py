"""The home and its rules as they were at a time in the past.

Each start and each edit leaves a checkpoint in the history that holds the text of every file. A
report reads the past through those, so that no later edit or removal can change what it says.
"""

from bisect import bisect_right
from functools import cached_property

from hub.home.model import Home
from hub.home.rule_files import DECLARED_PREFIXES
from hub.home.secret_keys import without_secrets
from hub.home.settings import read_home
from hub.store.history import Past
from hub.store.last_good import Texts
from hub.store.rulebook import rerouted_rule
from hub.triggers.book import Book, Rule
from hub.triggers.declared import declared_rule

SAME_STEP_S = 0.002  # An event's time is rounded, and may fall just before its step's checkpoint.


class Editions:
    """With no `past`, as for a timeline, the book of `today` stands for all times."""

    def __init__(self, today: Book, past: Past | None = None) -> None:
        self._today = today
        self._past = past
        self._texts: dict[int, Texts] = {}  # By the checkpoint's place in `_times`.
        self._homes: dict[str, Home] = {}  # By the text of home.toml.
        self._rules: dict[tuple[object, ...], Rule | None] = {}

    def home_at(self, at: float) -> Home:
        """The home's settings at this wall time."""
        texts = self._texts_of(self._place_of(at))
        return self._home_of(texts) if texts else self._today.home

    def rule_at(self, name: str, at: float) -> Rule | None:
        """The rule of this name as it was at this wall time; None if there was none."""
        place = self._place_of(at)
        if not self._texts_of(place):
            return self._today.rules.get(name) or declared_rule(name, self._today.home)
        # A rule that was added while the hub was off is only in the checkpoint after.
        for texts in map(self._texts_of, (place, place + 1)):
            if texts and name in texts["rules"]:
                key = (name, texts["home"], *texts["rules"][name])
                if key not in self._rules:
                    self._rules[key] = self._rule_of(name, texts)
                return self._rules[key]
            if texts and name.startswith(DECLARED_PREFIXES):
                key = (name, texts["home"])
                if key not in self._rules:
                    self._rules[key] = declared_rule(name, self._home_of(texts))
                if self._rules[key]:
                    return self._rules[key]
        return None

    @cached_property
    def _times(self) -> list[float]:
        return self._past.checkpoint_times() if self._past else []

    @cached_property
    def _stored_home_of_today(self) -> str | None:
        """Today's home.toml as a checkpoint would hold it."""
        text = self._today.texts.get("home")
        return without_secrets(text) if text else None

    def _place_of(self, at: float) -> int:
        """The place in `_times` of the checkpoint that was in force at this wall time."""
        return max(0, bisect_right(self._times, at + SAME_STEP_S) - 1)

    def _texts_of(self, place: int) -> Texts:
        """The files that one checkpoint holds; empty if there is no such checkpoint."""
        if self._past is None or place >= len(self._times):
            return {}
        if place not in self._texts:
            checkpoint = self._past.checkpoint(self._times[place])
            texts = checkpoint.texts if checkpoint else {}
            # Most checkpoints hold the same files, and one copy of those is enough.
            self._texts[place] = next((t for t in self._texts.values() if t == texts), texts)
        return self._texts[place]

    def _rule_of(self, name: str, texts: Texts) -> Rule | None:
        today, home = self._today, self._home_of(texts)
        is_unchanged = texts["rules"][name] == today.texts.get("rules", {}).get(name)
        if is_unchanged and home is today.home and name in today.rules:
            return today.rules[name]
        return rerouted_rule(name, texts["rules"][name], home)

    def _home_of(self, texts: Texts) -> Home:
        text = texts["home"]
        if text == self._stored_home_of_today:
            return self._today.home
        if text not in self._homes:
            self._homes[text], _ = read_home(text)
        return self._homes[text]
