"""A small home, and a way to play a day in it through the core."""

from datetime import date

from hub.core.replay import Player
from hub.home.settings import read_home
from hub.home.timeline import TimeReader, read_timeline
from hub.language import Wording
from hub.messages.codec import to_json
from hub.triggers.book import Book, load_rule
from hub.triggers.declared import declared_rules
from tests.live import free_port

CARERS = """

[outputs.daughter]
kind = "webhook"
url = "http://127.0.0.1:9/d"
carer = true
[outputs.son]
kind = "webhook"
url = "http://127.0.0.1:9/s"
carer = true
[outputs.plug]
kind = "mqtt"
topic = "hob/set"
payload = "OFF"
"""
DAY = date(2027, 2, 10)  # A Wednesday.
SENSORS = """
[sensors]
door = { kind = "contact", room = "hall", role = "entrance" }
fridge = { kind = "contact", room = "kitchen" }
pillbox = { kind = "contact", room = "kitchen" }
hatch = { kind = "contact" }
stove = { kind = "current", on_above = 1 }
heater = { kind = "current", on_above = 1 }
washer = { kind = "current", appliance = "washer" }
cooking = { kind = "motion", room = "kitchen" }
pantry = { kind = "motion", room = "kitchen" }
attic = { kind = "climate" }
bell = { kind = "button" }
ok = { kind = "button", means = "done" }
shed = { kind = "contact", stale_after = "5 min" }

[outputs.carer]
kind = "webhook"
url = "http://127.0.0.1:9/"
"""


def home_text(more="", **settings):
    """`more` is further tables."""
    top = {"timezone": '"Europe/Berlin"', "activities": '"bus"', "flags": '["vacation"]'}
    top |= {"latitude": 52.52, "longitude": 13.41} | settings
    return "".join(f"{key} = {value}\n" for key, value in top.items() if value) + SENSORS + more


def rule_text(rule):
    """From a bare `when` sentence, or from keys with or without `say`."""
    text = rule if "=" in rule else f'when = "{rule}"'
    return text if "say" in text else f'say = "Hello."\n{text}'


def book_of(rules, scripts=None, **settings):
    text = home_text(**settings)
    home, problems = read_home(text)
    assert not problems
    book = Book(home, texts={"home": text, "rules": {}})
    for name, rule in ({"rule": rules} if isinstance(rules, str) else rules).items():
        texts = [f"{name}.toml", rule_text(rule), (scripts or {}).get(name)]
        book.rules[name], problems = load_rule(name, *texts[:2], home, texts[2])
        assert book.rules[name], problems
        book.texts["rules"][name] = texts
    book.rules |= {rule.name: rule for rule in declared_rules(home)}
    return book


def at(text, book):
    return TimeReader(book.home.timezone, DAY).read(text)


def rows_of(timeline, book):
    """From "12:00 door open; 12:05 hub stop"."""
    lines = [",".join(row.split(maxsplit=2)) for row in timeline.split(";") if row.strip()]
    return read_timeline("\n".join(["time,sensor,value", *lines]), "test", book.home, DAY)


def events(rules, timeline="", start="00:00", until="23:59", **settings):
    book = book_of(rules, **settings)
    played = Player(book).play(rows_of(timeline, book), at(start, book), at(until, book))
    return published(played, book.home.language)


def published(found, language="en"):
    """Events as other tools see them."""
    return [to_json(event, Wording(language).say) for event in found]


def short(event):
    time = event["at"][:19].replace("T", " ").removeprefix(f"{DAY} ").removesuffix(":00")
    marks = [event["kind"]] * (event["kind"] != "nudge") + ["late"] * event.get("late", False)
    return " ".join([time, *[event.get("rule")] * (event.get("rule", "rule") != "rule"), *marks])


def said(*args, **options):
    """The deliveries, such as ["12:10", "12:20 escalation", "2027-02-11 07:00 washer late"]."""
    return [short(event) for event in events(*args, **options) if event["type"] == "nudge"]


def notices(*args, **options):
    return [event for event in events(*args, **options) if event["type"] == "notice"]


def write_home(folder, rules=None, port=None, **settings):
    """The same home on disk. With no `port`, its broker is one that nobody has started."""
    port = port or free_port()
    (folder / "rules").mkdir(parents=True, exist_ok=True)
    (folder / "home.toml").write_text(home_text(**settings) + f"\n[mqtt]\nport = {port}\n")
    for name, rule in (rules or {}).items():
        file, text = (name, rule) if "." in name else (f"{name}.toml", rule_text(rule))
        (folder / "rules" / file).write_text(text)
    return folder
