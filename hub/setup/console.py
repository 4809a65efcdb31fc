"""The terminal side of the conversation: each kind of question, in the person's language."""

import select
import shutil
import sys
import termios
import textwrap
import time
import unicodedata
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, cast

import questionary

from hub.home.problems import Mistake
from hub.language import Wording
from hub.outputs.delivery import one_line

T = TypeVar("T")
LONGEST_WAIT_S = 600
MOST_SHORTCUTS = 36  # questionary has a key for this many choices.
WIDEST = 100
YES_OR_NO = {"y": True, "yes": True, "はい": True, "n": False, "no": False, "いいえ": False}


class Console:
    """Every `key` names a sentence under [setup] in the catalogues. Ctrl-C ends any question.

    No default may change the record, remove anything, or count as a passed test.
    """

    def __init__(self, words: Wording) -> None:
        self.words = words
        self.answered_at = time.monotonic()  # When the person last answered anything.
        self.is_deserted = False  # Nobody is there to answer, so a question raises EOFError.

    def text_of(self, key: str, /, **values: object) -> str:
        return self.words(f"setup.{key}", **values)

    def say(self, key: str, /, **values: object) -> None:
        self.show(self.text_of(key, **values))

    def show(self, text: str) -> None:
        """Print text that is already in words, with no control characters, broken at spaces."""
        width = min(shutil.get_terminal_size().columns, WIDEST) - 1
        for line in text.split("\n"):
            indent = line[: len(line) - len(line.lstrip(" "))]
            wrapped = textwrap.fill(
                one_line(line),
                width,
                initial_indent=indent,
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )
            print(wrapped, flush=True)

    def heading(self, text: str) -> None:
        print()
        questionary.print(text, style="bold underline")

    def confirm(self, key: str, default: bool, /, **values: object) -> bool:
        hint = self.text_of("hint.yes" if default else "hint.no")
        question = questionary.confirm(
            self._question(key, values), default, auto_enter=False, instruction=f"{hint} "
        )
        return bool(self._answer_to(question))

    def yes_or_no(self, key: str, /, **values: object) -> bool:
        """For a question to which either answer may do harm, so that Enter gives neither."""
        message = f"{self._question(key, values)} {self.text_of('hint.yes_or_no')}"
        while True:
            typed = unicodedata.normalize("NFKC", self._answer_to(questionary.text(message)))
            if (answer := YES_OR_NO.get(typed.strip().lower())) is not None:
                return answer
            self.say("yes_or_no")

    def choose(
        self, key: str, choices: Mapping[T, str], default: T | None = None, /, **values: object
    ) -> T:
        """One of `choices`, each of which is shown by its label."""
        options = list(choices)
        listed = [questionary.Choice(one_line(choices[o]), n) for n, o in enumerate(options)]
        question = questionary.select(
            self._question(key, values),
            listed,
            default=listed[options.index(default)] if default and default in choices else None,
            instruction=self.text_of("hint.choose"),
            use_shortcuts=len(listed) <= MOST_SHORTCUTS,
            use_jk_keys=False,
        )
        return options[int(self._answer_to(question))]

    def menu(self, key: str, /, *options: str, **values: object) -> str:
        """One of `options`. The question is KEY.question, and each one's label KEY.OPTION."""
        labels = {option: self.text_of(f"{key}.{option}", **values) for option in options}
        return self.choose(f"{key}.question", labels, **values)

    def tick(self, key: str, choices: Mapping[str, str], ticked: Collection[str] = ()) -> list[str]:
        """Any number of `choices`."""
        listed = [
            questionary.Choice(one_line(label), option, checked=option in ticked)
            for option, label in choices.items()
        ]
        question = questionary.checkbox(
            self._question(key, {}), listed, instruction=self.text_of("hint.tick")
        )
        return cast(list[str], self._answer_to(question))

    def ask(
        self,
        key: str,
        read: Callable[[str], T],
        default: str | None = None,
        /,
        *,
        secret: bool = False,
        **values: object,
    ) -> T | None:
        """What `read` makes of a typed answer, or of the default. None if there is neither.

        The question is KEY.question. While `read` raises Mistake, KEY.again is said.
        """
        message = self._question(f"{key}.question", values)
        message += f" [{one_line(default)}]" if default else ""
        prompt = questionary.password if secret else questionary.text
        while answer := str(self._answer_to(prompt(message))).strip() or default:
            try:
                return read(answer)
            except Mistake:
                self.say(f"{key}.again", **values)
        return None

    def line(self) -> str:
        """One turn of a free conversation."""
        return str(self._answer_to(questionary.text("", qmark=">"))).strip()

    def wait(
        self,
        key: str,
        is_over: Callable[[], object],
        limit_s: float = LONGEST_WAIT_S,
        /,
        **values: object,
    ) -> bool:
        """Say something, and wait for `is_over`. False if Enter or the time limit comes first."""
        if self.is_deserted:
            raise EOFError
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # An earlier Enter must not end this wait.
        self.say(key, **values)
        deadline = time.monotonic() + limit_s
        while not is_over():
            if time.monotonic() > deadline:
                return False
            if select.select([sys.stdin], [], [], 0.2)[0]:
                if not sys.stdin.readline():
                    raise EOFError
                self.answered_at = time.monotonic()
                return False
        return True

    def wait_for_enter(self, key: str, /, **values: object) -> None:
        self.wait(key, lambda: False, **values)

    def _answer_to(self, question: questionary.Question) -> Any:
        if self.is_deserted:
            raise EOFError
        answer = question.unsafe_ask()
        self.answered_at = time.monotonic()
        return answer

    def _question(self, key: str, values: Mapping[str, Any]) -> str:
        return one_line(self.text_of(key, **values))
