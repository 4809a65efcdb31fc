"""The doctor's checks of the machine: clock, disk, permissions, buses, power and extras."""

import grp
import os
import pwd
import shutil
import stat
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from hub.home.extras import add_command
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.sensors import MAIN_NODE
from hub.outputs.kinds.speaker import SpeakerOutput
from hub.outputs.speech.cards import SoundCards
from hub.upkeep import extras, programs
from hub.upkeep.extra_table import EXTRAS
from hub.upkeep.findings import Finding

MIB = 1024 * 1024
FULL_BYTES, LOW_BYTES = 10 * MIB, 200 * MIB
EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)
SERVICE_USER = "nudgehub"
UNDER_VOLTAGE_NOW, UNDER_VOLTAGE_SINCE_BOOT = 1 << 0, 1 << 16


def check_clock(home: Home, now: datetime) -> Finding:
    shown = f"{now.astimezone(home.timezone):%Y-%m-%d %H:%M} in {home.timezone}"
    remedy = "Connect to the internet, and run `sudo timedatectl set-ntp true`."
    if now < EARLIEST:
        return Finding("clock", "fail", f"it says {shown}, which is long past.", remedy)
    synchronised = _answer("timedatectl", "show", "--value", "--property=NTPSynchronized")
    if synchronised == "no":
        return Finding("clock", "warn", f"it says {shown}, but no time server has agreed.", remedy)
    return Finding("clock", "ok", f"{shown}, synchronised" if synchronised == "yes" else shown)


def check_disk(folder: Folder) -> Finding:
    place = next(path for path in (folder.state, *folder.state.parents) if os.path.exists(path))
    facts = os.statvfs(place)
    if facts.f_flag & os.ST_RDONLY:
        return Finding(
            "disk",
            "fail",
            f"{place} is read-only, so nothing is remembered past a restart.",
            "A card does this when it wears out. Save `nudgehub backup /dev/shm`, copy that to "
            "another machine, and flash a new card.",
        )
    free = shutil.disk_usage(place).free if facts.f_favail or not facts.f_files else 0
    text = f"{free // MIB:,} MiB free for {folder.state}"
    remedy = "Try `sudo apt clean`, or a shorter keep_history. `sudo du -xhd2 /` shows what is big."
    if free < LOW_BYTES:
        return Finding("disk", "fail" if free < FULL_BYTES else "warn", f"only {text}.", remedy)
    return Finding("disk", "ok", text)


def check_permissions(folder: Folder, *, appliance: bool) -> Finding:
    for place in (folder.root, folder.settings, folder.rules, folder.state):
        if os.path.exists(place) and not _may_write(place):
            text = f"you may not change {place}."
            return Finding("permissions", "fail", text, _joining() if appliance else _owning(place))
    if appliance and (barred := list(barred_files(folder, pwd.getpwnam(SERVICE_USER)))):
        more = f" and {len(barred) - 1} more" if barred[1:] else ""
        places = f"{folder.root} {folder.state}"
        return Finding(
            "permissions",
            "fail",
            f"the services may not use {barred[0]}{more}.",
            f"Run `sudo chgrp -R {SERVICE_USER} {places} && sudo chmod -R g+rwX {places}`.",
        )
    return Finding("permissions", "ok", f"you may edit {folder.root}")


def barred_files(folder: Folder, user: pwd.struct_passwd) -> Iterator[Path]:
    """What was moved in from elsewhere, or made with sudo, and kept its owner and mode."""
    read = [folder.settings, folder.rules, *folder.rules.glob("[!.]*")]
    written = [folder.state, *folder.state.glob("*.sqlite3*"), *folder.state.glob("*/")]
    needs = dict.fromkeys([*read, *folder.state.glob("*.json*")], stat.S_IROTH)
    for path, need in (needs | dict.fromkeys(written, stat.S_IROTH | stat.S_IWOTH)).items():
        if os.path.exists(path):
            facts = path.stat()
            shift = 6 if facts.st_uid == user.pw_uid else 3 if facts.st_gid == user.pw_gid else 0
            if facts.st_mode >> shift & need != need:
                yield path


