"""A dead hub reports itself through the real ntfy server, and a live one never does."""

import json
import time

import pytest

from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.messages.commands import Reply
from hub.services.output import dead_hub_alarm
from hub.services.output.dead_hub_alarm import GRACE_S, RENEW_S, DeadHubAlarm
from hub.store.postponed import would_die_unnoticed
from hub.upkeep.hub_checks import check_dead_hub_alarm
from tests.live import eventually, nudgehub
from tests.outputs.ntfy_rig import TOPIC


def carer(url, name="anna", topic=TOPIC):
    return f'[outputs.{name}]\nkind = "ntfy"\nurl = "{url}/{topic}"\ncarer = true\n'


class Watch:
    """The add-on as a start of the hub builds it, with no thread."""

    def __init__(self, folder, settings):
        self.folder = Folder.at(folder)
        self.home, problems = read_home(f'resident = "Mum"\n{settings}')
        assert not problems
        self.asked = []
        self.look = DeadHubAlarm(self.folder, self.home, lambda: True, self._ask).look

    def _ask(self, command):
        self.asked.append(command)
        return Reply(True)

    @property
    def doctor(self):
        [finding] = check_dead_hub_alarm(self.folder, self.home, "main")
        return finding


@pytest.mark.parametrize("login", ["", "PASSWORD"])
def test_one_message_waits_through_renewals_and_restarts(start_ntfy, tmp_path, login):
    ntfy, now = start_ntfy("new", login=login), time.time()
    settings = carer(ntfy.url.replace("//", f"//hub:{login}@") if login else ntfy.url)
    Watch(tmp_path, settings).look(now)
    [first] = ntfy.postponed()
    assert first["title"] == "Mum" and "get in touch with Mum" in first["message"]
    assert first["time"] >= int(now) + RENEW_S + GRACE_S

    restarted = Watch(tmp_path, settings)
    restarted.look(now + RENEW_S - 1)
    assert ntfy.postponed() == [first]
    restarted.look(now + RENEW_S + GRACE_S - 1)
    [second] = ntfy.postponed()
    assert second["id"] != first["id"]
    assert (ntfy.notifications(), restarted.asked, restarted.doctor.status) == ([], [], "ok")

    Watch(tmp_path, settings + "dead_hub_alarm = false").look(now + RENEW_S + GRACE_S)
    assert ntfy.postponed() == []


def test_an_old_server_is_found_out_before_the_phone_is_sent_anything(start_ntfy, tmp_path):
    ntfy = start_ntfy("old")
    watch = Watch(tmp_path, carer(ntfy.url))
    assert not would_die_unnoticed(watch.home, watch.folder.state)
    for minutes in range(0, 120, 10):
        watch.look(time.time() + minutes * 60)
    assert ntfy.notifications("&sched=1") == []
    assert watch.doctor.status == "warn" and "no carer is told" in watch.doctor.text
    with_heartbeat = Watch(tmp_path, f'heartbeat_url = "{ntfy.url}/x"\n{carer(ntfy.url)}')
    assert with_heartbeat.doctor.status == "ok"


def test_a_hub_that_was_cut_off_explains_itself_once(server, tmp_path):
    watch, now = Watch(tmp_path, carer(server.url)), 1_800_000_000
    able = [(200, {"sequence_id": dead_hub_alarm._message_id(watch.folder)})]
    server.replies = able
    watch.look(now)
    server.replies = [(502, {})]
    before = len(server.requests)
    for second in range(0, 7200, 10):
        watch.look(now + second)
    assert len(server.requests) - before == (7200 - RENEW_S) // dead_hub_alarm.RETRY_S
    server.replies = able
    for second in range(7200, 7300, 10):
        watch.look(now + second)
    [command] = watch.asked
    assert (command.do, command.at.timestamp(), command.reply_to) == ("back_in_touch", now, "anna")


@pytest.mark.parametrize(("carers", "a_day"), [(1, 48), (2, 72), (4, 72)])
def test_a_day_of_postponing_leaves_most_of_the_quota(server, tmp_path, carers, a_day):
    watch = Watch(tmp_path, "".join(carer(server.url, f"c{n}", f"t{n}") for n in range(carers)))
    server.replies = [(200, {"sequence_id": dead_hub_alarm._message_id(watch.folder)})]
    for minute in range(0, 24 * 60, 5):
        watch.look(1_800_000_000 + minute * 60)
    probes = carers
    assert sum(body is not None for body in server.bodies) == a_day + probes


def test_check_says_when_no_output_can_report_a_dead_hub(tmp_path):
    def warns(settings):
        (tmp_path / "home.toml").write_text(settings)
        problems = json.loads(nudgehub(tmp_path, "check", "--json").stdout)["problems"]
        return any("no carer is told" in problem["text"] for problem in problems)

    phone = carer("http://127.0.0.1:9")
    assert warns(phone.replace('"ntfy"', '"webhook"')) and not warns(phone)


def test_the_running_hub_leaves_its_message_and_a_clean_stop_does_not_take_it_back(hub, start_ntfy):
    ntfy = start_ntfy("new")
    hub.write(carer(ntfy.url))
    service = hub.start()
    hub.start("evaluator")
    [waiting] = eventually(ntfy.postponed, "the postponed message")
    service.terminate()
    service.wait()
    assert (ntfy.postponed(), ntfy.notifications()) == ([waiting], [])
