"""What the page may ask about the rules and the past.

The history and the rules are imported when first wanted: a hub whose page
nobody opens should not pay for them in memory.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import local_time, read_instant
from hub.language import Wording
from hub.messages.codec import Json, to_json
from hub.messages.commands import Command
from hub.messages.phrase import phrase
from hub.page.actions import Backend, stored_rule, turn
from hub.page.board import Board
from hub.page.callers import Caller
from hub.page.commands import text_in
from hub.page.routes import Download, Refusal

MAX_DAYS_BACK = 3660
MAX_WHY_LINES = 200
MINUTE_S = 60


class Lookups:
    """Each takes the caller and the request's body. `board` gives what that caller is shown."""

    def __init__(
        self, folder: Folder, home: Home, backend: Backend, board: Callable[[Caller], Board]
    ) -> None:
        self._folder = folder
        self._home = home
        self._backend = backend
        self._board = board
        self._reading = threading.Lock()

    def why(self, caller: Caller, body: Json) -> Json:
        """The maker's trace; with `plain`, and always for the resident, a sentence or two."""
        from hub.reports.describe import Describer
        from hub.reports.plain_why import plain_why
        from hub.reports.why import why

        name, now = text_in(body, "rule"), time.time()
        at = self._instant(body.get("at"), now)
        if not self._board(caller).concerns(name):
            raise Refusal(HTTPStatus.FORBIDDEN, phrase("page.refusals.no_rule"))
        with self._history():
            if not body.get("plain") and caller.role != "resident":
                return {"lines": why(self._folder, name, at)[:MAX_WHY_LINES]}
            rule = stored_rule(self._folder, name)
            day = local_time(at, self._home.timezone).date()  # The steps of the day asked about.
            describer = Describer(self._home, self._words(caller), today=day)
            return {"lines": [plain_why(self._folder, rule, at, now, describer)]}

    def day(self, caller: Caller, body: Json) -> Json:
        from hub.reports.day import day

        back, under_way = _days_back(body), self._board(caller).under_way()
        with self._history():
            return day(self._folder, self._home, back, time.time(), under_way, self._words(caller))

    def missed(self, caller: Caller, _: Json) -> Json:
        from hub.reports.outcomes import missed

        board, say = self._board(caller), self._words(caller).say
        with self._history():
            stories = missed(self._folder, self._home, time.time())
        return {"missed": [to_json(story, say) for story in stories if board.concerns(story.rule)]}

    def today(self, _: Caller, __: Json) -> Json:
        from hub.page.overview import today

        with self._history():
            return today(self._folder, Wording(self._home, "carer"), time.time())

    def week(self, _: Caller, body: Json) -> Json:
        from hub.page.overview import week

        back = _days_back(body)
        with self._history():
            return week(self._folder, Wording(self._home, "carer"), time.time(), back)

    def messages(self, caller: Caller, _: Json) -> Json:
        from hub.page.overview import messages

        with self._history():
            return messages(self._folder, self._home, self._words(caller), time.time())

    def record(self, _: Caller, body: Json) -> Json:
        from hub.page.record import table

        with self._history():
            return table(self._folder, self._home, body, time.time())

    def resident_sheet(self, _: Caller, __: Json) -> Download:
        from hub.page.pairings import Pairings
        from hub.reports.resident_sheet import HTML_POLICY, ResidentSheet

        has_tablet = Pairings(self._folder).read().has_residents_tablet
        with self._history():
            page = ResidentSheet(self._folder, has_tablet=has_tablet).html()
        return Download("text/html; charset=utf-8", page.encode(), policy=HTML_POLICY)

    def record_csv(self, _: Caller, query: Json) -> Download:
        from hub.page.record import csv_file

        with self._history():
            return csv_file(self._folder, self._home, query, time.time())

    def record_to_print(self, _: Caller, query: Json) -> Download:
        from hub.page.record import page_to_print

        with self._history():
            return page_to_print(self._folder, self._home, query, time.time())

    def _instant(self, given: object, now: float) -> float:
        """A number is an instant. A clock time stands for all of its minute that has passed."""
        if isinstance(given, int | float) and given > 0:
            first = last = float(given)
        else:
            first = read_instant("now" if given is None else str(given), self._home.timezone, now)
            last = first if first % MINUTE_S else first + MINUTE_S - 0.001
        if first > now + 1:
            raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.future"))
        return min(last, now)

    def _words(self, caller: Caller) -> Wording:
        return Wording(self._home, caller.reader)

    @contextmanager
    def _history(self) -> Iterator[None]:
        with turn(self._reading):
            self._backend.command(Command("flush"))
            yield


def _days_back(body: Json) -> int:
    back = body.get("back", 0)
    if type(back) is not int or not 0 <= back <= MAX_DAYS_BACK:
        raise Mistake(f'"back" is a number of days, from 0 to {MAX_DAYS_BACK}.')
    return back
