"""Whatever the sensors say, neither a restart nor an extra call changes what is concluded."""

import json
import random
from math import ceil
from pathlib import Path

import pytest

from hub.core.activities.recogniser import Recogniser
from hub.core.appliance_profiles import PROFILES
from hub.core.facts.appliances import follow
from hub.core.migration import changes_for
from hub.home.model import ACTIVITIES
from hub.home.times import read_clock
from hub.language.wording import Wording
from hub.triggers.book import Book
from tests.core.day import SENSORS, flat

HOME = flat(mat='kind = "motion", room = "bedroom", role = "bed"')
SPARSE = flat(
    "table", "hall", settings="pets = true", mat='kind = "motion", room = "bedroom", role = "bed"'
)
START = 1_800_000_000


def through_json(memory):
    return json.loads(json.dumps(memory, allow_nan=False))


def instants(memory, timed=False):
    if isinstance(memory, dict):
        return [t for k, v in memory.items() for t in instants(v, timed or k.endswith("_at"))]
    if isinstance(memory, list):
        return [t for value in memory for t in instants(value, timed)]
    assert timed or not isinstance(memory, float) or memory < START, "an instant outside `_at`"
    return [memory] if timed else []


def wander(seed):
    """Spells of readings from one sensor after another, with gaps of all lengths."""
    chance, now = random.Random(seed), START
    names = sorted(Recogniser(HOME, {}).reads)
    for _ in range(120):
        name = chance.choice(names)
        now += chance.choice([1, 20, 100, 400, 4000])
        for _ in range(chance.choice([1, 1, 3, 12])):
            now += chance.uniform(1, 40)
            yield now, name, True
            now += chance.uniform(1, 10) + chance.choice([0] * 40 + [2000])
            yield now, name, chance.choice([False] * 30 + [True, None])


def recognise(home, readings, disturbed):
    memory, found, before = {}, [], START
    recogniser = Recogniser(home, memory)
    for now, name, value in readings:
        calls = [ceil((before + now) / 2)] if disturbed else []
        while (tick := ceil(min([*calls, recogniser.wake or now + 1]))) <= now:
            calls = [call for call in calls if call > tick]
            found += [(tick, *event) for event in recogniser.step(tick, tick % 86400, [])]
            assert recogniser.wake is None or recogniser.wake > tick
        found += [(now, *event) for event in recogniser.step(now, now % 86400, [(name, value)])]
        found.append((now, "room", recogniser.room))
        before = now
        if disturbed:
            assert max(instants(memory), default=now) <= now
            memory = through_json(memory)
            recogniser = Recogniser(home, memory)
    assert all(in_words(recogniser, name, now) for name in ACTIVITIES)
    assert len(json.dumps(memory)) < 3000
    return found


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("home", [HOME, SPARSE], ids=["full", "sparse"])
def test_activities(home, seed):
    found = recognise(home, wander(seed), disturbed=False)
    assert any(name in ACTIVITIES for _, name, _ in found)
    assert recognise(home, wander(seed), disturbed=True) == found
    for activity in ACTIVITIES:
        statuses = [status for _, name, status in found if name == activity]
        assert statuses == (["start", "end"] * len(statuses))[: len(statuses)]


@pytest.mark.parametrize("seed", range(8))
def test_sensors_may_be_edited_away_at_any_moment(seed):
    chance, memory, going_on = random.Random(seed), {}, set()
    for count, (now, name, value) in enumerate(wander(seed)):
        if count % 40 == 0:
            recogniser = Recogniser(flat(*chance.sample(list(SENSORS), 5)), memory)
        if chance.random() < 0.01:
            recogniser.note_downtime(now, chance.choice([10, 2000, 20000]))
        for activity, status in recogniser.step(now, now % 86400, [(name, value)]):
            if activity not in ("waking", "staying_in", "still_home"):
                assert (activity in going_on) == (status == "end")
                going_on ^= {activity}
    ends = Recogniser(flat(*SENSORS), memory).step(now, 0, [])
    assert set(ends) == {(activity, "end") for activity in going_on}


