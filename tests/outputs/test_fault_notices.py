"""The output service's part in notices of lost warnings, on a real broker."""

from hub.services import topics
from tests.live import eventually
from tests.outputs.rig import AT


def phones(hub, server):
    table = '[outputs.{0}]\nkind = "webhook"\nurl = "{1}/{0}"\ncarer = true\n'
    hub.write(table.format("uncle_ben", server.url) + table.format("anna", server.url))
    hub.start()


def notice(name, **more):
    base = {"type": "notice", "at": AT, "id": name, "kind": "undelivered", "text": name}
    return base | {"to": ["anna"]} | more


def test_a_withdrawn_notice_leaves_the_queue_and_the_others_stay(hub, server):
    phones(hub, server)
    server.gate.clear()
    for name in ("first", "untrue", "true"):
        hub.listener.publish(topics.NOTICE, notice(name))
    hub.listener.publish(topics.AGAIN, notice("untrue", kind="withdrawn", to=[]))
    hub.settle()
    server.gate.set()
    hub.receipt(None, "anna", count=3)
    assert [body["text"] for body in server.bodies] == ["first", "true"]


def test_a_carer_is_not_told_that_an_alarm_has_not_reached_them(hub, server):
    phones(hub, server)
    values = {"text": "Smoke.", "due": AT, "outputs": ["uncle ben"]}
    lost = {"key": "notice.undelivered_escalation", "values": values}
    hub.listener.publish(topics.NOTICE, notice("n", text_words=lost, to=["anna", "uncle_ben"]))
    eventually(lambda: len(server.requests) == 2)
    assert {request.path: request.body["text"] for request in server.requests} == {
        "/anna": "This alarm from 12:00 has not reached uncle ben: Smoke.",
        "/uncle_ben": "This alarm is from 12:00, and comes to you late: Smoke.",
    }
