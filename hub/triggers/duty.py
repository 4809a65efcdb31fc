"""`on_duty`: which of the carers who share the duty is to be told first."""

from typing import NamedTuple

from hub.home.document import Document
from hub.home.model import Home
from hub.home.problems import Mistake, Problem
from hub.triggers import syntax as s
from hub.triggers import vetting
from hub.triggers.book import read_state
from hub.triggers.clock import SteadyClock
from hub.triggers.compile import Compiler
from hub.triggers.events import Diary
from hub.triggers.moments import State
from hub.triggers.scene import Fact, Scene

_LOOKS_BACK = (s.For, s.HasNot, s.Trend)


class Duty(NamedTuple):
    """The carers' outputs that are on duty at one instant, and those that are not."""

    on: list[str]
    off: list[str]


def read_duty(sentence: str, home: Home) -> s.State:
    """Parse one carer's `on_duty`. Raises Mistake if it does not fit this home."""
    tree = read_state(sentence)
    for node in tree.walk():
        if isinstance(node, _LOOKS_BACK):
            raise Mistake(f'"{node}" looks back in time. Give a state like "on weekdays".')
    for mistake in vetting.mistakes(tree, home):
        raise Mistake(mistake)
    return tree


def duty_problems(home: Home, home_text: str) -> list[Problem]:
    """The mistakes in the `on_duty` keys of home.toml."""
    problems = []
    for name, output in home.outputs.items():
        try:
            if output.on_duty:
                read_duty(output.on_duty, home)
        except Mistake as mistake:
            document = Document("home.toml", home_text)
            document.complain(("outputs", name, "on_duty"), str(mistake))
            problems += document.problems
    return problems


class Rota:
    """The carers' `on_duty` states, compiled."""

    def __init__(
        self, home: Home, clock: SteadyClock, facts: dict[str, Fact], diaries: dict[str, Diary]
    ) -> None:
        self._home = home
        self._clock = clock
        compiler = Compiler(home, facts, diaries)
        self._states: dict[str, State] = {}
        for name in home.carers:
            try:
                if sentence := home.outputs[name].on_duty:
                    self._states[name] = compiler.state(read_duty(sentence, home))
            except Mistake:
                continue  # It is reported with the files' mistakes, and she is always on duty.

    def now(self) -> Duty:
        """Who is on duty. Doubt counts as duty, and if nobody has it, nobody is off duty either.

        A phone with no `on_duty` is always on duty. A page with none has no part in the rota.
        """
        home, clock = self._home, self._clock
        scene = Scene(home, clock, clock.now, memory={}, on_since=0, done_at=0, late_by=0)
        off = [name for name, state in self._states.items() if state.truth(scene) is False]
        members = [n for n in home.carers if n in self._states or home.outputs[n].REACHES_AWAY]
        on = [name for name in members if name not in off]
        return Duty(on, off) if on else Duty(members, [])
