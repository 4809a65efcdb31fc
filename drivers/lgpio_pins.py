"""gpiozero's lgpio factory, without its guesses. Import it only after `load_lgpio`."""

from collections import defaultdict
from typing import Any

from gpiozero.pins.lgpio import LGPIOFactory

from drivers.driver import Fault

ANY_40_PIN_BOARD = 0xA02082


class ChipPins(LGPIOFactory):  # type: ignore[misc]
    def __init__(self, chip: int) -> None:
        super().__init__(chip)
        # gpiozero shares these between factories, as if there were only one chip.
        self.pins: dict[Any, Any] = {}
        self._reservations: dict[Any, list[Any]] = defaultdict(list)

    def _get_revision(self) -> int:
        """Only the header's layout hangs on this, and a board that gpiozero lacks has the same."""
        return ANY_40_PIN_BOARD

    def _get_spi_class(self, shared: bool, hardware: bool) -> Any:
        if not hardware:  # gpiozero would only warn, and then sample far too slowly.
            raise Fault("the SPI hardware cannot be opened. Run `nudgehub doctor`.")
        return super()._get_spi_class(shared, hardware)
