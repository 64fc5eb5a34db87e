"""The Overview page."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from scipy.special import softmax

from .. import made
from .driver import saved


def test_a_figure_downloads_as_svg(tab, tmp_path):
    tab.main.locator(".js-plotly-plot").first.hover()
    with tab.page.expect_download() as started:
        tab.main.locator(".modebar-btn").first.click()
    assert started.value.suggested_filename == "reliability.svg"
    assert started.value.path().read_text().startswith("<svg")


def test_class_names_stay_text(tab, tmp_path):
    names = ["猫 *a*", "<b>b</b> $x$", "![](/fetched.png)", "007"]
    logits, labels = made.multiclass()
    frame = pd.DataFrame(softmax(logits, axis=1), columns=names)
    tab.upload(saved(frame.assign(label=np.array(names)[labels]), tmp_path / "names.csv"))
    expect(tab.main).to_contain_text('"<b>b</b> $x$"')
    assert not [request for request in tab.requests if "fetched" in request]
