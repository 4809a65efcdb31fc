"""onnxruntime must report nothing and keep no device id, even where the environment asks for it."""

import os
import subprocess
import sys

import pytest

from hub.home.extras import extras_folder
from hub.outputs.speech import engines
from hub.outputs.speech.engines import Recipe
from hub.sources.microphone.recogniser import SpeechRecogniser
from tests.voice.rig import hiss, said, write_wav

# Runs first in every Python child. If the switch is ever lost, the child ends before onnxruntime
# is loaded, so that even a failing test contacts nobody.
GUARD = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0].partition(".")[0] == "onnxruntime":
        if os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
            os._exit(99)
        open(os.path.join(os.path.dirname(__file__), "loaded"), "w").close()

sys.addaudithook(watch)
"""
STAND_IN_FOR_PIPER = """
import shutil, sys
import onnxruntime

onnxruntime.SessionOptions()
shutil.copy(sys.argv[sys.argv.index("--model") + 1], sys.argv[sys.argv.index("--output_file") + 1])
"""


@pytest.fixture
def files_left(tmp_path, monkeypatch):
    """Gives children an empty HOME and asks for telemetry. Call it for the files that they left."""
    home = tmp_path / "user"
    home.mkdir()
    (tmp_path / "sitecustomize.py").write_text(GUARD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.delenv("CI", raising=False)  # A library may keep quiet there of its own accord.

    def files_left():
        assert (tmp_path / "loaded").exists(), "onnxruntime was never loaded"
        return os.listdir(home)

    return files_left


def test_the_recogniser_leaves_nothing(model, request):
    sound = said("I have done it.")
    files_left = request.getfixturevalue("files_left")
    recogniser = SpeechRecogniser("en")
    assert recogniser.hear(sound).means == "done"
    recogniser.stop()
    assert files_left() == []


def test_the_process_that_prepares_a_model_leaves_nothing(files_left):
    script = "import hub.sources.microphone.prepare, onnxruntime; onnxruntime.SessionOptions()"
    subprocess.run([sys.executable, "-P", "-c", script], check=True, timeout=120)
    assert files_left() == []


def test_pipers_child_leaves_nothing(tmp_path, monkeypatch, files_left):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    (extras_folder() / "piper").mkdir(parents=True)
    (extras_folder() / "piper/piper.py").write_text(STAND_IN_FOR_PIPER)
    voice = write_wav(tmp_path / "voice.wav", hiss(1))
    assert engines.render(Recipe("piper", str(voice), 1, "Hello."), hurry=True).seconds == 1
    assert files_left() == []
