"""The memory of the appliance with every extra at work. `make bench-extras` installs them first.

Someone asks aloud for a reminder, a carer chats, and a warning goes to Piper and through Apprise,
while a page is open. The peak of each kind of process is printed. `bench.bthome` has Bluetooth.
"""

import contextlib
import json
import os
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.appliance import Appliance, appliance
from bench.usage import family, own_usage
from hub.services import topics
from hub.upkeep.extra_table import PIPER
from tests.live import eventually
from tests.outputs.rig import Server
from tests.voice.rig import Microphone, hiss, said

# By a word in its command line, what a child of a service is.
CHILDREN = {
    "piper_child": "piper",
    "recogniser_child": "voice: the recogniser",
    "model.worker": "reader",
    "assistant_process": "the assistant",
    "hub.home.child ": "apprise",
    "pyttsx3": "the plain voice",
}
SPEAKER = '[outputs.speaker]\nengine = "piper"\nvoice = "{voice}"\n'
MORE = """[microphone]
device = "mic"
wake_word = "Hey Jarvis"
[outputs.anna]
kind = "apprise"
url = "{url}"
carer = true
"""
BELL = """say = "Someone has rung the bell at the front door, and is waiting there for you."
when = "desk is pressed"
to = ["speaker", "anna"]
"""
REQUEST = "I keep letting the dog's worming slip, it wants doing first Sunday of the month"


def sizes(hub: Appliance) -> Counter[str]:
    """MiB of PSS, by kind of process."""
    found = Counter[str]()
    for service, root in hub.pids.items():
        for pid in family(root):
            with contextlib.suppress(OSError):
                command = Path(f"/proc/{pid}/cmdline").read_text()
                kinds = (kind for word, kind in CHILDREN.items() if word in command)
                found[next(kinds, service)] += own_usage(pid).pss_mib
    return found


def use_everything(hub: Appliance, microphone: Microphone, phone: Server) -> None:
    bus, page = hub.listener, f"http://127.0.0.1:{hub.home.page.port}"
    bus.client.subscribe(topics.SAY)
    with urllib.request.urlopen(f"{page}/events", timeout=60):
        hub.sense("desk", "pressed")
        eventually(lambda: phone.bodies, "Apprise", 120)
        eventually(lambda: "piper" in sizes(hub), "Piper", 120)
        for route, body in (("today", {}), ("chat", {"text": REQUEST, "session": "bench"})):
            data, headers = json.dumps(body).encode(), {"Content-Type": "application/json"}
            request = urllib.request.Request(f"{page}/{route}", data, headers)
            urllib.request.urlopen(request, timeout=200).close()
        assert "reader" in sizes(hub), "the request was read without the model"
        microphone.hear(said("Hey Jarvis.") + hiss(4))
        microphone.hear(said("Remind me to water the plants every Monday at ten."))
        eventually(lambda: "plants" in str(bus.heard(topics.SAY)), "the spoken answer", 300)


@contextlib.contextmanager
def with_every_extra(hub: Appliance) -> Iterator[tuple[Microphone, Server]]:
    microphone, phone = Microphone(hub.root), Server()
    microphone.plug_in()
    os.environ |= microphone.env
    voice = Path(os.environ["XDG_DATA_HOME"], PIPER.downloads[0].place)
    text = hub.folder.settings.read_text()
    text = text.replace("[outputs.speaker]\n", SPEAKER.format(voice=voice))
    hub.folder.settings.write_text(text + MORE.format(url=phone.url.replace("http", "json", 1)))
    (hub.folder.rules / "bell.toml").write_text(BELL)
    try:
        for service in ("sensors", "evaluator", "output", "listener"):
            hub.restart(service)
        yield microphone, phone
    finally:
        microphone.close()


def main() -> None:
    peaks = Counter[str]()
    with appliance() as hub, with_every_extra(hub) as rigs, ThreadPoolExecutor(1) as pool:
        using = pool.submit(use_everything, hub, *rigs)
        while not using.done():
            peaks |= sizes(hub)
            time.sleep(0.2)
        for kind, mib in peaks.most_common():
            print(f"{kind}: {mib:.0f} MiB")
        using.result()


if __name__ == "__main__":
    main()
