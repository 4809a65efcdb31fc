"""What the outputs' tests stand on: a watched aplay, a web server, and a running output service."""

import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hub.messages.codec import from_json
from hub.messages.events import Delivery
from hub.outputs.delivery import Parcel
from hub.outputs.speech.sound import Sound
from hub.services import topics
from tests.live import eventually, free_port

AT = "2027-01-13T12:00:00+01:00"


class Player:
    """Comes first on PATH, keeps each stream, and passes it to the real aplay unless held."""

    def __init__(self, folder):
        self.folder = folder / "player"
        self.folder.mkdir()
        self.path = f"{self.folder}:{os.environ['PATH']}"
        self.install(
            "aplay",
            f"""cat > {self.folder}/$$.wav
echo $$ >> {self.folder}/started
while [ -e {self.folder}/hold ]; do sleep 0.05; done
exec {shutil.which("aplay")} "$@" < {self.folder}/$$.wav""",
        )

    def install(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def hold(self):
        (self.folder / "hold").touch()

    def release(self):
        (self.folder / "hold").unlink(missing_ok=True)

    @property
    def pids(self):
        started = self.folder / "started"
        return started.read_text().split() if started.exists() else []

    @property
    def streams(self):
        return [Sound.from_wav((self.folder / f"{pid}.wav").read_bytes()) for pid in self.pids]


class Server:
    """Answers each request with the next of `replies`, and then with the last for ever."""

    def __init__(self):
        self.requests = []
        self.replies = [(200, {})]
        self.location = "/elsewhere"
        self.headers = {}
        self.gate = threading.Event()
        self.gate.set()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.body = json.loads(body) if body else None
                status, reply = owner.replies.pop(0) if owner.replies[1:] else owner.replies[0]
                owner.requests.append(self)
                owner.gate.wait(60)
                self.send_response(status)
                for name, value in ({"Location": owner.location} | owner.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.handle_error = lambda *_: None  # Clients hang up on purpose.
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def says(self, text):
        self.replies = [(200, {"message": {"role": "assistant", "content": text}})]

    def close(self):
        self.gate.set()
        self.http.shutdown()
        self.http.server_close()


def nudge(rule, text="Hello.", **more):
    message = {"type": "nudge", "at": AT}
    message |= {"id": f"{rule}-1", "delivery": 1, "rule": rule, "text": text, "kind": "nudge"}
    return message | {"priority": "medium", "to": ["speaker"], "late": False} | more


def parcel(rule, text="Hello.", output="speaker", **more):
    message = from_json(Delivery, nudge(rule, text, **more))
    return Parcel(message, output, text)


class Hub:
    """The real output service on a real broker. The test plays the evaluator, or starts one."""

    def __init__(self, folder, broker, listener, processes, player):
        self.root = folder / "home"
        self.listener = listener
        self.processes = processes
        self.root.mkdir()
        self.player = player
        self._tail = f"\n[mqtt]\nport = {broker.port}\n[page]\nport = {free_port()}\n"
        self.write("")

    def write(self, settings):
        speaker = "" if "[outputs.speaker]" in settings else '[outputs.speaker]\ndevice = "null"\n'
        (self.root / "home.toml").write_text(settings + self._tail + speaker)

    def start(self, service="output", node="main"):
        status = topics.STATUS + topics.service_name(service, node)
        before = self.listener.heard(status).count("online")
        process = self.processes.start(
            self.root, "run", service, "--node", node, env={"PATH": self.player.path}
        )
        eventually(lambda: self.listener.heard(status).count("online") > before, service)
        return process

    def send(self, rule, text="Hello.", **more):
        self.listener.publish(topics.NUDGE + rule, nudge(rule, text, **more))

    def send_view(self, retain=False, **more):
        self.listener.publish(topics.VIEW, {"at": AT, "activities": {}} | more, retain)

    def receipts(self, output=None, rule=None):
        found = self.listener.heard(topics.RECEIPT)
        return [r for r in found if output in (None, r["output"]) and rule in (None, r.get("rule"))]

    def receipt(self, rule, output=None, count=1):
        found = eventually(lambda: self.receipts(output, rule)[count - 1 :], f"{rule}'s receipt")
        return found[0]

    def settle(self):
        """Return once the service has dealt with everything sent so far."""
        name = f"mark{os.urandom(3).hex()}"
        self.send(name, to=["tablet"])
        self.receipt(name)
