"""A rehearsal's house: the hub's services, the resident, and what `house ACTION` does to them."""

import subprocess
import sys
import time
from datetime import datetime

from hub.core.nudges.built_in import MESSAGES
from hub.home.problems import Mistake
from hub.home.timeline import Row, read_cells
from hub.home.times import DAY_S, read_coming, read_duration
from hub.store.last_good import load_home
from tests.rehearsal.leaping import LeapingEvaluator
from tests.rehearsal.resident import WAYS, Resident

LONGEST_WAIT_S = 366 * DAY_S
START_S = 60


class House:
    """`ahead_s[0]` is how far the shared clock is ahead, and `log` takes the services' output."""

    def __init__(self, folder, ahead_s, log, lifetime):
        self._folder, self._ahead_s, self._log, self._lifetime = folder, ahead_s, log, lifetime
        self._resident = Resident(load_home(folder), time.time())
        self._hub = None
        self._services = []
        self._has_rung = False

    def turn(self):
        """Let a moment pass in real time."""
        if self._hub:
            self._hub.turn()
        else:
            time.sleep(0.1)
        self._play()

    def act(self, action, words, *, through=False):
        """Carry out one action, and return the lines to print. Raises Mistake for bad words."""
        text, now, resident = " ".join(words), time.time(), self._resident
        self._has_rung = False
        match action, words:
            case "wait", [_, *_]:
                self._pass_time(now + read_duration(text), through)
            case "until", [_, *_]:
                self._pass_time(read_coming(text, resident.home.timezone, now), through)
            case "she", [way] if way in WAYS:
                resident.live(way, now)
            case "set", [name, value]:
                channel, reading = read_cells(name, value, resident.home)
                if channel not in resident.home.channels:
                    raise Mistake(f"{name} is no sensor of home.toml.")
                resident.set(Row(now, channel, reading))
            case "kill" | "mend", [name] if name in resident.home.sensors:
                (resident.dead.add if action == "kill" else resident.dead.discard)(name)
                if self._hub:
                    self._hub.feed(resident.check_ins(now))
            case "power", ["on"]:
                self.power_on()
            case "power", ["off"]:
                self.power_off()
            case "now", []:
                pass
            case _:
                raise Mistake(f"`{action} {text}` is not understood. See `house --help`.")
        self._play()
        if self._hub:
            self._hub.settle()
        return [self._summary(has_stopped_early=self._has_rung and not through)]

    def power_on(self):
        if self._hub:
            return
        command = [sys.executable, "-m", "hub", "--home", str(self._folder.root), "run"]
        self._services = [
            subprocess.Popen([*command, name], stdout=self._log, stderr=self._log)
            for name in ("output", "sensors")
        ]
        self._hub = hub = LeapingEvaluator(self._folder, self._on_delivery)
        hub.feed(self._resident.check_ins(time.time(), retained=True))
        deadline = time.monotonic() + START_S
        while not hub.is_up and time.monotonic() < deadline:
            hub.turn()

    def power_off(self):
        for service in self._services:
            service.kill()
            service.wait()
        if self._hub:
            self._hub.close()
        self._hub, self._services = None, []

    def _pass_time(self, end, through):
        if not 0 <= end - time.time() <= LONGEST_WAIT_S:
            raise Mistake("That time is past, or over a year away. `house now` gives the date.")
        while time.time() < end and (through or not self._has_rung) and not self._lifetime.over:
            hub = self._hub
            if hub and (hub.is_sending or not hub.is_running):
                hub.settle()
                continue
            target = min(end, self._resident.next_at, hub.next_at if hub else end)
            leap_s = max(0, target - time.time())
            self._ahead_s[0] += leap_s
            if hub:
                hub.follow_leap(leap_s)
            self._play()

    def _play(self):
        """Give the hub what has happened in the house. With no power, that is lost."""
        if self._hub:
            self._resident.home = self._hub.book.home
        inputs = self._resident.inputs(time.time())
        if self._hub:
            self._hub.feed(inputs)

    def _on_delivery(self, delivery):
        book = self._hub.book
        outputs = [book.home.outputs.get(name) for name in delivery.to]
        if any(output and output.REACHES_AWAY for output in outputs):
            self._has_rung = self._has_rung or delivery.kind != "resolved"
            return
        rule = book.rules.get(delivery.rule)
        if rule and rule.medicine:
            is_in_box = bool(rule.done_by and rule.done_by.subject == "pillbox")
            self._resident.hear(rule.name, time.time(), is_in_box=is_in_box)
        elif delivery.rule in MESSAGES:
            self._resident.hear(delivery.rule, time.time(), is_in_box=False)

    def _summary(self, *, has_stopped_early):
        resident = self._resident
        now = datetime.fromtimestamp(time.time(), resident.home.timezone)
        parts = [f"It is {now:%A %Y-%m-%d %H:%M}.", f"She is {resident.way}."]
        if has_stopped_early:
            parts.append("A phone has just been rung.")
        if resident.dead:
            parts.append(f"Dead: {', '.join(sorted(resident.dead))}.")
        if not self._hub:
            parts.append("The power is off.")
        return " ".join(parts)
