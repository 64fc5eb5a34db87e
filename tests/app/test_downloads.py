"""A download holds what is on screen, and goes to one browser."""

from playwright.sync_api import expect

import calib_core as cc

from . import driver


def test_what_is_typed_counts_without_enter(tab, tmp_path):
    tab.go("Export")
    for bins in (7, 8):
        tab.field("Measuring bins").fill(str(bins))
        assert cc.load(tab.download("Calibrator (JSON)", tmp_path)).held_out["bins"] == bins


def test_the_address_gives_another_browser_nothing(tab, browser, url):
    tab.click("About this example")
    held_back = []
    tab.page.route("**/download/*", lambda request: held_back.append(request))
    tab.press("Download it as a sample")
    address = tab.page.locator("iframe").get_attribute("src")

    other = driver.Tab(browser, url)
    assert other.page.request.get(address).status == 404
    other.close()
    assert len(tab.page.request.get(address).body()) > 1000
    assert tab.page.request.get(address).body() == b""


def test_a_hundred_classes_go_from_upload_to_parameters(tab, real_data, tmp_path):
    path = real_data / "resnet110_cifar100_top_label.csv"
    tab.upload(path)
    expect(tab.headline).to_contain_text("over-confident")
    tab.go("Export")
    downloaded = tab.download("Calibrator (JSON)", tmp_path).read_text()
    assert downloaded == cc.fit(cc.read_predictions(path)).to_json()
