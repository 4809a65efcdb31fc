"""The sheet for the resident's wall. It promises only what is proved to work in this home."""

import base64
import hashlib
from collections.abc import Iterator
from datetime import datetime
from html import escape

from hub.core.evidence import Source, sources_in
from hub.core.watch.advice import can_notice_stillness
from hub.home.folder import Folder
from hub.language import Wording
from hub.messages.help import emergency_number
from hub.reports.describe import Describer
from hub.store.in_force import rules_in_force
from hub.store.proof import proof_of
from hub.store.recall import saved_view
from hub.store.rulebook import open_book
from hub.triggers.book import Rule, in_language
from hub.triggers.watch import STILLNESS, STOVE, stoves_in

_STYLE = (
    "body{font:20pt/1.4 sans-serif;max-width:36em;margin:1em auto;padding:0 1em}"
    "h1{font-size:30pt;margin:0}p{margin:.6em 0}@media print{body{font-size:17pt;margin:0}}"
)
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
HTML_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'"


def _is_warning(rule: Rule) -> bool:
    return rule.is_safety_critical and not (rule.is_declared or rule.medicine)


class ResidentSheet:
    """It gives no amounts, since paper would go on showing one that has been changed."""

    def __init__(self, folder: Folder, *, has_tablet: bool) -> None:
        book = open_book(folder)
        self._proof = proof_of(folder, book.home)
        self._home = home = self._proof.proved
        self._words = Wording(home, "resident")
        self._has_tablet = has_tablet
        self._today = datetime.now(home.timezone).date()
        self._describer = Describer(self._proof.connected, self._words, today=self._today)
        self._rules = rules_in_force(book, home, saved_view(folder))
        self._medicines = [rule for rule in self._rules if rule.medicine]
        self._boxes = {change.subject for rule in self._medicines if (change := rule.done_by)}
        means = {sensor.means for sensor in home.sensors.values()}
        self._has_done_button = "done" in means
        self._has_help_button = "help" in means

    def text(self) -> str:
        return "\n".join([self._("title"), *(f"  {line}" for line in self._lines())])

    def html(self) -> str:
        title = escape(self._("title"))
        paragraphs = "\n".join(f"<p>{escape(line)}</p>" for line in self._lines())
        return (
            f'<!doctype html>\n<html lang="{self._home.language}"><meta charset="utf-8">\n'
            f'<meta name="viewport" content="width=device-width"><title>{title}</title>\n'
            f"<style>{_STYLE}</style>\n<h1>{title}</h1>\n{paragraphs}\n</html>\n"
        )

    def ways_to_answer_the_watch(self) -> list[str]:
        """Moving in one room is no answer, since someone who has fallen may still stir."""
        home, sources = self._home, sources_in(self._home)
        ways = [self._("done_by.button")] if self._has_done_button else []
        ways += [self._("done_by.tablet")] if self._has_tablet else []
        moving = (home.sensors[name] for name in sources if sources[name] is Source.MOTION)
        rooms = list(dict.fromkeys(sensor.room for sensor in moving if sensor.room))
        if len(rooms) > 1:
            ways.append(self._("watch_by.walking", one=rooms[0], other=rooms[1]))
        doors = [
            name
            for name in sources
            if sources[name] is Source.HAND and home.sensors[name].kind == "contact"
            if name not in self._boxes and name != "pillbox"  # That would count as a dose.
        ]
        return ways or [self._("watch_by.opening", name=name) for name in doors[:1]]

    def _lines(self) -> Iterator[str]:
        if not self._proof.is_speaker_untested:
            yield self._("reminds_with_screen" if self._has_tablet else "reminds")
        yield from map(self._words.say, self._proof.doubts)
        yield from self._answering()
        yield from self._medicine_times()
        yield from self._warnings()
        yield from self._help()
        yield from self._who_hears()
        yield self._("microphone" if self._home.microphone else "no_microphone")
        yield self._("plugged_in")

    def _answering(self) -> Iterator[str]:
        ways = {
            "button": self._has_done_button,
            "tablet": self._has_tablet,
            "voice": self._home.microphone is not None,
        }
        if answers := [self._(f"done_by.{way}") for way, is_there in ways.items() if is_there]:
            yield self._("when_done", ways=answers)
        if boxes := self._boxes & self._proof.connected.sensors.keys():  # An untested one counts.
            yield self._("pillbox", names=sorted(boxes))
        if self._has_tablet:
            yield self._("snooze")
            yield self._("ask")

    def _medicine_times(self) -> Iterator[str]:
        timed = [rule for rule in self._medicines if rule.when]
        if timed:
            yield self._("medicines", day=self._today)
        by_carers: dict[tuple[str, ...], list[str]] = {}
        for rule in timed:
            name = self._describer.message(rule)
            yield self._("medicine", name=name, times=self._describer.times(rule))
            if call := self._proof.first_call_outside(rule):
                by_carers.setdefault(call.to, []).append(name)
        for carers, medicines in by_carers.items():
            yield self._("doses_told", medicines=medicines, names=carers)

    def _warnings(self) -> Iterator[str]:
        """Each detector, each urgent warning and the watch, with whom it tells."""
        home = self._home
        for rule in sorted(self._rules, key=lambda rule: not rule.alarm):
            if rule.alarm:
                say = in_language(rule.say, home.language)[0]
                yield self._with_call(self._("alarm", title=rule.title, say=say), rule)
            elif rule.name == STILLNESS and can_notice_stillness(home):
                if ways := self.ways_to_answer_the_watch():
                    yield self._with_call(self._("watch", ways=ways), rule, later="watch_told")
                elif call := self._proof.first_call_outside(rule):
                    yield self._("watch_cannot_hear", names=call.to)
            elif rule.name == STOVE and stoves_in(home):
                say = in_language(rule.say, home.language)[0]
                yield self._with_call(self._("warning", say=say), rule)
            elif _is_warning(rule) and home.reaches_resident(rule.to):
                yield self._with_call(self._("warning", say=self._describer.message(rule)), rule)

    def _with_call(self, line: str, rule: Rule, later: str = "then_tells") -> str:
        call = self._proof.first_call_outside(rule)
        if call is None:
            return line
        return self._(later if call.after else "and_tells", line=line, names=call.to)

    def _help(self) -> Iterator[str]:
        ways = {"button": self._has_help_button, "tablet": self._has_tablet}
        calls = [self._(f"help_by.{way}") for way, is_there in ways.items() if is_there]
        if calls and self._proof.reaches_a_carer:
            yield self._("help", ways=calls)
        yield self._("emergency", number=emergency_number(self._home))

    def _who_hears(self) -> Iterator[str]:
        home = self._home
        outside = self._proof.phones_among(home.rung_in_an_emergency)
        if not home.reaches_a_carer_outside:
            yield self._("nobody_told")
        if reported := [name for name in outside if home.outputs[name].daily_report is not None]:
            yield self._("report", names=reported)

    def _(self, key: str, **values: object) -> str:
        labels = {name: self._words(f"page.{name}") for name in ("done", "snooze", "ask", "help")}
        return self._words(f"sheet.{key}", **labels, **values)
