from itertools import count

from hub.authoring.assistant import CHAT
from hub.home.folder import Folder
from hub.services.output.assistant_process import AssistantProcess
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
    assert say("done")["reply"] == "Good. I have marked it as done."
    assert say("did I take my pills?")["reply"].startswith("The pillbox was opened at")
    assert (
        "the pillbox opens" in nudgehub(root, "add", "why did you tell me to drink water?").stdout
    )


def test_the_assistants_child_ends_when_idle_and_the_conversation_goes_on(home):
    assistant = AssistantProcess(home.folder, home.hub, idle_s=0.01)
    assert assistant.answer("hall", "remind me to stretch every day at 9am", home.now, CHAT).confirm
    eventually(lambda: not assistant.running, "the child's end")
    assert assistant.answer("hall", "yes", home.now, CHAT).rule == "stretch"
    assert "Stretch" in assistant.answer("hall", "list my reminders", home.now, CHAT).reply
    assistant.answer("hall", "done", home.now, CHAT)
    assistant.stop()
    assert home.hub.commands == [{"do": "done"}]


def test_the_assistants_child_uses_a_state_folder_outside_the_home_folder(home, tmp_path):
    folder = Folder(root=home.folder.root, state=tmp_path / "state elsewhere")
    assistant = AssistantProcess(folder, home.hub)
    assert assistant.answer("hall", "remind me to stretch every day at 9am", home.now, CHAT).confirm
    assistant.stop()
    assert any(folder.state.iterdir())
    assert not list(folder.root.glob("state/*"))
