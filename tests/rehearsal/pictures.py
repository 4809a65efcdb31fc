"""Take the manual's pictures from the real page, during a rehearsal. `make pictures` runs this."""

import io
import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import tomlkit
from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

from hub.home.folder import Folder
from tests.page.wall import launch
from tests.rehearsal.stage import CHECKOUT

IMAGES = CHECKOUT / "docs/images"
TABLET, PHONE = {"width": 1024, "height": 720}, {"width": 380, "height": 720}
SETTLE_MS = 2500  # The page asks the hub for each part of a screen separately.
GAP_PX = 20
COLOURS = 256  # A small palette keeps each file under 100 KB.
STARTERS = ("leaving_stove_on", "door_left_open", "room_too_cold")
MEDICINES = (
    "Add Ramipril 5 mg, 1 tablet every morning at 8",
    "Add Metformin 500 mg, 1 tablet at 8am and 7pm every day",
)
LABEL = "Prednisolone 5mg tablets, take 6 at 9am for 3 days then 4 at 9am for 3 days"


class Rehearsal:
    """A running rehearsal's commands, and devices that are paired with its page."""

    def __init__(self, root, browser):
        self.root, self._browser = root, browser

    def run(self, command, *words):
        program = self.root / "bin" / command
        return subprocess.check_output([program, *words], text=True)

    def house(self, *actions):
        for action in actions:
            self.run("house", *action.split())

    def write_and_confirm(self, text):
        reply = self.run("phone", "send", text)
        while "[Yes]" in reply:
            reply = self.run("phone", "press", "Yes")

    def pair(self, name, role, size):
        offer = json.loads(self.run("nudgehub", "pair", name, "--role", role, "--json"))
        device = self._browser.new_context(viewport=size, locale="en-GB", reduced_motion="reduce")
        page = device.new_page()
        page.wait_for_timeout(SETTLE_MS)  # For the hub to notice the offer.
        page.goto(re.sub(r"//[^:]+", "//hub.local", offer["url"], count=1))
        page.get_by_role("link", name="Ask").wait_for()
        return page


def save(name, *screens):
    """Put screenshots side by side, each in a frame."""
    framed = [ImageOps.expand(Image.open(io.BytesIO(each)), 2, "dimgrey") for each in screens]
    width = sum(each.width + GAP_PX for each in framed) - GAP_PX
    picture, left = Image.new("RGB", (width, max(each.height for each in framed)), "white"), 0
    for each in framed:
        picture.paste(each, (left, 0))
        left += each.width + GAP_PX
    reduced = picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=3)
    reduced.save(IMAGES / f"{name}.png", optimize=True)


def open_tab(page, name):
    """Load the page afresh, since its clock has not followed the rehearsal's leaps."""
    page.reload()
    page.get_by_role("link", name=name, exact=True).click()


def press(page, label):
    page.get_by_role("button", name=label).locator("visible=true").first.click()


def screen(page, from_part=None):
    """What the device shows, scrolled to the part with this selector if one is given."""
    page.wait_for_timeout(SETTLE_MS)
    if from_part:
        page.locator(from_part).evaluate("(part) => part.scrollIntoView()")
    return page.screenshot()


def live_a_week(hub):
    folder = Folder.at(hub.root / "home")
    settings = tomlkit.parse(folder.settings_text())
    # With no heartbeat, each verdict would warn that nobody hears of a dead hub.
    settings.update(emergency_number="999", heartbeat_url=settings["outputs"]["anna"]["url"])
    folder.write_settings(tomlkit.dumps(settings))
    for rule in STARTERS:
        shutil.copy(CHECKOUT / f"rules/{rule}.toml", folder.rules)
    hub.run(
        "phone", "send", re.search(r"https://t\.me/\S+", hub.run("nudgehub", "pair", "anna"))[0]
    )
    for medicine in MEDICINES:
        hub.write_and_confirm(medicine)
        hub.write_and_confirm(f"The {medicine.split()[1]} is in the pillbox")
    hub.house("wait 6 days --through", "until 14:00 --through")
    hub.write_and_confirm("Remind Mum to water the plants every day at 5pm")


