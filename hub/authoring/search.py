"""Finds the rule that someone means by a few of its words."""

from hub.authoring.things import names_in, spoken
from hub.authoring.tokens import split
from hub.authoring.wording import table, word_set
from hub.home.model import Home
from hub.triggers.book import Rule


def matching_rules(text: str, rules: dict[str, Rule], home: Home) -> list[Rule]:
    """The rules that share most words with the text."""
    name = "_".join(word for word in split(text) if word not in ("the", "my", "reminder", "rule"))
    if exact := rules.get(text) or rules.get(name):
        return [exact]
    wanted = _stems(text)
    words = split(text)
    for called, thing in names_in(home)["thing"].items():
        if any(tuple(words[at : at + len(called)]) == called for at in range(len(words))):
            wanted |= _stems(" ".join(thing["sensors"]))  # "The cooker" finds a rule on the stove.
    scores = {}
    for rule in rules.values():
        said = " ".join(line for lines in rule.say.values() for line in lines)
        scores[rule.name] = len(wanted & _stems(f"{rule.name} {said} {rule.sentence}"))
        scores[rule.name] += len(wanted & _stems(rule.name))
    best = max(scores.values(), default=0)
    return [rules[name] for name, score in scores.items() if best and score == best]


def _stems(text: str) -> set[str]:
    same = table("words")["same_thing"]
    words = [word for word in split(spoken(text)) if word.isalpha()]
    stems = (word.removesuffix("s") for word in words if word not in word_set("not_in_searches"))
    return {same.get(stem, stem) for stem in stems}
