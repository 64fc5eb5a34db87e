"""The Models page."""

import numpy as np
from playwright.sync_api import expect

import calib_core as cc

from .. import made
from .driver import saved
from .headless import headline, labelled, opened, settled, state, visit, words


def good_and_noisy():
    frame = made.binary_frame()
    return frame, frame["score"] * np.random.default_rng(0).random(len(frame))


def test_a_second_file_takes_labels_by_id_and_its_better_model_goes_to_the_other_pages():
    frame, noisy = good_and_noisy()
    frame["id"] = [f"row-{number}" for number in frame.index]
    app = visit(opened(frame[["id", "label"]].assign(score=noisy)), "models")
    assert "one model" in headline(app)

    second = frame[["id", "score"]].sample(frac=1, random_state=0).to_csv(index=False)
    labelled(app.main.file_uploader, "Another model's predictions").upload(
        "new.csv", second.encode()
    )
    assert '"new.csv"' in headline(settled(app))
    assert state(app) == "good"
    assert 'new.csv: Read probabilities from "score"' in words(visit(app, "overview"))


def test_a_picked_model_goes_to_every_page(tab, tmp_path):
    frame, noisy = good_and_noisy()
    both = frame.rename(columns={"score": "new"}).assign(old=noisy)
    tab.upload(path := saved(both, tmp_path / "two.csv"))
    tab.go("Models")
    expect(tab.headline).to_contain_text('Ship "new"')
    tab.choose("Model on the other pages", "old")
    tab.go("Thresholds")
    tab.type("Target (%)", 80)
    tab.go("Export")
    expected = cc.fit(cc.read_models(path)["old"], precision=0.8, chosen_from=2)
    assert tab.download("Calibrator (JSON)", tmp_path).read_text() == expected.to_json()
