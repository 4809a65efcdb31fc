"""The optional extras. The code that needs one calls `hub.home.extras.use_extra` and imports it."""

from typing import NamedTuple

from hub.upkeep.downloads import Download


class Extra(NamedTuple):
    name: str
    summary: str
    requirements: tuple[str, ...]
    # Imported once as it is installed. That proves it, and compiles it for services that may not.
    modules: tuple[str, ...]
    next_step: str
    downloads: tuple[Download, ...] = ()
    # A module that makes the model out of the downloads. These then stay with the libraries, where
    # every home finds them, and not in the home folder.
    prepared_by: str | None = None
    # Files in `hub/` that go into that model. When a release changes one, it is prepared again.
    own_files: tuple[str, ...] = ()
    # The prepared model runs on any processor. So `fetch` prepares it, and the Pi only unpacks it.
    is_portable: bool = False
    # The services look for it only as they start.
    needs_restart: bool = True
    needs: "Extra | None" = None
    # Libraries in pure Python that are published with no wheel. All others must have one.
    without_wheel: tuple[str, ...] = ()
    # The peak memory of its model, and of its other process. On a small board, models take turns.
    model_mib: int = 0
    process_mib: int = 0
    needs_large_board: bool = False
    # `nudgehub setup` offers it to homes in these languages, and ticks it if it is `by_default`.
    offered_in: tuple[str, ...] = ()
    by_default: bool = False
    # The table of home.toml, and the keys in it, that `setup` then writes to put it to use.
    switched_on_by: tuple[tuple[str, ...], dict[str, str]] | None = None


