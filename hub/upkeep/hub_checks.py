"""The doctor's checks of the hub: its files, broker, services, sensors and speakers."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from hub.core.facts.calendars import STALE_S
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE, Sensor
from hub.home.times import DAY_S, rough_duration
from hub.language import Wording
from hub.messages.codec import to_json
from hub.messages.commands import Command
from hub.messages.readings import SOURCE_CHANGED
from hub.outputs.kinds.speaker import SpeakerOutput
from hub.outputs.speech.speaker import Speaker
from hub.services import topics
from hub.services.link import OwnConnection
from hub.services.sensors.wired import probe_wiring
from hub.sources.calendars import AHEAD_S, read_calendar_news
from hub.store import postponed
from hub.store.proof import doubts_about
from hub.store.rulebook import open_book
from hub.upkeep import programs
from hub.upkeep.card import BOOT, REPORT, dropped_on
from hub.upkeep.findings import Finding
from hub.upkeep.units import SERVICES, TARGET


@dataclass
class Heard:
    """What the running hub says, or why it could not be asked."""

    trouble: str | None = None
    statuses: dict[str, str] = field(default_factory=dict)
    view: dict[str, Any] = field(default_factory=dict)

    def online(self, service: str, node: str) -> bool:
        return self.statuses.get(topics.service_name(service, node)) == "online"


def ask_hub(home: Home) -> Heard:
    try:
        client = OwnConnection(home.mqtt)
    except Mistake as mistake:
        return Heard(str(mistake).rstrip("."))
    with contextlib.closing(client):
        if not client.bus.wait_ready(10):
            address = f"{home.mqtt.host}:{home.mqtt.port}"
            return Heard(client.bus.trouble or f"{address} does not answer as a broker")
        reply = client.ask(Command("view"))
        view = to_json(reply.view, Wording("en").say) if reply and reply.view else {}
        return Heard(None, client.services | ({} if view else {"evaluator": "silent"}), view)


def check_files(folder: Folder, node: str, *, appliance: bool) -> Iterator[Finding]:
    book = open_book(folder)
    # Rules run on the main board only.
    problems = [p for p in book.problems if node == MAIN_NODE or p.file == "home.toml"]
    if mistakes := [problem for problem in problems if not problem.warning]:
        remedy = f"`nudgehub check` lists all {len(mistakes)}." if mistakes[1:] else ""
        yield Finding("files", "fail", str(mistakes[0]), remedy)
    else:
        yield Finding("files", "ok", f"home.toml and the rules ({len(book.rules_with_files)}) load")
    for file in dropped_on(BOOT) if appliance else ():
        remedy = f"It is read at boot. If that has been tried, {BOOT / REPORT} says why not."
        yield Finding("files", "warn", f"{file} is not in use.", remedy)


def check_tests(folder: Folder, home: Home) -> Iterator[Finding]:
    """What has not passed its test in setup, in the report's words, which name the remedy."""
    words = Wording(home, "carer", language="en")
    for doubt in doubts_about(folder, home):
        yield Finding("tests", "fail", words.say(doubt))


def check_calendars(folder: Folder, home: Home) -> Iterator[Finding]:
    """An address is judged by what the hub last fetched."""
    now = time.time()
    for name, calendar in home.calendars.items():
        news = read_calendar_news(folder, home, name, now, now + AHEAD_S)
        if calendar.file and news.trouble:
            remedy = "Check its `file` in home.toml, or export it again."
            yield Finding("calendars", "fail", f"{name}: {news.trouble}.", remedy)
        elif news.fetched is None or now - news.fetched > STALE_S:
            age = f"for {rough_duration(now - news.fetched)}" if news.fetched else "yet"
            remedy = "Check that the hub runs, the network, and its `url` in home.toml."
            yield Finding("calendars", "warn", f"{name} has not been fetched {age}.", remedy)
        else:
            text = f"{name}: events in the next {AHEAD_S // DAY_S} days, {len(news.occurrences)}"
            yield Finding("calendars", "ok", text)


def check_broker(home: Home, heard: Heard, *, appliance: bool) -> Finding:
    if heard.trouble is None:
        return Finding("broker", "ok", f"{home.mqtt.host}:{home.mqtt.port} answers")
    if "refused us" in heard.trouble:
        remedy = "Correct username and password under [mqtt] in home.toml."
    elif home.mqtt.host not in ("127.0.0.1", "localhost"):
        remedy = "Check that that machine is on, and host, port and tls under [mqtt] in home.toml."
    elif appliance:
        remedy = "Run `sudo systemctl restart mosquitto`; `journalctl -u mosquitto` says why."
    else:
        remedy = "Start the hub with `nudgehub run`, or correct [mqtt] in home.toml."
    return Finding("broker", "fail", f"{heard.trouble}.", remedy)


def check_services(home: Home, heard: Heard, node: str, *, appliance: bool) -> Iterator[Finding]:
    if heard.trouble:
        yield Finding("services", "skip", "they cannot be asked without the broker")
        return
    wanted = {(service, MAIN_NODE) for service in SERVICES}
    wanted |= {("sensors", sensor.node) for sensor in home.sensors.values() if sensor.served}
    wanted |= {("output", output.node) for output in home.outputs.values()}
    for service, board in sorted(wanted):
        check = f"service {topics.service_name(service, board)}"
        local = appliance and board == node
        if heard.online(service, board):
            restarts = _restarts(service) if local else 0
            if restarts:
                text = f"online, but it has had to be restarted ({restarts} since it was started)."
                yield Finding(check, "warn", text, f"`journalctl -u nudgehub-{service}` says why.")
            else:
                yield Finding(check, "ok", "online")
            continue
        if local:
            remedy = f"Run `sudo systemctl restart {TARGET}`; `journalctl -u nudgehub-{service}` "
            remedy += "says why it stopped."
        elif board != node:
            remedy = f"Check the power and Wi-Fi of the board {board}, and run the doctor there."
        else:
            remedy = "Start it with `nudgehub run`."
        yield Finding(check, "fail", "it is not running, or does not answer.", remedy)


