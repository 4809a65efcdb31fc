import pytest
from playwright.sync_api import expect, sync_playwright

from hub.page import listener
from tests.page.wall import TABLET, Wall, launch

expect.set_options(timeout=30_000)


# Not for the session: Playwright's event loop would be in other tests' way.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Opens an address as a new device. A script error or a blocked resource fails the test."""
    devices, faults = [], []

    def open_page(url, size=TABLET, *, own_clock=False, **options):
        viewport = {"width": size[0], "height": size[1]}
        options = {"locale": "en-GB", "reduced_motion": "reduce"} | options
        devices.append(browser.new_context(viewport=viewport, **options))
        page = devices[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        if own_clock:
            page.clock.install()
        page.goto(url)
        return page

    yield open_page
    for device in devices:
        device.close()
    assert faults == []


@pytest.fixture
def walls(tmp_path, monkeypatch):
    monkeypatch.setattr(listener, "LOOK_S", 0.05)  # Each pairing waits for the next look.
    made = []

    def make(*settings, **options):
        made.append(Wall(tmp_path / f"home{len(made)}", *settings, **options))
        return made[-1]

    yield make
    for wall in made:
        wall.close()


@pytest.fixture
def wall(walls):
    return walls()
