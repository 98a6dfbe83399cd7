"""One headless Chromium for all these tests. It is offline, and opens local files."""

import itertools
import shutil

import pytest

from tests.explorer.reader import Reader


@pytest.fixture(scope="package")
def tab():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        yield browser.new_context(offline=True, reduced_motion="reduce").new_page()
        browser.close()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a network's page. An error on the page, or a request from it, fails the test."""
    faults, paths = [], (tmp_path / f"{i}.html" for i in itertools.count())
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: message.type == "error" and faults.append(message.text),
        "request": lambda sent: sent.is_navigation_request() or faults.append(sent.url),
    }

    def opened(net, evidence=None, address="", size=(1280, 720)):
        net.explore(path := next(paths), evidence)
        tab.set_viewport_size({"width": size[0], "height": size[1]})
        tab.goto(path.as_uri() + address)
        tab.wait_for_selector(".card", state="attached")
        return Reader(tab, net)

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield opened
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
