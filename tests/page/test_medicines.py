"""The routes of the Medicines tab, against the real core."""

import json
from datetime import timedelta

import pytest

from hub.page import medicines
from hub.reports.doses import HTML_POLICY
from tests.page.medicine_wall import PARACETAMOL, MedicineWall, medicine
from tests.page.wall import next_event, paired

EVERY_DAY = list(range(7))
WARFARIN = """# From the clinic.
medicine = "Warfarin 1 mg"
repeat = "20 min"
stock = 56

[[dose]]
amount = "3 tablets"  # Since the last blood test.
when = "every day at 18:00"

[[dose]]
amount = "1 tablet"
when = "every 2 days from 2020-01-06 at 21:00"
"""


def dose(amount="1 tablet", clock=("18:00",), **more):
    return {"amount": amount, "clock": list(clock), "weekdays": EVERY_DAY} | more


def amounts(plan):
    return [[each["amount"] for each in day["doses"]] for day in plan["days"]]


def change(hub, rule, kind, **more):
    """Plan a change to a stored medicine, confirm it, and return the plan."""
    hub.hear()
    version = hub.post("/medicines")["medicines"][rule]["version"]
    plan = hub.post("/plan", rule=rule, version=version, change=kind, **more)
    assert hub.post("/confirm", plan=plan["plan"]) == {"ok": True, "rule": rule}
    return plan


def board(hub, headers=None):
    with hub.wall.ask("/events", **(headers or {})) as stream:
        return next_event(stream, "board")


def test_nothing_is_stored_until_its_table_is_confirmed_and_then_only_once(walls):
    hub = MedicineWall(walls, {})
    form = {"name": 'Amoxicillin "500"', "doses": [dose(clock=("22:00", "14:00"), times=5)]}
    plan = hub.post("/plan", form=form | {"in_pillbox": True, "stock": 21})
    assert amounts(plan) == [["1 tablet"] * 2, ["1 tablet"] * 2, ["1 tablet"]]
    assert plan["ending"] == "Then it ends." and not list(hub.folder.rules.glob("*.toml"))
    assert not hub.post("/confirm", paired(hub.wall, "anna", "carer"), plan=plan["plan"])["ok"]
    assert hub.post("/confirm", plan=plan["plan"])["rule"] == "amoxicillin"
    assert not hub.post("/confirm", plan=plan["plan"])["ok"]
    assert hub.rule("amoxicillin").medicine.stock == 21
    assert 'until = "pillbox opens"' in hub.text("amoxicillin")
    assert "on the list already" in hub.post("/plan", form=form)["warnings"][0]
    assert hub.post("/undo", rule="amoxicillin")["ok"] and hub.rule("amoxicillin") is None


def test_the_form_changes_only_what_was_changed(walls):
    hub = MedicineWall(walls, {"warfarin": WARFARIN})
    form = hub.post("/medicines")["medicines"]["warfarin"]["form"]
    assert "clock" not in form["doses"][1] and "21:00" in form["doses"][1]["when_words"]
    del form["stock"]
    form["doses"][0]["amount"] = "2 tablets"
    assert amounts(change(hub, "warfarin", "form", form=form))[0][0] == "2 tablets"
    assert hub.text("warfarin") == WARFARIN.replace("3 tablets", "2 tablets")
    assert hub.post("/undo", rule="warfarin")["ok"] and hub.text("warfarin") == WARFARIN


def test_a_taper_is_stepped_extended_changed_for_a_day_counted_and_stopped(walls):
    hub = MedicineWall(walls, {})
    tomorrow = str(hub.today() + timedelta(1))
    form = {"name": "Pred", "doses": [dose("6", end_date=tomorrow)]}
    hub.post("/confirm", plan=hub.post("/plan", form=form)["plan"])
    assert amounts(change(hub, "pred", "step", amount="4", days=1)) == [["6"], ["6"], ["4"]]
    assert amounts(change(hub, "pred", "extend", days=1)) == [["6"], ["6"], ["4"], ["4"]]
    one_day = change(hub, "pred", "one_day", day=tomorrow, amount="5")
    assert amounts(one_day) == [["6"], ["5"], ["4"], ["4"]]
    assert "30 in stock, counted now." in change(hub, "pred", "stock", stock=30)["lines"]
    assert hub.rule("pred").medicine.stock == 30
    assert amounts(change(hub, "pred", "stop", day=tomorrow)) == [["6"], ["5"]]
    assert change(hub, "pred", "stop")["ending"] == "No dose is to come."


def test_a_new_strength_follows_the_old_one_and_survives_the_form(walls):
    hub = MedicineWall(walls, {"pill": medicine("Apixaban 2.5 mg", "2 tablets", at="20:00")})
    form = {"name": "Apixaban 5 mg", "doses": [dose("1 tablet")]}
    plan = change(hub, "pill", "prescription", form=form, day=str(hub.today() + timedelta(2)))
    both = [["2 tablets of Apixaban 2.5 mg"]] * 2 + [["1 tablet of Apixaban 5 mg"]]
    assert amounts(plan)[:3] == both
    listed = hub.post("/medicines")["medicines"]["pill"]
    assert listed["doses"][0]["cells"]["amount"] == both[0][0]
    assert amounts(change(hub, "pill", "form", form=listed["form"]))[:3] == both


