"""The names by which people call a stored medicine: "warfarin", "the eye drops", "her insulin"."""

import re
from collections import defaultdict
from collections.abc import Iterable

from hub.authoring.directions.drug_names import other_names
from hub.authoring.medicines.tokens import (
    Language,
    expanded,
    is_such,
)
from hub.authoring.reading.vocabulary import is_japanese
from hub.authoring.reading.words import tidy
from hub.triggers.book import Rule
from hub.triggers.medicine import amounts_of


def medicine_named_in(text: str, medicines: Iterable[Rule]) -> str | None:
    """The rule of the first of these medicines that a text names."""
    return next(iter(medicines_named_in(text, medicines)), None)


def medicines_named_in(text: str, medicines: Iterable[Rule]) -> list[str]:
    """The rules that the first name of a medicine in a text fits."""
    language = Language("ja" if is_japanese(text) else "en")
    names = names_of(medicines, language)
    _, tokens = language.tokenise(language.normalise(text), names, "")
    return next((names[token.words] for token in tokens if token.name == "MED"), [])


def class_named_in(text: str) -> str:
    """A text's word for a class of medicine, such as "antibiotic", or nothing."""
    language = Language("ja" if is_japanese(text) else "en")
    _, tokens = language.tokenise(language.normalise(text), (), "")
    return next((token.words for token in tokens if token.name == "CLASS"), "")


def short_name(rule: Rule) -> str:
    """A medicine's name without its strength, as people say it: "warfarin"."""
    name = tidy(rule.medicine.name if rule.medicine else rule.name).lower()
    name = re.sub("^(your|my|the) ", "", name)
    return re.sub(r"(?<![a-z])\d.*", "", name).strip() or name


def names_of(medicines: Iterable[Rule], language: Language) -> dict[str, list[str]]:
    """Each way of naming a medicine, with the rules that it fits.

    "Latanoprost eye drops 50 mcg" is also "latanoprost", and "eye drops".
    """
    names: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)  # Brands and translations, which give way.
    for rule in medicines:
        assert rule.medicine
        whole = language.normalise(rule.medicine.name)
        bare = short_name(rule)
        words = re.findall(r"[^\W_][\w-]*", bare)[:6]
        runs = [words[a:b] for b in range(len(words) + 1) for a in range(b)]
        found = {language.normalise(" ".join(run)) for run in runs}
        found |= {*re.findall("[ァ-ヿ]{3,}", bare), rule.name.lower().replace("_", " ")}
        for name in other_names(rule.medicine.name):
            others[name].append(rule.name)
        kept = {name for name in found if _tells_apart(name, language)}
        for name in filter(None, kept | {whole, re.sub(r"(?<=\d) ", "", whole)}):
            names[name].append(rule.name)
        for name in _classes_of(rule, language):
            if rule.name not in names[name]:
                names[name].append(rule.name)
    return others | names


def _classes_of(rule: Rule, language: Language) -> list[str]:
    """Such words as "insulin" for Humulin, where its name or its amount shows that."""
    medicine = rule.medicine
    assert medicine
    labels = [language.normalise(f"{medicine.name} {each}") for each in amounts_of(medicine)]
    return [
        name
        for name, source in language.words["members"].items()
        if any(re.search(expanded(source, language.code), label) for label in labels)
    ]


def _tells_apart(name: str, language: Language) -> bool:
    """Whether some words of a name can stand for it. "Evening" and "tablets" cannot."""
    if len(name) < (3 if name.isascii() else 2) or is_such("not_a_name", name):
        return False
    skeleton, tokens = language.tokenise(name, (), "")
    if skeleton == "CLASS" or not tokens:
        return True
    return bool(re.sub("[A-Z ]", "", skeleton))
