"""Choosing files and saying how to read them, in a real browser."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from pytest import approx

import calib_core as cc

from .. import made
from . import driver
from .driver import saved
from .expected import ece_of_file, ece_text

EDITOR = "Check or change how the file was read"


def give_role(tab, column, role):
    tab.page.get_by_label(f"Role of column {column}").click()
    tab.page.get_by_label(f"Role of column {column}").fill(role)
    tab.page.get_by_role("option", name=role, exact=True).click()
    tab.settle()


def test_a_wrong_guess_is_corrected_without_uploading_again(tab, tmp_path):
    logits, labels = made.binary(2000)
    frame = pd.DataFrame({"label": labels, "score": (logits / 40).clip(-0.5, 0.5) + 0.5})
    tab.upload(path := saved(frame, tmp_path / "margins.csv"))
    tab.click(EDITOR)
    expect(tab.field("Scale")).to_have_value("probability")
    tab.choose("Scale", "logit")
    expect(tab.main).to_contain_text("Read logits")
    assert tab.metric("ECE")[0] == ece_of_file(path, scale="logit")


def test_roles_belong_to_one_file_and_a_second_score_replaces_the_first(tab, tmp_path):
    frame = made.binary_frame()[["label", "score"]]
    frame = frame.assign(size=np.arange(2000) % 7 + 0.5, margin=5 * frame["score"] - 2.5)
    tab.upload(path := saved(frame, tmp_path / "sized.csv"))
    tab.click(EDITOR)
    give_role(tab, 3, "Weight")
    assert tab.metric("ECE")[0] == ece_of_file(path, weight="size")
    give_role(tab, 2, "Score")
    give_role(tab, 4, "Score")
    expect(tab.page.get_by_label("Role of column 2")).to_have_value("Other")
    tab.upload(saved(frame, tmp_path / "again.csv"))
    assert tab.metric("ECE")[0] == ece_of_file(path)


def test_the_editor_stays_open_through_a_correction(tab, tmp_path):
    tab.upload(saved(made.binary_frame()[["label", "score"]], tmp_path / "model.csv"))
    tab.click(EDITOR)
    give_role(tab, 1, "Other")
    expect(tab.headline).to_contain_text("Add the true labels")
    give_role(tab, 1, "True label")
    expect(tab.headline).to_contain_text("over-confident")
    expect(tab.field("Scale")).to_be_visible()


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
    assert tab.metric("ECE")[0] == ece_of_file(tmp_path / "slow.jsonl", bins=11)


def test_a_file_that_is_still_being_sent_survives_the_arrival_of_the_one_before(tab, tmp_path):
    """The second file goes into the first one's uploader, which is replaced meanwhile."""
    first_uploader = tab.file_input("Upload predictions").element_handle()
    tab.upload(saved(made.binary_frame(sharpen=3), tmp_path / "first.csv"))
    first_uploader.set_input_files(saved(made.binary_frame(sharpen=0.4), tmp_path / "second.csv"))
    expect(tab.headline).to_contain_text("under-confident")


def test_files_chosen_in_quick_succession_all_arrive(tab, tmp_path):
    for number in range(10):
        path = saved(made.binary_frame(500, seed=number), tmp_path / f"{number}.csv")
        tab.file_input("Upload predictions").set_input_files(path)
        tab.field("Measuring bins").fill(str(5 + number))
        tab.field("Measuring bins").press("Enter")
        expect(tab.field("Data")).to_have_value(path.name)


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
    tab.click("Before and after")
    expect(tab.main).to_contain_text("1,001 test rows")
    assert tab.metric("ECE")[0] == ece_text(cc.Predictions.from_logits(logits, labels))


def test_a_wrong_second_file_costs_only_itself(tab, tmp_path):
    tab.upload(saved(made.binary_frame(), tmp_path / "good.csv"))
    before = tab.metric("ECE")
    tab.click("Labels, test and other files")
    tab.upload(saved(made.multiclass_frame(50, 3), tmp_path / "other.csv"), "Another model")
    expect(tab.main).to_contain_text("other.csv")
    tab.press("Remove other.csv")
    tab.upload(saved(made.binary_frame(50)[["label"]], tmp_path / "short.csv"), "Labels file")
    tab.press("Remove the labels file")
    assert tab.metric("ECE") == before


def test_users_see_their_own_data(tab, browser, url, tmp_path):
    other = driver.Tab(browser, url)
    frames = made.binary_frame(sharpen=3), made.binary_frame(sharpen=0.4)
    for each, frame in zip((tab, other), frames, strict=True):
        each.upload(saved(frame, tmp_path / "same-name.csv"))
    tab.type("Measuring bins", 10)
    expect(tab.headline).to_contain_text("over-confident")
    expect(other.headline).to_contain_text("under-confident")
    other.close()