def cycles(sensor, seed, disturbed):
    chance, now, memory, found = random.Random(seed), START, {}, []
    values = [20, 20.4, 21, 23, 27] if sensor.kind == "climate" else [0, 0, 0.15, 1, 9]
    value, wake, on = None, None, False
    for _ in range(300):
        later = now + chance.choice([2, 15, 60, 200, 700, 3000])
        calls = [(now + later) // 2] if disturbed else []
        while now < later:
            now = min([later, *calls, ceil(wake or later)])
            calls = [call for call in calls if call > now]
            if now == later:
                value = chance.choice([*values * 5, None])
            cycle = follow(sensor, memory, now, value)
            if cycle.on != on or cycle.ended_at:
                found.append((now, cycle.on, cycle.ended_at))
            wake, on = cycle.wake, cycle.on
            assert wake is None or wake > now
            assert max(instants(memory), default=now) <= now
            memory = through_json(memory) if disturbed else memory
    return found


@pytest.mark.parametrize("name", [*PROFILES, "hob"])
@pytest.mark.parametrize("seed", range(3))
def test_appliances(name, seed):
    found = cycles(HOME.sensors[name], seed, disturbed=False)
    assert any(ended_at for _, _, ended_at in found)
    assert cycles(HOME.sensors[name], seed, disturbed=True) == found


def in_words(recogniser, activity, now):
    evidence = recogniser.evidence(activity, now)
    assert Wording("ja").say(evidence)
    return Wording("en").say(evidence)


def test_the_evidence_is_given_in_words():
    recogniser = Recogniser(HOME, {})
    assert in_words(recogniser, "eating", START) == "not seen yet"
    for second in range(0, 600, 10):
        recogniser.step(START + second, 43200 + second, [("kitchen", True), ("kitchen", False)])
    assert in_words(recogniser, "meal_preparation", START + 600) == "busy in the kitchen for 3 min"
    recogniser.step(START + 600, 43800, [("table", True), ("table", False)])
    recogniser.step(START + 900, 44100, [])
    assert in_words(recogniser, "eating", START + 900) == "at the table for 90 s, after cooking"
    ended = in_words(recogniser, "meal_preparation", START + 900)
    assert ended == "ended 3 min ago: the meal began"


@pytest.mark.parametrize("activity", ["sleeping", "waking"])
def test_the_evidence_says_when_motion_was_put_down_to_someone_else(activity):
    recogniser = Recogniser(HOME, {})
    for second, name in ((0, "mat"), (7200, "kitchen"), (7210, "kitchen")):
        recogniser.step(START + second, second, [(name, True), (name, False)])
    assert in_words(recogniser, activity, START + 7300).endswith(
        "; nobody was seen to get up, so motion in the kitchen is someone else"
    )


def test_a_sensors_name_cannot_make_a_length_look_like_an_instant():
    memory = {}
    recogniser = Recogniser(flat(cat_at='kind = "motion", room = "hall"'), memory)
    recogniser.step(START, 0, [("cat_at", True)])
    recogniser.step(START + 5, 5, [("cat_at", False)])
    assert set(instants(memory)) == {START}


@pytest.mark.parametrize(
    ("state", "home", "room", "later", "expected"),
    [
        ("asleep", True, None, "07:00 bedroom 07:01 kitchen", ["sleeping end", "waking start"]),
        ("away", False, None, "12:00 front_door", ["entering_home start", "entering_home end"]),
        ("cooking", True, "kitchen", "18:16 table", ["meal_preparation end", "eating start"]),
        ("eating", True, "living_room", "18:45 hall", ["eating end"]),
    ],
)
def test_the_first_releases_memory_is_taken_up(state, home, room, later, expected):
    """The file was saved by that release's recogniser on 2027-01-15. Never rewrite it."""
    memory = json.loads(Path(__file__).with_name("released_memories.json").read_text())[state]
    memory = changes_for({"activities": memory}, Book(HOME))["activities"]
    recogniser, found = Recogniser(HOME, memory), []
    assert (recogniser.someone_home, recogniser.room) == (home, room)
    assert memory["version"] == 2 and "in the" not in json.dumps(memory)
    assert all(in_words(recogniser, name, START) for name in (*ACTIVITIES, "waking"))
    midnight, words = START - START % 86400, later.split()
    for second, name in zip(map(read_clock, words[::2]), words[1::2], strict=True):
        found += recogniser.step(midnight + second, second, [(name, True), (name, False)])
    found += recogniser.step(midnight + second + 900, second + 900, [])
    assert [" ".join(event) for event in found] == expected
