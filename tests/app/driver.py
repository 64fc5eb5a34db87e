"""Start the dashboard on loopback and drive it in Chromium. The benchmarks use this too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
APP = sys.executable, "-m", "streamlit", "run", "app.py"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = int(os.environ.get("CALIB_PATIENCE", 60_000))  # milliseconds
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
expect.set_options(timeout=PATIENCE)


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@contextmanager
def server(command=APP, cwd=ROOT, stderr=None):
    """Yield the address and the process of a running app."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = ["--server.port", str(port), "--server.headless", "true"]
    process = subprocess.Popen(
        [*command, *flags], cwd=cwd, stdout=subprocess.DEVNULL, stderr=stderr
    )
    url = f"http://127.0.0.1:{port}"
    try:
        for _ in range(600):
            assert process.poll() is None, "the app stopped"
            try:
                build_opener(ProxyHandler({})).open(f"{url}/_stcore/health", timeout=5).close()
                break
            except OSError:
                time.sleep(0.1)
        yield url, process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    def __init__(self, browser, url, scheme="light", *, width=1280, beside=None):
        """A browser of its own, or a second tab in the browser of `beside`."""
        options = {"viewport": {"width": width, "height": 800}, "color_scheme": scheme}
        self.page = (beside.page.context if beside else browser.new_context(**options)).new_page()
        self.page.set_default_timeout(PATIENCE)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.main = self.page.get_by_test_id("stMain")
        self.headline = self.main.locator("h4").first
        self.page.goto(url)
        self.headline.wait_for()
        self.settle()

    def settle(self, timeout=120):
        """Wait until nothing has run, or been fitted, for a moment."""
        busy = self.page.locator(
            "[data-test-script-state=running], [data-test-script-state=rerunRequested], "
            "[data-testid=stMain] [data-testid=stProgress], [data-testid=stSkeleton]"
        )
        quiet, deadline = 0, time.monotonic() + timeout
        while quiet < 5:
            assert time.monotonic() < deadline, "the page never settled"
            self.page.wait_for_timeout(100)
            quiet = 0 if busy.count() else quiet + 1

    def reload(self):
        self.page.reload()
        self.headline.wait_for()
        self.settle()

    def go(self, name, timeout=120):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=name).last.click()
        self.page.wait_for_url(lambda url: name == "Overview" or url.endswith(name.lower()))
        self.settle(timeout)

    def file_input(self, label):
        uploaders = self.page.get_by_test_id("stFileUploader")
        return uploaders.filter(has_text=label).locator("input[type=file]").last

    def send(self, path, label="Upload predictions"):
        with self.page.expect_response(
            lambda response: "upload_file" in response.url and response.request.method == "PUT"
        ):
            self.file_input(label).set_input_files(path)

    def upload(self, path, label="Upload predictions"):
        """Send a file, and wait until the app has taken it and drawn the page."""
        uploader = self.page.get_by_test_id("stFileUploader").filter(has_text=label).last
        filled = uploader.element_handle()
        self.send(path, label)
        filled.wait_for_element_state("hidden")
        self.settle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).first.click()
        self.settle()

    def field(self, label):
        widgets = (
            "[data-testid=stSelectbox], [data-testid=stMultiSelect], [data-testid=stNumberInput]"
        )
        named = self.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
        return self.page.locator(widgets).filter(has=named).locator("input").first

    def type(self, label, value):
        self.field(label).fill(str(value))
        self.field(label).press("Enter")
        self.settle()

    def choose(self, label, option):
        self.field(label).click()
        self.field(label).fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def press(self, label):
        self.page.get_by_role("button", name=label).first.click()
        self.settle()

    def metric(self, name):
        """The cells of a key figure's row, such as its values before and after."""
        term = self.page.get_by_text(name, exact=True)
        return self.page.locator(".figures tr").filter(has=term).locator("td").all_inner_texts()[1:]

    def download(self, label, folder):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def close(self):
        self.page.context.close()
