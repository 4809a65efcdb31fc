"""`nudgehub`, with mock pins for setup to listen on. A line such as "17 1" in a pipe moves one."""

import sys
import threading
import time

from drivers.mock_board import MockBoard
from drivers.switch import Switch
from hub.cli.main import main
from hub.setup import listening

board = MockBoard()
open_at_once = Switch.open


def open_slowly(switch):
    """As on a small Pi, where the first pin has to wait for its library to load."""
    time.sleep(1)
    open_at_once(switch)


def move_pins(pipe):
    while True:
        with open(pipe) as lines:
            for line in lines:
                pin, level = map(int, line.split())
                board.pins(None).pin(pin).hold(bool(level))


threading.Thread(target=move_pins, args=(sys.argv.pop(1),), daemon=True).start()
Switch.open = open_slowly
listening.pin_board = lambda: board
sys.exit(main())
