"""The page in real Chromium, with views given by the test."""

import re
import time

import pytest
from playwright.sync_api import expect

from hub.home.timeline import Row
from hub.language.wording import catalogue
from hub.outputs.speech.sound import Sound, chime
from hub.page import listener
from hub.store.recall import record
from hub.store.rulebook import open_book
from tests.page.wall import PHONE, SMALL, TABLET, UPRIGHT, nudge, rule, sensor, soon, zone_at

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> & "so on"'
STOVE = nudge("stove", "The stove is still on.", "high")
# The worst contrast between any text on show and the colour behind it, by WCAG's formula.
CONTRAST = """() => {
  const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => parts(colour).slice(0, 3).map((v) => v / 255)
    .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (node) => {
    const { backgroundColor, backgroundImage } = getComputedStyle(node);
    return backgroundImage.match(/rgb\\(.*?\\)/)?.[0]
      ?? (parts(backgroundColor)[3] === 0 ? behind(node.parentElement) : backgroundColor);
  };
  return Math.min(...[...document.querySelectorAll("body *")]
    .filter((node) => node.offsetWidth > 1)
    .filter((node) => [...node.childNodes].some((child) => child.data?.trim()))
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def busy(wall, text):
    wall.show(
        nudges=[STOVE, nudge("long", text), nudge("water", "Water", "low")],
        rules=[rule("long", text, text, next=soon(86400))],
        problems=[text],
        activities={"eating": True},
        sensors=[
            sensor("front_door", "contact", "hall", True),
            sensor("fridge", "contact", "kitchen", False),
            sensor("stove", "current", "kitchen", None, reason=text),
        ],
    )


def recorded(page, route):
    """Answers a route in the hub's place, and gives the bodies that the page sent to it."""
    sent = []

    def answer(call):
        sent.append(call.request.post_data_json)
        call.fulfill(json={"ok": True})

    page.route(f"**/{route}", answer)
    return sent


def test_a_tablet_on_plain_http_pairs_by_qr_code_and_can_be_revoked(wall, visit, monkeypatch):
    monkeypatch.setattr(listener, "LINGER_S", 600)  # However slowly the browser runs.
    wall.show(nudges=[STOVE])
    page = visit(f"{wall.tablet_url}#pair={wall.code()}")
    expect(page.get_by_role("heading", name=STOVE["text"])).to_be_visible()
    assert page.evaluate("[isSecureContext, document.cookie, location.hash]") == [False, "", ""]
    page.reload()
    expect(page.get_by_role("heading", name=STOVE["text"])).to_be_visible()
    with page.expect_navigation():
        wall.pairings.revoke("kitchen")
    expect(page.get_by_role("heading", name="Pair this screen")).to_be_visible()
    assert STOVE["text"] not in page.content()


def test_a_code_can_be_typed_and_mistyped(wall, visit):
    code = wall.code()
    page = visit(wall.tablet_url, PHONE)
    for typed in ("1", f"{code[:4]} {code[4:]}"):
        page.get_by_label("type the number").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#pair-trouble")).to_have_text(
            re.compile("wrong" if typed == "1" else "^$")
        )
    expect(page.get_by_text("Nothing to do just now")).to_be_visible()


def test_another_sites_page_can_neither_read_nor_act(wall, visit, monkeypatch):
    acted = []
    monkeypatch.setattr("hub.services.link.HubLink._connected", lambda *call: acted.append(call))
    page = visit(f"http://other.example:{wall.port}/")
    assert "IP address" in page.content()  # What DNS rebinding would get.
    page.route("**/own", lambda call: call.fulfill(body="Another site", content_type="text/html"))
    page.goto(f"http://localhost:{wall.port}/own")
    outcome = page.evaluate(
        """async (hub) => {
          const order = { method: "POST", body: '{"do": "quiet", "on": true}' };
          const headers = { "Content-Type": "application/json" };
          await fetch(hub + "command", { ...order, mode: "no-cors" }).catch(() => {});
          await fetch(hub + "command", { ...order, headers }).catch(() => {});
          return fetch(hub + "events").then(() => "read", () => "refused");
        }""",
        wall.own_url,
    )
    assert (outcome, acted) == ("refused", [])


