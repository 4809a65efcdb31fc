"""Varies each example anew for each pass, so that the model learns none by heart."""

import re
from random import Random

from hub.authoring.model.prompt import TURN_BREAK, USUAL_THINGS, prompt_for
from training.examples import Example
from training.numbers import with_another_amount, with_another_clock, with_another_date

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = "january february march april may june july august september october november december"
_VERBS = {
    "opens": "opens|closes|is open|is closed|has not opened",
    "runs": "turns o|finishes|is on|is off|has not turned",
    "pressed": "is pressed|has not been pressed",
    "reads": "is above|is below|is low|is high",
}
_JOINTS = (" Also, ", " And ", " and also ", " Oh, and ", " Another one: ")


def _with_names_shuffled(example: Example, names: list[str], rng: Random) -> Example:
    """Swap weekdays or months, if the request spells out each one that the meaning has."""
    pattern = re.compile(rf"(?i)\b({'|'.join(x for x in names if x != 'may')})(?=s?\b)")
    said, meant = ({x.lower() for x in pattern.findall(side)} for side in example)
    has_a_span = re.search(
        r"(?i)day (to|through|till|thru)|day ?-|weekend|weekday|season", " ".join(example)
    )
    is_shortened = re.search(
        rf"(?i)\b({'|'.join(x[:3] for x in names)})(s|t|rs)?\b", example.request
    )
    if not meant <= said or has_a_span or is_shortened:
        return example
    others = dict(zip(names, rng.sample(names, len(names)), strict=True))

    def other(found: re.Match[str]) -> str:
        name = others[found[0].lower()]
        return name.title() if found[0].istitle() else name

    return Example(*(pattern.sub(other, side) for side in example))


def _with_slips(request: str, rng: Random) -> str:
    """Drop, double or swap a letter in a word or two."""
    words = request.split()
    long_ones = [at for at, word in enumerate(words) if len(word) > 4 and word.isalpha()]
    for at in rng.sample(long_ones, min(len(long_ones), rng.choice((1, 1, 2)))):
        word, cut = words[at], rng.randrange(1, len(words[at]) - 1)
        slip = rng.choice(("", word[cut] * 2, word[cut + 1] + word[cut]))
        words[at] = word[:cut] + slip + word[cut + (2 if len(set(slip)) == 2 else 1) :]
    return " ".join(words)


def _as_dictated(request: str) -> str:
    return re.sub(r"[,.!?;](?= |$)", "", request.lower())


class Variation:
    def __init__(self, examples: list[Example], seed: int) -> None:
        self._rng = Random(seed)
        self._examples = examples
        single = [x for x in examples if TURN_BREAK not in x.request and "++" not in x.meaning]
        self._whole = [
            x for x in single if re.match(r"say .*\| when", x.meaning) and len(x.request) < 90
        ]
        self._unfinished = [x for x in single if x.meaning.endswith("ask")]
        said = " ".join(x.request for x in examples).lower()
        self._nouns = sorted(set(re.findall(r"(?<=\bthe )[a-z]{3,9}(?=[,.])", said)))

    def one_pass(self) -> list[Example]:
        """Each example once, as a prompt and its meaning, and a few made by joining two."""
        count = len(self._examples) // 100
        joined = [
            make() for make in (self._two_reminders, self._change_of_subject) for _ in range(count)
        ]
        return [self._varied(example) for example in self._examples + joined]

    def _two_reminders(self) -> Example:
        first, second = self._rng.sample(self._whole, 2)
        request = first.request.rstrip(".") + "." + self._rng.choice(_JOINTS) + second.request
        return Example(request, f"{first.meaning} ++ {second.meaning}")

    def _change_of_subject(self) -> Example:
        first, second = self._rng.choice(self._unfinished), self._rng.choice(self._whole)
        return Example(first.request + TURN_BREAK + second.request, "new")

    def _varied(self, example: Example) -> Example:
        rng = self._rng
        for swap in (with_another_clock, with_another_amount, with_another_date):
            if rng.random() < 0.7:
                example = swap(example, rng)
        for names in (_WEEKDAYS, _MONTHS):
            example = _with_names_shuffled(example, names.split(), rng)
        (request, meaning), things = self._with_things(example)
        if rng.random() < 0.15:
            request = _with_slips(request, rng)
        if rng.random() < 0.2:
            request = _as_dictated(request)
        return Example(prompt_for(request, things), meaning)

    def _with_things(self, example: Example) -> tuple[Example, dict[str, str]]:
        """At times give a thing a name that nobody could know. Returns what the model is told."""
        rng, things = self._rng, {}
        house = re.sub(r"say [^|]*", "", example.meaning)
        for word, verbs in _VERBS.items():
            for name in dict.fromkeys(re.findall(rf"(?<![\w.])([a-z_]+) (?:{verbs})", house)):
                said = re.compile(rf"(?i)\b{name.replace('_', '[_ ]')}\b")
                if not said.search(example.request) or name in ("it", "bed", "someone", "nobody"):
                    continue
                if rng.random() < 0.1 and f"{name}_" not in house:
                    new = " ".join(rng.sample(self._nouns, rng.choice((1, 2))))
                    meaning = re.sub(
                        rf"\b{name}(?= (?:{verbs}))", new.replace(" ", "_"), example.meaning
                    )
                    example = Example(said.sub(new, example.request), said.sub(new, meaning))
                    things[new] = word
                elif name not in USUAL_THINGS and rng.random() < 0.6:
                    things[name.replace("_", " ")] = word
        in_passing = re.findall(r"(?<=\bthe )[a-z]{3,}", example.request)
        if in_passing and rng.random() < 0.03 and example.meaning.startswith("say"):
            things.setdefault(rng.choice(in_passing), rng.choice(list(_VERBS)))
        return example, things
