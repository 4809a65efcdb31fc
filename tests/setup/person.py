"""Somebody at a real terminal, who reads what `nudgehub setup` shows and presses keys."""

import io
import os
import re
import sys
import time
from pathlib import Path

import pexpect

from hub.language import Wording
from tests.live import NUDGEHUB, layout_env

ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
DOWN = "\x1b[B"


class Person:
    """Questions and choices are named by their keys under [setup], so any language will do."""

    def __init__(self, home, *words, language="en", pins=None):
        self.words = Wording(language, "carer")
        self._pins = pins
        program = [NUDGEHUB]
        if pins:
            program = [sys.executable, str(Path(__file__).with_name("on_mock_pins.py")), str(pins)]
        env = os.environ | layout_env(home) | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        arguments = [*program[1:], "--home", str(home), "setup", *words]
        self._terminal = pexpect.spawn(
            program[0],
            arguments,
            env=env,
            encoding="utf-8",
            timeout=90,
            dimensions=(80, 400),
        )
        self._terminal.delaybeforesend = None
        self._terminal.logfile_read = self._screen = io.StringIO()

    @property
    def seen(self):
        """All that has been shown so far, with single spaces."""
        return " ".join(ESCAPES.sub("", self._screen.getvalue()).split())

    def reads(self, key):
        """Wait for the longest piece of a sentence that has no blank in it."""
        entry = self.words.entry(f"setup.{key}")
        entry = entry.get("question") or entry["other"] if isinstance(entry, dict) else entry
        self.sees(max(re.split(r"\{.*?\}|\n", entry), key=len).strip()[:30])

    def sees(self, text):
        self._terminal.expect(r"\s+".join(map(re.escape, text.split())))

    def types(self, text):
        self._terminal.send(f"{text}\r")

    def answers(self, key, text=""):
        self.reads(key)
        self.types(text)

    def picks(self, menu, option):
        self.chooses(menu, self.words(f"setup.{menu}.{option}"))

    def chooses(self, question, label):
        self.reads(question)
        self._terminal.expect(rf"(\w)\) {re.escape(label)}")
        self.types(self._terminal.match[1])

    def ticks(self, question, *labels):
        """Leave just these ticked, and go on."""
        self.reads(question)
        self._terminal.expect(r"\x1b\[\?25h|\x1b\[\?7h")  # The list has been drawn.
        for mark, label in re.findall(r"([○●]) (.*)", ESCAPES.sub("", self._terminal.before)):
            must_change = (label.strip() in labels) != (mark == "●")
            self._terminal.send(f" {DOWN}" if must_change else DOWN)
        self.types("")

    def moves_pin(self, pin, *levels):
        for level in levels:
            time.sleep(0.3)  # Any quicker is a bounce.
            self._pins.write_text(f"{pin} {level}\n")

    def presses_ctrl_c(self):
        self._terminal.sendintr()

    def closes_the_window(self):
        self._terminal.ptyproc.fileobj.close()

    def exit_code(self):
        self._terminal.expect(pexpect.EOF)
        return self._terminal.wait()

    def leave(self):
        print(ESCAPES.sub("", self._screen.getvalue()).replace("\r", ""))
        self._terminal.close(force=True)