def test_all_text_stays_text(wall, visit):
    busy(wall, MARKUP)
    page = visit(wall.own_url)
    for place in (".card.medium h3", "#coming .what", "#problems li"):
        expect(page.locator(place)).to_have_text(MARKUP)
    wall.deliver({"id": "n1", "kind": "sensor_back", "text": MARKUP, "to": ["tablet"]})
    expect(page.get_by_role("status")).to_have_text(MARKUP)
    page.get_by_role("link", name="Reminders").click()
    expect(page.locator(".rule h3")).to_have_text(MARKUP)
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize(
    ("size", "hour", "language"), [(PHONE, 12, "en"), (UPRIGHT, 2, "ja"), (TABLET, 22, "en")]
)
def test_it_fits_and_is_legible(walls, visit, size, hour, language):
    wall = walls(f'timezone = "{zone_at(hour)}"\nlanguage = "{language}"')
    busy(wall, "W" * 150)
    page = visit(wall.own_url, size, timezone_id="Asia/Kathmandu", locale="en-US")
    done = page.get_by_role("button", name={"en": "Done", "ja": "できた"}[language]).first
    expect(done).to_be_in_viewport(ratio=1)
    assert done.bounding_box()["height"] >= 56
    # The hub's time, not the tablet's. The hour may have turned since the zone was chosen.
    expect(page.locator("#time")).to_have_text(re.compile(rf"^({hour:02}|{hour + 1:02}):\d\d$"))
    scheme = page.evaluate("getComputedStyle(document.body).colorScheme")
    assert scheme == ("light" if hour == 12 else "dark")
    for tab in ("now", "week", "rules", "ask"):
        page.locator(f"#tabs [href='#{tab}']").click()
        expect(page.locator(f"#{tab}")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
        assert page.evaluate(CONTRAST) >= 4.5


def test_what_was_missed_and_a_japanese_timeline_come_from_the_history(walls, visit):
    wall = walls('language = "ja"')
    wall.folder.rules.mkdir()
    text = f"say = '{MARKUP}'\nwhen = 'front_door opens'\nexpires = '5 min'"
    (wall.folder.rules / "door.toml").write_text(text)
    start = time.time() - 3600
    rows = [Row(start, "front_door", False), Row(start + 60, "front_door", True)]
    record(wall.folder, open_book(wall.folder), rows, start, start + 3000)
    page = visit(wall.own_url, PHONE)
    expect(page.locator("#missed .what")).to_have_text(f"{MARKUP}返事なし")
    page.get_by_role("link", name="一日").click()
    expect(page.get_by_role("img", name="玄関のドア").locator(".bar")).to_have_count(1)
    page.get_by_role("button", name="なぜ？").click()
    expect(page.locator("#said .plain-why")).to_contain_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
    assert page.evaluate(CONTRAST) >= 4.5 and page.evaluate("window.ran") is None


def test_a_third_language_needs_only_its_catalogue(walls, visit, monkeypatch):
    words = catalogue("en")["page"] | {
        "done": "Erledigt",
        "more": {"one": "und eine weitere", "other": "und {count} weitere"},
    }
    names = {"compound": "{part}: {whole}", "things": {"hall": "Flur", "motion": "Bewegung"}}
    whole = dict(catalogue("en")) | {"page": words, "names": catalogue("en")["names"] | names}
    for module in ("wording", "names"):
        monkeypatch.setattr(f"hub.language.{module}.catalogue", lambda _: whole)
    wall = walls()
    wall.show(
        nudges=[STOVE],
        problems=list("abcdef"),
        sensors=[sensor("hall_motion", "motion", "hall", None)],
    )
    page = visit(wall.own_url)
    expect(page.get_by_role("button", name="Erledigt")).to_be_visible()
    expect(page.get_by_text("Bewegung: Flur")).to_be_visible()
    expect(page.get_by_text("und eine weitere")).to_be_visible()
    wall.show(problems=list("abcdefg"))
    expect(page.get_by_text("und 2 weitere")).to_be_visible()


def test_the_keyboard_answers_a_card_and_keeps_its_place_through_updates(wall, visit):
    wall.show(nudges=[STOVE])
    page = visit(wall.own_url)
    sent = recorded(page, "command")
    done = page.get_by_role("button", name="Done: The stove is still on.")
    expect(done).to_be_visible()
    expect(page.locator("[aria-live=assertive]")).to_have_text(STOVE["text"])
    for _ in range(8):
        page.keyboard.press("Tab")
    wall.show(nudges=[nudge("newer", "Newer", "high", at=soon(5)), STOVE])
    expect(page.get_by_role("heading", name="Newer")).to_be_visible()
    expect(done).to_be_focused()
    with page.expect_response("**/command"):
        page.keyboard.press("Enter")
    assert sent == [{"do": "done", "id": STOVE["id"]}]


def test_a_double_tap_does_not_answer_the_next_card(wall, visit):
    pills = nudge("pills", "Pills")
    wall.show(nudges=[STOVE, pills])
    page = visit(wall.own_url, own_clock=True)
    sent = recorded(page, "command")
    expect(page.locator(".card")).to_have_count(2)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 10)
    with page.expect_response("**/command"):
        page.get_by_role("button", name="Done: The stove").click()
    page.get_by_role("button", name="Done: Pills").click(force=True)
    page.clock.resume()
    with page.expect_response("**/command"):
        page.get_by_role("button", name="Snooze 10 min: Pills").click()
    assert sent == [{"do": "done", "id": STOVE["id"]}, {"do": "snooze", "rule": "pills"}]


