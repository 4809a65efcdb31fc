"""A dead hub reports itself, by a message on each carer's ntfy server that it keeps putting off.

A stop takes nothing back. The message is always GRACE_S or more away, which is time enough for a
reboot or an upgrade, and a hub that stays off is reported however it was stopped.
"""

import hashlib
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.outage import Outage
from hub.home.times import local_time
from hub.language import Wording
from hub.messages.commands import Command, Reply
from hub.outputs.delivery import TITLE, Failure
from hub.outputs.kinds.ntfy import Ntfy
from hub.outputs.ntfy_server import Refused
from hub.store import postponed
from hub.store.postponed import Postponed

RENEW_S = 30 * 60
# Each renewal counts as a message. With many carers it is done less often, and 72 a day are used.
RENEW_S_PER_CARER = 20 * 60
GRACE_S = 30 * 60
RETRY_S = 120
PROBE_AGAIN_S = 6 * 3600  # The server may have been upgraded.
# After a power cut the evaluator must first take up the right time, to know that it was off.
EXPLAIN_AFTER_S = 30
LOOK_S = 1.0
# After an edit of home.toml, the old thread may still be in a request as the new one starts.
_one_at_a_time = threading.Lock()


class DeadHubAlarm:
    """Renews the postponed messages for as long as `healthy` returns True.

    `ask` gives the evaluator a command, and returns None if the evaluator is away.
    """

    def __init__(
        self,
        folder: Folder,
        home: Home,
        healthy: Callable[[], bool],
        ask: Callable[[Command], Reply | None],
    ) -> None:
        self._state = folder.state
        self._home = home
        self._healthy = healthy
        self._ask = ask
        self._phones = {
            output.url: output
            for output in home.outputs.values()
            if isinstance(output, Ntfy) and output.dead_hub_url
        }
        self._message_id = _message_id(folder)
        self._topics: list[Postponed] | None = None
        self._retry_at: dict[str, float] = {}
        self._outage = Outage()
        self._stop = threading.Event()

    def start(self) -> "DeadHubAlarm":
        threading.Thread(target=self._run, name="dead hub alarm", daemon=True).start()
        return self

    def close(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        while not self._stop.wait(LOOK_S):
            with _one_at_a_time:
                if self._healthy() and not self._stop.is_set():
                    self.look(time.time())

    def look(self, now: float) -> None:
        """Do what is due at this wall time for each topic, and store what has changed."""
        if self._topics is None:
            self._topics = postponed.read(self._state)
        before = [replace(topic) for topic in self._topics]
        known = {topic.url for topic in self._topics}
        self._topics += [Postponed(url) for url in self._phones if url not in known]
        for topic in list(self._topics):
            if 0 < self._retry_at.get(topic.url, 0) - now <= RETRY_S:
                continue
            try:
                if phone := self._phones.get(topic.url):
                    self._keep_up(topic, phone, now)
                else:
                    self._take_back(topic, now)
                    self._topics.remove(topic)
            except Failure as failure:
                self._retry_at[topic.url] = now + RETRY_S
                self._outage.failed("The alarm for a dead hub cannot be put off. %s", failure)
        if self._topics != before:
            postponed.write(self._state, self._topics)

    def _keep_up(self, topic: Postponed, phone: Ntfy, now: float) -> None:
        """Probe a phone's server, renew its message, and explain one that went off, each if due."""
        if topic.token != phone.token:
            topic.token, topic.is_possible = phone.token, None
        try:
            is_old_news = not 0 <= now - topic.probed < PROBE_AGAIN_S
            if topic.is_possible is None or (not topic.is_possible and is_old_news):
                topic.is_possible, topic.probed = phone.can_postpone(self._message_id), now
            if topic.is_possible and not 0 <= now - topic.renewed < self._renew_s(phone):
                self._renew(topic, phone, now)
        except Refused:
            topic.is_possible, topic.probed = False, now
        if topic.out_of_touch_since is not None and now - topic.renewed >= EXPLAIN_AFTER_S:
            since = local_time(topic.out_of_touch_since, self._home.timezone)
            if self._ask(Command("back_in_touch", at=since, reply_to=phone.name)):
                topic.out_of_touch_since = None

    def _renew(self, topic: Postponed, phone: Ntfy, now: float) -> None:
        """Replace the waiting message with one that is due later."""
        home, delay_s = self._home, self._renew_s(phone) + GRACE_S
        words = Wording(home, "carer")
        at = local_time(now, home.timezone)
        text = words("silence.not_heard", at=at, who=home.resident or words("silence.the_house"))
        if not phone.postpone(self._message_id, home.resident or TITLE, text, delay_s):
            topic.is_possible, topic.probed = False, now
        self._outage.recovered("The alarm for a dead hub is put off again")
        if topic.due is not None and now >= topic.due:
            topic.out_of_touch_since = topic.renewed
        topic.renewed, topic.due = now, now + delay_s

    def _take_back(self, topic: Postponed, now: float) -> None:
        """Cancel the message of a topic that home.toml no longer has, unless it is too late."""
        if topic.due is not None and now < topic.due:
            Ntfy("", "ntfy", url=topic.url, token=topic.token).cancel(self._message_id)

    def _renew_s(self, phone: Ntfy) -> int:
        sharing = sum(other.server is phone.server for other in self._phones.values())
        return max(RENEW_S, RENEW_S_PER_CARER * sharing)


def _message_id(folder: Folder) -> str:
    """This hub's name for its message. It outlasts the state, and two hubs may share a topic."""
    machine = socket.gethostname()
    with suppress(OSError):
        machine = Path("/etc/machine-id").read_text().strip() or machine
    return "hub-" + hashlib.sha256(f"nudgehub {machine} {folder.root}".encode()).hexdigest()[:16]
