"""What one current clamp costs the processor at a Pi's pace, mock converter included."""

import time

from drivers.clamp import Clamp
from drivers.converters import Ads1115, Mcp3008
from drivers.mock_board import MockBoard, mains
from drivers.pi_board import PiBoard

READS = 20


def main() -> None:
    for kind, address in ((Mcp3008, 0), (Ads1115, 0x48)):
        for label, volts in (("off", 0.0), ("on", 0.2)):
            board = MockBoard()
            clamp = Clamp(kind(board, address, 0))
            board.waves[address, 0] = mains(volts)
            clamp.open()
            assert bool(clamp.read()[0].value) == bool(volts)
            began, cpu_began = board.clock(), time.process_time()
            for _ in range(READS):
                clamp.read()
            cpu_s = time.process_time() - cpu_began
            taken_s = board.clock() - began + READS * PiBoard.clamp_rest_s
            clamp.close()
            print(f"{kind.name}, appliance {label}: {100 * cpu_s / taken_s:.1f}% of a core")


if __name__ == "__main__":
    main()
