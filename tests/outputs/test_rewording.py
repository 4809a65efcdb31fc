"""A model words the choice, and code checks it."""

import pytest

from hub.authoring.model_client import ask
from hub.home.outputs import Model
from hub.home.problems import Mistake
from hub.home.web import MAX_REPLY_BYTES
from hub.outputs import rewording
from hub.outputs.rewording import Limits, reword
from tests.live import eventually

PHRASE = "You have worked for 90 minutes. Take a 10 minute break indoors."
KEEP = ["indoors", "室内"]
AVOID = ["outside", "roof", "walk", "散歩"]
INDOORS = Limits(PHRASE, KEEP, AVOID)
GOOD = "That makes 90 minutes of work. Why not stretch indoors for 10 minutes?"
HELLO = [{"role": "user", "content": "Hello"}]


def test_a_good_reply_is_used(server):
    server.says(f'"{GOOD}"\n')
    assert reword(Model(url=server.url), INDOORS).text == GOOD
    [request] = server.requests
    assert request.path == "/api/chat" and request.body["model"] == "gemma4:e2b-it-qat"
    assert request.body["messages"] == rewording.prompt(INDOORS)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "empty"),
        ("After 90 minutes indoors, spend 10 on the rooftop.", '"roof"'),
        ("After 90 minutes, rest for 10.", 'lacks "indoors"'),
        ("After 90 minutes, rest indoors for 45.", "number"),
        ("90 minutes, yes 90. Rest indoors for 10.", "number"),
        ("After 90 minutes, rest indoors for 10, or an hour.", "number"),
        ("After 90 minutes, don’t stay indoors for your 10.", "around"),
        ("Rest. Indoors. For 10. After 90.", "longer"),
        ("After 90 minutes, rest indoors for 10!", "exclamation"),
        ("After 90 minutes, rest **indoors** for 10.", "markup"),
        ("After 90 minutes, rest indoors for 10 ☕.", "emoji"),
        ("90分です。indoors で10分休みましょう。", "language"),
        ("I have worked 90 minutes, so I rest indoors for 10.", "itself"),
    ],
)
def test_a_bad_reply_gives_the_fixed_phrase(server, reply, fault):
    server.says(reply)
    result = reword(Model(url=server.url), INDOORS)
    assert result.text == PHRASE and fault in result.fault


def test_japanese_is_checked_by_its_own_words():
    choice = Limits("90分続きました。室内で10分休みましょう。", KEEP, AVOID)
    assert rewording.fault_in("９０分たちました。室内で１０分ひと休みしませんか。", choice) is None
    assert "散歩" in rewording.fault_in("90分です。室内を出て10分散歩しましょう。", choice)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ((404, {"error": "model not found"}), "ollama pull"),
        ((200, b"<html>"), "no ollama reply"),
        ((200, {"message": {"content": None}}), "no ollama reply"),
        ((200, {"message": {"content": "x" * MAX_REPLY_BYTES}}), "no ollama reply"),
    ],
    ids=["not pulled", "a web page", "null", "huge"],
)
def test_a_broken_server_gives_the_fixed_phrase(server, reply, fault):
    server.replies = [reply]
    result = reword(Model(url=server.url), INDOORS)
    assert result.text == PHRASE and fault in result.fault


def test_a_slow_model_gives_the_fixed_phrase(server, monkeypatch):
    monkeypatch.setattr(rewording, "DEADLINE_S", 0.2)
    server.says(GOOD)
    server.gate.clear()
    result = reword(Model(url=server.url), INDOORS)
    assert result.text == PHRASE and "did not answer" in result.fault


@pytest.mark.parametrize("ending", ["", "/v1/", "/v1/chat/completions"])
def test_an_openai_compatible_server(server, ending):
    server.replies = [(200, {"choices": [{"message": {"content": "{}"}}]})]
    model = Model(url=server.url + ending, api="openai", api_key="key")
    assert ask(model, HELLO, exact=True, timeout_s=30) == "{}"
    [request] = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["Authorization"] == "Bearer key"
    assert (request.body["temperature"], "response_format" in request.body) == (0, False)


def test_with_no_url_no_model_is_asked():
    with pytest.raises(Mistake, match="No model is set"):
        ask(Model(), HELLO, timeout_s=1)


def test_a_thinking_model_delays_no_other_nudge(hub, server):
    hook = f'[outputs.phone]\nkind = "webhook"\nurl = "{server.url}/phone"'
    hub.write(f'[model]\nurl = "{server.url}"\n{hook}')
    server.says(GOOD)
    server.gate.clear()
    hub.start()
    asked = {"keep": KEEP, "avoid": AVOID}
    hub.send("recess", PHRASE, to=["speaker", "phone"], reword=asked)
    eventually(lambda: server.requests, "the prompt")
    hub.send("another", reword=asked)  # The model is busy, so this keeps its fixed phrase.
    assert hub.receipt("another")["ok"] and len(server.requests) == 1
    server.gate.set()
    hub.receipt("recess", "phone")
    assert server.bodies[1]["text"] == GOOD and "reword" not in server.bodies[1]
