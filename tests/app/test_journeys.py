"""What users do, in a real browser."""

import re

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import expect
from pytest import approx
from scipy.special import softmax

import calib_core as cc
from calib_core.study import Study

from .. import made
from . import driver


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


def held_out(path, **options):
    return Study(cc.read_predictions(path, **options)).test


def ece_text(*datasets, bins=15):
    return [f"{cc.evaluate(data, bins=bins).ece:.2%}" for data in datasets]


def drawn(tab):
    """Each line of the chart, with its number of points."""
    traces = "e => e.data.filter(t => t.mode == 'lines+markers').map(t => t.name)"
    names = tab.main.locator(".js-plotly-plot").first.evaluate(traces)
    return names, tab.main.locator(".scatterlayer .point").count()


def test_the_download_reproduces_the_screen(tab, tmp_path):
    expect(tab.headline).to_contain_text("over-confident")
    path = saved(made.binary_frame(4000, shift=1), tmp_path / "model.csv")
    tab.upload(path)
    first = tab.metric("ECE"), drawn(tab)
    tab.choose("Method shown", "isotonic")
    tab.type("Measuring bins", 7)
    on_screen = tab.metric("ECE")
    assert on_screen != first[0]
    assert drawn(tab) == (["uncalibrated", "isotonic"], 14) != first[1]

    tab.click("Methods")
    tab.page.get_by_role("button", name="Remove bbq").click()
    tab.go("Thresholds")
    tab.type("Target (%)", 90)
    threshold = tab.headline.inner_text()
    tab.go("Export")
    calibrator, test = cc.load(tab.download("Calibrator (JSON)", tmp_path)), held_out(path)
    calibrated = calibrator.calibrate(test)
    assert calibrator.method == "isotonic"
    assert ece_text(test, calibrated, bins=7) == on_screen
    assert calibrator.rules == cc.fit(cc.read_predictions(path), "isotonic", precision=0.9).rules
    assert f"{calibrator.threshold.recall:.1%} recall" in threshold
    methods = pd.read_csv(tab.download("Metrics table (CSV)", tmp_path))["method"]
    assert set(methods) == set(made.BINARY_METHODS) - {"bbq"}
    assert "Which policy?" in tab.download("Report (HTML)", tmp_path).read_text()

    new = made.binary_frame(4000, shift=4, seed=1)
    tab.go("Apply")
    tab.upload(tmp_path / "calibrator.json", "Saved calibrator")
    tab.upload(saved(new, tmp_path / "new.csv"), "New predictions")
    expect(tab.main).to_contain_text("Broken: precision is")
    applied = pd.read_csv(tab.download("calibrated (CSV)", tmp_path))
    assert applied["calibrated"].to_numpy() == approx(calibrator.predict_proba(new["score"]))


def test_a_wrong_guess_is_corrected_without_uploading_again(tab, tmp_path):
    logits, labels = made.binary(2000)
    frame = pd.DataFrame({"label": labels, "score": (logits / 40).clip(-0.5, 0.5) + 0.5})
    path = saved(frame, tmp_path / "margins.csv")
    tab.upload(path)
    expect(tab.main).to_contain_text("Read probabilities")
    tab.click("Check or change how the file was read")
    tab.choose("Scale", "logit")
    expect(tab.main).to_contain_text("Read logits")
    assert tab.metric("ECE")[:1] == ece_text(held_out(path, scale="logit"))


def test_a_role_is_changed_above_its_column(tab, tmp_path):
    frame = made.binary_frame().assign(size=np.arange(2000) % 7 + 0.5)
    tab.upload(path := saved(frame, tmp_path / "sized.csv"))
    tab.click("Check or change how the file was read")
    tab.page.get_by_label("Role of column 3").click()
    tab.page.get_by_label("Role of column 3").fill("Weight")
    tab.page.get_by_role("option", name="Weight", exact=True).click()
    expect(tab.main).to_contain_text('weights from "size"')
    tab.settle()
    assert tab.metric("ECE")[:1] == ece_text(held_out(path, weight="size"))


def test_failed_uploads_keep_the_data_and_settings(tab, tmp_path):
    frame = made.binary_frame()
    tab.upload(saved(frame, tmp_path / "good.csv"))
    tab.type("Measuring bins", 9)
    before = tab.metric("ECE")
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.4\n" + bytes(range(256)))
    tab.upload(tmp_path / "paper.pdf")
    expect(tab.main).to_contain_text("This is not a table")
    tab.press("and go back to the last file")
    assert tab.metric("ECE") == before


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


def test_what_is_typed_counts_without_enter(tab, tmp_path):
    tab.go("Thresholds")
    tab.field("Target (%)").fill("91")
    tab.go("Export")
    assert cc.load(tab.download("Calibrator (JSON)", tmp_path)).threshold.target == 0.91
    tab.click("SQL")
    tab.page.get_by_label("Table", exact=True).fill("typed_table")
    assert "typed_table" in tab.download("Download calibrate.sql", tmp_path).read_text()
    tab.click("Held-out rows and base rate")
    tab.choose("Method shown", "temperature")
    tab.field("Seed").fill("7")
    assert cc.load(tab.download("Calibrator (JSON)", tmp_path)).fitted["seed"] == 7


def test_a_figure_downloads_as_svg(tab, tmp_path):
    tab.main.locator(".js-plotly-plot").first.hover()
    with tab.page.expect_download() as started:
        tab.main.locator(".modebar-btn").first.click()
    assert started.value.suggested_filename == "reliability.svg"
    assert started.value.path().read_text().startswith("<svg")


