import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import precision_score, recall_score

import calib_core as cc
from calib_core.deploy.batch import apply

from .. import made
from .sources import CASES, fitted

RELEASED = Path(__file__).parents[1] / "calibrator/saved/version-1"


def test_the_figures_are_those_of_the_decisions(calibrator):
    frame = made.binary_frame(5000, seed=1)
    weights = np.random.default_rng(0).uniform(0.2, 3, 5000)
    check = cc.check(calibrator, frame.assign(w=weights), weight="w")
    both = frame["label"], calibrator.predict(frame["score"])
    assert check.precision == approx(precision_score(*both, sample_weight=weights))
    assert check.recall == approx(recall_score(*both, sample_weight=weights))
    assert check.selected == approx(np.average(both[1], weights=weights))


def test_the_estimated_precision_is_the_mean_probability_selected(calibrator):
    scores = made.binary_frame(5000, seed=1)[["score"]]
    check, q = cc.check(calibrator, scores), calibrator.predict_proba(scores["score"])
    assert check.estimated_precision == approx(q[calibrator.predict(scores["score"])].mean())
    assert (check.status, check.shifted, check.precision) == ("unclear", False, None)


@pytest.mark.parametrize(
    ("shift", "columns", "flags", "status", "words"),
    [
        (0, ["score", "label"], "", 0, "Holds on 5,000 labelled rows"),
        (3, ["score", "label"], "", 1, "Broken: precision is"),
        (3, ["score"], "", 0, "The scores have shifted"),
        (3, ["score"], "--fail-on-shift", 1, "Broken: the scores have shifted"),
        (0, ["score"], "--fail-on-shift", 0, "no shift"),
        (3, ["score"], "--fail-on shift", 1, "Broken: the scores have shifted up"),
        (-3, ["score", "label"], "", 1, "Broken: calibration is off"),
        (-3, ["score", "label"], "--fail-on promise", 0, "not set to fail this check"),
        (-3, ["score", "label"], "--fail-on promise,shift", 1, "the scores have shifted down"),
        (3, ["score", "label"], "--fail-on calibration", 1, "Broken: calibration is off"),
        (0, ["score", "label"], "--fail-on shift", 0, "Holds on"),
        (0, ["score"], "--fail-on drift", 2, 'Choose from "promise", "calibration", "shift"'),
        (0, ["score"], "--tolerance -1", 2, "A tolerance is"),
        (0, ["label"], "", 2, '"score"'),
    ],
)
def test_only_broken_exits_with_1(calib, shift, columns, flags, status, words):
    frame = made.binary_frame(5000, shift=shift, seed=1)[columns]
    assert words in calib(f"check c.json new.csv {flags}", frame, status)


def test_apply_says_what_check_does(calib, calibrator):
    frame = made.binary_frame(5000, shift=3, seed=1)
    expected = cc.check(calibrator, frame)
    printed = json.loads(calib("check c.json new.csv --json", frame, 1))
    assert (printed["status"], printed["summary"]) == ("broken", expected.summary)
    assert printed["estimated_base_rate"] == approx(expected.estimated_base_rate)
    assert expected.summary in calib("apply c.json new.csv -o out.csv", frame, 0)
    assert "Broken" not in calib("apply c.json new.csv -o out.csv --no-check", frame, 0)


def test_the_tolerance_decides_how_far_off_calibration_may_be():
    calibrator = cc.fit(made.binary_data(50_000), "platt")
    off = made.binary_data(50_000, shift=0.3, seed=1)  # the odds are off by 16%
    assert cc.check(calibrator, off).status == "holds"
    assert cc.check(calibrator, off, tolerance=0.02).status == "broken"


def test_a_file_of_many_batches_gives_the_answer_of_its_rows(calibrator, tmp_path):
    frame = made.binary_frame(300_000, seed=1).sort_values("label")
    frame.to_parquet(tmp_path / "long.parquet", row_group_size=50_000)
    streamed = cc.check(calibrator, tmp_path / "long.parquet")
    whole = cc.check(calibrator, cc.read_predictions(frame))
    assert streamed.summary == whole.summary
    assert (streamed.rows, streamed.precision) == (300_000, approx(whole.precision))


def test_the_summary_of_a_query_gives_the_answer_of_its_table(calib, calibrator):
    predictions = made.binary_frame(100_000, shift=1, seed=1)
    summary = duckdb.sql(calib("query", predictions[:1], 0)).df()
    found, expected = cc.check(calibrator, summary), cc.check(calibrator, predictions)
    assert (found.status, found.rows) == (expected.status, 100_000)
    assert found.precision == approx(expected.precision, abs=1e-3)


def test_the_rows_of_the_fit_are_recognised():
    data = made.binary_data()
    check = cc.check(cc.fit(data, "isotonic"), data)
    assert (check.status, check.seen) == ("unclear", True)
    assert "flatters" in check.summary


def test_a_released_file_gets_the_labelled_check():
    released = cc.load(RELEASED / "platt.json")
    scores, labels = made.binary_frame(5000, shift=8, seed=1)[["score", "label"]].T.to_numpy()
    data = made.from_scores(scores, released.scale, labels.astype(int), released.classes)
    check = cc.check(released, data)
    assert (check.status, check.shifted) == ("broken", None)
    with pytest.raises(cc.CalibrationError, match="no usable summary"):
        cc.check(released, data, fail_on_shift=True)


