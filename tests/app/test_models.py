"""The Models page."""

import numpy as np
from playwright.sync_api import expect

import calib_core as cc

from .. import made
from .driver import saved


def test_a_picked_model_goes_to_every_page(tab, tmp_path):
    frame = made.binary_frame()
    noisy = frame["score"] * np.random.default_rng(0).random(2000)
    tab.upload(
        path := saved(
            frame.rename(columns={"score": "new"}).assign(old=noisy), tmp_path / "two.csv"
        )
    )
    tab.go("Models")
    expect(tab.headline).to_contain_text('Ship "new"')
    tab.choose("Model on the other pages", "old")
    tab.go("Thresholds")
    tab.type("Target (%)", 80)
    tab.go("Export")
    expect(tab.main).to_contain_text('"new" has a lower loss than "old"')
    expected = cc.fit(cc.read_models(path)["old"], precision=0.8, chosen_from=2)
    assert tab.download("Calibrator (JSON)", tmp_path).read_text() == expected.to_json()
