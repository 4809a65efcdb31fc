"""A call for help through the real broker and services, while a language model is slow."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hub.services import topics
from tests.live import eventually, free_port


@pytest.fixture
def outside():
    """A carer's webhook, and a model that never answers. Gives its address and the paths asked."""
    asked, over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            if self.path != "/anna":
                over.wait(120)
                return
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}", asked
    over.set()
    server.shutdown()
    server.server_close()


def test_a_call_passes_a_busy_assistant_and_each_stage_is_said(
    tmp_path, broker, listener, processes, outside
):
    url, asked = outside
    (tmp_path / "home/rules").mkdir(parents=True)
    (tmp_path / "home/home.toml").write_text(
        f"mqtt.port = {broker.port}\npage.port = {free_port()}\nmodel.url = '{url}/model'\n"
        f"[outputs.hook]\nkind = 'webhook'\nurl = '{url}/anna'\ncarer = true\n"
        "display_name = 'Anna'\n"
    )
    for service in ("evaluator", "output"):
        processes.start(tmp_path / "home", "run", service)
        eventually(lambda s=service: "online" in listener.heard(topics.STATUS + s), service)

    def stages():
        notices = [each for each in listener.heard(topics.NOTICE) if each["kind"] == "help_stage"]
        assert all("speaker" in each["to"] for each in notices)
        return [each["text"].partition(".")[0] for each in notices]

    chat = {"do": "chat", "session": "a", "text": "remind me to stretch when the cat comes in"}
    listener.publish(topics.COMMAND, chat)
    eventually(lambda: any(path.startswith("/model") for path in asked), "the model's turn")
    listener.publish(topics.COMMAND, {"do": "chat", "session": "b", "text": "I have fallen"})
    eventually(lambda: stages()[1:], "the carer's receipt")
    listener.publish(topics.COMMAND, {"do": "seen", "rule": "@help", "by": "carer hook"})
    eventually(lambda: stages()[2:], "the carer's answer")
    assert stages() == [
        "I am calling for help now",
        "Your call has reached Anna",
        "Your call is answered: Anna is seeing to it",
    ]
