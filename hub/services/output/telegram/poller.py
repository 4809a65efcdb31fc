"""Asks Telegram for one bot's updates, by long polling."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from math import inf

from hub.home.outage import Outage
from hub.outputs.telegram.bot import Bot, TelegramFailure
from hub.services.output.telegram.updates import Update, read_update

log = logging.getLogger("nudgehub")
POLL_S = 50
LEAST_POLL_S = 1.0  # In case a server answers at once that it has nothing.
PAUSES_S = (1, 2, 5, 10, 30)
REFUSED_PAUSE_S = 60
LONGEST_PAUSE_S = 3600
CONFLICTS_WORTH_TELLING = 3  # One may be with our own last poll from before a restart.
CONFLICTS_COUNT_FOR_S = 3600


class Poller:
    """Calls `take` with each update, from its own thread. An update may come more than once.

    `rival_found` is called, once a run of conflicts, if another program polls the same bot.
    """

    def __init__(
        self, bot: Bot, take: Callable[[Update], None], rival_found: Callable[[], None]
    ) -> None:
        self._bot = bot
        self._take = take
        self._rival_found = rival_found
        self._stop = threading.Event()
        self._emptied_at = -inf  # When Telegram last had nothing more for us, in monotonic time.
        self._conflicts = 0
        self._conflict_at = -inf
        threading.Thread(target=self._run, name="telegram", daemon=True).start()

    def close(self) -> None:
        """Stop. What a poll that is under way still brings stays at Telegram, for the next."""
        self._stop.set()

    def _run(self) -> None:
        outage, failures, offset = Outage(), 0, None
        while not self._stop.is_set():
            try:
                offset = self._poll(offset)
            except TelegramFailure as failure:
                offset = None
                if self._stop.is_set():
                    return
                if failures or not failure.may_pass:  # One broken poll is not worth a warning.
                    outage.failed("Nothing can be heard from Telegram. %s", failure)
                if failure.status == HTTPStatus.CONFLICT:
                    self._count_conflict()
                self._stop.wait(_pause_s(failure, failures))
                failures += 1
            else:
                outage.recovered("Telegram can be heard again")
                failures = 0

    def _poll(self, offset: int | None) -> int | None:
        """Take one batch of updates, and return the offset that confirms them.

        An offset is used just once. Ids start again at random after a quiet week, and an old offset
        could then confirm updates that we have never seen.
        """
        began = time.monotonic()
        batch = self._bot.updates(offset, 0 if offset else POLL_S)
        for given in batch:
            if self._stop.is_set():
                return None
            if update := read_update(given, time.time()):
                self._take_guarded(self._no_older_than_possible(update))
        if batch:
            return int(batch[-1]["update_id"]) + 1
        self._emptied_at = time.monotonic()
        if offset is None:
            self._stop.wait(began + LEAST_POLL_S - time.monotonic())
        return None

    def _no_older_than_possible(self, update: Update) -> Update:
        """An update that came since the last empty poll is fresh, even if our clock is wrong."""
        earliest = time.time() - (time.monotonic() - self._emptied_at)
        return replace(update, sent_at=max(update.sent_at, earliest))

    def _take_guarded(self, update: Update) -> None:
        """An update that cannot be dealt with must not keep the later ones from being heard."""
        try:
            self._take(update)
        except Exception:
            log.exception("An update from Telegram could not be dealt with")

    def _count_conflict(self) -> None:
        now = time.monotonic()
        is_same_run = now - self._conflict_at < CONFLICTS_COUNT_FOR_S
        self._conflicts = self._conflicts + 1 if is_same_run else 1
        self._conflict_at = now
        if self._conflicts == CONFLICTS_WORTH_TELLING:
            self._rival_found()


def _pause_s(failure: TelegramFailure, failures_before: int) -> float:
    if not failure.may_pass:
        return REFUSED_PAUSE_S
    usual_s = PAUSES_S[min(failures_before, len(PAUSES_S) - 1)]
    return min(max(usual_s, failure.retry_after_s or 0), LONGEST_PAUSE_S)