def carers_screens(hub, phone):
    open_tab(phone, "Today")
    phone.locator("#tell-text").fill("I will ring at six")
    phone.locator("#tell-text").press("Enter")
    hub.house("wait 10 min")
    open_tab(phone, "Today")
    save("today", screen(phone), screen(phone, "#tell"))
    open_tab(phone, "Timeline")
    timeline = screen(phone)
    open_tab(phone, "Week")
    save("timeline-and-week", timeline, screen(phone, "#doses"))
    open_tab(phone, "Reminders")
    reminders = screen(phone, "#rule-list > li:has-text('plants')")
    press(phone.locator("#rule-list > li:has-text('plants')"), "Edit")
    editing = screen(phone)
    open_tab(phone, "Ask")
    phone.locator("#ask-text").fill("Remind Mum to put the bins out every Tuesday at 7pm")
    phone.locator("#ask-text").press("Enter")
    phone.get_by_role("button", name="Yes", exact=True).wait_for()
    save("reminders", screen(phone), reminders, editing)
    open_tab(phone, "Today")
    press(phone, "Mark as away")
    save("away", screen(phone))


def medicine_screens(phone):
    open_tab(phone, "Medicines")
    listed = screen(phone)
    press(phone, "Change…")
    changes = screen(phone)
    open_tab(phone, "Medicines")
    save("medicines", listed, changes, screen(phone, "#record"))
    press(phone, "Add a medicine")
    phone.get_by_text("Paste a label, or a list").click()
    phone.locator(".paste textarea").fill(LABEL)
    pasted = screen(phone)
    press(phone, "Fill in the form")
    form = screen(phone)
    press(phone, "Check the days")
    save("add-a-medicine", pasted, form, screen(phone))


def warnings_and_alarms(hub, phone, tablet):
    def today():
        open_tab(phone, "Today")
        return screen(phone)

    all_well = today()
    hub.house("until 17:10")
    hub.run("nudgehub", "done", "water_plants")
    hub.house("until 19:00", "wait 30 s")
    open_tab(tablet, "Now")
    save("dose", screen(tablet))
    hub.house("she forgetful", "until 19:20", "set stove 8", "wait 2 min", "set front_door open")
    hub.house("wait 10 s", "set front_door closed", "set hall_motion on")
    open_tab(tablet, "Now")
    look = today()
    save("tablet-and-phone", screen(tablet), look)
    hub.house("set hall_motion off", "set stove 0", "she well", "set pillbox open", "wait 20 s")
    hub.house("set pillbox closed", "until 12:50 --through", "she fallen", "wait 8 h")
    save("verdict", all_well, look, today())
    save("watch", today())
    hub.house("she well", "until 16:45 --through")
    open_tab(tablet, "Now")
    press(tablet, "Call for help")
    press(tablet, "Yes, I need help")
    tablet.get_by_text("Your call has reached").first.wait_for()
    save("help", screen(tablet))


@contextmanager
def rehearsal_in(root):
    command = [sys.executable, "-m", "tests.rehearsal", root]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not process.stdout.readline():  # It prints the page's address once it is up.
                sys.exit("The rehearsal did not start.")
            yield
        finally:
            process.terminate()


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        rehearsal_in(scratch),
        sync_playwright() as playwright,
    ):
        hub = Rehearsal(Path(scratch), launch(playwright))
        live_a_week(hub)
        phone, tablet = hub.pair("Anna", "carer", PHONE), hub.pair("kitchen", "resident", TABLET)
        carers_screens(hub, phone)
        medicine_screens(phone)
        warnings_and_alarms(hub, phone, tablet)


if __name__ == "__main__":
    main()
