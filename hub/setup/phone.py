"""A carer's phone, through ntfy: its topic, a test alarm that she answers, and a first report."""

import re
import secrets
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from urllib.parse import urlsplit

from hub.home import keys
from hub.home.document import Document
from hub.home.model import Home
from hub.home.outputs import read_token
from hub.home.problems import Mistake
from hub.home.settings_edits import with_keys, without_table
from hub.home.times import clock_text, read_clock
from hub.home.web import Stream, WebError
from hub.outputs.delivery import AnswerButton, Failure
from hub.outputs.kinds.ntfy import Ntfy
from hub.page.invitation import qr_code
from hub.reports.daily_text import report_text
from hub.services.link import HubLink
from hub.setup.placeholders import placeholders_in, rules_that_need
from hub.setup.session import LeftForLater, Session, sound_home
from hub.setup.trying import send_now
from hub.store import postponed
from hub.store.rulebook import open_book

PUBLIC_SERVER = "https://ntfy.sh"
USUAL_REPORT_AT = "20:30"
TOPIC_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None that look alike: it may be typed.
MAKES = ("android", "iphone")
SILENCE_S = 120
DEAD_HUB_WAIT_S = 30
TAKE_UP_WAIT_S = 20


def run(session: Session) -> None:
    console = session.console
    if not _phones(session.home):
        console.say("phone.why")
        if not _add(session):
            raise LeftForLater
        console.say("phone.more")
        return
    while phones := _phones(session.home):
        labels = {name: console.words.person(name) for name in phones}
        options = ("done", "add", "test", "replace", "report", "remove")
        action = console.menu("phone.menu", *options, names=list(labels.values()))
        if action == "done":
            return
        if action == "add":
            _add(session)
            continue
        name = console.choose("phone.whose", labels) if len(labels) > 1 else next(iter(labels))
        actions = {"test": _test_again, "replace": _replace, "report": _set_report}
        actions.get(action, _remove)(session, phones[name])


def _phones(home: Home) -> dict[str, Ntfy]:
    return {n: output for n in home.carers if isinstance(output := home.outputs[n], Ntfy)}


def _add(session: Session) -> bool:
    """Add a carer. Nothing is saved until her phone has rung. Returns whether it was."""
    person = session.console.ask("phone.name", keys.short_text)
    if person is None:
        return False
    name = _free_name(person, session.home)
    phone = _connected(session, Ntfy(name, "ntfy", carer=True, display_name=person))
    if phone is None:
        return False
    table = {"kind": "ntfy", "display_name": person, "url": phone.url, "token": phone.token}
    table_of_carer = {**table, "carer": True, "daily_report": USUAL_REPORT_AT}
    text = with_keys(session.folder.settings_text(), ("outputs", name), table_of_carer)
    if "notices_to" in Document("home.toml", text).data:  # Else carers get notices by themselves.
        text = with_keys(text, (), {"notices_to": [*session.home.notices_to, name]})
    session.save(text)
    session.note_output_test(name, has_passed=True)
    if "sensors" in session.steps_done or not placeholders_in(session.folder, session.home):
        _send_report(session, phone, USUAL_REPORT_AT)
    else:  # It would only list the starter's sensors, as never heard from.
        session.console.say("phone.report_later", at=USUAL_REPORT_AT)
    _confirm_dead_hub_message(session, phone)
    return True


def _free_name(person: str, home: Home) -> str:
    stem = "_".join(re.findall(r"[^\W_]+", person.lower()))[:56]
    stem = stem if keys.NAME.fullmatch(stem) and stem != "carer" else "family"
    names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, 1000))
    return next(name for name in names if name not in home.outputs)


def _connected(session: Session, phone: Ntfy) -> Ntfy | None:
    """The phone on a new topic, once it has passed the test. None if the person gives up."""
    outcome, usual = "another_server", _on_own_server(session.home, phone)
    while outcome == "another_server":
        phone, make = _on_new_topic(session, phone, usual)
        usual = None
        _show_how_to_subscribe(session, phone, make)
        outcome = _test(session, phone, "another_server", *_token_way(phone))
        while outcome == "token":
            token = session.console.ask("phone.token", read_token, secret=True)
            phone = replace(phone, token=token)
            outcome = _test(session, phone, "another_server", "token")
    return phone if outcome == "passed" else None


