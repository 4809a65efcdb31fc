"""The rules that watch the house while the resident is away. docs/away.md explains them."""

from dataclasses import replace

from hub.home.model import HOUR, Home
from hub.triggers.book import Rule
from hub.triggers.scene import SEEMS_BACK_HOME, SOMEONE_IN_EMPTY_HOUSE, STILL_AND_NOT_LEFT
from hub.triggers.watch import NOT_LEFT, as_check_in, rule_on_finding

EMPTY_HOUSE = "watch.empty_house"
BACK_HOME = "watch.back_home"  # A question. Done is its yes, and skip is its no.
ASK_AGAIN_S = 6 * HOUR


def empty_house_rules(home: Home) -> list[Rule]:
    """The rules for someone who comes in, who stops moving there, and who seems to live there."""
    if home.watch is None:
        return []
    news = rule_on_finding(EMPTY_HOUSE, SOMEONE_IN_EMPTY_HOUSE, "say", home)
    question = rule_on_finding(BACK_HOME, SEEMS_BACK_HOME, "say", home)
    not_left = as_check_in(rule_on_finding(NOT_LEFT, STILL_AND_NOT_LEFT, "say", home), home)
    carers = home.carers_or_stand_ins
    return [
        replace(news, to=carers, says_account=True),
        not_left,
        replace(question, to=carers, says_account=True, repeat=ASK_AGAIN_S),
    ]
