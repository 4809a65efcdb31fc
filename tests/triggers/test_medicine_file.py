"""Reading a medicine's file."""

import pytest

from hub.home.folder import Folder
from hub.store.rulebook import open_book
from hub.triggers.book import load_rule
from tests.household import book_of, write_home

NAME = 'medicine = "Aspirin"\n'
DOSE = '[[dose]]\nwhen = "every day at 08:00"\n'


def load(text):
    return load_rule("aspirin", "aspirin.toml", text, book_of({}).home, None)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (DOSE, "no name"),
        (NAME, "no dose"),
        (NAME + '[[dose]]\namount = "1"', "no time"),
        (NAME + 'when = "every day at 08:00"\n' + DOSE, "under [[dose]]"),
        (NAME + 'cooldown = "1 h"\n' + DOSE, "cannot have this key"),
        (NAME + '[[dose]]\nwhen = "stove is on"', "is a state"),
        (NAME + '[[dose]]\nwhen = "eating ends"', "Name the meal"),
        (NAME + DOSE + "start_date = 2027-03-02\nend_date = 2027-03-01", "no day"),
        (NAME + DOSE + '[[dose]]\nwhen = "every monday at 08:00"', "same time"),
    ],
)
def test_a_file_that_leaves_a_dose_in_doubt_is_refused(text, complaint):
    rule, problems = load(text)
    assert rule is None
    assert complaint in " ".join(map(str, problems))


def test_a_spare_copy_of_a_medicine_is_set_aside_so_that_the_dose_is_not_doubled(tmp_path):
    evening = NAME + DOSE.replace("08:00", "20:00")
    files = {"a.toml": NAME + DOSE, "a_old.toml": NAME + DOSE + "amount = 2", "b.toml": evening}
    book = open_book(Folder.at(write_home(tmp_path, files)))
    assert (sorted(book.rules), book.set_aside) == (["a", "b"], ["a_old"])
    assert str(book.problems[0]).startswith("rules/a_old.toml: a already has Aspirin")


def test_a_medicine_gets_the_safe_defaults_and_its_own_keys_change_them():
    rule, _ = load(NAME + 'repeat = "5 min"\n[[dose]]\namount = 2\nwhen = "dinner ends"')
    assert (rule.early_by, rule.repeat, rule.max_repeats) == (3600, 300, 2)
    assert [step.after for step in rule.escalate] == [3600]
    assert rule.medicine.doses[0].amount == "2"
    assert rule.sentence == "dinner ends otherwise at 20:00"