def _token_way(phone: Ntfy) -> tuple[str, ...]:
    """A server of one's own may want a token. That is offered once a test has failed."""
    return () if phone.url.startswith(f"{PUBLIC_SERVER}/") else ("token",)


def _server_of(phone: Ntfy) -> str:
    """The address of a phone's server, with no login in it."""
    address = urlsplit(phone.url)
    return (
        f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rpartition('/')[0]}"
    )


def _on_own_server(home: Home, phone: Ntfy) -> Ntfy | None:
    """This phone as it is saved, or for a new carer the first, unless that is on ntfy.sh."""
    phones = _phones(home)
    saved = phones.get(phone.name) or next(iter(phones.values()), None)
    return saved if saved and _server_of(saved) != PUBLIC_SERVER else None


def _new_topic() -> str:
    groups = ("".join(secrets.choice(TOPIC_LETTERS) for _ in range(5)) for _ in range(4))
    return f"hub-{'-'.join(groups)}"


def _on_new_topic(session: Session, phone: Ntfy, usual: Ntfy | None) -> tuple[Ntfy, str]:
    """The phone on a new topic, and its make. The server of `usual` is offered first."""
    console = session.console
    if usual:
        make = console.menu("phone.same_server", *MAKES, "other", server=_server_of(usual))
        if make != "other":
            url = f"{usual.url.rpartition('/')[0]}/{_new_topic()}"
            return replace(phone, url=url, token=usual.token), make
    server = None
    while server is None:
        way = console.menu("phone.way", *MAKES, *(f"own_{make}" for make in MAKES))
        make = way.removeprefix("own_")
        if way in MAKES:
            server = PUBLIC_SERVER
        elif address := console.ask("phone.address", _read_server):
            server = address if "://" in address else _with_scheme(session, address)
    return replace(phone, url=f"{server}/{_new_topic()}", token=None), make


def _with_scheme(session: Session, address: str) -> str:
    whole = [f"{scheme}://{address}" for scheme in ("https", "http")]
    return session.console.choose("phone.scheme", dict(zip(whole, whole, strict=True)))


def _read_server(typed: str) -> str:
    """A server's address, with a scheme only if one was typed."""
    address = keys.url(typed if "://" in typed else f"https://{typed}").rstrip("/")
    try:
        parts = urlsplit(address)
        if parts.hostname and parts.port != 0 and not (parts.query or parts.fragment):
            return address if "://" in typed else address.removeprefix("https://")
    except ValueError:
        pass
    raise Mistake("this is not a server's address.")


def _show_how_to_subscribe(session: Session, phone: Ntfy, make: str) -> None:
    console, address = session.console, urlsplit(phone.url)
    place = address.netloc.rpartition("@")[2] + address.path  # No login goes onto the screen.
    server = _server_of(phone)
    if make == "android":
        print(qr_code(f"ntfy://{place}{'?secure=false' if address.scheme == 'http' else ''}"))
    else:
        print(qr_code(f"{address.scheme}://{place}"))
    console.say(f"phone.subscribe_{make}", server=server, topic=phone.topic)
    if server != PUBLIC_SERVER:
        console.say("phone.own_server", topic=phone.topic)
    console.wait_for_enter("phone.when_subscribed")


def _test(session: Session, phone: Ntfy, *more_ways: str) -> str:
    """Ring the phone until it is answered. Returns "passed", "later", or one of `more_ways`."""
    console = session.console
    while True:
        ways = ("again", "rang", *more_ways, "later")
        try:
            if _is_answered(session, phone):
                console.say("phone.answered", name=_person(session, phone))
                return "passed"
        except (
            Failure
        ) as failure:  # Its own remedy is about home.toml, which has no such phone yet.
            problem = "unreachable" if failure.may_pass else "refused"
            console.say(f"phone.{problem}", server=_server_of(phone))
            if "token" in more_ways and phone.url.startswith("https://"):  # One's own server.
                console.say("phone.try_http", server=_server_of(phone).replace("https", "http", 1))
            ways = (*more_ways, "again", "later")
        way = console.menu("phone.no_answer", *ways)
        if way == "rang":
            console.say("phone.buttons_fail", topic=phone.topic)
            return "passed"
        if way != "again":
            return way


