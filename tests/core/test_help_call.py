"""What the resident is told of a call for help, stage by stage."""

from dataclasses import replace

from hub.language import Wording
from hub.messages.commands import Command
from hub.messages.events import Outcome
from tests.core.live_core import Hub
from tests.household import CARERS, book_of


class Fallen(Hub):
    """Begins with a call for help. The speaker and the tablet work, and no phone has answered."""

    def __init__(self, language="en", has_phones=True):
        settings = {"emergency_number": '"911"', "language": f'"{language}"'}
        book = book_of({}, more=CARERS, **settings)
        outputs = {name: x for name, x in book.home.outputs.items() if has_phones or x.AT_HOME}
        home = replace(book.home, outputs=outputs, notices_to=("tablet",))
        super().__init__(replace(book, home=home, rules={}))
        self.said = []
        self.boot("09:00")
        self.output_returns()
        [(_, self.reply)] = self.hear(Command("help", text="I have fallen")).replies
        self.alarm = next((e for e in self.events if e.get("kind") == "escalation"), None)

    def hear(self, *inputs):
        effects = super().hear(*inputs)
        for event in effects.events:
            if getattr(event, "kind", "") == "help_stage":
                assert {"speaker", "tablet"} <= set(event.to) and event.urgent
                self.said.append(Wording(self.book.home, "resident").say(event.text))
                self.receipt({"id": event.id, "type": "notice"}, "speaker")
        return effects

    @property
    def stage(self):
        call = self.engine.view().help
        return call and call.stage


def test_each_stage_is_said_once_and_follows_a_receipt_or_an_answer():
    hub = Fallen()
    assert hub.reply.ok and hub.stage == "sending"
    hub.receipt(hub.alarm, "son", Outcome.RETRYING)
    assert hub.stage == "sending"
    hub.receipt(hub.alarm, "son")
    hub.receipt(hub.alarm, "daughter")
    shown = hub.engine.view().help
    assert Wording("en").say(shown.news) == "Your call has reached your son and your daughter."
    assert Wording("en").say(shown.advice).endswith("ring 911.")
    hub.wait(5 * 60)
    hub.hear(Command("seen", rule="@help", by="carer anna", role="carer"))
    hub.hear(Command("done", rule="@help", by="carer anna", role="carer"))
    assert [said.partition(". ")[0] for said in hub.said] == [
        "I am calling for help now",
        "Your call has reached your son",
        "There is no answer yet from your son or your daughter",
        "Your call is answered: Anna is seeing to it",
        "Your call was marked as dealt with by Anna",
    ]
    assert all("ring 9 1 1" in said for said in hub.said)
    hub.wait(3600)
    assert hub.stage is None and "help" not in hub.engine.state()


def test_a_call_that_fails_says_so_at_once_and_again_if_it_gets_through():
    hub = Fallen(language="ja")
    for output in hub.alarm["to"]:
        hub.receipt(hub.alarm, output, Outcome.FAILED)
    assert hub.stage == "unreached" and hub.said[-1].startswith("まだ誰にも連絡がついていません。")
    hub.receipt(hub.alarm, "son")
    assert hub.said[-1].startswith("息子さんに連絡が届きました。")


def test_silence_from_the_outputs_is_no_success_even_across_a_restart():
    hub = Fallen()
    hub.save()
    hub.boot("09:00:20")
    assert hub.stage == "sending"
    hub.wait(41)
    assert hub.stage == "unreached" and len(hub.said) == 2


def test_a_stage_that_is_past_is_no_longer_sent():
    hub = Fallen()
    [first] = [event["id"] for event in hub.events if event.get("kind") == "help_stage"]
    hub.receipt(hub.alarm, "son")
    assert [e["id"] for e in hub.events if e.get("kind") == "withdrawn"] == [first]


def test_with_nobody_to_call_the_number_is_shown_and_said():
    hub = Fallen(has_phones=False)
    assert not hub.reply.ok and hub.stage == "no_way"
    assert hub.said == ["I have no way to reach anyone. Please ring 9 1 1, or someone nearby."]
