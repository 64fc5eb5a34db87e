"""Time the dashboard in Chromium, and watch the server's memory."""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import _SigmoidCalibration
from sklearn.isotonic import IsotonicRegression

import calib_core as cc
from tests.app.driver import Tab, chromium, server

from .common import binary, multiclass, print_header, print_row, seconds, timed
from .memory import megabytes, peak_memory

HERE = Path(__file__).parent
PAGES = ("Compare", "Thresholds", "Breakdown", "Overview")
REDRAWN = "before => { window.result = lap(() => chart() && chart() !== before && idle()) }"
VERDICT = """rows => { window.result = lap(() => {
    const main = document.querySelector(".stMain");
    return main.querySelector("h4")?.textContent.includes(rows) }) }"""


class TimedTab(Tab):
    def __init__(self, browser: Any, url: str) -> None:
        super().__init__(browser, url)
        self.page.evaluate((HERE / "stopwatch.js").read_text() + "; 0")
        self.received = 0
        session = self.page.context.new_cdp_session(self.page)
        session.on("Network.webSocketFrameReceived", self._count)
        session.send("Network.enable")

    def _count(self, event: dict[str, Any]) -> None:
        self.received += len(event["response"]["payloadData"]) * 3 // 4

    def lap(self, watch: str, argument: Any, act: Callable[[], None]) -> float:
        self.page.evaluate(watch, argument)
        act()
        taken = self.page.evaluate("window.result") / 1000
        self.settle(timeout=900)
        return taken

    def redraw(self, act: Callable[[], None]) -> float:
        return self.lap(REDRAWN, self.page.evaluate("chart()"), act)

    def typing(self, label: str, values: range) -> float:
        times = []
        for value in values:
            self.field(label).fill(str(value))
            times.append(self.redraw(partial(self.field(label).press, "Enter")))
        return median(times)

    def switching(self) -> list[float]:
        links = (
            self.page.get_by_test_id("stTopNavLink").filter(has_text=name).last for name in PAGES
        )
        return [self.redraw(link.click) for link in links]

    def verdict(self, path: Path) -> float:
        """From the end of the upload until the headline is the file's."""
        expected = cc.evaluate(cc.read_predictions(path)).summary
        return self.lap(VERDICT, expected, partial(self.send, path))


def write_binary(folder: Path, rows: int, seed: int = 0) -> Path:
    scores, labels = binary(rows, seed)
    path = folder / f"binary-{rows}-{seed}.csv"
    pd.DataFrame({"label": labels, "score": scores}).to_csv(path, index=False)
    return path


def write_wide(folder: Path) -> Path:
    logits, labels = multiclass(50_000, 1000)
    np.savez(folder / "wide.npz", logits=logits, labels=labels)
    return folder / "wide.npz"


def read_and_fit(path: Path) -> None:
    frame = pd.read_csv(path)
    _SigmoidCalibration().fit(frame["score"], frame["label"])
    IsotonicRegression(out_of_bounds="clip").fit(frame["score"], frame["label"])


def redraws(browser: Any, folder: Path) -> None:
    bare = (sys.executable, "-m", "streamlit", "run", str(HERE / "bare_page.py"))
    with server(bare) as (url, _):
        tab = TimedTab(browser, url)
        yardstick = tab.typing("Seed", range(1, 12))
        tab.type("Charts", 3)  # as many as the Thresholds page has panels
        three = tab.typing("Seed", range(12, 23))
        tab.close()
    print(f"\nA bare page redraws one chart in {seconds(yardstick)}, three in {seconds(three)}.")
    print_header("File", "Upload to verdict", "Bins", "Target", "Page", "First visit", "Sent")
    for path in (write_binary(folder, 10**4), write_binary(folder, 10**6), write_wide(folder)):
        with server() as (url, _):
            tab = TimedTab(browser, url)
            verdict = tab.verdict(path)
            tab.go("Compare", timeout=900)  # so that no fit runs beside the redraws
            tab.go("Overview")
            bins = tab.typing("Measuring bins", range(16, 23))
            first_visit, tab.received = max(tab.switching()), 0
            page = median(tab.switching() + tab.switching())
            sent = f"{tab.received / 1000 / 2 / len(PAGES):.0f} kB"
            tab.go("Thresholds")
            target = tab.typing("Target (%)", range(88, 95))
            pairs = (bins, yardstick), (target, three), (page, yardstick)
            ratios = (f"{seconds(own)} ({own / bare:.1f}x)" for own, bare in pairs)
            print_row(path.name, seconds(verdict), *ratios, seconds(first_visit), sent)
            tab.close()
    million = folder / "binary-1000000-0.csv"
    print(f"\nread_csv, sigmoid and isotonic: {seconds(timed(partial(read_and_fit, million))[0])}.")


def memory(browser: Any, folder: Path) -> None:
    path = write_wide(folder)
    print_header("Server memory, 50,000 x 1,000", "MB above idle")
    with server() as (url, process):
        tab = Tab(browser, url)
        idle = megabytes(process)
        with peak_memory(process) as samples:
            tab.send(path)
            for name in PAGES:
                tab.go(name, timeout=900)
        print_row("Peak, with every default method and page", f"{max(samples) - idle:.0f}")
        held = []
        for _ in range(20):
            tab.send(path)
            time.sleep(8)
            held.append(megabytes(process) - idle)
        print_row("Most held in uploads 1 to 5", f"{max(held[:5]):.0f}")
        print_row("Most held in uploads 16 to 20", f"{max(held[-5:]):.0f}")
        tab.close()
        time.sleep(75)
        print_row(
            "75 s after the tab closes, with its file still kept",
            f"{megabytes(process) - idle:.0f}",
        )


def users(browser: Any, folder: Path) -> None:
    paths = [write_binary(folder, 100_000, seed) for seed in range(10)]
    with server() as (url, _):
        tabs = [Tab(browser, url) for _ in paths]
        start = time.perf_counter()
        for tab, path in zip(tabs, paths, strict=True):
            tab.file_input("Upload predictions").set_input_files(path)
        for tab, path in zip(tabs, paths, strict=True):
            tab.main.get_by_text(path.name).wait_for()
            tab.click("Before and after")
        taken, right = time.perf_counter() - start, 0
        for tab, path in zip(tabs, paths, strict=True):
            comparison = cc.compare(cc.read_predictions(path))
            before, after = comparison.table.loc[["none", comparison.recommended], "nll"]
            right += tab.metric("Log loss") == [f"{before:.4f}", f"{after:.4f}"]
            tab.close()
    print(f"\nTen users with 100,000 rows each: {right} right results, within {seconds(taken)}.")


def main(*only: str) -> None:
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for part in (redraws, memory, users):
            if not only or part.__name__ in only:
                part(browser, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
