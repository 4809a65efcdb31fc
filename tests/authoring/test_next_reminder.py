"""When an ordinary reminder comes next."""

import pytest

from tests.authoring.medicine_home import MedicineHome


@pytest.mark.parametrize(
    ("say", "question"),
    [
        ("Feed the cat.", "when is the next cat reminder?"),
        ("Feed the cat.", "when's my next reminder about the cat?"),
        ("猫にえさをあげてください。", "次の猫のリマインダーはいつ？"),
    ],
)
def test_a_reminder_is_found_by_its_subject(tmp_path, say, question):
    home = MedicineHome(
        tmp_path,
        cat=f'say = "{say}"\nwhen = "every day at 09:00"\n',
        bins='say = "Put the bins out."\nwhen = "every day at 07:00"\n',
    )
    assert "9" in home.say(question).reply
