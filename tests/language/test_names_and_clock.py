"""What sentences call a sensor, a room and a carer, and how they write the time."""

from datetime import datetime

import pytest

from hub.home.model import Home, read_clock_hours
from hub.home.outputs import Output
from hub.home.problems import Mistake
from hub.home.sensors import Sensor
from hub.language import Wording
from hub.messages.phrase import phrase
from hub.outputs.speech.engines import speakable

SENSORS = [
    Sensor("box", display_name="青い箱"),
    Sensor("side", aliases=("side door", "横のドア")),
    Sensor("bedroom", room="bedroom", display_name="温度計"),
]
HOME = Home(
    language="ja",
    sensors={sensor.name: sensor for sensor in SENSORS},
    outputs={"ntfy1": Output("ntfy1", display_name="花子さん")},
)


@pytest.mark.parametrize(
    ("name", "english", "japanese"),
    [
        ("pillbox", "pillbox", "薬箱"),
        ("front_door", "front door", "玄関のドア"),
        ("front door", "front door", "玄関のドア"),
        ("living_room_window", "living room window", "居間の窓"),
        ("kitchen.humidity", "kitchen humidity", "台所の湿度"),
        ("pillbox_2", "pillbox 2", "薬箱 2"),
        ("cat_flap", "cat flap", "cat flap"),
        ("side", "side", "横のドア"),
        ("box", "青い箱", "青い箱"),
        ("box.battery", "青い箱 battery", "青い箱の電池"),
    ],
)
def test_a_name_is_the_households_own_or_the_usual_one(name, english, japanese):
    assert Wording(HOME, language="en").name(name) == english
    assert Wording(HOME).name(name) == japanese


def test_sentences_name_sensors_and_rooms_in_their_own_language():
    say = Wording(HOME, "carer").say
    assert "に薬箱が開きました" in say(phrase("carer.last_opened", place="pillbox", when="8時"))
    assert "寝室" in say(phrase("carer.last_moved", place="bedroom", when="8時"))
    assert say(phrase("notice.sensor_back", names=["bedroom", "fridge"])).startswith(
        "温度計、冷蔵庫"
    )


def test_the_resident_hears_a_carer_by_name():
    person = Wording(HOME, language="en").person
    names = ["anna", "mary_ann", "son", "ntfy1"]
    assert list(map(person, names)) == ["Anna", "Mary Ann", "your son", "花子さん"]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["12:05 am", "8:05 am", "12:05 pm", "11:05 pm"]),
        ("ja", ["午前0:05", "午前8:05", "午後0:05", "午後11:05"]),
    ],
)
def test_a_clock_of_twelve_hours(language, expected):
    clock = Wording(Home(language=language, clock_hours=12)).clock
    assert [clock(datetime(2027, 1, 13, hour, 5)) for hour in (0, 8, 12, 23)] == expected
    assert Wording(Home(language=language)).clock(datetime(2027, 1, 13, 23, 5)) == "23:05"


def test_a_voice_is_given_those_times_as_people_say_them():
    assert speakable("8:00 am, 8:05 pm, 8:30 pm") == "8 am, 8 oh 5 pm, 8:30 pm"
    assert speakable("午前8:00、午後0:05、午後8:30") == "午前8時、午後0時5分、午後8時30分"


def test_no_other_clock_is_taken():
    with pytest.raises(Mistake, match="Give 12 or 24"):
        read_clock_hours(13)
