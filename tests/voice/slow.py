"""What needs Piper or the Japanese recogniser. `make voice-test` installs them and runs this."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from bench.usage import family
from hub.outputs.speech import engines
from hub.services import topics
from hub.upkeep.extra_table import PIPER
from tests.live import eventually, layout_env, live_state, nudgehub
from tests.voice.house import MICROPHONE, House
from tests.voice.rig import said, write_wav

pytestmark = pytest.mark.timeout(1200)
JAPANESE_VOICE = os.environ.get("JTALK_VOICE") or engines.jtalk_voice()
AS_ON_A_ZERO = """import sys, hub.home.folder as f, hub.services.listener.service as s
s.is_small_board = lambda: True
s.serve(f.Folder.find(sys.argv[1]))"""


def with_a_model(parent):
    """The children of this service that have loaded the runtime."""
    found = set()
    for pid in family(parent.pid)[1:]:
        with suppress(OSError):
            if "onnxruntime" in Path(f"/proc/{pid}/maps").read_text():
                found.add(pid)
    return found


def test_a_small_board_takes_turns_with_piper_and_says_what_it_cannot_do(
    tmp_path, broker, listener, processes
):
    house = House(tmp_path, broker, listener, processes)
    voice = Path(os.environ["XDG_DATA_HOME"], PIPER.downloads[0].place)
    house.set(f'outputs.speaker.engine = "piper"\noutputs.speaker.voice = "{voice}"\n{MICROPHONE}')
    command = [sys.executable, "-c", AS_ON_A_ZERO, house.root]
    state = live_state(house.root)
    state.mkdir()
    ears = subprocess.Popen(command, env=os.environ | layout_env(house.root) | house.microphone.env)
    seen = set()
    over = threading.Event()

    def watch():
        while not over.wait(0.1):
            before = with_a_model(ears)
            piper = with_a_model(output)
            after = with_a_model(ears)
            seen.add((bool(before & after), bool(piper)))  # A look is not one instant.

    try:
        house.microphone.plug_in()
        eventually(lambda: house.status("listener") == "online", "the listener", 120)
        output = house.start("evaluator", "output")
        threading.Thread(target=watch, daemon=True).start()
        eventually(lambda: list(state.glob("speech/*.wav"))[3:], "the rehearsal", 400)
        house.press("tap")  # The replies are still being rendered.
        assert "marked it as done" in house.answer("I have done it.")
        house.wake()
        assert "water" in house.answer("Did I have some water?")
        house.wake()
        assert "only take short answers" in house.answer("Remind me to ring my sister at nine.")
        eventually(lambda: not with_a_model(ears), "the recogniser to end")
        assert "said with piper" in {each["detail"] for each in house.bus.heard(topics.RECEIPT)}
        assert seen == {(False, False), (True, False), (False, True)}
    finally:
        over.set()
        house.microphone.close()
        ears.terminate()
        ears.wait()


@pytest.mark.skipif(not JAPANESE_VOICE, reason="set JTALK_VOICE to an .htsvoice file")
def test_japanese_answers_and_requests(tmp_path):
    texts = ("飲みました。", "飲んでいません。", "今日の予定は何ですか。")
    files = [write_wav(tmp_path / f"{t}.wav", said(t, f"jtalk:{JAPANESE_VOICE}")) for t in texts]
    result = nudgehub(tmp_path, "listen", "--json", "--language", "ja", *files)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["means"] for line in lines] == ["done", None, None]
    assert "今日の予定" in lines[2]["heard"]
