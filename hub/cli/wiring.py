"""`nudgehub wiring`: the Pi's header, with this home's sensors on it."""

from argparse import ArgumentParser, Namespace

from hub.cli.printing import print_json
from hub.home.folder import Folder
from hub.home.problems import Mistake, nearest, quoted
from hub.home.sensors import MAIN_NODE, Sensor
from hub.home.sensors.climate import ClimateSensor
from hub.home.sensors.current import CurrentSensor
from hub.home.sensors.on_pin import I2C_PINS, SPI_PINS, OnPin
from hub.home.settings import read_home

# From pin 1 to pin 40. A number is a GPIO.
_LAYOUT = """3V3 5V  2 5V  3 GND  4 14  GND 15  17 18  27 GND  22 23  3V3 24  10 GND
    9 25  11 8  GND 7  0 1  5 GND  6 12  13 GND  19 16  26 20  GND 21"""
HEADER = [f"GPIO{word}" if word.isdigit() else word for word in _LAYOUT.split()]
_MCP3008_LEGS = {11: "CLK (leg 13)", 9: "DOUT (leg 12)", 10: "DIN (leg 11)"}
_ADDR_TO = {0x48: "GND", 0x49: "3V3", 0x4A: "SDA", 0x4B: "SCL"}


def wiring_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--node", help="only this board; default: each that has wired sensors")


def wiring_command(args: Namespace, folder: Folder) -> int:
    # Not the last good version: wires must follow the file as it stands.
    home, problems = read_home(folder.settings_text())
    if mistakes := [problem for problem in problems if not problem.warning]:
        raise Mistake.of(mistakes)
    wired = [sensor for sensor in home.sensors.values() if sensor.wired]
    nodes = sorted({s.node for s in wired} or {MAIN_NODE}, key=lambda n: (n != MAIN_NODE, n))
    if args.node and args.node not in (*nodes, MAIN_NODE):
        raise Mistake(f"No sensor is wired to {quoted(args.node)}. {nearest(args.node, nodes)}")
    for node in [args.node] if args.node else nodes:
        sensors = [sensor for sensor in wired if sensor.node == node]
        users, wires = _users(sensors), _wires(sensors)
        if args.json:
            pins = [{"pin": _place(n), "gpio": n, "to": user} for n, user in sorted(users.items())]
            print_json({"node": node, "pins": pins, "wires": wires})
            continue
        print(
            f"Board {node}, from above. Pin 1 is at the end nearest the SD card, on the inside.\n"
        )
        print(*_header(users), sep="\n")
        for title, lines in wires.items():
            print(f"\n{title}", *lines, sep="\n  ")
        if not sensors:
            print("\nNo sensor is wired yet. Give one a pin in home.toml, like pin = 17.")
        else:
            print("\nWire with the power off. A GPIO takes 3.3 V at most.")
        if any(sensor.adc for sensor in sensors):
            print("Clamp one insulated wire, on a line splitter. Leave the rest to an electrician.")
        print()
    return 0


def _place(gpio: int) -> int:
    return HEADER.index(f"GPIO{gpio}") + 1


def _pin(gpio: int) -> str:
    return f"pin {_place(gpio)} (GPIO{gpio})"


def _select_pin(sensor: CurrentSensor) -> int:
    return next(pin for pin, role in SPI_PINS.items() if role == f"CE{sensor.adc_address}")


def _users(sensors: list[Sensor]) -> dict[int, str]:
    users: dict[int, str] = {}
    for sensor in sensors:
        if isinstance(sensor, CurrentSensor) and sensor.adc == "mcp3008":
            users |= {pin: f"MCP3008 {leg.split()[0]}" for pin, leg in _MCP3008_LEGS.items()}
            users[_select_pin(sensor)] = "MCP3008 CS"
        elif sensor.adc:
            users |= {pin: f"ADS1115 {role}" for pin, role in I2C_PINS.items()}
        elif isinstance(sensor, OnPin) and sensor.pin is not None and not sensor.gpio_chip:
            users[sensor.pin] = sensor.name
    return users


def _header(users: dict[int, str]) -> list[str]:
    by_place = {_place(gpio): user for gpio, user in users.items()}
    width = max(map(len, users.values()), default=0)
    lines = []
    for left in range(1, len(HEADER), 2):
        inner, outer = by_place.get(left, ""), by_place.get(left + 1, "")
        dots = f"{'●' if inner else '○'} {'●' if outer else '○'}"
        middle = f"{HEADER[left - 1]:>7} {left:>2} {dots} {left + 1:<2} {HEADER[left]:<7}"
        lines.append(f"  {inner:>{width}} {middle} {outer}".rstrip())
    return lines


def _wires(sensors: list[Sensor]) -> dict[str, list[str]]:
    wires = {}
    for sensor in sensors:
        if isinstance(sensor, CurrentSensor) and sensor.adc == "mcp3008":
            title, channel = f"MCP3008 on CE{sensor.adc_address}", sensor.channel
            wires[title] = [
                "VDD and VREF (legs 16, 15) to 3V3; AGND and DGND (legs 14, 9) to GND",
                *(f"{leg} to {_pin(pin)}" for pin, leg in _MCP3008_LEGS.items()),
                f"CS (leg 10) to {_pin(_select_pin(sensor))}",
            ]
            wires[f"{sensor.name}: clamp"] = _clamp(f"CH{channel} (leg {channel + 1})", title)
        elif isinstance(sensor, CurrentSensor):
            title = f"ADS1115 at {sensor.adc_address:#x}"
            wires[title] = [
                f"VDD to 3V3; GND to GND; ADDR to {_ADDR_TO[sensor.adc_address]}",
                *(f"{role} to {_pin(pin)}" for pin, role in I2C_PINS.items()),
            ]
            wires[f"{sensor.name}: clamp"] = _clamp(f"A{sensor.channel}", title)
        elif isinstance(sensor, OnPin) and sensor.pin is not None:
            part = sensor.model.upper() if isinstance(sensor, ClimateSensor) else sensor.kind
            wires[f"{sensor.name}: {part}"] = [_on_pin(sensor, sensor.pin)]
    return wires


def _clamp(leg: str, converter: str) -> list[str]:
    return [
        f"one wire to {leg} of the {converter}, with 1 MΩ from there to GND",
        "the other to the bias: 10 kΩ to 3V3, 10 kΩ to GND, 10 µF to GND",
    ]


def _on_pin(sensor: OnPin, gpio: int) -> str:
    pin = f"line {gpio} of chip {sensor.gpio_chip}" if sensor.gpio_chip else _pin(gpio)
    if sensor.kind == "climate":
        return f"VCC to 3V3; DATA to {pin}; GND to GND; 10 kΩ from DATA to 3V3"
    if sensor.kind == "motion":
        return f"VCC to 5V (3V3 for an AM312); OUT to {pin}; GND to GND"
    rail = "3V3" if sensor.resistor == "down" else "GND"
    resistor = "; 10 kΩ from the pin to 3V3" if sensor.resistor == "none" else ""
    return f"one wire to {pin}, the other to {rail}{resistor}"
