"""kind = "speaker": speech through a sound card. Its keys are in hub/outputs/speech/settings.py."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from hub.outputs.kinds import Kind
from hub.outputs.speech.settings import SpeakerSettings

if TYPE_CHECKING:
    from hub.outputs.speech.speaker import Speaker
    from hub.outputs.station import Station


@dataclass(frozen=True)
class SpeakerOutput(SpeakerSettings, Kind):
    AT_HOME: ClassVar[bool] = True
    JOINS_DOSES: ClassVar[bool] = True

    def mistakes(self) -> Iterator[tuple[str, str]]:
        has_piper_voice = (self.voice or "").endswith(".onnx")
        if self.engine == "piper" and not has_piper_voice:
            yield "engine", 'Piper needs a voice file. Add voice = "voices/NAME.onnx".'
        if self.engine != "piper" and has_piper_voice:
            yield "voice", 'this is a Piper voice. Add engine = "piper".'

    def outlet(self, station: "Station") -> "Speaker":
        from hub.outputs.speech.speaker import Speaker

        return Speaker(self, root=station.root, cache=station.speech_cache, state=station.state)