def test_it_says_loudly_what_is_gone_and_comes_back_by_itself(wall, visit):
    page = visit(wall.own_url, own_clock=True)
    calm, alarm = page.get_by_text("Nothing to do just now"), page.locator("#gone")
    expect(calm).to_be_visible()
    wall.connect(evaluator=False)
    page.clock.fast_forward(6000)
    expect(alarm).to_contain_text("stopped checking the house")
    expect(calm).to_be_hidden()
    wall.connect(broker=False)
    expect(alarm).to_contain_text("lost its message broker")
    wall.close()
    expect(alarm).to_contain_text("The hub is not answering")
    wall.start()
    wall.show(nudges=[STOVE])
    expect(page.get_by_role("heading", name=STOVE["text"])).to_be_visible()
    expect(alarm).to_be_hidden()


def test_a_connection_that_only_falls_silent_is_noticed(wall, visit):
    page = visit(wall.own_url, own_clock=True)
    expect(page.get_by_text("Nothing to do just now")).to_be_visible()
    page.route("**/*", lambda call: None)  # As with a pulled plug, nothing answers.
    with page.expect_request("**/hello"):
        page.clock.fast_forward(16_000)
    page.clock.fast_forward(6000)
    expect(page.locator("#gone")).to_contain_text("The hub is not answering")
    page.unroute_all(behavior="ignoreErrors")


def test_speech_plays_only_after_a_tap(walls, visit, tmp_path):
    asked, wav = [], tmp_path / "speech.wav"
    wav.write_bytes(Sound(22050, chime(22050)).wav())
    wall = walls(render=lambda text: asked.append(text) or wav)
    page = visit(f"{wall.tablet_url}#pair={wall.code()}")
    expect(page.get_by_text("Nothing to do just now")).to_be_visible()
    page.evaluate(
        """() => {
          const start = AudioBufferSourceNode.prototype.start;
          AudioBufferSourceNode.prototype.start = function () {
            this.onended = () => (document.body.dataset.played = this.buffer.duration.toFixed(1));
            start.call(this);
          };
        }"""
    )
    wall.deliver(nudge("water", "Before the tap", kind="switched"))
    expect(page.get_by_role("status")).to_have_text("Before the tap")
    page.get_by_role("button", name="Sound off").click()
    expect(page.get_by_role("button", name="Sound on")).to_be_visible()
    wall.deliver(nudge("card", "A silent card", silent=["tablet"]))
    wall.deliver(STOVE)
    expect(page.locator("body")).to_have_attribute("data-played", "0.7")
    assert asked == [STOVE["text"]]
    wall.show(nudges=[STOVE])
    for delivery, spoil in enumerate([lambda: wav.write_bytes(b"no sound"), wav.unlink], 2):
        spoil()
        page.evaluate("document.getElementById('toast').replaceChildren()")
        wall.deliver(STOVE | {"delivery": delivery})
        expect(page.get_by_role("status")).to_have_text("The hub could not speak that.")


def test_other_tabs_never_hide_a_nudge_for_long(wall, visit):
    page = visit(f"{wall.own_url}#ask", own_clock=True)
    page.get_by_label("Your message").fill("half a sent")
    wall.show(nudges=[nudge("pills", "Pills")])
    expect(page.get_by_role("link", name="Pills")).to_be_visible()
    expect(page.get_by_label("Your message")).to_be_focused()
    wall.deliver(STOVE)
    expect(page.locator("#now")).to_be_visible()
    page.get_by_role("link", name="Reminders").click()
    expect(page.locator("#now")).to_be_hidden()
    page.clock.fast_forward("05:01")
    expect(page).to_have_url(f"{wall.own_url}#now")


def test_a_change_of_language_reaches_a_page_that_nobody_reloads(wall, visit):
    page = visit(wall.own_url)
    expect(page.get_by_text("Nothing to do just now")).to_be_visible()
    wall.close()
    wall.folder.settings.write_text('language = "ja"\n' + wall.folder.settings.read_text())
    wall.start()
    expect(page.get_by_text("いまは何もありません")).to_be_visible()


def test_a_dose_that_could_not_be_seen_is_not_simply_listed_as_missed(walls, visit):
    wall = walls(f'timezone = "{zone_at(13)}"')
    wall.folder.rules.mkdir()
    text = 'medicine = "Aspirin"\nuntil = "front_door opens"\n[[dose]]\nwhen = "every day at 08:00"'
    (wall.folder.rules / "aspirin.toml").write_text(text)
    start = time.time() - 8 * 3600
    rows = [Row(start, "front_door", False), Row(start + 60, "front_door", None)]
    record(wall.folder, open_book(wall.folder), rows, start, time.time())
    page = visit(wall.own_url, SMALL)
    expect(page.locator("#missed .what")).to_contain_text("It may have been taken.")
