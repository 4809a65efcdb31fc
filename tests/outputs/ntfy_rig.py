"""The real ntfy server, as tests/system-packages.sh installs it."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from urllib.request import Request, urlopen

from tests.live import eventually, free_port

TOPIC = "SECRET-topic"
REPLACES_POSTPONED_FROM = (2, 16)


@cache
def program(age=None):
    """The path of an ntfy that is "new" enough to replace a postponed message, "old", or either."""
    for folder in (f"{sys.prefix}/ntfy/bin", os.environ["PATH"], f"{sys.prefix}/ntfy-debian/bin"):
        if path := shutil.which("ntfy", path=folder):
            about = subprocess.run([path, "--help"], capture_output=True, text=True).stdout
            version = re.search(r"^ntfy (\d+)\.(\d+)", about, re.MULTILINE)
            is_new = version and tuple(map(int, version.groups())) >= REPLACES_POSTPONED_FROM
            if age in (None, "new" if is_new else "old"):
                return path
    return None


class NtfyServer:
    """With a login, it is closed to all else but posts to the reply topic."""

    def __init__(self, path, folder, login="", **more):
        self._path, self._login, port = path, login, free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._settings = folder / "ntfy.yml"
        settings = {"listen-http": f"127.0.0.1:{port}", "cache-file": str(folder / "ntfy.db")}
        settings["visitor-request-limit-burst"] = 10_000  # The tests poll it.
        settings |= {name.replace("_", "-"): value for name, value in more.items()}
        if login:
            settings |= {"auth-file": str(folder / "users.db"), "auth-default-access": "deny-all"}
        self._settings.write_text(json.dumps(settings))
        self.start()
        if login:
            self._manage("user", "add", "hub")
            self._manage("access", "hub", f"{TOPIC}*", "read-write")
            self._manage("access", "everyone", TOPIC, "read-only")
            self._manage("access", "everyone", f"{TOPIC}-replies", "write-only")

    def _manage(self, command, *words):
        env = os.environ | {"NTFY_PASSWORD": self._login}
        line = [self._path, command, "--config", self._settings, *words]
        subprocess.run(line, env=env, check=True, capture_output=True)

    def start(self):
        command = [self._path, "serve", "--config", self._settings]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        eventually(self._up, "ntfy")

    def _up(self):
        with suppress(OSError), urlopen(f"{self.url}/v1/health"):
            return True

    def stop(self):
        self.process.kill()
        self.process.wait()

    def notifications(self, query=""):
        """What a phone has been sent."""
        with urlopen(f"{self.url}/{TOPIC}/json?poll=1{query}") as reply:
            return [each for each in map(json.loads, reply) if each["event"] == "message"]

    def postponed(self):
        sent = {each["id"] for each in self.notifications()}
        return [each for each in self.notifications("&sched=1") if each["id"] not in sent]


def press(action, body=None):
    """As the phone's app does."""
    urlopen(Request(action["url"], (body or action["body"]).encode())).close()