def test_the_table_of_an_edited_course_has_only_the_doses_that_are_left(walls):
    hub = MedicineWall(walls, {"course": medicine("Doxycycline", more="times = 3")})
    hub.post("/command", do="done", rule="course")
    assert sum(map(len, amounts(change(hub, "course", "extend", days=2)))) == 4


def test_a_table_that_is_out_of_date_saves_nothing(walls, monkeypatch):
    hub = MedicineWall(walls, {"warfarin": WARFARIN})
    anna = paired(hub.wall, "anna", "carer")
    version = hub.post("/medicines", anna)["medicines"]["warfarin"]["version"]
    stop = {"rule": "warfarin", "version": version, "change": "stop"}
    plan = hub.post("/plan", anna, **stop)
    change(hub, "warfarin", "stock", stock=10)
    assert hub.wall.ask("/confirm", {"plan": plan["plan"]}, **anna).status == 409
    assert hub.wall.ask("/plan", stop, **anna).status == 409
    assert "end_date" not in hub.text("warfarin")
    monkeypatch.setattr(medicines, "DRAFT_LIFE_S", -1)
    late = hub.post("/plan", form={"name": "Aspirin", "doses": [dose()]})
    assert "out of date" in hub.post("/confirm", plan=late["plan"])["text"]


def test_a_bad_form_is_refused_in_plain_words(walls):
    hub = MedicineWall(walls, {})
    for doses, reason in [
        ([], "at least one dose"),
        ([dose(), dose("2 tablets")], "Two amounts are due at the same time"),
        ([dose(clock=("08:00", "08:00"))], "the same"),
        ([dose(weekdays=[])], "at least one day"),
        ([dose(start_date="2099-02-02", end_date="2099-01-01")], "before its first"),
        ([dose(end_date="2020-01-01")], "still to come"),
        ([dose(end_date="9999-12-31")], "its year"),
        ([dose(when="stove is on")], "could not be saved"),
        ([dose(place=0)], "does not fit"),
        (["x"], "JSON object"),
    ]:
        answer = hub.wall.ask("/plan", {"form": {"name": "Aspirin", "doses": doses}})
        assert (answer.status, reason in json.load(answer)["text"]) == (400, True), reason


def test_a_label_asks_for_its_times_and_names_what_was_not_understood(walls):
    hub = MedicineWall(walls, {})
    text = (
        "Amoxicillin 500mg capsules, 1 tds, zorbly\nDigoxin 125mcg, 1 daily unless pulse under 60"
    )
    first, second = hub.post("/label", text=text)["labels"]
    assert (first["missing"], first["wanted"]) == ("times", [3, 3])
    assert "zorbly" in first["doubts"][0]
    assert second["form"]["doses"] == [] and "could not follow" in second["doubts"][0]
    clock = ["08:00", "14:00", "22:00"]
    (answered,) = hub.post("/label", text=first["text"], clock=clock)["labels"]
    (only,) = answered["form"]["doses"]
    assert (only["amount"], only["clock"]) == ("1 capsule", clock)
    assert amounts(hub.post("/plan", form=answered["form"]))[1] == ["1 capsule"] * 3


def test_the_resident_sees_medicines_and_changes_none(walls):
    hub = MedicineWall(walls, {"warfarin": WARFARIN, "para": PARACETAMOL})
    resident = paired(hub.wall, role="resident")
    shown = hub.post("/medicines", resident)["medicines"]["warfarin"]
    assert "form" not in shown and shown["doses"][0]["cells"]["amount"] == "3 tablets"
    version = hub.post("/medicines")["medicines"]["warfarin"]["version"]
    stop = {"rule": "warfarin", "version": version, "change": "stop"}
    move = {"do": "correct", "rule": "warfarin", "outcome": "moved", "at": f"{hub.today()}T19:00"}
    span = {"first": str(hub.today()), "last": str(hub.today())}
    for path, body in [
        ("/plan", stop),
        ("/confirm", {"plan": hub.post("/plan", **stop)["plan"]}),
        ("/label", {"text": "Aspirin 1 od"}),
        ("/edit", {"rule": "warfarin", "say": "Sweets"}),
        ("/remove", {"rule": "warfarin"}),
        ("/command", {"do": "pause", "rule": "warfarin"}),
        ("/command", move),
        ("/record", span),
        ("/record.csv?first={first}&last={last}".format(**span), None),
        ("/record.html?first={first}&last={last}".format(**span), None),
    ]:
        assert hub.wall.ask(path, body, **resident).status == 403, path
    assert hub.text("warfarin") == WARFARIN
    assert hub.post("/command", resident, do="done", rule="para")["ok"]
    assert hub.rule("para").medicine.allowed_from