def test_two_large_uploads_that_differ_in_one_value(tab, tmp_path):
    logits, labels = made.multiclass(60_000, 10)
    losses = []
    for odd_one in (0, 1e5):
        logits[30_001, labels[30_001] - 1] = odd_one
        np.savez(tmp_path / "large.npz", logits=logits, labels=labels)
        tab.upload(tmp_path / "large.npz")
        tab.go("Export")
        table = pd.read_csv(tab.download("Metrics table (CSV)", tmp_path), index_col="method")
        expected = cc.compare(cc.read_predictions(tmp_path / "large.npz"), methods=["temperature"])
        losses.append(table.loc["temperature", "nll"])
        assert losses[-1] == approx(expected.table["nll"].iloc[0], rel=1e-12)
    assert losses[0] != losses[1]


def test_a_widget_that_moves_during_a_read_does_not_lose_the_file(tab, tmp_path):
    frame = pd.concat([made.binary_frame(sharpen=0.4)] * 100)
    frame.to_json(tmp_path / "slow.jsonl", orient="records", lines=True)
    tab.send(tmp_path / "slow.jsonl")
    for bins in (9, 10, 11):
        tab.page.wait_for_timeout(150)
        tab.field("Measuring bins").fill(str(bins))
        tab.field("Measuring bins").press("Enter")
    expect(tab.headline).to_contain_text("under-confident")
    tab.settle()
    assert tab.metric("ECE")[:1] == ece_text(held_out(tmp_path / "slow.jsonl"), bins=11)


def test_labels_and_test_files(tab, tmp_path):
    for name, seed in (("fit", 0), ("test", 1)):
        logits, labels = made.multiclass(1000 + seed, seed=seed)
        np.save(tmp_path / f"{name}.npy", logits)
        np.save(tmp_path / f"{name}-labels.npy", labels)
    tab.upload(tmp_path / "fit.npy")
    expect(tab.headline).to_contain_text("Add the true labels for fit.npy")
    tab.upload(tmp_path / "fit-labels.npy", "Labels file")
    tab.click("Labels, test and other files")
    expect(tab.page.get_by_text("Labels of fit.npy: fit-labels.npy")).to_be_visible()
    tab.upload(tmp_path / "test.npy", "Test file")
    tab.upload(tmp_path / "test-labels.npy", "Test labels file")
    expect(tab.main).to_contain_text("1,001 test rows")
    assert tab.metric("ECE")[:1] == ece_text(cc.Predictions.from_logits(logits, labels))


def test_users_see_their_own_data(tab, browser, url, tmp_path):
    other = driver.Tab(browser, url)
    frames = made.binary_frame(sharpen=3), made.binary_frame(sharpen=0.4)
    for each, frame in zip((tab, other), frames, strict=True):
        each.upload(saved(frame, tmp_path / "same-name.csv"))
    tab.type("Measuring bins", 10)
    expect(tab.headline).to_contain_text("over-confident")
    expect(other.headline).to_contain_text("under-confident")
    other.close()


def test_class_names_stay_text(tab, tmp_path):
    names = ["猫 *a*", "<b>b</b> $x$", "![](/fetched.png)", "007"]
    logits, labels = made.multiclass()
    frame = pd.DataFrame(softmax(logits, axis=1), columns=names)
    tab.upload(saved(frame.assign(label=np.array(names)[labels]), tmp_path / "names.csv"))
    expect(tab.main).to_contain_text('"<b>b</b> $x$"')
    tab.go("Breakdown")
    ticks = tab.main.locator(".ytick").all_text_contents()
    assert sorted(re.sub(r"\d{3} rows$", "", tick) for tick in ticks) == sorted(names)
    assert not [request for request in tab.requests if "fetched" in request]


def test_a_cold_server_serves_a_deep_link_on_loopback_only(browser):
    with driver.server() as (address, process):
        deep = driver.Tab(browser, f"{address}/thresholds")
        expect(deep.headline).to_contain_text("Use the threshold")
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        deep.close()


def test_a_wrong_second_file_costs_only_itself(tab, tmp_path):
    tab.upload(saved(made.binary_frame(), tmp_path / "good.csv"))
    before = tab.metric("ECE")
    tab.click("Labels, test and other files")
    tab.upload(saved(made.multiclass_frame(50, 3), tmp_path / "other.csv"), "Another model")
    expect(tab.main).to_contain_text("other.csv: ")
    tab.press("Remove other.csv")
    tab.upload(saved(made.binary_frame(50)[["label"]], tmp_path / "short.csv"), "Labels file")
    tab.press("Remove the labels file")
    assert tab.metric("ECE") == before


def test_the_policy_can_be_left_out_and_one_out_of_reach_changes_no_method(tab, tmp_path):
    tab.upload(path := saved(made.binary_frame(), tmp_path / "model.csv"))
    plain = cc.fit(cc.read_predictions(path)).to_json()
    tab.go("Thresholds")
    tab.type("Target (%)", 99.99)
    tab.go("Export")
    assert tab.download("Calibrator (JSON)", tmp_path).read_text() == plain
    tab.go("Thresholds")
    tab.type("Target (%)", 80)
    tab.go("Export")
    tab.click("With the policy of the Thresholds page")
    assert tab.download("Calibrator (JSON)", tmp_path).read_text() == plain
