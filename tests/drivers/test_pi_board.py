"""The real gpiozero and lgpio modules, over a stand-in for lgpio's calls into the kernel."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from drivers.mock_pins import Mcp3008Wire
from drivers.pi_board import PiBoard, load_lgpio
from hub.home.sensors import KINDS
from hub.home.settings import read_home
from hub.services.sensors.wired import driver_for, probe_wiring
from tests.drivers.bench import Bench
from tests.live import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="lgpio is for Linux")


@pytest.fixture
def pi(tmp_path, monkeypatch):
    lgpio = load_lgpio()
    kernel = SimpleNamespace(labels={}, users={}, levels={}, flags={}, callbacks={}, spi=None)

    def plug(labels, *others):
        kernel.labels = labels
        for name in (*(f"gpiochip{number}" for number in labels), *others):
            (tmp_path / name).touch()

    def claim(chip, pin, flags=0):
        if pin in kernel.users:
            raise lgpio.error("GPIO busy")
        kernel.flags[chip, pin] = flags

    def callback(chip, pin, edges, heard):
        kernel.callbacks[chip, pin] = heard
        return SimpleNamespace(cancel=lambda: kernel.callbacks.pop((chip, pin)))

    def spi_open(*_):
        if not kernel.spi:
            raise lgpio.error("can not open SPI device")
        return 1

    calls = {
        "gpiochip_open": lambda number: number,
        "gpiochip_close": lambda chip: 0,
        "gpio_get_chip_info": lambda chip: [0, 8 if chip == 9 else 54, "", kernel.labels[chip]],
        "gpio_get_line_info": lambda chip, pin: [0, pin, 0, "", kernel.users.get(pin, "")],
        "gpio_claim_input": claim,
        "gpio_claim_alert": lambda chip, pin, edges, flags: claim(chip, pin, flags),
        "gpio_free": lambda chip, pin: 0,
        "gpio_get_mode": lambda chip, pin: kernel.flags[chip, pin],
        "gpio_set_debounce_micros": lambda *_: 0,
        "gpio_read": lambda chip, pin: kernel.levels.get((chip, pin), 0),
        "callback": callback,
        "spi_open": spi_open,
        "spi_close": lambda handle: 0,
        "spi_xfer": lambda handle, data: (len(data), kernel.spi.transfer(data)),
    }
    for name, call in calls.items():
        monkeypatch.setattr(lgpio, name, call)
    kernel.plug, kernel.board, benches = plug, PiBoard(tmp_path), []

    def wire(kind="contact", **keys):
        benches.append(Bench(driver_for(KINDS[kind]("s", **keys), kernel.board)))
        benches[-1].step()
        return benches[-1]

    kernel.wire = wire
    yield kernel
    for bench in benches:
        bench.driver.close()


@pytest.mark.parametrize("header", [0, 4])
def test_the_header_is_found_by_label_whatever_its_number(pi, header):
    pi.plug({4 - header: "gpio-brcmstb@107d508500", header: "pinctrl-rp1"})
    door = pi.wire(pin=17)
    assert pi.flags == {(header, 17): load_lgpio().SET_PULL_UP}
    pi.levels[header, 17] = 1
    pi.callbacks[header, 17](header, 17, 1, 5_000_000_000)
    assert door.driver.poll_now.is_set()
    eventually(lambda: door.step()[-1].value)
    assert door.values() == [False, True]
    door.driver.close()
    assert not pi.callbacks


def test_another_chip_is_used_only_when_named(pi):
    pi.plug({9: "9030000.pl061"})
    assert "9 (9030000.pl061)" in pi.wire(pin=4).reports[0].notes["reason"]
    assert pi.wire(pin=4, gpio_chip="9").values() == [False]
    assert pi.wire(pin=5, gpio_chip="9030000.pl061").values() == [False]


def test_a_busy_pin_is_unknown_and_retried_less_and_less_often(pi):
    pi.plug({0: "pinctrl-bcm2711"})
    pi.users[4] = "onewire@4"
    busy, free = pi.wire(pin=4), pi.wire(pin=5)
    assert "GPIO4 cannot be opened (GPIO busy)" in busy.reports[0].notes["reason"]
    assert free.values() == [False]
    assert [busy.runner.step() for _ in range(6)] == [2, 4, 8, 16, 30, 30]
    pi.users.clear()
    busy.step()
    assert busy.values() == [None, False]


@pytest.mark.filterwarnings("ignore:failed to initialize hardware SPI")
def test_spi_is_in_hardware_or_not_at_all(pi):
    pi.plug({0: "pinctrl-bcm2835"})
    assert "do_spi" in pi.wire("current", adc="mcp3008").reports[0].notes["reason"]
    pi.plug(pi.labels, "spidev0.0")
    assert "SPI hardware" in pi.wire("current", adc="mcp3008").reports[0].notes["reason"]
    assert not pi.flags


def test_two_clamps_share_one_mcp3008(pi):
    pi.plug({0: "pinctrl-bcm2835"}, "spidev0.0")
    pi.spi = Mcp3008Wire(lambda channel: 1 + channel / 4)
    first, second = (pi.wire("current", adc="mcp3008", channel=n) for n in (1, 2))
    first.driver.close()
    assert second.driver.converter.volts() == pytest.approx(1.5, abs=0.004)


def test_the_probe_names_each_fault_and_claims_nothing(pi):
    pi.plug({0: "pinctrl-bcm2835", 9: "expander"}, "spidev0.0", "i2c-1")
    pi.users = {4: "onewire@4", 17: "lg"}
    home, _ = read_home("""[sensors]
        ours = { kind = "contact", pin = 17 }
        taken = { kind = "climate", pin = 4 }
        beyond = { kind = "motion", pin = 12, gpio_chip = "expander" }
        stove = { kind = "current", adc = "mcp3008" }
        oven = { kind = "current", adc = "mcp3008", address = 1 }
        washer = { kind = "current", adc = "ads1115" }
        elsewhere = { kind = "contact", pin = 4, node = "shed" }
    """)
    findings = {found.sensor: found for found in probe_wiring(home, board=pi.board)}
    assert {name for name, found in findings.items() if found.ok} == {"ours", "stove"}
    assert set(findings) == set(home.sensors) - {"elsewhere"}
    assert "onewire@4" in findings["taken"].text
    assert "below 8" in findings["beyond"].text
    assert not pi.flags


def test_lgpio_leaves_no_pipe_behind_and_the_directory_as_it_was(tmp_path):
    code = "import os, drivers.pi_board as b; b.load_lgpio(); print(os.getcwd())"
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.strip() == str(tmp_path.resolve())
    assert not os.listdir(tmp_path)
