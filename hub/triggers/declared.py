"""The rules that home.toml declares, and that have no file.

They are in the book like any other rule. Each has a `title`, by which people are shown it, and a
name that begins with one of `DECLARED_PREFIXES` in hub/home/rule_files.py.
"""

from hub.home.model import Home
from hub.triggers.alarms import alarm_rules
from hub.triggers.book import Rule
from hub.triggers.empty_house import empty_house_rules
from hub.triggers.watch import watch_rules


def declared_rules(home: Home) -> list[Rule]:
    """Build the rules that this home's settings call for."""
    return [*alarm_rules(home), *watch_rules(home), *empty_house_rules(home)]


def declared_rule(name: str, home: Home) -> Rule | None:
    """The declared rule of this name, or None if the home has no such rule."""
    return next((rule for rule in declared_rules(home) if rule.name == name), None)
