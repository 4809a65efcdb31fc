"""Calendars as other programs write them, from a file and from a server on loopback."""

import gzip
import json
import time
from datetime import datetime

import pytest

from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.home.web import WebError, download, redirected
from hub.messages.codec import to_json
from hub.services import topics
from hub.sources import calendar_events
from hub.sources.calendar_file import cut_up
from hub.sources.calendar_reading import Horizon, copy_path
from hub.sources.calendars import calendar_problems, read_calendar_news, refresh
from tests.live import eventually
from tests.outputs.rig import Server

FILE = '[calendars.diary]\nfile = "diary.ics"'


def home_with(more=FILE):
    home, problems = read_home(f'timezone = "Europe/Berlin"\n{more}')
    assert not problems
    return home


HOME = home_with()
SINCE, UNTIL = (datetime(2027, month, 1, tzinfo=HOME.timezone).timestamp() for month in (3, 5))
BERLIN = "DTSTART;TZID=Europe/Berlin:20270301T090000"


def ics(*events, head=""):
    """Each event is its lines, with | between them."""
    body = "".join(f"BEGIN:VEVENT|{event}|END:VEVENT|" for event in events)
    return f"BEGIN:VCALENDAR|{head}{body}END:VCALENDAR|".replace("|", "\r\n").encode()


def shown(stamp):
    return f"{datetime.fromtimestamp(stamp, HOME.timezone):%m-%d %H:%M}"


def worked_out(data):
    span = Horizon(SINCE, UNTIL, SINCE, 100)
    return calendar_events.occurrences_in(cut_up(data), HOME, span)


def starts(news):
    return [shown(each.start) for each in news.occurrences]


