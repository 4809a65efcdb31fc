"""How much is taken at a time, and the words in which that is said."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from hub.authoring.directions.tokens import Token, Unclear, number_of, unit_of

_IN_MG = {"mg mg": Fraction(1), "g g": Fraction(1000), "mcg mcg": Fraction(1, 1000)}
MEASURES = (*_IN_MG, "ml ml", "unit units", "mEq mEq", "単位 単位")
MOST_WITH_NO_UNIT = 12  # A larger bare number is more likely a quantity supplied, or a slip.
_STRENGTH = re.compile(r"(?i)(?<![\d/.,-])(\d{1,5}(?:\.\d{1,3})?) ?(mg|mcg|micrograms?|g)\b(?! ?/)")


@dataclass(frozen=True)
class Amount:
    """ "2 tablets", or with different ends "1 to 2 tablets"."""

    low: Fraction
    high: Fraction
    unit: str = ""  # Singular and plural, as the word lists have it: "tablet tablets".
    also: str = ""  # The same in another unit, or each one's strength: "12.5 mg".

    def __str__(self) -> str:
        words = self._in_words()
        return f"{words} ({self.also})" if self.also else words

    def _in_words(self) -> str:
        one, _, many = self.unit.partition(" ")
        if not one.isascii():
            ends = dict.fromkeys(_decimal(end) for end in (self.low, self.high))
            return "〜".join(ends) + one
        if self.low != self.high:
            return f"{_decimal(self.low)} to {_decimal(self.high)} {many}".strip()
        if self.unit not in MEASURES and self.low.denominator == 2:
            if self.low > 1:
                return f"{int(self.low)} and a half {many}".strip()
            article = "an" if one.startswith(("a", "i")) else "a"
            return f"half {article} {one}" if one else "half"
        if self.unit not in MEASURES and self.low < 1 and self.low.denominator == 4:
            return f"{self.low} {one}".strip()
        return f"{_decimal(self.low)} {one if self.low == 1 else many}".strip()

    def is_same_as(self, other: "Amount") -> bool:
        """Whether two amounts agree. One with no unit agrees with any unit."""
        units = {self.unit, other.unit} - {""}
        if not units.intersection(MEASURES):
            units.discard("pill pills")  # The everyday word for a tablet or a capsule.
        units_agree = len(units) <= 1
        return units_agree and (self.low, self.high) == (other.low, other.high)

    def shared_among(self, doses: int) -> "Amount":
        """One dose of a day's total. Raises Unclear if the total does not divide plainly."""
        each = self.low / doses
        finest = 100 if self.unit in ("mg mg", "g g", "ml ml") and self.low.denominator > 1 else 2
        if self.low != self.high or (each * finest).denominator > 1:
            raise Unclear("each_or_in_all", str(self))
        return Amount(each, each, self.unit)

    def in_mg(self, medicine: str) -> Fraction | None:
        """The weight of the larger end, by the strength in a medicine's name if need be."""
        if self.unit in _IN_MG:
            return self.high * _IN_MG[self.unit]
        strengths = _STRENGTH.findall(medicine)
        if len(strengths) != 1 or not self.unit.startswith(("tablet ", "cap", "pill", "錠")):
            return None
        number, unit = strengths[0]
        return self.high * Fraction(number) * _IN_MG[unit_of(unit.lower())]


def _decimal(number: Fraction) -> str:
    return f"{float(number):.4f}".rstrip("0").rstrip(".")


def amount_of(token: Token) -> Amount:
    """The amount in a token. Raises Unclear for nought, or a range that runs backwards."""
    low = number_of(token.groups["n"])
    if "half" in token.groups:
        low += Fraction(1, 2)
    high = number_of(token.groups["m"]) if "m" in token.groups else low
    if not 0 < low <= high:
        raise Unclear("not_understood", token.text)
    unit = unit_of(token.groups.get("unit", ""))
    each = token.groups.get("each", "")
    if each and high != 1:
        each += " each" if high > 1 else f" {unit.partition(' ')[0]}"
    return Amount(low, high, unit, also=each)


def with_equivalent(first: Amount, second: Amount, medicine: str) -> Amount:
    """One amount for "1 tablet (12.5 mg)". Raises Unclear if the medicine's strength belies it."""
    if second.unit not in MEASURES:
        counted, weighed = second, first
    else:
        counted, weighed = first, second
    of_one = replace(counted, high=Fraction(1)).in_mg(medicine)
    if of_one and weighed.in_mg(medicine) not in (None, of_one, counted.in_mg(medicine)):
        raise Unclear("contradiction", f"{first}, {second}")
    return replace(first, also=str(second))