def _is_answered(session: Session, phone: Ntfy) -> bool:
    """Send an alarm like a real one, and wait for its button to come back. Raises Failure."""
    console, ticket = session.console, f"test-{secrets.token_hex(8)}"
    label = console.words("phone.seen")
    text = console.text_of("phone.test_alarm", button=label)
    buttons = (AnswerButton("done", label, ticket),)
    send_now(session.folder, session.home, phone, text, "high", buttons)
    stream = Stream(phone.replies_since("10m"), silence_s=SILENCE_S, token=phone.token)
    pressed = threading.Event()

    def follow() -> None:
        with suppress(WebError):
            if any(ticket.encode() in line for line in stream):
                pressed.set()

    listener = threading.Thread(target=follow, name="ntfy", daemon=True)
    with closing(stream):
        listener.start()
        console.wait("phone.press", lambda: not listener.is_alive(), button=label)
    return pressed.is_set()


def _test_again(session: Session, phone: Ntfy) -> None:
    session.note_output_test(phone.name, has_passed=False)
    if _test(session, phone) == "passed":
        session.note_output_test(phone.name, has_passed=True)
        _confirm_dead_hub_message(session, phone)


def _replace(session: Session, phone: Ntfy) -> None:
    """A new topic for a new or lost phone. The old one gets nothing more."""
    if renewed := _connected(session, phone):
        session.set(("outputs", phone.name), {"url": renewed.url, "token": renewed.token})
        session.note_output_test(phone.name, has_passed=True)
        _confirm_dead_hub_message(session, renewed)


def _remove(session: Session, phone: Ntfy) -> None:
    console, name = session.console, _person(session, phone)
    if not console.confirm("phone.really_remove", False, name=name):
        return
    text = without_table(session.folder.settings_text(), ("outputs", phone.name))
    if "notices_to" in Document("home.toml", text).data:
        others = [each for each in session.home.notices_to if each != phone.name]
        text = with_keys(text, (), {"notices_to": others or None})
    if needing := rules_that_need(open_book(session.folder), sound_home(text)):
        console.say("phone.still_needed", name=name, rules=needing)
    else:
        session.save(text)


def _set_report(session: Session, phone: Ntfy) -> None:
    """Ask when the daily report is to come, and send today's as it stands."""
    console, before = session.console, phone.daily_report
    usual = USUAL_REPORT_AT if before is None else clock_text(before)
    second = console.ask("phone.report_at", read_clock, usual) or 0
    if second != before:
        session.set(("outputs", phone.name), {"daily_report": clock_text(second)})
    _send_report(session, phone, clock_text(second))


def _wait_for_the_saved_rules(session: Session) -> None:
    """The hub takes up saved files after a moment. Until then it would report on removed ones."""
    saved, deadline = open_book(session.folder).rules, time.monotonic() + TAKE_UP_WAIT_S
    while time.monotonic() < deadline and (view := session.hub.view()):
        if all(rule.name in saved for rule in view.rules):
            return
        time.sleep(0.5)


def _send_report(session: Session, phone: Ntfy, daily_at: str) -> None:
    console, folder = session.console, session.folder
    session.hub.ensure(console)
    _wait_for_the_saved_rules(session)
    HubLink(folder).flush()
    home, now = session.home, time.time()
    today = datetime.fromtimestamp(now, home.timezone).date()
    # Whenever it is set to come, this one is of today, as an evening's report is.
    text = report_text(folder, today, home.times.evening_at, now, session.hub.view())
    send_now(folder, home, phone, text)
    console.say("phone.report_sent", at=daily_at)


def _confirm_dead_hub_message(session: Session, phone: Ntfy) -> None:
    """See that the hub itself has reached the server, and left the message for its own death."""
    console = session.console
    if not phone.dead_hub_url:
        return
    session.hub.ensure(console)

    def left() -> postponed.Postponed | None:
        topics = postponed.read(session.folder.state)
        settled = (t for t in topics if t.due is not None or t.is_possible is False)
        return next((topic for topic in settled if topic.url == phone.url), None)

    console.wait("phone.dead_hub.checking", left, DEAD_HUB_WAIT_S)
    topic = left()
    outcome = "unconfirmed" if topic is None else "set" if topic.is_possible else "impossible"
    console.say(f"phone.dead_hub.{outcome}")


def _person(session: Session, phone: Ntfy) -> str:
    return phone.display_name or session.console.words.person(phone.name)
