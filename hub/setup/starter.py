"""The starter home: a commented home.toml, and the rules that come with nudgehub."""

import json
from collections.abc import Iterator
from importlib.resources import files

from hub.core.rule_tests import read_test
from hub.home.folder import Folder, bundled
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.rule_files import rule_file_names, rule_name
from hub.home.settings import machine_zone
from hub.language import Wording
from hub.store import rule_writer
from hub.store.rulebook import RuleTexts, from_texts, read_rule_texts
from hub.triggers.book import Rule


def proposed_settings() -> dict[str, str]:
    return {"timezone": str(machine_zone()), "language": "en", "quiet_hours": "22:00-07:00"}


def starter_text(**answers: str) -> str:
    """The commented starter home.toml. `answers` may give timezone, language and quiet_hours."""
    text = files("hub.setup").joinpath("starter_home.toml").read_text(encoding="utf-8")
    for name, value in (proposed_settings() | answers).items():
        text = text.replace(f'"<{name}>"', json.dumps(value))
    return text


def write_home(folder: Folder, **answers: str) -> None:
    """Write the starter home.toml, and make the folder for rules."""
    folder.write_settings(starter_text(**answers))
    folder.rules.mkdir(exist_ok=True)


def rule_if_it_fits(name: str, texts: RuleTexts, home: Home) -> Rule | None:
    """A rule, if the home has all that it names. Only its tests show that of a Python trigger."""
    rule, _ = from_texts(name, texts, home)
    try:
        for test in rule.test if rule and rule.trigger else ():
            read_test(test, home)
    except Mistake:
        return None
    return rule


def starters_that_fit(home: Home) -> Iterator[Rule]:
    """The starter rules that this home has the sensors for."""
    source = bundled("rules")
    for path in sorted(source.glob("*.toml")):
        if rule := rule_if_it_fits(path.stem, read_rule_texts(source, path.name), home):
            yield rule


def starter_rules(folder: Folder, home: Home) -> list[Rule]:
    """Copy the starter rules that fit this home and that it lacks. Returns those."""
    present = set(map(rule_name, rule_file_names(folder)))
    lacking = [rule for rule in starters_that_fit(home) if rule.name not in present]
    for rule in lacking:
        copy_starter(folder, rule, home)
    return lacking


def copy_starter(folder: Folder, rule: Rule, home: Home) -> None:
    """Put one starter rule into a home's rules, with its Python trigger if it has one."""
    for name in filter(None, (rule.trigger, rule.file)):
        rule_writer.create(folder, name, (bundled("rules") / name).read_text(encoding="utf-8"))
    if rule.medicine:  # Its name is spoken, and a file has room for only one.
        in_own_language = {"medicine": Wording(home)("starter.medicine")}
        rule_writer.change(folder, rule.name, in_own_language, home.language)