def test_the_summary_of_the_scores_does_not_grow_with_the_rows():
    small, large = (cc.fit(made.binary_data(rows), "platt") for rows in (1000, 200_000))
    assert len(small.fitted["reference"]["shares"]) == len(large.fitted["reference"]["shares"])


@pytest.mark.parametrize("name", CASES)
def test_every_policy_is_checked_after_saving_and_shows_itself(name, tmp_path):
    calibrator, new = fitted(name), CASES[name][0](2000, 1)
    calibrator.save(tmp_path / "c.json")
    check = cc.check(cc.load(tmp_path / "c.json"), new)
    assert check.findings.equals(cc.check(calibrator, new).findings)
    assert check.plot().data
    assert "Calibration</td>" in check._repr_html_()


def test_a_top_label_summary_has_no_classes_to_shift_or_cut(calib):
    def frame(seed):
        data = made.top_label_data(20_000, seed=seed)
        return pd.DataFrame(
            {"label": data.labels, "p": data.model_output.predicted, "score": data.scores}
        )

    data, predictions = cc.read_predictions(frame(0), predicted="p"), frame(1)
    summary = duckdb.sql(calib("query --predicted p", predictions[:1], 0)).df()
    assert cc.check(cc.fit(data, precision=0.8), summary, fail_on_shift=True).status == "holds"
    with pytest.raises(cc.CalibrationError, match="threshold per class"):
        cc.check(cc.fit(data, precision=0.8, each_class=True), summary)


def test_a_named_model_is_the_one_that_is_applied_and_checked(calib, calibrator):
    frame = made.binary_frame(5000, seed=1)
    frame["rival"] = made.binary_frame(5000, shift=3, seed=1)["score"]
    assert "Broken" in calib("check c.json new.csv --model rival", frame, 1)
    assert "no model" in calib("check c.json new.csv --model absent", frame, 2)
    assert "No score column" in calib("apply c.json new.csv --model absent -o o.csv", frame, 2)
    calib("apply c.json new.csv --model rival -o o.csv", frame, 0)
    expected = calibrator.predict_proba(frame["rival"])
    assert pd.read_csv("o.csv")["calibrated"].to_numpy() == approx(expected)


def test_labels_for_only_some_tags_are_not_taken_for_none():
    data = CASES["tags"][0](2000, 0)
    parts = {"y_t": data.labels.astype(int), "p_t": data.probabilities}
    frame = pd.concat([pd.DataFrame(part).add_prefix(name) for name, part in parts.items()], axis=1)
    calibrator = cc.fit(cc.read_predictions(frame), "platt")
    with pytest.raises(cc.CalibrationError, match="every one of the tags"):
        cc.check(calibrator, frame.drop(columns="y_t3"))


def test_labels_that_drift_under_the_same_scores_need_a_refit(calibrator):
    frame = made.binary_frame(20_000, shift=3, seed=1)
    frame["score"] = made.binary_frame(20_000, seed=1)["score"]
    frame["label"] &= np.arange(20_000) % 3 > 0
    assert cc.check(calibrator, frame).next_step.startswith("Fit a new calibrator")


def test_a_check_that_could_never_fail_is_refused():
    with pytest.raises(cc.CalibrationError, match="promises no rate"):
        cc.check(fitted("no policy"), made.binary_data(), fail_on="promise")


def test_apply_reads_the_file_once_and_a_bad_label_stops_only_the_check(calib, monkeypatch):
    reads = []
    read_batches = apply.read_batches
    monkeypatch.setattr(
        apply, "read_batches", lambda *a, **k: reads.append(a) or read_batches(*a, **k)
    )
    frame = made.binary_frame(5000, seed=1)
    assert "Holds" in calib("apply c.json new.csv -o out.csv", frame, 0)
    assert len(reads) == 1

    frame["label"] = frame["label"].astype(object).mask(frame.index == 4000, "cat")
    assert "was not checked" in calib("apply c.json new.csv -o out.csv", frame, 0)
    assert pd.read_csv("out.csv")["calibrated"].count() == 5000


def test_labels_in_a_file_of_their_own(calib):
    frame = made.binary_frame(5000, shift=3, seed=1).rename_axis("id").reset_index()
    frame[["id", "label"]][::-1].to_csv("labels.csv", index=False)
    scores = frame[["id", "score"]]
    assert "Broken" in calib("check c.json new.csv --labels-file labels.csv", scores, 1)
    assert "Broken" in calib("apply c.json new.csv --labels-file labels.csv -o o.csv", scores, 0)


def test_stacked_models_are_not_pooled(calib):
    good, bad = (made.binary_frame(3000, shift=shift, seed=1) for shift in (0, 3))
    stacked = pd.concat([good.assign(model="good"), bad.assign(model="bad")])
    stacked = stacked.rename_axis("id").reset_index()
    assert "--model" in calib("check c.json new.csv", stacked, 2)
    assert "3,000 labelled rows" in calib("check c.json new.csv --model good", stacked, 0)
    assert "Broken" in calib("check c.json new.csv --model bad", stacked, 1)
