from itertools import count

from tests.authoring.household import Household
from tests.live import eventually, free_port, nudgehub


def test_a_rule_made_over_mqtt_speaks_and_can_be_asked_about(tmp_path, broker, listener, processes):
    tables = f"[mqtt]\nport = {broker.port}\n[page]\nport = {free_port()}\n"
    root = Household(tmp_path / "home", tables=tables).folder.root
    for service in ("evaluator", "output"):
        processes.start(root, "run", service)
        eventually(lambda s=service: "online" in listener.heard(f"nudgehub/status/{s}"), service)
    tokens = (f"t{n}x" for n in count())

    def say(text):
        token = next(tokens)
        listener.publish("nudgehub/command", {"do": "chat", "text": text, "reply": token})
        return eventually(lambda: listener.heard(f"nudgehub/reply/{token}"), text)[0]

    listener.publish("nudgehub/reading/pillbox", "closed")
    assert say("remind me whenever I open the pillbox to drink water")["confirm"]
    assert say("yes")["rule"] == "drink_water"
    eventually(lambda: "drink_water" in str(listener.heard("nudgehub/internal/view")), "the reload")
    listener.publish("nudgehub/reading/pillbox", "open")
    nudge = eventually(lambda: listener.heard("nudgehub/nudge/drink_water"), "the nudge")[0]
    assert nudge["text"] == "Drink water."
    assert say("done")["reply"] == "drink_water is done."
    assert say("did I take my pills?")["reply"].startswith("The pillbox was opened at")
    assert "pillbox opens" in nudgehub(root, "add", "why did you tell me to drink water?").stdout
