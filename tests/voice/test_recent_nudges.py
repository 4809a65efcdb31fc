"""Which nudge a spoken answer is for."""

from hub.home.model import Home
from hub.messages.events import Receipt
from hub.outputs.delivery import FOR_THE_GROUP, WITH_THE_GROUP
from hub.services.listener.conversation import SpokenNudge
from hub.services.listener.recent_nudges import RecentNudges
from tests.outputs.rig import parcel


def heard(*details):
    """What is made of two doses that are due together, whose receipts have these details."""
    recent = RecentNudges(Home())
    together = {"key": "doses-0800 1", "text": "Both."}
    doses = [parcel(rule, f"Only {rule}.", together=together).message for rule in "ab"]
    for dose in doses:
        recent.note_sent(dose)
    return [
        recent.just_said(Receipt(dose.at, dose.id, "speaker", detail=detail))
        for dose, detail in zip(doses, details, strict=True)
    ]


def test_after_a_joint_sentence_there_is_one_nudge_to_answer_and_no_doubt():
    assert heard(WITH_THE_GROUP, f"said{FOR_THE_GROUP}") == [None, SpokenNudge("b-1", "Both.")]


def test_doses_that_were_said_apart_could_be_confused():
    assert heard("said", "said") == [
        SpokenNudge("a-1", "Only a."),
        SpokenNudge("b-1", "Only b.", in_doubt=True),
    ]
