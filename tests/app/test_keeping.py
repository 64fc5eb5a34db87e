"""A reload or a lost connection costs no work, and no other browser gets it."""

import pytest
from playwright.sync_api import expect

from .. import made
from . import driver

WATCH_SOCKETS = """
window.sockets = []
window.WebSocket = class extends WebSocket {
  constructor(...args) { super(...args); window.sockets.push(this) }
}"""


@pytest.fixture
def working(tab, tmp_path):
    made.binary_frame(sharpen=0.4).to_csv(tmp_path / "mine.csv", index=False)
    tab.upload(tmp_path / "mine.csv")
    tab.type("Measuring bins", 9)
    tab.go("Thresholds")
    tab.type("Target (%)", 80)
    return tab


def state(tab):
    values = [tab.field(label).input_value() for label in ("Data", "Measuring bins", "Target (%)")]
    return [*values, tab.headline.inner_text()]


def test_a_reload(working):
    before = state(working)
    working.reload()
    assert state(working) == before
    assert before[:3] == ["mine.csv", "9", "80"]


def test_a_dropped_connection(working):
    working.page.add_init_script(WATCH_SOCKETS)
    working.reload()
    before = state(working)
    working.page.evaluate("sockets.at(-1).close()")
    working.page.wait_for_function("sockets.length > 1 && sockets.at(-1).readyState == 1")
    working.settle()
    working.type("Confidence (%)", 90)
    assert state(working)[:3] == before[:3]
    expect(working.main).to_contain_text("90% confidence")


def test_another_browser_gets_nothing_from_the_address(working, browser):
    other = driver.Tab(browser, working.page.url)
    assert state(other)[:3] == ["Example: clothing, 10 classes", "15", "95"]
    other.close()


def test_clearing(working):
    working.click("Labels, test and other files")
    with working.page.expect_navigation():
        working.page.get_by_role("button", name="Clear my files").click()
    working.reload()
    assert state(working)[:3] == ["Example: clothing, 10 classes", "15", "95"]
