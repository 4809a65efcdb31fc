"""Hypothesis strategies for every form of `when`, over the sensors of tests/household.py."""

from datetime import date

from hypothesis import strategies as st

from hub.triggers import syntax as s

pick = st.sampled_from


def trees(seconds, times, numbers):
    """Moments and states, built from the given durations, times of day and numbers."""
    weekdays = st.sets(st.integers(0, 6), min_size=1).map(lambda days: tuple(sorted(days)))
    dates = st.dates(date(2027, 2, 8), date(2027, 2, 12))
    days = st.one_of(
        st.builds(s.Weekly, weekdays),
        st.builds(s.Periodic, st.integers(1, 30), pick(["day", "month"]), dates),
        st.builds(s.Monthly, st.integers(1, 31)),
        st.builds(s.MonthlyNth, pick([1, 2, 3, 4, -1]), weekdays),
        st.builds(s.Yearly, st.integers(1, 12), st.integers(1, 29)),
        st.builds(s.OnDate, dates),
        st.builds(s.MonthlyDays, pick([(1, 15), (9, 10, 31)])),
        st.builds(s.OnAndOff, st.integers(1, 21), st.integers(1, 7), dates),
        st.builds(s.DayBefore, st.builds(s.Monthly, st.integers(1, 31))),
    )
    changes = pick(
        [("door", "opens"), ("door", "closes"), ("fridge", "opens"), ("stove", "turns on")]
        + [("stove", "turns off"), ("stove", "finishes"), ("cooking", "detects motion")]
        + [("bell", "is pressed"), ("eating", "starts"), ("eating", "ends"), ("lunch", "ends")]
        + [(s.ME, verb) for verb in s.MY_VERBS]
    ).map(lambda pair: s.Change(*pair))
    conditions = pick(
        [
            s.Is("door", "open"),
            s.Is("fridge", "closed"),
            s.Is("stove", "on"),
            s.Is("stove", "off"),
            s.Is("bell", "active"),
            s.Is("vacation", "on"),
            s.Doing("eating"),
            s.AtHome(True),
            s.AtHome(False),
            s.Motion("kitchen", True),
            s.Motion("kitchen", False),
            s.Dark(),
            s.InRoom("kitchen"),
            s.Season((11, 1), (2, 10)),
            s.Comparison("stove", True, "heater", 1),
        ]
    )
    positive = numbers.map(abs).filter(bool)
    window = st.tuples(times, times).filter(lambda ends: ends[0] != ends[1])
    plain_moments = st.one_of(
        changes,
        changes,
        st.builds(s.Schedule, days, st.lists(times, min_size=1, max_size=3).map(tuple)),
        st.builds(s.Interval, seconds, st.booleans()),
    )
    plain_states = st.one_of(
        conditions,
        conditions,
        st.builds(s.Threshold, st.just("stove"), st.booleans(), numbers, numbers.map(abs)),
        st.builds(s.Trend, st.just("stove"), st.booleans(), positive, seconds),
        st.builds(lambda ends, on: s.Between(*ends, on), window, st.none() | weekdays),
        st.builds(s.OnWeekdays, weekdays),
        st.builds(s.OnAndOff, st.integers(1, 7), st.integers(1, 7), dates),
        st.builds(s.OnDate, dates),
    )
    moments, states = plain_moments, plain_states
    for _ in range(2):
        some_moments = st.lists(moments, min_size=2, max_size=3).map(tuple)
        some_states = st.lists(states, min_size=2, max_size=3).map(tuple)
        moments, states = (
            st.one_of(
                plain_moments,
                st.builds(s.While, moments, states),
                st.builds(s.After, seconds, moments, st.none() | moments),
                st.builds(s.Sequence, some_moments, seconds),
                st.builds(s.Either, some_moments),
                st.builds(s.Otherwise, moments, times),
            ),
            st.one_of(
                plain_states,
                st.builds(s.Not, states),
                st.builds(s.For, states, seconds, st.none() | seconds),
                st.builds(s.For, states, seconds, st.none(), st.just(True)),
                st.builds(s.HasNot, moments, times | seconds),
                st.builds(s.All, some_states),
                st.builds(s.AnyOf, some_states),
            ),
        )
    return moments, states
