"""Synthetic answers, other sounds and requests through `nudgehub listen`, clean and in a room.

    python -m bench.voice [--language ja] [VOICE ...]     such as piper:FILE.onnx or jtalk:FILE

It needs the extra. The phrases are model-written. Linux only.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import wave
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.voice import speech
from hub.sources.microphone import RATE
from hub.sources.microphone.answers import letters_only

ANSWERS = {
    "en": {
        "done": ["Done.", "I took them.", "Yes, I've done it."],
        "later": ["Later.", "Remind me later.", "Not yet."],
        "skip": ["Skip it."],
        "yes": ["Yes."],
        "no": ["No, thank you."],
    },
    "ja": {
        "done": ["飲みました。", "終わりました。", "はい、やりました。"],
        "later": ["あとで。", "まだです。"],
        "skip": ["今日はやめておきます。"],
        "yes": ["はい。"],
        "no": ["いいえ。"],
    },
}
OTHER = {
    "en": [
        "I haven't done it.",
        "Well done, everybody.",
        "See you later.",
        "Gone.",
        "I don't know.",
    ],
    "ja": ["飲んでいません。", "いい天気ですね。", "こんにちは。"],
}
REQUESTS = {  # Right means that every word was heard.
    "en": ["Did I take my pills?", "Remind me to call my sister tomorrow morning."],
    "ja": ["今日の予定は何ですか。", "明日の朝、ゴミを出すように教えて。"],
}
NOISES = 6


class Clip(NamedTuple):
    row: str  # In the table of results.
    field: str  # Of the output of `nudgehub listen`, which is to be checked.
    expected: str | None
    text: str
    sound: np.ndarray


def clips(language, voices):
    """Every phrase in every voice, clean and in a room, and then some noise with no speech."""
    rng = np.random.default_rng(7)
    script = [
        ("answers", "means", meaning, text)
        for meaning, texts in ANSWERS[language].items()
        for text in texts
    ]
    script += [("other sounds", "means", None, text) for text in OTHER[language]]
    script += [("requests", "heard", text, text) for text in REQUESTS[language]]
    for voice in voices:
        for row, field, expected, text in script:
            sound = speech.clean(speech.spoken(text, voice), rng)
            yield Clip(f"{row}, clean", field, expected, text, sound)
            yield Clip(f"{row}, room", field, expected, text, speech.in_a_room(sound, rng))
    for _ in range(NOISES):
        noise = np.pad(speech.kitchen(RATE, rng) / 30, RATE // 2)
        yield Clip("other sounds, room", "means", None, "Noise", noise)


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def listen_to(all_clips, language):
    """What `nudgehub listen` makes of each clip."""
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{number}.wav" for number in range(len(all_clips))]
        for name, clip in zip(files, all_clips, strict=True):
            with wave.open(name, "wb") as file:
                file.setparams((1, 2, RATE, 0, "NONE", ""))
                file.writeframes(speech.pcm(clip.sound))
        program = Path(sys.executable).with_name("nudgehub")
        command = [program, "listen", "--json", "--language", language, *files]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def print_scores(all_clips, results):
    """Print each clip that was given a wrong meaning, and then the counts for each row."""
    total = Counter(clip.row for clip in all_clips)
    right = Counter()
    mistaken = Counter()
    for clip, result in zip(all_clips, results, strict=True):
        if letters_only(result[clip.field] or "") == letters_only(clip.expected or ""):
            right[clip.row] += 1
        if result["means"] not in (None, clip.expected):
            mistaken[clip.row] += 1
            print(f"{clip.row}: {clip.text} was taken for {result['heard']}")
    for row in total:
        print(f"{row}: {right[row]} of {total[row]} right, {mistaken[row]} given a wrong meaning")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", default="en", choices=ANSWERS)
    parser.add_argument("voices", nargs="*", default=speech.VOICES)
    args = parser.parse_args()
    all_clips = list(clips(args.language, args.voices))
    cpu_before_s = children_cpu_s()
    results = listen_to(all_clips, args.language)
    cpu_s = children_cpu_s() - cpu_before_s
    print_scores(all_clips, results)
    print(f"{cpu_s / len(all_clips):.2f} s of CPU for each clip")


main()