def check_sensors(home: Home, heard: Heard, node: str) -> Iterator[Finding]:
    """A sensor that reads is well, whatever the wiring seems; it may be a simulated one."""
    faults = {found.sensor: found.text for found in probe_wiring(home, node) if not found.ok}
    rows = heard.view.get("sensors", [])
    unwired = []
    for sensor in home.sensors.values():
        check = f"sensor {sensor.name}"
        parts = _rows_of(sensor, rows)
        unknown = [row for row in parts if row["value"] is None]
        if parts and not unknown:
            yield Finding(check, "ok", ", ".join(_reading(row) for row in parts))
        elif sensor.name in faults:
            cause, remedy = _cause_and_remedy(faults[sensor.name])
            yield Finding(check, "fail", cause, remedy)
        elif not sensor.served and all(row["heard"] is None for row in parts):
            unwired.append(sensor.name)
        else:
            yield _finding_on_unknown(check, sensor, unknown)
    if unwired:
        remedy = "Their rules stay silent until each has a pin, adc, topic or bthome address."
        yield Finding("sensors", "skip", f"not connected: {', '.join(unwired)}.", remedy)


def _rows_of(sensor: Sensor, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A sensor's values, less any optional one, like the battery, that a new device still owes."""
    optional = {channel.name for channel in sensor.extras}
    return [
        row
        for row in rows
        if row["name"].partition(".")[0] == sensor.name
        if not (row["name"] in optional and row["reason"] == SOURCE_CHANGED)
    ]


def _finding_on_unknown(check: str, sensor: Sensor, unknown: list[dict[str, Any]]) -> Finding:
    """`unknown` has the sensor's rows that have no value. It is empty with no evaluator to ask."""
    if not unknown:
        return Finding(check, "skip", "its value cannot be seen without the evaluator")
    if unknown[0].get("is_unconfirmed"):
        return Finding(check, "skip", unknown[0]["reason"])
    cause, remedy = _cause_and_remedy(unknown[0]["reason"] or "it has not reported")
    return Finding(check, "fail", f"unknown: {cause}", remedy or _remedy_for(sensor))


def check_hub_problems(heard: Heard) -> Iterator[Finding]:
    """What only the running hub knows, such as a rule set aside or state that was damaged."""
    told = {row["reason"].rstrip(".") for row in heard.view.get("sensors", []) if row["reason"]}
    for problem in heard.view.get("problems", []):
        about_a_file = problem.startswith(("home.toml:", "rules/"))
        if not about_a_file and not any(reason in problem for reason in told):
            yield Finding("hub", "warn", problem)


def check_dead_hub_alarm(folder: Folder, home: Home, node: str) -> Iterator[Finding]:
    """Whether a carer would hear of it if the hub lost its power or its internet."""
    if node != MAIN_NODE or not any(home.outputs[name].REACHES_AWAY for name in home.carers):
        return
    now = time.time()
    waiting = {topic.url for topic in postponed.read(folder.state) if (topic.due or 0) > now}
    covered = [name for name, output in home.outputs.items() if output.dead_hub_url in waiting]
    if postponed.would_die_unnoticed(home, folder.state):
        yield Finding("dead hub", "warn", *_cause_and_remedy(Wording("en")("silence.unwatched")))
    elif covered:
        yield Finding("dead hub", "ok", f"if the hub stops, ntfy tells {', '.join(covered)}")
    elif home.heartbeat_url:
        yield Finding("dead hub", "ok", "if the hub stops, the heartbeat's monitor can tell")
    else:
        remedy = "The running hub leaves one as soon as it can reach the server. Check the network."
        yield Finding("dead hub", "warn", "no message is waiting on the ntfy server.", remedy)


def check_audio(folder: Folder, home: Home, node: str) -> Iterator[Finding]:
    for output in home.outputs.values():
        if isinstance(output, SpeakerOutput) and output.node == node:
            check = f"audio {output.name}"
            try:
                Speaker(output, folder.root).check(home.language)
            except Mistake as failure:
                cause, remedy = _cause_and_remedy(str(failure))
                yield Finding(check, "fail", cause, remedy)
            else:
                yield Finding(check, "ok", "the voice and the card work; `nudgehub say hi` to hear")


def _restarts(service: str) -> int:
    shown = programs.attempt("systemctl", "show", "--value", "-pNRestarts", SERVICES[service])
    return int(shown.stdout.strip() or 0)


def _reading(row: dict[str, Any]) -> str:
    if isinstance(row["value"], bool):
        words = {"contact": ("closed", "open"), "motion": ("still", "moving")}
        off_word, on_word = words.get(row["kind"], ("heard from", "heard from"))
        return on_word if row["value"] else off_word
    return f"{row['value']:g} {row['unit']}"


def _cause_and_remedy(text: str) -> tuple[str, str]:
    cause, _, remedy = text.partition(". ")
    return cause.rstrip(".") + ".", remedy


def _remedy_for(sensor: Sensor) -> str:
    if sensor.wired:
        return "Compare its wires with `nudgehub wiring`."
    if sensor.bthome:
        return "Work it once while `nudgehub watch` runs. Check its battery, address and distance."
    if sensor.topic:
        return "Check its battery, and that `nudgehub discover` shows its topic."
    return f"Check the tool that publishes {topics.READING}{sensor.name}."
