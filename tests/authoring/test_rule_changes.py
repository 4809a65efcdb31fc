"""Two people changing one rule, and Undo, through the one operation that changes rules."""

import pytest

from hub.authoring.assistant import Assistant
from hub.authoring.rule_changes import Conflict, RuleChanges
from hub.core.inputs import Start, Stop, Tick
from hub.home.folder import Folder
from hub.messages.commands import TERMINAL, Command
from hub.messages.events import Delivery
from hub.messages.readings import SensorReading
from hub.store import rule_writer
from hub.store.last_good import load_home
from tests.household import CARERS, at, book_of, write_home
from tests.hub_in_process import HubInProcess

COURSE = """say = "Take 250 mg of amoxicillin."
when = "every day at 08:00 and 20:00"
times = 3
until = "pillbox opens"
escalate = { after = "1 h", to = "daughter" }
"""


class Home(HubInProcess):
    """It begins just before the first of three doses."""

    def __init__(self, root):
        folder = Folder.at(write_home(root, {"pills": COURSE, "other": "door opens"}, more=CARERS))
        self._book = book_of({})
        super().__init__(folder, at("07:59", self._book))
        self.hear(SensorReading("pillbox", False))
        self.changes = RuleChanges(folder, load_home(folder), TERMINAL, self.command)
        self.path = folder.rules / "pills.toml"

    def until(self, time):
        self.hear()
        end = at(time, self._book)
        while self.now < end:
            self.now = min(end, max(self.now + 1, self.engine.next_wake))
            self.hear(Tick())

    def take(self, time):
        self.until(time)
        self.command(Command("done", rule="pills"))

    def edit(self, old, new):
        file = rule_writer.read(self.folder, "pills", "en")
        revision = self.changes.replace(file.path, file.text.replace(old, new), file.version)
        self.hear()
        return revision

    def remove(self):
        revision = self.changes.remove("pills")
        self.hear()
        return revision

    def said(self, kind="nudge"):
        sent = (e for e in self.events if isinstance(e, Delivery) and e.kind == kind)
        return [f"{event.at:%d %H:%M}" for event in sent]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def test_a_save_is_refused_if_the_rule_has_changed_since_it_was_shown(home):
    shown = rule_writer.read(home.folder, "pills", "en")
    home.edit("250 mg", "500 mg")
    with pytest.raises(Conflict):
        home.changes.replace(shown.path, shown.text.replace("20:00", "21:00"), shown.version)
    with pytest.raises(Conflict):
        home.changes.remove("pills", shown.version)
    assert home.path.read_text() == COURSE.replace("250 mg", "500 mg")


@pytest.mark.parametrize("order", ["change the amoxicillin to 125 mg", "delete the amoxicillin"])
def test_a_yes_does_not_overwrite_what_someone_did_after_the_question(home, order):
    assistant = Assistant(home.folder, home)
    assert assistant.answer("anna", order, home.now).confirm
    home.edit("250 mg", "500 mg")
    answer = Assistant(home.folder, home).answer("anna", "yes", home.now)
    assert (answer.status, "Someone else has changed" in answer.reply) == ("refused", True)
    assert "500 mg" in home.path.read_text()


def test_a_change_made_in_conversation_can_be_undone(home):
    for text in ("change the amoxicillin to 125 mg", "yes"):
        Assistant(home.folder, home).answer("anna", text, home.now)
    assert "125 mg" in home.path.read_text()
    assert Assistant(home.folder, home).answer("anna", "undo", home.now).status == "done"
    assert home.path.read_text() == COURSE


@pytest.mark.parametrize("restart", [False, True])
def test_a_course_that_is_deleted_and_put_back_goes_on_where_it_was(home, restart):
    home.take("08:05")
    revision = home.remove()
    home.until("12:00")
    if restart:
        home.hear(Stop())
        home.engine = type(home.engine)(home.engine.book, home.engine.state(), live=False)
        home.hear(Start(home.now))
    home.changes.undo(revision)
    home.until("2027-02-14T00:00")
    assert home.said() == ["10 08:00", "10 20:00", "11 08:00"]
    assert [notice.to for notice in home.notices("changed")] == [("daughter", "son")]


def test_a_finished_course_that_is_put_back_stays_finished(home):
    for time in ("08:05", "20:05", "2027-02-11T08:05"):
        home.take(time)
    home.changes.undo(home.remove())
    assert home.rule("pills").status == "retired"
    home.changes.undo(home.edit("20:00", "21:00"))
    home.until("2027-02-14T00:00")
    assert len(home.said()) == 3


@pytest.mark.parametrize("slip", [Home.remove, lambda home: home.edit("20:00", "21:00")])
@pytest.mark.parametrize(("taken_meanwhile", "alarms"), [(False, ["10 09:00"]), (True, [])])
def test_an_open_dose_comes_back_with_its_escalation_unless_it_was_taken(
    home, slip, taken_meanwhile, alarms
):
    home.until("08:10")
    revision = slip(home)
    home.until("08:11")
    home.hear(SensorReading("pillbox", taken_meanwhile))
    home.changes.undo(revision)
    home.until("12:00")
    assert home.said() == ["10 08:00"] + ([] if taken_meanwhile else ["10 08:11"])
    assert (home.said("escalation"), home.rule("pills").left) == (alarms, 2)


def test_doses_that_fell_due_while_it_was_removed_are_not_said_or_reported(home):
    home.take("08:05")
    revision = home.remove()
    home.until("2027-02-12T12:00")
    home.changes.undo(revision)
    home.until("2027-02-15T00:00")
    assert (home.said(), home.notices("missed")) == (["10 08:00", "12 20:00", "13 08:00"], [])


def test_a_new_rule_like_a_removed_one_starts_its_own_course(home):
    home.take("08:05")
    home.remove()
    assert home.changes.add("pills", COURSE).rule == "pills_2"
    home.path.write_text(COURSE + "# Written again by hand.\n")
    assert (home.rule("pills").left, home.rule("pills_2").left) == (3, 3)
    with pytest.raises(Conflict):
        home.changes.put_back("pills")


def test_doses_are_kept_for_eight_days_only_once_the_removed_file_is_deleted(home):
    home.take("08:05")
    home.remove()
    assert "earlier:pills" in home.engine.state()
    (home.folder.rules / "removed" / "pills.toml").unlink()
    home.now += 9 * 86400
    (home.folder.rules / "other.toml").write_text('say = "Hi."\nwhen = "door closes"')
    home.hear()
    assert "earlier:pills" not in home.engine.state()
