"""`nudgehub`, with mock pins for setup to listen on. A line such as "17 1" in a pipe moves one."""

import sys
import threading

from drivers.mock_board import MockBoard
from hub.cli.main import main
from hub.setup import listening

board = MockBoard()


def move_pins(pipe):
    while True:
        with open(pipe) as lines:
            for line in lines:
                pin, level = map(int, line.split())
                board.pins(None).pin(pin).hold(bool(level))


threading.Thread(target=move_pins, args=(sys.argv.pop(1),), daemon=True).start()
listening.pin_board = lambda: board
sys.exit(main())
