"""The process that listens to Bluetooth for `Radio`, and keeps the large libraries to itself.

It is sent {"keys": {address: hex}}, first of all and at each change. It sends {"report": [...]} for
each packet, {"working": true} every few seconds, and {"fault": text} as its last word.
"""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from drivers.driver import Fault
from hub.home.child_process import Message, ParentPipe
from hub.home.extras import add_command, use_extra


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    pipe = ParentPipe()
    use_extra("bthome")
    # The library would log a line for every packet of a neighbour's device that it dislikes.
    logging.getLogger("bthome_ble").setLevel(logging.CRITICAL)
    with suppress(BrokenPipeError):
        try:
            asyncio.run(_listen(pipe))
        except ImportError:
            pipe.send({"fault": f"Bluetooth support is missing. Run `{add_command('bthome')}`."})
        except Fault as fault:
            pipe.send({"fault": str(fault)})
    os._exit(0)  # The other thread is still waiting for the parent's next message.


async def _listen(pipe: ParentPipe) -> None:
    from drivers.bluetooth import Scanner
    from drivers.bthome import Decoder

    decoder = Decoder()
    loop = asyncio.get_running_loop()

    def take_keys(message: Message) -> None:
        decoder.set_keys({address: bytes.fromhex(key) for address, key in message["keys"].items()})

    def follow_parent(messages: Iterator[Message]) -> None:
        for message in messages:
            loop.call_soon_threadsafe(take_keys, message)
        os._exit(0)  # The parent has ended. BlueZ stops the scan of a process that has gone.

    def pass_on(heard: Any) -> None:
        if report := decoder.read(heard):
            pipe.send({"report": report})

    messages = iter(pipe)
    take_keys(next(messages, {"keys": {}}))
    threading.Thread(target=follow_parent, args=(messages,), daemon=True).start()
    await Scanner(pass_on, lambda: pipe.send({"working": True})).run()


if __name__ == "__main__":
    main()