_VOICE = "voices/en_US-ljspeech-medium.onnx"
_VOICE_URL = (
    "https://huggingface.co/rhasspy/piper-voices/resolve/main/en/en_US/ljspeech/medium/"
    "en_US-ljspeech-medium.onnx"
)
PIPER = Extra(
    "piper",
    "a natural English voice",
    requirements=("piper-tts>=1.8,<2",),
    modules=("piper.__main__",),
    model_mib=225,
    next_step=f'In home.toml, under [outputs.speaker]:\n\nengine = "piper"\nvoice = "{_VOICE}"',
    offered_in=("en",),
    switched_on_by=(("outputs", "speaker"), {"engine": "piper", "voice": _VOICE}),
    downloads=(
        Download(
            _VOICE,
            _VOICE_URL,
            63_531_379,
            "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        ),
        Download(
            f"{_VOICE}.json",
            f"{_VOICE_URL}.json",
            4_972,
            "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
        ),
    ),
)
APPRISE = Extra(
    "apprise",
    "Telegram, Signal, email and other ways to a phone",
    requirements=("apprise>=2,<3",),
    modules=("apprise",),
    process_mib=45,
    next_step='In home.toml, add an output with kind = "apprise" and its `url`.',
)
BTHOME = Extra(
    "bthome",
    "hears Bluetooth sensors for doors, motion, buttons and climate",
    requirements=("bleak>=3.1,<4", "bthome-ble>=3.25,<4"),
    modules=("bleak.backends.bluezdbus.scanner", "bthome_ble"),
    process_mib=30,
    next_step="Run `nudgehub discover`, and open a door or press a button.",
    without_wheel=("PyRIC",),
)


# Hugging Face's own 8-bit exports of Useful Sensors' Moonshine and OpenAI's Whisper. Both are MIT.
_EXPORTS = "https://huggingface.co/onnx-community"
_TINY = f"{_EXPORTS}/moonshine-tiny-ONNX/resolve/a6da1241cd305dcd64eab1edbd615f2bb9aabb95"
_BASE = f"{_EXPORTS}/moonshine-base-ONNX/resolve/b1e9b6aae3c3c7298f10c3798393fdf38e8fbbad"
_WHISPER = f"{_EXPORTS}/whisper-base/resolve/51befa4269ad295ad338c39a9bd1ca80162495ba"
_ENCODER, _DECODER = "onnx/encoder_model_quantized.onnx", "onnx/decoder_model_merged_quantized.onnx"

VOICE = Extra(
    "voice",
    "hears spoken answers, in English",
    requirements=(
        "numpy>=2,<3",
        "onnx>=1.17,<2",
        "onnxruntime>=1.22,<2",
        "pymicro-wakeword>=2.5,<3",
    ),
    modules=("onnxruntime", "pymicro_wakeword"),
    model_mib=145,
    process_mib=35,
    next_step="Plug in a microphone, and add a line `[microphone]` at the end of home.toml.",
    offered_in=("en",),
    switched_on_by=(("microphone",), {}),
    downloads=(
        Download(
            "tiny.encoder.onnx",
            f"{_TINY}/{_ENCODER}",
            7_937_661,
            "c6fc4b7bc5af75c0591fd157a1f3829b533d18e9769a888fd95a62e470dd4f4a",
        ),
        Download(
            "tiny.decoder.onnx",
            f"{_TINY}/{_DECODER}",
            20_243_286,
            "eed87831c3a6103534aae7d47a5d485025c659a1323901513961c39fe8a1a367",
        ),
        Download(
            "base.encoder.onnx",
            f"{_BASE}/{_ENCODER}",
            20_513_063,
            "1dd9ab0a7f987113d30affcba5a068d11c8f90fa0223caa3e491ade431ad9751",
        ),
        Download(
            "base.decoder.onnx",
            f"{_BASE}/{_DECODER}",
            42_498_870,
            "cc9f3cd6698a369c6008b41aa60aa3fb3322e7f03c9bdf19d8e6b7200afca4f3",
        ),
        Download(
            "tokenizer.json",
            f"{_BASE}/tokenizer.json",
            3_761_754,
            "7b913404bdd039af4756783218af4440bc07fb7d6d8258d677e34f95b3ec416f",
        ),
    ),
    prepared_by="hub.sources.microphone.prepare",
)
VOICE_JA = Extra(
    "voice-ja",
    "hears Japanese too, on a board with 1 GB or more",
    requirements=(),
    modules=(),
    model_mib=195,
    needs_large_board=True,
    next_step=VOICE.next_step,
    offered_in=("ja",),
    switched_on_by=VOICE.switched_on_by,
    downloads=(
        Download(
            "whisper.encoder.onnx",
            f"{_WHISPER}/{_ENCODER}",
            23_201_314,
            "5862993336bf33acd23736071aae2b32261d3b1b2f37780194460d4ef974dd46",
        ),
        Download(
            "whisper.decoder.onnx",
            f"{_WHISPER}/{_DECODER}",
            53_693_315,
            "fa3ef9902734ce5ae6f9ef2bdb2ba9a6c4b5785b09f4f420ce036573dc9d090b",
        ),
        Download(
            "tokenizer.json",
            f"{_WHISPER}/tokenizer.json",
            2_480_466,
            "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
        ),
    ),
    prepared_by=VOICE.prepared_by,
    needs=VOICE,
)

# Google's Flan-T5 small (Apache-2.0). Our own adapter is added to it as it is prepared.
_FLAN = (
    "https://huggingface.co/google/flan-t5-small/resolve/0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab"
)
READER = Extra(
    "reader",
    "understands English requests in people's own words",
    requirements=(
        "ctranslate2>=4.6,<5",
        "numpy>=2,<3",
        "safetensors>=0.5,<1",
        "sentencepiece>=0.2,<1",
    ),
    modules=("ctranslate2", "safetensors", "sentencepiece"),
    model_mib=130,
    next_step='Try: nudgehub add "the bins go on Thursday, so give me a shout the night before"',
    offered_in=("en",),
    by_default=True,
    downloads=(
        Download(
            "model.safetensors",
            f"{_FLAN}/model.safetensors",
            307_867_048,
            "495fa51e204676f1a857a9fc13c4c89f3f5ba9f480b898cebca02add25e6d749",
        ),
        Download(
            "spiece.model",
            f"{_FLAN}/spiece.model",
            791_656,
            "d60acb128cf7b7f2536e8f38a5b18a05535c9e14c7a355904270e15b0945ea86",
        ),
    ),
    prepared_by="hub.authoring.model.prepare",
    own_files=("authoring/model/adapter.safetensors",),
    is_portable=True,
    needs_restart=False,
)

EXTRAS = {extra.name: extra for extra in (READER, VOICE, VOICE_JA, PIPER, APPRISE, BTHOME)}
