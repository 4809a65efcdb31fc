"""Knows one drug by its several names: warfarin is also Coumadin and ワーファリン."""

import re
import unicodedata
from functools import cache

from hub.authoring.reading.vocabulary import table


def drugs_in(text: str) -> set[str]:
    """The generic name of each listed drug that a text names."""
    return _found("drugs", text)


def ingredients_in(text: str) -> set[str]:
    """As `drugs_in`, with the paracetamol of co-codamol too."""
    return _found("drugs", text) | _found("mixtures", text)


def other_names(name: str) -> list[str]:
    """Every name of the one drug in a medicine's name. None for a mixture or an unlisted drug."""
    drugs = drugs_in(name)
    if len(drugs) != 1 or _found("mixtures", name):
        return []
    (drug,) = drugs
    return [drug, *table("drug_names")["drugs"][drug].split()]


def drugs_of_kind(text: str) -> set[str]:
    """The drugs that words such as "her water tablet" can mean. Empty if the kind is not listed."""
    kinds = table("drug_names")["kinds"].items()
    return {x for words, drugs in kinds if re.search(words, _plain(text)) for x in drugs.split()}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _found(section: str, text: str) -> set[str]:
    pattern, drugs = _index(section)
    return {drug for found in pattern.findall(_plain(text)) for drug in drugs[found]}


@cache
def _index(section: str) -> tuple[re.Pattern[str], dict[str, list[str]]]:
    """A pattern for any name of a section, and the drugs of each name."""
    drugs: dict[str, list[str]] = {}
    for drug, names in table("drug_names")[section].items():
        for name in (*names.split(), *([drug] if section == "drugs" else [])):
            drugs.setdefault(name, []).append(drug)
    longest_first = sorted(drugs, key=len, reverse=True)
    english = "|".join(re.escape(name) for name in longest_first if name.isascii())
    japanese = "|".join(name for name in longest_first if not name.isascii())
    # A Japanese name may run on into its salt, as in ロキソプロフェンナトリウム.
    salt = "(?=カリウム|ナトリウム|カルシウム|カプセル|テープ|パッチ|ベシル|[^ァ-ヿ]|・|$)"
    pattern = f"(?<![a-z])(?:{english})(?![a-z])|(?<![ァ-ヺー])(?:{japanese}){salt}"
    return re.compile(pattern), drugs
