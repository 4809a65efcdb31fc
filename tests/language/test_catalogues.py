"""Every language says everything, with the same blanks, and the code asks for nothing else."""

import re
import tomllib
from datetime import date
from pathlib import Path
from string import Formatter

import pytest

import hub
from hub.home.model import LANGUAGES
from hub.language import Wording, catalogue
from hub.messages.catalogue import FOLDER, is_in_catalogue
from hub.messages.phrase import phrase

CHOICES = {"one", "other", "resident", "carer", "maker"}


def entries(table, path=""):
    """By key, the blanks that an entry has in any of its choices."""
    found = {}
    for name, entry in table.items():
        if isinstance(entry, dict) and not entry.keys() <= CHOICES:
            found |= entries(entry, f"{path}{name}.")
        else:
            found[path + name] = blanks(entry)
    return found


def blanks(entry):
    if isinstance(entry, dict):
        assert "other" in entry or entry.keys() >= {"resident", "carer", "maker"}, entry
        return set().union(*map(blanks, entry.values()))
    texts = [entry] if isinstance(entry, str) else []
    return {name for text in texts for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("language", [code for code in LANGUAGES if code != "en"])
def test_a_language_has_every_key_and_asks_for_no_value_that_english_lacks(language):
    english, other = entries(catalogue("en")), entries(catalogue(language))
    # English needs no entry for a thing whose id is its English name.
    other = {k: v for k, v in other.items() if k in english or not k.startswith("names.things.")}
    assert other.keys() == english.keys()
    assert {key for key in other if other[key] - english[key] - {"count"}} == set()


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_catalogue_that_is_parsed_table_by_table_is_the_whole_file(language):
    whole = tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8"))
    assert dict(catalogue(language)) == whole


def test_every_key_that_the_code_names_is_in_the_catalogue():
    source = "".join(path.read_text() for path in Path(hub.__file__).parent.rglob("*.py"))
    named = set(re.findall(r'(?:\bphrase|\bPhrase)\(\s*"(\w+\.[\w.]+)"', source))
    assert len(named) > 20
    assert named - entries(catalogue("en")).keys() == set()


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["1 day", "2 days", "90 min", "Wednesday 13 January", "a, b and c", "a or b"]),
        ("ja", ["1日", "2日", "90分", "1月13日（水）", "a、bとc", "aかb"]),
    ],
)
def test_times_dates_lists_and_plurals(language, expected):
    words = Wording(language)
    lengths = [words.duration(seconds) for seconds in (86400, 2 * 86400, 5400)]
    assert [*lengths, words.day(date(2027, 1, 13)), words.all("abc"), words.any("ab")] == expected


def test_a_persons_own_words_are_never_taken_for_a_pattern():
    text = phrase("nudge.resolved", text="{text} {0.__class__} {")
    assert Wording("en").say(text) == "This is over now: {text} {0.__class__} {"


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_phrase_that_the_catalogue_has_dropped_is_spelt_out(language):
    dropped = phrase("notice.pump_stuck", names=["a", "b"], why=phrase("gone.no_power"), by=None)
    assert Wording(language).say(dropped) == "pump stuck: a, b, no power"


def test_every_entry_counts_as_in_the_catalogue_once_its_blanks_have_values():
    sentences = {key: names for key, names in entries(catalogue("en")).items() if names}
    for key, names in sentences.items():
        assert is_in_catalogue(phrase(key, **dict.fromkeys(names, 1))), key
        assert not is_in_catalogue(phrase(key)), key


def test_a_translation_with_a_gap_or_a_slip_falls_back_on_english(tmp_path, monkeypatch):
    catalogue("en")
    (tmp_path / "de.toml").write_text(
        '[reply]\ndone = "{rule} ist erledigt."\non = "{nmae} ist an."'
    )
    monkeypatch.setattr("hub.messages.catalogue.FOLDER", tmp_path)
    said = [Wording("de")(f"reply.{key}", rule="a", name="a") for key in ("done", "on", "off")]
    assert said == ["a ist erledigt.", "a is on.", "a is off."]
    assert catalogue("de")["page"] == catalogue("en")["page"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_resident_is_shown_no_file_command_or_error(language):
    for key, entry in catalogue(language)["notice"].items():
        text = entry.get("resident", entry["other"]) if isinstance(entry, dict) else entry
        assert not re.search(
            r"`|nudgehub|damaged-|\{(problem|error|detail|file|folder|cause|reason|rule)", text
        ), key
