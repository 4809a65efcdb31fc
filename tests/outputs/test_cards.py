"""The choice of a sound card, on /proc/asound as a Pi's kernel writes it."""

import pytest

from hub.home.settings import read_home
from hub.outputs.delivery import Failure
from hub.outputs.speech import sound, speaker
from hub.outputs.speech.cards import SoundCards
from hub.outputs.speech.settings import SpeakerSettings
from hub.upkeep.machine_checks import check_sound_cards
from tests.outputs.rig import parcel

PLAYS = " : playback 1"
RECORDS = " : capture 1"
HDMI = ("vc4hdmi", "vc4-hdmi - vc4-hdmi", PLAYS)
JACK = ("Headphones", "bcm2835_headpho - bcm2835 Headphones", " : playback 8")
SPEAKER = ("UACDemoV10", "USB-Audio - UACDemoV1.0", PLAYS)
WEBCAM = ("WEBCAM", "USB-Audio - C270 HD WEBCAM", RECORDS)
MIC_WITH_SOCKET = ("Microphone12345", "USB-Audio - Yeti - Stereo", PLAYS + RECORDS)


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch):
    for name in ("XDG_RUNTIME_DIR", "ALSA_CARD", "ALSA_PCM_CARD", "ALSA_CONFIG_PATH"):
        monkeypatch.delenv(name, raising=False)


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def plug(root, *cards):
    listed = ""
    streams = ""
    for number, (label, name, does) in enumerate(cards):
        listed += f"{number:2} [{label:15}]: {name}\n{'':22}Its maker at usb-1.2, full speed\n"
        streams += f"{number:02}-00: Audio : Audio{does}\n"
    write(root / "proc/asound/cards", listed)
    write(root / "proc/asound/pcm", streams)
    return SoundCards(root)


@pytest.mark.parametrize(
    ("cards", "label"),
    [
        ((), None),
        ((JACK, HDMI), None),
        ((HDMI, WEBCAM), None),
        ((JACK, HDMI, SPEAKER), "UACDemoV10"),
        ((HDMI, WEBCAM, MIC_WITH_SOCKET, SPEAKER), "UACDemoV10"),
        ((HDMI, MIC_WITH_SOCKET), "Microphone12345"),
    ],
)
def test_a_usb_card_that_plays_is_preferred(tmp_path, cards, label):
    card = plug(tmp_path, *cards).choose()
    assert (card and card.device) == (label and f"plughw:CARD={label},DEV=0")


def test_the_player_follows_a_speaker_plugged_in_later_unless_told(tmp_path, player, monkeypatch):
    player.install("aplay", f'cat >/dev/null; echo "$@" >>{tmp_path}/asked')
    monkeypatch.setattr(sound, "_cards", plug(tmp_path, HDMI))
    tone = sound.Sound(8000, sound.chime(8000))
    sound.play(tone, None)
    plug(tmp_path, HDMI, SPEAKER)
    sound.play(tone, None)
    sound.play(tone, "default")
    asked = (tmp_path / "asked").read_text().splitlines()
    assert asked == ["-q -", "-q --device=plughw:CARD=UACDemoV10,DEV=0 -", "-q --device=default -"]


@pytest.mark.parametrize("others", [(HDMI,), (HDMI, MIC_WITH_SOCKET)])
def test_an_unplugged_speaker_is_a_failure_and_not_silence_on_another_card(tmp_path, others):
    cards = plug(tmp_path, *others, SPEAKER)
    cards.choose()
    plug(tmp_path, *others)
    for _ in range(2):
        with pytest.raises(Failure, match=r"UACDemoV1\.0\) is unplugged"):
            cards.choose()
    plug(tmp_path, SPEAKER, *others)
    assert cards.choose().name == "UACDemoV1.0"


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ("defaults.pcm.card 0\n", True),
        ("pcm.!default {\n  type hw\n  card 0\n}\n", True),
        ("# pcm.!default hdmi\npcm.mic { type hw }\n", False),
    ],
)
def test_a_default_that_someone_chose_is_kept(tmp_path, settings, kept):
    write(tmp_path / "etc/asound.conf", settings)
    assert (plug(tmp_path, HDMI, SPEAKER).choose() is None) == kept


def test_a_desktop_chooses_for_a_laptop_but_not_for_an_appliance(tmp_path, monkeypatch):
    write(tmp_path / "session/pipewire-0")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "session"))
    cards = plug(tmp_path, HDMI, SPEAKER)
    assert cards.choose() is None
    write(tmp_path / "etc/nudgehub/home.toml")
    assert cards.choose().usb


@pytest.mark.parametrize(
    ("settings", "cards", "status", "text"),
    [
        ("", (HDMI, SPEAKER), "ok", "UACDemoV1.0, on USB"),
        ("", (JACK, HDMI), "warn", "sound goes to bcm2835 Headphones"),
        ('[outputs.speaker]\ndevice = "hdmi"', (HDMI, SPEAKER), "ok", "hdmi, as home.toml says"),
    ],
)
def test_the_doctor_says_which_card_is_used(tmp_path, settings, cards, status, text):
    home, _ = read_home(settings)
    (found,) = check_sound_cards(home, "main", plug(tmp_path, *cards), appliance=True)
    assert found.status == status and text in found.text


@pytest.mark.parametrize(
    ("cards", "device", "seconds"),
    [
        ((JACK, HDMI, SPEAKER), None, 0.5),
        ((JACK, HDMI), "plughw:CARD=vc4hdmi", 0.5),
        ((JACK, WEBCAM), None, 0),
    ],
)
def test_a_speaker_that_may_doze_is_given_time_to_wake(
    tmp_path, monkeypatch, cards, device, seconds
):
    played = []
    monkeypatch.setattr(sound, "_cards", plug(tmp_path, *cards))
    monkeypatch.setattr(speaker, "play", lambda what, _: played.append(what.seconds))
    for lead_in in (None, 0):
        settings = SpeakerSettings("speaker", "speaker", device=device, lead_in=lead_in)
        speaker.Speaker(settings, tmp_path).send(parcel("a", "🙂"))  # With no words, it chimes.
    assert played[0] - played[1] == pytest.approx(seconds, abs=0.001)
