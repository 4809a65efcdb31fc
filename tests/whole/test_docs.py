"""The manual's examples load, and what it points to is there."""

import re
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest

from hub.cli.commands import COMMANDS
from hub.core.rule_tests import run_test
from hub.home import keys, model, outputs, sensors
from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.setup.starter import write_home
from hub.triggers.book import Rule, load_rule

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def home(tmp_path):
    write_home(Folder.at(tmp_path), timezone="Europe/Berlin")
    text = (tmp_path / "home.toml").read_text()
    return read_home(f"latitude = 52\nlongitude = 13\n{text}[calendars.diary]\nfile = 'a.ics'")[0]


@each_page
def test_every_toml_example_loads_and_passes_its_tests(page, home):
    for block in map(dedent, re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)):
        name = block.partition("\n")[0].removeprefix("# ")
        if name.startswith("home.toml"):
            more, problems = read_home(block)
            home = replace(
                home,
                sensors=home.sensors | more.sensors,
                outputs=home.outputs | more.outputs,
                calendars=home.calendars | more.calendars,
            )
            assert problems == [], block
        else:
            assert name.startswith("rules/"), block
            rule, problems = load_rule(Path(name).stem, Path(name).name, block, home)
            assert problems == [], block
            assert not any(run_test(rule, test, home) for test in rule.test), block


def test_every_sentence_in_the_language_tables_loads(home):
    tables = (
        (ROOT / "docs/rules.md").read_text().split("## The `when` language")[1].split("\n## ")[0]
    )
    cells = re.findall(r"^\| (`.*?) \|", tables, re.MULTILINE)
    sentences = [sentence for cell in cells for sentence in re.findall("`(.*?)`", cell)]
    assert len(sentences) > 40
    for sentence in sentences:
        assert load_rule("r", "r.toml", f'say = "Hi."\nwhen = "{sentence}"', home)[1] == []


@each_page
def test_links_and_source_paths_exist(page):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for path in re.findall(r"`((?:hub|drivers|tests|bench|deploy)/[\w/.-]+)`", text):
        assert (ROOT / path).exists(), path


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_each_link_to_a_section_finds_its_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text())
    assert [
        (file, anchor)
        for file, anchor in links
        if anchor not in anchors_of(page.parent / (file or page))
    ] == []


def test_the_carers_pages_have_no_toml_and_lead_only_to_each_other():
    table = PAGES[0].read_text().split("| for a carer |")[1].split("\n\n")[0]
    names = set(re.findall(r"\(docs/(.*?)\)", table))
    assert len(names) > 5
    for name in names:
        text = (ROOT / "docs" / name).read_text()
        assert "```toml" not in text, name
        assert set(re.findall(r"\]\(([\w-]+\.md)", text)) <= names, name


def test_the_readme_lists_every_page_and_the_manual_shows_every_picture():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    pictures = (ROOT / "docs/images").iterdir()
    assert [each.name for each in pictures if f"images/{each.name})" not in MANUAL] == []


def test_every_command_and_key_is_in_the_manual():
    tables = (
        Rule,
        sensors.Sensor,
        outputs.Output,
        outputs.Model,
        model.Home,
        model.Broker,
        model.DayParts,
    )
    names = [*COMMANDS, *(name for table in tables for name in keys.readers(table))]
    assert [
        name for name in names if not re.search(rf"(`|nudgehub |^){name}\b", MANUAL, re.M)
    ] == []
