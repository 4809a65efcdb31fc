"""Speech through ALSA, the real recogniser, the real broker and the whole hub."""

import json

import pytest

from bench.usage import family
from hub.outputs.speech.sound import cue
from hub.services import topics
from tests.live import eventually, live_state, nudgehub
from tests.voice.house import RULES, peak_mib
from tests.voice.rig import said


@pytest.mark.timeout(600)
def test_a_missing_microphone_then_answers_and_a_new_reminder(house, player):
    service = house.start("evaluator", "output", "listener")

    def notices():
        return [n for n in house.bus.heard(topics.NOTICE) if n["kind"] == "microphone"]

    def troubles():
        return json.loads((live_state(house.root) / "listener.json").read_text())["troubles"]

    assert "The microphone mic cannot be heard" in eventually(notices)[0]["text"]
    checks = json.loads(nudgehub(house.root, "doctor", "--json").stdout)["checks"]
    [found] = [check for check in checks if check["check"] == "microphone"]
    assert found["status"] == "fail" and "arecord -L" in found["remedy"]
    assert "The microphone mic cannot be heard" in nudgehub(house.root, "status").stdout
    house.microphone.plug_in()
    eventually(lambda: not troubles(), "the microphone")
    assert "can hear" in eventually(lambda: notices()[1:])[0]["text"]
    assert "microphone" not in nudgehub(house.root, "status").stdout.partition("Services")[2]

    player.hold()  # The hub is in mid-sentence, so this could be its own voice.
    before = len(player.pids)
    house.press("tap")
    eventually(lambda: player.pids[before:], "the nudge")
    house.press("pot")  # It is said last, so the answer is for it.
    house.microphone.hear(said("Skip it."))
    house.microphone.wait_heard()
    assert not house.listening
    player.release()
    assert (
        house.answer("I have done it.")
        == "Thank you. I have marked it as done. That was: Tea is ready."
    )
    [closed] = house.bus.heard(topics.CLOSED)
    assert (closed["rule"], closed["why"], closed["by"]) == ("tea", "done", "voice")
    assert any(sound and sound.samples == cue(sound.rate) for sound in player.streams)

    house.press("hob")
    assert "please also press the button" in house.answer("I have done it.")

    house.wake()
    assert (
        "water the plants"
        in house.answer("Remind me to water the plants every Monday at ten in the morning.").lower()
    )
    assert len(list(house.root.glob("rules/*"))) == len(RULES)
    house.answer("Yes.")
    [new] = [path for path in house.root.glob("rules/*.toml") if path.stem not in RULES]
    assert "10:00" in new.read_text()

    chat = {"do": "chat", "by": "voice", "reply": "test", "text": "I have done the water"}
    house.bus.publish(topics.COMMAND, chat)
    eventually(lambda: house.bus.heard(topics.REPLY + "test"))
    closed = eventually(lambda: house.bus.heard(topics.CLOSED)[1:])
    assert [(each["rule"], each["by"]) for each in closed] == [("water", "voice")]

    assert len(notices()) == 2
    listener_mib, *children_mib = map(peak_mib, family(service.pid))
    print(f"peaks: listener {listener_mib:.0f} MiB, recogniser {max(children_mib):.0f} MiB")
    assert listener_mib <= 70 and 100 < max(children_mib) <= 180
    house.set("")
    assert service.wait(30) == 0
    eventually(lambda: house.status("listener") == "", "its status to be cleared")