def check_buses(home: Home, node: str, devices: Path = Path("/dev")) -> Iterator[Finding]:
    """A bus that this board's sensors do not use may be missing."""
    wired = [sensor for sensor in home.sensors.values() if sensor.wired and sensor.node == node]
    for check, pattern, group, users in (
        ("pins", "gpiochip*", "gpio", [s.name for s in wired if s.adc != "ads1115"]),
        ("SPI", "spidev0.*", "spi", [s.name for s in wired if s.adc == "mcp3008"]),
        ("I2C", "i2c-1", "i2c", [s.name for s in wired if s.adc == "ads1115"]),
    ):
        found = sorted(devices.glob(pattern))
        if found and os.access(found[0], os.R_OK | os.W_OK):
            yield Finding(check, "ok", f"{found[0]} can be opened")
        elif not users:
            yield Finding(check, "skip", "no sensor here needs it")
        elif found:
            yield Finding(check, "fail", f"you may not open {found[0]}.", _joining(group))
        else:
            remedy = f"Run `sudo raspi-config nonint do_{group} 0`, and reboot."
            if check == "pins":
                remedy = "Run this home on a Raspberry Pi, or with `nudgehub run --simulate`."
            text = f"there is no {devices / pattern}, for {', '.join(users)}."
            yield Finding(check, "fail", text, remedy)


def check_power(hwmon: Path = Path("/sys/class/hwmon")) -> Finding:
    """The kernel's alarm is for all to read; the firmware also remembers, for the video group."""
    alarms = [
        alarm.read_text().strip() == "1"
        for alarm in hwmon.glob("*/in0_lcrit_alarm")
        if alarm.with_name("name").read_text().strip() == "rpi_volt"
    ]
    said, _, number = _answer("vcgencmd", "get_throttled").partition("=")
    flags = int(number, 16) if said == "throttled" else 0
    remedy = "It damages cards. Use the official power supply, and power the speaker separately."
    if any(alarms) or flags & UNDER_VOLTAGE_NOW:
        return Finding("power", "fail", "there is under-voltage now.", remedy)
    if flags & UNDER_VOLTAGE_SINCE_BOOT:
        return Finding("power", "warn", "there has been under-voltage since boot.", remedy)
    if alarms or said == "throttled":
        return Finding("power", "ok", "no under-voltage")
    return Finding("power", "skip", "only a Raspberry Pi reports under-voltage")


def check_sound_cards(
    home: Home, node: str, cards: SoundCards, *, appliance: bool
) -> Iterator[Finding]:
    """Where each speaker's sound goes. Whether it can be played there is the audio check's news."""
    for output in home.outputs.values():
        if not isinstance(output, SpeakerOutput) or output.node != node:
            continue
        check = f"sound card {output.name}"
        if output.device:
            yield Finding(check, "ok", f"{output.device}, as home.toml says")
        elif card := cards.choose():
            yield Finding(check, "ok", f"{card.name}, on USB ({card.device})")
        elif cards.default_was_chosen() or not appliance:
            yield Finding(check, "ok", "the one in the system's sound settings")
        else:
            first = next((card.name for card in cards.playing() if card.number == 0), "card 0")
            text = f"there is no USB speaker, so sound goes to {first}."
            remedy = 'Plug one in. If that card has a speaker, set device = "default" in home.toml.'
            yield Finding(check, "warn", text, remedy)


def check_extras(folder: Folder, home: Home, node: str) -> Iterator[Finding]:
    for name, extra in EXTRAS.items():
        status = extras.status_of(extra, folder)
        if status == "installed":
            yield Finding(f"extra {name}", "ok", extra.summary)
        elif status == "outdated":
            text = "it was installed for another release or Python, or has lost a file."
            yield Finding(f"extra {name}", "warn", text, f"Run `{add_command(name)}`.")
        elif extra.by_default and home.language in extra.offered_in and node == MAIN_NODE:
            text = f"it is not installed. With it, the hub {extra.summary}."
            yield Finding(f"extra {name}", "warn", text, f"Run `{add_command(name)}`.")


def _answer(program: str, *words: str) -> str:
    found = programs.find(program)
    return programs.attempt(program, *words, timeout_s=30).stdout.strip() if found else ""


def _may_write(place: Path) -> bool:
    """A read-only disk is the disk check's news."""
    read_only = os.statvfs(place).f_flag & os.ST_RDONLY
    return os.access(place, os.R_OK if read_only else os.R_OK | os.W_OK)


def _joining(group: str = SERVICE_USER) -> str:
    me = pwd.getpwuid(os.getuid()).pw_name
    for known in grp.getgrall():
        if known.gr_name == group and known.gr_gid in os.getgroups():
            return "Its mode or group is wrong. Give it back with `sudo chgrp` and `chmod g+rw`."
        if known.gr_name == group and me in known.gr_mem:
            return f"Log out and in again: you joined the {group} group after you logged in."
    return f"Run `sudo usermod -aG {group} {me}`, and log in again."


def _owning(place: Path) -> str:
    return f"Run `sudo chown -R $USER {place} && chmod -R u+rwX {place}`."
