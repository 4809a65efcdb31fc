"""The page's scripts against the catalogues."""

import re
from typing import get_args

import pytest

from hub.home.model import LANGUAGES
from hub.language.wording import catalogue
from hub.page.routes import FILES
from hub.reports.outcomes import Result, Way

SOURCE = "".join(file.read_text() for file in FILES.values() if file.suffix in (".js", ".html"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_every_word(language):
    words, english = catalogue(language)["page"], catalogue("en")["page"]
    used = set(re.findall(r'(?:(?<!/)\bwords\.|data-word=")(\w+)', SOURCE))
    used -= {"clock", "calendar"}  # The patterns of [time], which are served with them.
    assert {"done", "ask_title"} <= used <= set(words) == set(english)
    for table in (name for name in english if isinstance(words[name], dict)):
        assert set(words[table]) == set(english[table])


def test_every_result_of_a_nudge_has_a_mark_and_words():
    words = catalogue("en")["page"]
    assert set(words["results"]) == set(get_args(Result)) and set(words["ways"]) == set(
        get_args(Way)
    )
    assert set(re.findall(r"^  (\w+): \[", FILES["/results.js"].read_text(), re.M)) == set(
        words["results"]
    )


def test_no_script_knows_a_language():
    assert not re.search(r"language [!=]==|[\u3040-\u9fff]", SOURCE)


@pytest.mark.parametrize("table", ["medicine", "plan", "dose", "record"])
def test_the_medicine_screens_have_their_words(table):
    prefix = rf"(?:words\.{table}|say)" if table == "medicine" else rf"words\.{table}"
    scripts = "".join(
        file.read_text() for name, file in FILES.items() if re.match("/(medic|dose|record)", name)
    )
    used = set(re.findall(rf"\b{prefix}\.(\w+)", scripts))
    assert used and used <= set(catalogue("en")["page"][table])