def test_medicines_are_not_among_the_reminders_but_can_be_deleted_and_put_back(walls):
    hub = MedicineWall(walls, {"warfarin": WARFARIN})
    assert "under Medicines" in hub.post("/edit", rule="warfarin", times=["07:00"])["text"]
    assert hub.post("/rules")["rules"] == {} and hub.post("/remove", rule="warfarin")["ok"]
    assert hub.post("/rules")["removed"] == []
    assert [each["say"] for each in hub.post("/medicines")["removed"]] == ["Warfarin 1 mg"]
    assert hub.post("/restore", rule="warfarin")["ok"] and hub.text("warfarin") == WARFARIN


def test_a_correction_is_in_the_record_and_its_files_with_who_made_it(walls):
    hub = MedicineWall(walls, {"aspirin": medicine("<b>Aspirin</b>")})
    anna = paired(hub.wall, "anna", "carer")
    span = {"first": str(hub.today() - timedelta(1)), "last": str(hub.today())}
    (row,) = hub.post("/record", anna, **span)["doses"]
    skip = {"do": "correct", "rule": "aspirin", "due": row["due"], "outcome": "skipped"}
    assert hub.post("/command", anna, **skip)["ok"]
    record = hub.post("/record", anna, **span)
    assert "anna" in record["doses"][0]["cells"]["how"]
    assert dict(zip(*record["totals"], strict=True))["skipped"] == "1"

    query = "?first={first}&last={last}".format(**span)
    csv, page = (hub.wall.ask(f"/record.{kind}{query}", **anna) for kind in ("csv", "html"))
    assert "attachment" in csv.getheader("Content-Disposition") and b"skipped" in csv.read()
    policy = page.getheader("Content-Security-Policy")
    assert policy.startswith(f"{HTML_POLICY};")
    assert "script" not in policy and "frame-ancestors 'none'" in policy
    assert b"&lt;b&gt;Aspirin" in page.read()
    assert hub.wall.ask(f"/record.csv{query}", Sec_Fetch_Site="cross-site").status == 403
    assert hub.wall.ask(f"/record.csv{query}", Host=anna["Host"]).status == 401
    assert hub.wall.ask("/record.csv?first=2027-02-01&last=2027-01-01").status == 400


def test_a_coming_dose_can_be_moved_and_skipped(walls):
    hub = MedicineWall(walls, {"statin": medicine("Statin", at="18:00")})

    def todays():
        return hub.post("/medicines")["medicines"]["statin"]["doses"][0]

    correct = {"do": "correct", "rule": "statin"}
    late = f"{hub.today()}T21:00"
    assert hub.post("/command", **correct, due=todays()["due"], outcome="moved", at=late)["ok"]
    assert todays()["due"].startswith(late) and todays()["outcome"] == "planned"
    assert hub.post("/command", **correct, due=todays()["due"], outcome="skipped")["ok"]
    assert todays()["outcome"] == "skipped"


@pytest.fixture
def three_due(walls):
    files = {name.lower(): medicine(name) for name in ("Aspirin", "Statin")}
    files["iron"] = medicine("Iron", top='note = "With food."')
    return MedicineWall(walls, files)


def test_a_group_is_said_once_and_is_one_line_of_what_is_coming(three_due):
    shown = three_due.wall.page._feed._deliveries
    (aloud,) = [each for _, each in shown if each.aloud]
    drawn = board(three_due)
    assert list(drawn["groups"].values()) == [aloud.together_text]
    three_due.post("/speech", key=aloud.key)
    assert three_due.spoken == [aloud.together_text]
    (line,) = drawn["coming"]
    assert all(f"1 tablet of {name}" in line["text"] for name in ("Aspirin", "Statin", "Iron"))
    assert line["held"] is None


def test_a_groups_sentence_never_names_a_dose_that_was_taken(three_due):
    assert three_due.post("/command", do="done", id=three_due.nudge("statin").id)["ok"]
    ((group, sentence),) = board(three_due)["groups"].items()
    assert "Statin" not in sentence and "Aspirin" in sentence and "Iron: With food." in sentence
    assert three_due.post("/command", do="snooze", id=group)["ok"]
    drawn = board(three_due)
    assert drawn["cards"] == [] and [each["held"] for each in drawn["coming"]].count("snooze") == 1


def test_a_later_line_of_coming_doses_does_not_pass_for_the_whole_list(walls):
    files = {
        "iron": medicine("Iron", at="12:00 and 18:00"),
        "statin": medicine("Statin", at="18:00"),
    }
    noon, evening = board(MedicineWall(walls, files))["coming"]
    assert noon["text"] == "1 tablet of Iron"  # Not "It is time for…", since it is not.
    assert (noon["may_be_more"], evening["may_be_more"]) == (False, True)
