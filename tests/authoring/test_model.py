"""A configured [model], against a server of our own that gives set answers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hub.authoring.assistant import Assistant
from hub.authoring.pure_python import checked
from hub.home.problems import Mistake
from hub.store.last_good import load_home
from tests.authoring.household import Household, at
from tests.live import free_port

ODD = "if the icebox gapes for two minutes, tell me"
GOOD = "say Shut the icebox. | when fridge is open for 2 min"
HEAD = "def trigger(time, sensors, activities, blackboard):\n    "
PYTHON = HEAD + "return (sensors['stove'] or 0) > 2 * (sensors['tv'] or 0) + 1"
CODE = f"say Shut the icebox.\npython\n{PYTHON}"


@pytest.fixture
def model():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if server.strict and server.asked[-1].keys() & {"max_tokens", "temperature"}:
                self.send_response(400)
                self.end_headers()
                self.wfile.write(b'{"error": {"message": "Unsupported parameter: max_tokens"}}')
                return
            reply = {"message": {"content": server.answers.pop(0)}}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({**reply, "choices": [reply]}).encode())

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.answers, server.strict = [], [], False
    server.table = f'[model]\nurl = "http://127.0.0.1:{server.server_port}"\n'
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_the_model_gets_only_what_the_grammar_cannot_read(tmp_path, model):
    home = Household(tmp_path, tables=model.table)
    home.say("remind me to stretch at noon", "cancel", "remind me to stretch", "cancel")
    assert model.asked == []
    model.answers = [GOOD]
    offer = home.say(ODD)
    assert ("the fridge has been open for 2 minutes" in offer.reply, home.rules) == (True, {})
    prompt = model.asked[0]["messages"][0]["content"]
    assert all(fact in prompt for fact in ("13 January 2027, 10:00", "fridge: opens"))
    assert "python" not in prompt
    home.say("yes")
    assert str(home.rule.when) == "fridge is open for 2 min"


@pytest.mark.parametrize(
    "bad",
    [
        "sure!",
        GOOD + " | priority 1",
        "say Shut it. | when it feels right",
        "say Shut the icebox. | when fridge is open",  # It leaves out a number that was said.
        "say Shut the icebox. | when fridge is open for 20 min",  # It uses one that was not.
        "say Buy lottery tickets. | when fridge is open for 2 min",
    ],
)
def test_a_bad_answer_gets_one_repair_and_then_the_person_is_asked(tmp_path, model, bad):
    home = Household(tmp_path, tables=model.table, confirm=False)
    model.answers = [bad, bad]
    assert (home.say(ODD).status, home.rules, len(model.asked)) == ("ask", {}, 2)
    assert "cannot be used" in model.asked[1]["messages"][-1]["content"]
    model.answers = [bad, GOOD]
    assert home.say("cancel", ODD).status == "saved"


def test_a_request_about_a_dose_is_never_sent(tmp_path, model):
    home = Household(tmp_path, tables=model.table)
    home.say("ooh, my warfarin, would you badger me about that teatime-ish, bar Sundays")
    assert (model.asked, home.rules) == ([], {})


def test_a_hosted_model_that_refuses_the_old_settings_is_asked_without_them(tmp_path, model):
    home = Household(tmp_path, tables=model.table + 'api = "openai"\n')
    model.answers, model.strict = [GOOD], True
    assert home.say(ODD).confirm
    assert "max_completion_tokens" in model.asked[-1]


def test_without_its_model_the_grammar_still_asks(tmp_path):
    home = Household(tmp_path, tables=f'[model]\nurl = "http://127.0.0.1:{free_port()}"\n')
    answer = home.say(ODD)
    assert (answer.status, "cannot be reached" in answer.reply) == ("ask", True)


def test_python_is_shown_in_full_and_replayed_before_a_yes(tmp_path, model):
    home = Household(tmp_path, tables=model.table, allow_code=True)
    home.lived(["08:00,stove,0", "08:00,tv,1", "09:00,stove,8"], at("08:00"), home.now)
    model.answers = [CODE]
    offer = home.say(ODD)
    assert PYTHON in offer.reply
    assert ("would have said it once" in offer.reply, home.rules) == (True, {})
    home.say("yes")
    assert home.rule.source == PYTHON + "\n"


def test_python_that_breaks_in_the_replay_is_not_offered(tmp_path, model):
    home = Household(tmp_path, tables=model.table, allow_code=True)
    model.answers = [CODE.replace(PYTHON, HEAD + "return sensors['stove'] > 2")] * 2
    assert not home.say(ODD).confirm
    home.say("yes")
    assert home.rules == {}


def test_neither_a_chat_nor_yes_in_advance_can_create_code(tmp_path, model):
    home = Household(tmp_path, tables=model.table, allow_code=True, confirm=False)
    model.answers = [CODE] * 4
    chats = Assistant(home.folder, home.hub)
    assert home.say(ODD).status == chats.answer("", ODD, home.now).status == "ask"
    chats.answer("", "yes", home.now)
    assert not home.folder.rules.exists()


@pytest.mark.parametrize(
    "source",
    [
        "import os\n" + HEAD + "return True",
        "from os import path\n" + HEAD + "return True",
        "x = 1\n" + HEAD + "return True",
        "@print\n" + HEAD + "return True",
        HEAD.replace("board)", "board=print())") + "return True",
        HEAD + "return open('notes')",
        HEAD + "return [open for open in ()] or open('notes')",
        HEAD + "return time.__class__",
        HEAD + "return '{0.year}'.format(time)",
        HEAD + "return blackboard.shared",
        HEAD + "return (lambda: 1)()",
        HEAD + "while True: pass",
        HEAD + "return sensors['garage']",
        HEAD + "return (",
    ],
)
def test_python_that_is_more_than_computation_is_refused(home, source):
    with pytest.raises(Mistake):
        checked(source, load_home(home.folder))
