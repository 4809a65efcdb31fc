"""Someone who has fallen may stir, and be seen by the motion sensors of two rooms."""

import random

import pytest

from hub.messages.events import Delivery
from tests.core.day import moves
from tests.core.watched_flat import Days, morning, ordinary_day, watched

ROOMS = ("bathroom", "bedroom", "hall", "kitchen", "sofa")
DAY_S = 24 * 3600
CUT_S = 8 * 3600 + 120  # Just after `morning`.
BOUND_S = DAY_S + 20 * 60  # As docs/watch.md gives it.


def as_days(pulses, before):
    days = [list(before), [], []]
    for second, sensor in pulses:
        day, rest = divmod(second, DAY_S)
        if day < len(days) and rest < DAY_S - 120:
            days[day] += moves(sensor, f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}")
    return days


def stirring(rng, first, second, share, lags_s, from_s=CUT_S):
    """`first` sees every stir, and `second` a share of them."""
    pulses, at = [], from_s
    while at < 3 * DAY_S:
        pulses.append((at, first))
        if rng.random() < share:
            pulses.append((at + rng.randint(*lags_s), second))
        at += rng.randint(5 * 60, 25 * 60)
    return pulses


def rung_after_s(days, cut_s=CUT_S):
    """How long after the cut a carer was first rung. The alarm must still be open at the end."""
    rings = [e for e in days.events if isinstance(e, Delivery) and e.kind == "escalation"]
    assert len({ring.id for ring in rings}) == 1
    assert "If nothing more is noticed" not in days.why("watch.stillness")
    midnight = rings[-1].at.replace(hour=0, minute=0, second=0)
    assert rings[-1].at.hour >= 22
    return (rings[0].at - midnight).total_seconds() + 2 * DAY_S - cut_s


@pytest.mark.parametrize("seed", range(8))
def test_whatever_two_sensors_see_a_carer_is_rung_within_the_bound_and_the_alarm_stays(seed):
    rng = random.Random(seed)
    cut_s = rng.randint(CUT_S, DAY_S - 600)
    lags_s = rng.choice([(1, 6), (-6, 6), (15, 60), (-100, 200)])
    pulses = stirring(rng, *rng.sample(ROOMS, 2), rng.choice([0.1, 0.5, 1]), lags_s, cut_s)
    cut = f"{cut_s // 3600:02}:{cut_s // 60 % 60:02}"
    before = [row for row in ordinary_day() if row[:5] < cut]
    assert 0 < rung_after_s(Days(*as_days(pulses, before), judged=3), cut_s) <= BOUND_S


@pytest.mark.parametrize("seed", range(3))
def test_a_sensor_that_only_follows_another_within_seconds_shows_no_walk(seed):
    pulses = stirring(random.Random(seed), "bathroom", "hall", 0.5, (1, 6))
    assert rung_after_s(Days(*as_days(pulses, morning()), judged=3)) < 2 * 3600


def test_the_last_resort_says_that_she_may_be_lying_there():
    stir = ((0, "sofa"), (30, "hall"), (60, "sofa"))
    pulses = [(at + lag, name) for at in range(CUT_S, 3 * DAY_S, 600) for lag, name in stir]
    days = Days(*as_days(pulses, morning()), judged=3)
    assert "in the same one or two rooms" in days.alarm
    assert "They may be lying there" in days.alarm


def test_two_motion_sensors_and_a_contact_are_enough_for_the_last_resort():
    pulses = stirring(random.Random(0), "sofa", "hall", 1, (30, 60))
    home = watched("bathroom", "bedroom", "kitchen")
    assert rung_after_s(Days(*as_days(pulses, []), home=home, judged=3)) <= BOUND_S


def test_a_walk_through_three_rooms_ends_an_alarm_and_one_through_two_does_not():
    two = [*morning(), *moves("sofa", "12:00"), *moves("hall", "12:01")]
    three = [*two, *moves("kitchen", "12:02")]
    assert "no sign of life" in Days(two, until="12:10").why("watch.stillness")
    assert "If nothing more is noticed" in Days(three, until="12:10").why("watch.stillness")