DAILY = f"UID:a|{BERLIN}|RRULE:FREQ=DAILY;COUNT=3"
SECOND = "UID:a|RECURRENCE-ID:20270302T080000Z"
DAYS = "UID:a|DTSTART;VALUE=DATE:20270301|RRULE:FREQ=DAILY"
TRAPS = {
    "floating": (["DTSTART:20270301T090000"], "03-01 09:00"),
    "a Windows zone": (["DTSTART;TZID=Tokyo Standard Time:20270301T170000"], "03-01 09:00"),
    "an unknown zone": (["DTSTART;TZID=Nowhere:20270301T090000"], "03-01 09:00"),
    "summer time": (
        ["DTSTART;TZID=Europe/Berlin:20270327T090000|RRULE:FREQ=DAILY;COUNT=2"],
        "03-27 09:00, 03-28 09:00",
    ),
    "an empty rule": ([f"{BERLIN}|RRULE:"], "03-01 09:00"),
    "until a date": ([f"{BERLIN}|RRULE:FREQ=DAILY;UNTIL=20270302"], "03-01 09:00, 03-02 09:00"),
    "until a floating time": (
        [f"{BERLIN}|RRULE:FREQ=DAILY;UNTIL=20270302T083000"],
        "03-01 09:00",
    ),
    "days until local midnight": ([f"{DAYS};UNTIL=20270301T230000Z"], "03-01 08:00, 03-02 08:00"),
    "days until UTC's day ends": ([f"{DAYS};UNTIL=20270301T235959Z"], "03-01 08:00"),
    "a day left out in UTC": ([f"{DAYS};COUNT=2|EXDATE:20270301T230000Z"], "03-01 08:00"),
    "left out in another zone": (
        [f"{DAILY}|EXDATE;TZID=Asia/Tokyo:20270302T170000|EXDATE;VALUE=DATE:20270303"],
        "03-01 09:00",
    ),
    "floating, left out in UTC": (
        ["DTSTART:20270301T090000|RRULE:FREQ=DAILY;COUNT=2|EXDATE:20270302T080000Z"],
        "03-01 09:00",
    ),
    "moved": (
        [f"{SECOND}|DTSTART:20270310T100000Z", DAILY],
        "03-01 09:00, 03-03 09:00, 03-10 11:00",
    ),
    "moved far off": ([DAILY, f"{SECOND}|DTSTART:20290310T100000Z"], "03-01 09:00, 03-03 09:00"),
    "one cancelled": ([DAILY, f"{SECOND}|STATUS:CANCELLED"], "03-01 09:00, 03-03 09:00"),
    "all cancelled": ([f"{DAILY}|STATUS:CANCELLED", f"{SECOND}|DTSTART:20270310T100000Z"], ""),
    "a newer edition": (
        [f"UID:a|{BERLIN}", "UID:a|SEQUENCE:2|DTSTART:20270305T090000"],
        "03-05 09:00",
    ),
    "one UID for two": (
        [f"UID:a|{BERLIN}", "UID:a|DTSTART:20270305T090000"],
        "03-01 09:00, 03-05 09:00",
    ),
    "never folded": ([f"{BERLIN}|DESCRIPTION:Bring|your card|Duration: an hour"], "03-01 09:00"),
    "begun long ago": (["DTSTART:20270101T090000|DURATION:P70D"], "01-01 09:00"),
    "an added day": ([f"{BERLIN}|RDATE;VALUE=DATE:20270305"], "03-01 09:00, 03-05 09:00"),
    "a bad end": ([f"{BERLIN}|DTEND:later"], "03-01 09:00"),
    "for ever": ([f"{BERLIN}|RRULE:FREQ=YEARLY;COUNT=-1; UNTIL=99991231T235959Z"], "03-01 09:00"),
    "spaces after a line": (["DTSTART;VALUE=DATE:20270303  |STATUS:CONFIRMED "], "03-03 08:00"),
    "a birthday": (["DTSTART;VALUE=DATE:19410303|RRULE:FREQ=YEARLY"], "03-03 08:00"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_it_starts_when_its_writer_meant(trap):
    events, expected = TRAPS[trap]
    found, unreadable = worked_out(ics(*events))
    assert ", ".join(shown(each.start) for each in found) == expected and not unreadable


@pytest.mark.parametrize(
    ("lines", "end"),
    [
        ("DTSTART;VALUE=DATE:20270301", "03-02"),
        ("DTSTART;VALUE=DATE:20270301|DTEND;VALUE=DATE:20270301", "03-02"),
        ("DTSTART;VALUE=DATE:20270301|DTEND;VALUE=DATE:20270303", "03-03"),
        (
            "DTSTART:20270228T230000Z|DTEND:20270301T230000Z|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
            "03-02",
        ),
    ],
)
def test_a_whole_day_runs_from_the_morning_to_its_last_midnight(lines, end):
    [each], _ = worked_out(ics(lines, head="X-WR-TIMEZONE:Europe/Berlin|"))
    assert (shown(each.start), shown(each.end)) == ("03-01 08:00", f"{end} 00:00") and each.all_day


def test_the_files_own_zones_are_used():
    weekly = "DTSTART:20270322T080000Z|RRULE:FREQ=WEEKLY;COUNT=2"
    rule = "BEGIN:STANDARD|DTSTART:16010101T000000|TZOFFSETFROM:+0500|TZOFFSETTO:+0500|END:STANDARD"
    head = f"X-WR-TIMEZONE:Europe/Berlin|BEGIN:VTIMEZONE|TZID:Ours|{rule}|END:VTIMEZONE|"
    found, _ = worked_out(ics(weekly, "DTSTART;TZID=Ours:20270301T130000", head=head))
    assert [shown(each.start) for each in found] == ["03-01 09:00", "03-22 09:00", "03-29 09:00"]


def test_text_stays_text():
    alarm = "BEGIN:VALARM|SUMMARY:Alarm|DURATION:P9D|END:VALARM"
    data = ics(f"{BERLIN}|{alarm}|SUMMARY:歯医者 {{time}}\\, <b>\\n\x1b[2J|LOCATION:A\\; B")
    folded = data.replace("医".encode(), b"\xe5\r\n \x8c\xbb")
    [each], _ = worked_out(b"\xef\xbb\xbf" + folded)
    assert (each.title, each.place, each.end) == ("歯医者 {time}, <b> [2J", "A; B", each.start)


def test_a_bad_or_endless_event_is_named_and_the_rest_are_kept(monkeypatch):
    monkeypatch.setattr(calendar_events, "SERIES_CPU_S", 0.3)
    bad = {
        "no start": "UID:1",
        "no such day": "DTSTART:20270332T090000",
        "no such rule": f"{BERLIN}|RRULE:FREQ=OFTEN",
        "endless": "DTSTART:20000101T090000|RRULE:FREQ=SECONDLY",
        "moved to nowhere": f"{SECOND}|DTSTART:soon",
    }
    found, unreadable = worked_out(ics(*(f"SUMMARY:{k}|{v}" for k, v in bad.items()), DAILY))
    assert [shown(each.start) for each in found] == ["03-01 09:00", "03-03 09:00"]
    assert unreadable == list(bad)


def test_a_crowded_calendar_keeps_the_nearest_within_one_message(tmp_path):
    (tmp_path / "diary.ics").write_bytes(ics(f"{BERLIN}|SUMMARY:{'薬' * 999}|RRULE:FREQ=HOURLY"))
    now = SINCE + 20 * 86400
    news = refresh(Folder.at(tmp_path), HOME, "diary", now).news
    assert 150 * 1024 < len(json.dumps(to_json(news), ensure_ascii=False).encode()) < 200 * 1024
    hours = [(each.start - now) / 3600 for each in news.occurrences]
    assert hours == list(range(-48, len(hours) - 48))


def test_check_names_a_missing_file_and_a_bad_event(tmp_path):
    [missing] = calendar_problems(Folder.at(tmp_path), HOME, SINCE)
    assert "calendars.diary.file" in str(missing) and "no such file" in str(missing)
    (tmp_path / "diary.ics").write_bytes(ics("SUMMARY:Dentist|DTSTART:soon", DAILY))
    [bad] = calendar_problems(Folder.at(tmp_path), HOME, SINCE)
    assert bad.warning and "Dentist" in str(bad) and not missing.warning


def test_the_last_good_copy_stands_through_bad_replies(tmp_path, server):
    folder, good = Folder.at(tmp_path), ics(DAILY)
    home = home_with(f'[calendars.diary]\nurl = "{server.url}/SECRET.ics"')
    assert read_calendar_news(folder, home, "diary", SINCE, UNTIL).fetched is None
    server.replies = [(302, b""), (200, good), (503, b""), (200, b"<html>"), (200, good[:-30])]
    first = refresh(folder, home, "diary", SINCE).news
    assert starts(first) == ["03-01 09:00", "03-02 09:00", "03-03 09:00"] and not first.trouble
    for cause in ("503", "not an iCalendar", "cut short"):
        news = refresh(folder, home, "diary", SINCE).news
        assert (news.occurrences, news.fetched) == (first.occurrences, first.fetched)
        assert cause in news.trouble and "SECRET" not in news.trouble
    assert read_calendar_news(folder, home, "diary", SINCE, UNTIL) == first
    assert len(server.requests) == 5 and b"SECRET" not in copy_path(folder, "diary").read_bytes()
    other = home_with(f'[calendars.diary]\nurl = "{server.url}/another.ics"')
    assert not read_calendar_news(folder, other, "diary", SINCE, UNTIL).occurrences


def test_a_copy_from_a_newer_release_is_not_overwritten(tmp_path):
    (tmp_path / "diary.ics").write_bytes(ics(DAILY))
    path = copy_path(Folder.at(tmp_path), "diary")
    path.parent.mkdir(parents=True)
    path.write_text('{"format": 2}\n')
    assert len(refresh(Folder.at(tmp_path), HOME, "diary", SINCE).news.occurrences) == 3
    assert path.read_text() == '{"format": 2}\n'


def test_a_login_follows_a_redirect_only_to_its_own_server(server):
    other = Server()
    server.replies, server.location = [(302, b"")], f"{server.url}/again"
    address = server.url.replace("//", "//ann:pw@")
    with pytest.raises(WebError, match="redirects more"):
        download(address, timeout_s=30, max_bytes=99)
    assert all(request.headers["Authorization"] for request in server.requests)
    server.location = other.url
    assert download(address, timeout_s=30, max_bytes=99) == b"{}"
    other.close()
    assert "Authorization" not in other.requests[0].headers
    with pytest.raises(WebError, match="not https"):
        redirected(server.url.replace("http", "https"), server.url)


def test_the_service_publishes_each_and_again_after_a_save_or_a_broker_restart(hub, server, broker):
    def today(title):
        return ics(f"SUMMARY:{title}|DTSTART:{time.strftime('%Y%m%d')}T120000")

    def titles(name):
        heard = hub.listener.heard(topics.CALENDAR + name)
        return [each["title"] for news in heard for each in news["occurrences"]]

    server.replies = [(200, today("Glass"))]
    (hub.root / "diary.ics").write_bytes(today("Dentist"))
    hub.write(f'{FILE}\n[calendars.bins]\nurl = "{server.url}"')
    hub.start()
    eventually(lambda: "Dentist" in titles("diary") and "Glass" in titles("bins"))
    (hub.root / "diary.ics").write_bytes(today("Doctor"))
    eventually(lambda: "Doctor" in titles("diary"))
    broker.kill()
    hub.listener.messages.clear()
    broker.start()
    eventually(lambda: "Doctor" in titles("diary") and "Glass" in titles("bins"))
    assert len(server.requests) == 1


def test_a_feed_is_fetched_as_a_browser_would_and_may_come_compressed(tmp_path, server):
    home = home_with(f'[calendars.diary]\nurl = "{server.url}/a.ics"')
    packed = gzip.compress(ics(DAILY))
    server.replies = [(200, packed), (200, packed[:-20]), (200, gzip.compress(bytes(21 * 2**20)))]
    read = [refresh(Folder.at(tmp_path), home, "diary", SINCE).news for _ in range(3)]
    assert [news.trouble for news in read] == [None, "it is cut short", "it is over 20 MiB"]
    assert len(read[0].occurrences) == 3
    assert server.requests[0].headers["User-Agent"].startswith("Mozilla/5.0")


def test_a_title_can_cancel_and_one_uid_can_serve_two_at_once():
    titles = ["Canceled: Physio", "【中止】体操", "Cancelled cheques", "Paper", "Paper"]
    found, _ = worked_out(ics(*(f"UID:None|{BERLIN}|SUMMARY:{title}" for title in titles)))
    assert [each.title for each in found] == ["Cancelled cheques", "Paper"]
    assert len({each.uid for each in found}) == 2


@pytest.mark.parametrize(
    ("start", "alarm", "rings"),
    [
        (BERLIN, "TRIGGER:-PT15M", "03-01 08:45"),
        (f"{BERLIN}|DURATION:PT1H", "TRIGGER;RELATED=END:-PT5M", "03-01 09:55"),
        (BERLIN, "TRIGGER;VALUE=DATE-TIME:20270228T170000Z", "02-28 18:00"),
        ("DTSTART;TZID=Europe/Berlin:20270328T090000", "TRIGGER:-P1D", "03-27 09:00"),
        ("DTSTART;VALUE=DATE:20270302", "TRIGGER:-P0DT7H10M0S", "03-01 16:50"),
        (f"{BERLIN}|RRULE:FREQ=DAILY;COUNT=2", "TRIGGER:PT0S", "03-01 09:00, 03-02 09:00"),
        (BERLIN, "ACTION:NONE|TRIGGER;VALUE=DATE-TIME:19760401T005545Z", ""),
        (BERLIN, "ACTION:EMAIL|TRIGGER:-PT15M", ""),
        (BERLIN, "TRIGGER:soon", ""),
        (BERLIN, "TRIGGER;VALUE=DURATION:soon", ""),
    ],
)
def test_an_events_own_alarm(start, alarm, rings):
    found, unreadable = worked_out(ics(f"{start}|BEGIN:VALARM|{alarm}|END:VALARM"))
    assert ", ".join(shown(at) for each in found for at in each.alarms) == rings
    assert found and not unreadable


@pytest.mark.parametrize(
    ("task", "due"),
    [
        ("DUE:20270302T170000", "03-02 17:00"),
        ("DUE;VALUE=DATE:20270302", "03-02 08:00"),
        ("DTSTART;VALUE=DATE:20270301|DUE;VALUE=DATE:20270303", "03-03 08:00"),
        ("DTSTART;VALUE=DATE:20270303|DUE;VALUE=DATE:20270303", "03-03 08:00"),
        ("DTSTART;VALUE=DATE:20270301|DUE:20270303T120000", "03-03 12:00"),
        (f"{BERLIN}|DUE:20270302T170000|RRULE:FREQ=WEEKLY;COUNT=2", "03-02 17:00, 03-09 17:00"),
        ("DUE:20270302T170000|STATUS:COMPLETED", ""),
        ("DUE:20270302T170000|COMPLETED:20270301T100000Z", ""),
        ("SUMMARY:Some day", ""),
    ],
)
def test_a_task_counts_when_it_is_due(task, due):
    found, unreadable = worked_out(ics(task).replace(b"VEVENT", b"VTODO"))
    assert ", ".join(shown(each.start) for each in found if each.is_task) == due and not unreadable
