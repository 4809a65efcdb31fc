"""What lives in the output service to save a process: page, weather, calendars and more.

None of them may ever stop a nudge from being said, so each call to them is guarded.
"""

import contextlib
import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from hub.home.folder import APPLIANCE_HOME, Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE
from hub.messages.commands import Command
from hub.messages.events import Notice
from hub.messages.view import View
from hub.outputs.delivery import Failure, Parcel
from hub.outputs.dispatch import Dispatch
from hub.outputs.kinds.ntfy import Ntfy
from hub.services import topics
from hub.services.link import HubLink, Requests
from hub.services.output.backup_timer import BackupTimer
from hub.services.output.chats import Chats
from hub.store import postponed

if TYPE_CHECKING:
    from hub.page.page import PageService
    from hub.services.output.answers import CarerReplies
    from hub.services.output.calendars import CalendarFetcher
    from hub.services.output.daily_reports import DailyReports
    from hub.services.output.dead_hub_alarm import DeadHubAlarm
    from hub.services.output.home_assistant import Discovery
    from hub.sources.weather import Weather

log = logging.getLogger("nudgehub")


class Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=Closable)


class AddOn(Generic[T]):
    """One optional part of the output service, whose errors are logged and go no further."""

    def __init__(self, name: str, build: Callable[[], T], *, wanted: bool = True) -> None:
        self._name = name
        self._wanted = wanted
        self._build: Callable[[], T] = build
        self.running: T | None = None
        self.trouble: str | None = None

    def start(self) -> bool:
        """Build the add-on if it is wanted and not running. True if it was started just now."""
        if self.running or not self._wanted:
            return False
        with self._guarded():
            self.running = self._build()
        return self.running is not None

    def call(self, work: Callable[[T], object]) -> bool:
        """Call `work` with the running add-on. False if it is not running, or `work` raised."""
        if self.running:
            with self._guarded():
                work(self.running)
                return True
        return False

    def close(self) -> None:
        self.call(lambda running: running.close())
        self.running = None

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        """Swallow an exception and keep its text in `trouble`. Only the first is logged."""
        try:
            yield
        except Exception as error:
            if self.trouble is None:
                expected = isinstance(error, Mistake | OSError)
                log.warning("%s: %s", self._name, error, exc_info=None if expected else error)
            self.trouble = str(error)


class AddOns:
    """The add-ons that home.toml asks for. Another board has only those of its own outputs.

    Each one's module is imported only if it is wanted, to save memory.
    """

    def __init__(
        self,
        folder: Folder,
        node: str,
        home: Home,
        *,
        requests: Requests,
        link: HubLink,
        chats: Chats,
        dispatch: Dispatch,
        healthy: Callable[[], bool],
    ) -> None:
        self._folder = folder
        self._node = node
        self._home = home
        self._requests = requests
        self._bus = requests.bus
        self._link = link
        self._chats = chats
        self._dispatch = dispatch
        self._healthy = healthy
        outputs = [output for output in home.outputs.values() if output.node == node]
        self._phones = [each for each in outputs if isinstance(each, Ntfy) and each.has_buttons]
        self._report_readers = [each for each in outputs if each.daily_report is not None]
        main = node == MAIN_NODE
        # A message may also be waiting for a carer who has since been taken out of home.toml.
        postpones = any(each.dead_hub_url for each in outputs) or bool(postponed.read(folder.state))
        times_backups = home.nightly_backup and folder.root != APPLIANCE_HOME
        self.page = AddOn("page", self._build_page, wanted=main)
        self.weather = AddOn("weather", self._build_weather, wanted=main and home.weather)
        self.discovery = AddOn(
            "discovery", self._build_discovery, wanted=main and home.home_assistant
        )
        self.calendars = AddOn(
            "calendars", self._build_calendars, wanted=main and bool(home.calendars)
        )
        self._all = (
            self.page,
            self.weather,
            self.discovery,
            self.calendars,
            AddOn("answers", self._build_carer_replies, wanted=bool(self._phones)),
            AddOn("dead hub alarm", self._build_dead_hub_alarm, wanted=main and postpones),
            AddOn("backup", partial(BackupTimer, folder, home), wanted=main and times_backups),
            AddOn("reports", self._build_daily_reports, wanted=bool(self._report_readers)),
        )

    def start(self) -> bool:
        """Start those that are wanted and not running. True if any was."""
        started = [add_on.start() for add_on in self._all]
        return any(started)

    @property
    def subscriptions(self) -> list[str]:
        """The MQTT topics that the running add-ons need."""
        return list(self.discovery.running.subscriptions) if self.discovery.running else []

    def show_on_page(self, parcel: Parcel) -> bool:
        """Show a message on the tablet page. Returns whether any browser has the page open."""
        seen: list[bool] = []
        if not self.page.call(lambda page: seen.append(page.deliver(parcel))):
            raise Failure(self.page.trouble or "The page is not running.")
        return seen[0]

    def close(self) -> None:
        for add_on in self._all:
            add_on.close()

    def _build_page(self) -> "PageService":
        from hub.page.actions import Backend
        from hub.page.page import PageService

        def simulate(sensor: str, value: bool | float) -> None:
            request = {"sensor": sensor, "value": value}
            self._bus.post(lambda: self._bus.publish(topics.SIMULATE, request))

        backend = Backend(
            self._link.command,
            self._chats.answer,
            self._dispatch.speech_file,
            simulate,
            self._chats.answer_if_help,
        )
        return PageService(self._folder, self._home, backend)

    def _build_weather(self) -> "Weather":
        from hub.sources.weather import Weather

        return Weather(self._folder, self._home, partial(self._retain_soon, topics.READING))

    def _build_discovery(self) -> "Discovery":
        from hub.services.output.home_assistant import Discovery

        return Discovery(self._home, self._bus)

    def _build_calendars(self) -> "CalendarFetcher":
        from hub.services.output.calendars import CalendarFetcher

        publish = partial(self._retain_soon, topics.CALENDAR)
        return CalendarFetcher(self._folder, self._home, publish)

    def _build_carer_replies(self) -> "CarerReplies":
        from hub.services.output.answers import CarerReplies

        path = self._folder.state / f"answers-{self._node}.jsonl"
        return CarerReplies(self._phones, self._dispatch.tickets, path, self._requests.ask)

    def _build_dead_hub_alarm(self) -> "DeadHubAlarm":
        from hub.services.output.dead_hub_alarm import DeadHubAlarm

        return DeadHubAlarm(self._folder, self._home, self._healthy, self._requests.ask).start()

    def _build_daily_reports(self) -> "DailyReports":
        from hub.outputs.delivered_log import REPORTS_SENT
        from hub.services.output.daily_reports import DailyReports, ReportsDue

        def send(notice: Notice) -> None:
            self._bus.post(lambda: self._dispatch.deliver(notice))

        path = self._folder.state / REPORTS_SENT
        return DailyReports(
            self._folder,
            self._home,
            due=ReportsDue(self._home, self._report_readers, path),
            flush=self._flush_history,
            send=send,
            delivered=self._dispatch.has_delivered,
        )

    def _flush_history(self) -> View | None:
        """Have the evaluator write out its history, and return its view.

        None if it is away or its clock is unset.
        """
        reply = self._requests.ask(Command("view"))
        if not reply or not reply.view or reply.view.clock == "waiting":
            return None
        return reply.view if self._requests.ask(Command("flush")) else None

    def _retain_soon(self, prefix: str, name: str, payload: object) -> None:
        """From any thread: publish a retained message on the topic `prefix` + `name`."""
        self._bus.post(lambda: self._bus.publish(prefix + name, payload, retain=True))
