"""Rows that are no plain random sample: weights, repeating ids, and uneven or missing labels."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit
from scipy.stats import binomtest

import calib_core as cc
from calib_core.reading.formats import delimited, frames

from .. import made
from .sources import CASES, FILES, fitted, labelled_where


def test_a_column_of_sampling_weights_is_used(calibrator):
    frame = FILES["negatives weigh 20"](100_000, 1)
    check = cc.check(calibrator, frame)
    selected = frame[calibrator.predict(frame["score"])]
    assert check.precision == approx(
        np.average(selected["label"], weights=selected["sample_weight"])
    )
    assert check.status == "holds"
    assert 'weighted by "sample_weight"' in check.details[-1]
    assert cc.check(calibrator, frame, weight="").status == "broken"


def test_a_column_that_may_be_weights_is_asked_about(calibrator):
    frame = FILES["negatives weigh 20"](100_000, 1).rename(columns={"sample_weight": "pop_weight"})
    with pytest.raises(cc.CalibrationError) as raised:
        cc.check(calibrator, frame)
    offer = raised.value.note.settings[0]
    assert cc.check(calibrator, frame, **{offer.name: offer.value}).status == "holds"


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_the_scale_of_the_weights_does_not_matter(calibrator, scale):
    frame = FILES["negatives weigh 20"](20_000, 1)
    scaled = cc.check(calibrator, frame.assign(sample_weight=scale * frame["sample_weight"]))
    pd.testing.assert_frame_equal(scaled.findings, cc.check(calibrator, frame).findings)


def test_a_repeating_id_is_the_group(calibrator):
    frame = FILES["repeated ids"](2000, 1)
    found, named = cc.check(calibrator, frame), cc.check(calibrator, frame, group="patient_id")
    independent = cc.check(calibrator, frame, group="")
    assert found.findings.equals(named.findings)
    grouped, alone = (np.ptp(c.findings.loc[0, ["low", "high"]]) for c in (found, independent))
    assert grouped > 1.5 * alone


@pytest.mark.parametrize(("ids", "problem"), [(None, "is empty"), (7, "only one id")])
def test_a_group_column_without_two_ids_is_refused(calibrator, ids, problem):
    with pytest.raises(cc.CalibrationError, match=problem):
        cc.check(calibrator, made.binary_frame().assign(patient=ids), group="patient")


def test_a_long_sorted_file_gives_the_answer_of_its_rows(calibrator, tmp_path, monkeypatch):
    """Its first batch has one weight, one date and no label."""
    monkeypatch.setattr(frames, "BATCH_CELLS", 5000)
    frame = FILES["repeated ids"](12_000, 1)
    frame["sample_weight"] = np.repeat([1.0, 3.0], 6000)
    frame["date"] = np.repeat(["2026-01-05", "2026-02-05", "2026-03-05"], 4000)
    frame = labelled_where(frame, frame.index >= 1500)
    frame.to_parquet(tmp_path / "long.parquet")
    streamed, whole = cc.check(calibrator, tmp_path / "long.parquet"), cc.check(calibrator, frame)
    assert streamed.details[-1] == whole.details[-1]
    assert len(streamed.periods) == 3
    pd.testing.assert_frame_equal(streamed.findings, whole.findings)


def sorted_by_visit(as_id=int):
    """Each of 3,000 patients has one row at each of four visits."""
    visit = made.binary_frame(3000, seed=1).assign(patient_id=[as_id(n) for n in range(3000)])
    return pd.concat([visit] * 4, ignore_index=True)


@pytest.mark.parametrize("as_id", [int, "P-{:05}".format])
def test_an_id_that_repeats_only_in_later_batches_is_the_group(
    calibrator, tmp_path, monkeypatch, as_id
):
    monkeypatch.setattr(frames, "BATCH_CELLS", 5000)
    frame, path = sorted_by_visit(as_id), tmp_path / "long.parquet"
    frame.to_parquet(path)
    streamed = cc.check(calibrator, path)
    assert 'grouped by "patient_id"' in streamed.details[-1]
    pd.testing.assert_frame_equal(streamed.findings, cc.check(calibrator, frame).findings)
    assert "grouped" not in cc.check(calibrator, path, group="").details[-1]


def test_ids_that_never_repeat_are_no_group_whatever_their_blanks(
    calibrator, tmp_path, monkeypatch
):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 40_000)
    frame = made.binary_frame(12_000, seed=1)
    frame["order_id"] = frame.index.astype(str).where(frame.index % 3 > 0)
    frame.to_csv(tmp_path / "long.csv", index=False)
    assert "grouped" not in cc.check(calibrator, tmp_path / "long.csv").details[-1]


def test_apply_gives_no_verdict_once_an_id_turns_out_to_repeat(calib, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 40_000)
    printed = calib("apply c.json new.csv -o out.csv", sorted_by_visit(), 0)
    assert "was not checked" in printed
    assert "--group patient_id" in printed
    assert len(pd.read_csv("out.csv")) == 12_000
    named = calib("apply c.json new.csv -o out.csv --group patient_id", sorted_by_visit(), 0)
    assert "was not checked" not in named


def test_rows_labelled_at_random_are_judged_and_all_count_for_the_scores(calibrator):
    frame = made.binary_frame(6000, seed=1)
    check = cc.check(calibrator, labelled_where(frame, frame.index < 2000))
    assert (check.status, check.rows, check.labelled_rows) == ("holds", 6000, 2000)
    assert check.precision == approx(cc.check(calibrator, frame[:2000]).precision)
    assert check.selected == approx(cc.check(calibrator, frame).selected)
    assert not check.notes


def test_a_fault_is_found_on_a_random_part(calibrator):
    frame = made.binary_frame(50_000, shift=3, seed=1)
    assert cc.check(calibrator, labelled_where(frame, frame.index < 1000)).status == "broken"


def test_reviewed_rows_settle_precision_and_nothing_else(calibrator):
    frame = made.binary_frame(6000, seed=1)
    flagged = calibrator.predict(frame["score"])
    reviewed = labelled_where(frame, flagged)
    check = cc.check(calibrator, reviewed)
    assert check.precision == approx(frame["label"][flagged].mean())
    assert (check.status, check.recall, check.base_rate) == ("unclear", None, None)
    assert list(check.findings["status"]) == ["holds", "unclear"]
    assert cc.check(calibrator, reviewed, fail_on="promise").status == "holds"

    worse = made.binary_frame(6000, shift=3, seed=1)
    reviewed = labelled_where(worse, calibrator.predict(worse["score"]))
    assert cc.check(calibrator, reviewed).summary.startswith("Broken: precision is")


@pytest.mark.parametrize("as_given", [lambda frame: frame, cc.read_predictions])
@pytest.mark.parametrize("fail_on", [None, "promise"])
def test_a_fault_between_the_cut_and_the_labels_is_not_passed(calibrator, as_given, fail_on):
    frame = made.binary_frame(20_000, seed=1)
    frame.loc[frame["score"].between(calibrator.raw_threshold, 0.99), "label"] = 0
    reviewed = as_given(labelled_where(frame, frame["score"] > 0.99))
    check = cc.check(calibrator, reviewed, fail_on=fail_on)
    assert (check.status, check.precision) == ("unclear", None)


@pytest.mark.parametrize("as_given", [lambda frame: frame, cc.read_predictions])
@pytest.mark.parametrize("name", ["positives are labelled sooner", "negatives are labelled sooner"])
def test_labels_that_arrive_sooner_for_one_outcome_leave_it_unclear(calibrator, name, as_given):
    check = cc.check(calibrator, as_given(FILES[name](20_000, 1)))
    assert (check.status, check.precision, check.shifted) == ("unclear", None, False)
    assert "sooner for one outcome" in check.summary


@pytest.mark.parametrize("unlabelled_have_weights", [False, True])
def test_given_weights_make_up_for_uneven_labels(calibrator, unlabelled_have_weights):
    frame = FILES["denser at the top, with weights"](100_000, 1)
    if not unlabelled_have_weights:
        frame["sample_weight"] = frame["sample_weight"].where(frame["label"].notna())
    check, truth = (
        cc.check(calibrator, frame),
        cc.check(calibrator, made.binary_frame(100_000, seed=1)),
    )
    assert (check.status, check.shifted) == ("holds", False)
    assert check.selected == approx(truth.selected)
    assert (check.precision, check.recall) == approx((truth.precision, truth.recall), abs=0.03)
    assert check.estimated_precision == approx(truth.estimated_precision, abs=0.003)


def test_a_rise_in_missing_scores_is_a_finding_and_a_shift(calibrator):
    def with_missing(share, seed):
        frame = made.binary_frame(8000, seed=seed)
        return frame.assign(score=frame["score"].mask(frame.index < share * 8000))

    check = cc.check(calibrator, with_missing(0.6, 1))
    assert (check.status, check.shifted, check.missing) == ("unclear", True, 0.6)
    assert "60.0% of the scores are missing" in check.summary
    assert cc.check(calibrator, with_missing(0.6, 1), fail_on_shift=True).status == "broken"

    used_to_it = cc.fit(cc.read_predictions(with_missing(0.3, 0)), "platt")
    assert cc.check(used_to_it, with_missing(0.3, 1), fail_on_shift=True).status == "holds"


@pytest.mark.parametrize("columns", [["score", "label"], ["score"]])
def test_a_rare_base_rate_that_doubles_is_a_shift(columns):
    def rows(size, rate, seed):
        random = np.random.default_rng(seed)
        labels = random.random(size) < rate
        evidence = 1.5 * random.normal(1.5 * labels - 0.75)
        return pd.DataFrame({"score": expit(evidence + logit(0.014)), "label": labels.astype(int)})

    calibrator = cc.fit(cc.read_predictions(rows(100_000, 0.014, 0)), "platt")
    assert cc.check(calibrator, rows(100_000, 0.03, 1)[columns]).shifted
    assert not cc.check(calibrator, rows(100_000, 0.014, 1)[columns]).shifted


def test_rows_sampled_by_class_are_checked_at_their_base_rate(calibrator):
    frame = made.binary_frame(40_000, seed=1)
    is_kept = (frame["label"] == 0) | (frame.index % 10 == 0)
    assert cc.check(calibrator, frame[is_kept]).status == "broken"
    for sample in (frame[is_kept], labelled_where(frame, is_kept)):
        check = cc.check(calibrator, sample, base_rate=0.5)
        assert (check.status, check.shifted) == ("holds", False)


def test_after_a_fit_at_another_base_rate_the_mix_is_never_guessed():
    sample, fresh = (made.binary_frame(60_000, seed=seed) for seed in (0, 1))
    calibrator = cc.fit(cc.read_predictions(sample).at_base_rate(0.02), "platt", precision=0.2)
    asked = cc.check(calibrator, fresh)
    assert (asked.status, "base_rate=0.02" in asked.next_step) == ("unclear", True)
    assert cc.check(calibrator, fresh, base_rate=0.02).status == "holds"
    assert cc.check(calibrator, fresh, base_rate=0.5).status == "broken"

    is_kept = np.random.default_rng(0).random(len(fresh)) < 0.02 / 0.98
    real = fresh[(fresh["label"] == 0) | is_kept]
    reviewed = labelled_where(real, calibrator.predict(real["score"]))
    assert cc.check(calibrator, reviewed).precision == approx(reviewed["label"].mean())


def test_one_row_that_outweighs_all_others_confirms_nothing(calibrator):
    frame = made.binary_frame(500, seed=1).assign(sample_weight=[1e308] + [1.5] * 499)
    with pytest.raises(cc.CalibrationError, match="count for nothing"):
        cc.check(calibrator, frame)
    frame.loc[0, "sample_weight"] = 1e8
    assert cc.check(calibrator, frame, fail_on_shift=True).status == "unclear"


def test_a_tag_has_the_interval_of_its_own_rows():
    calibrator, data = fitted("tags"), CASES["tags"][0](300, 1)
    found = cc.check(calibrator, data).findings.query("metric == 'precision'").iloc[1]
    hits = round(found["value"] * found["rows"])
    assert (found["low"], found["high"]) == approx(binomtest(hits, found["rows"]).proportion_ci())


@pytest.mark.parametrize(
    "name", ["precision", "recall", "specificity", "F2", "either answer", "band"]
)
@pytest.mark.parametrize("where", ["score > 0.6", "score > 0.999", "score < 0.3", "score < 0.9"])
def test_a_range_without_labels_never_gives_a_wrong_figure(name, where):
    """A figure is that of all rows, or a bound on the right side of it, or is not given."""
    calibrator, frame = fitted(name), made.binary_frame(8000, seed=1)
    truth = cc.check(calibrator, frame).findings.set_index("metric")["value"]
    check = cc.check(calibrator, labelled_where(frame, frame.eval(where)))
    assert check.status == "unclear"
    assert "sooner for one outcome" not in check.summary
    for found in check.findings.dropna(subset="value").itertuples():
        if np.isnan(found.low):
            assert (found.status, found.value <= truth[found.metric]) == ("holds", True)
        else:
            assert found.value == approx(truth[found.metric])


def test_a_promise_that_no_missing_label_could_save_is_broken(calibrator):
    frame = made.binary_frame(8000, shift=4, seed=1)
    has_label = (frame["score"] > 0.99) | ((frame["score"] > 0.5) & (frame.index % 5 > 0))
    check = cc.check(calibrator, labelled_where(frame, has_label))
    best = frame["label"].where(has_label, 1)[calibrator.predict(frame["score"])].mean()
    assert check.summary.startswith(f"Broken: precision is at most {best:.1%}")
    assert check.precision is None


def test_a_weighted_sample_of_the_flagged_rows_settles_precision(calibrator):
    frame = made.binary_frame(60_000, seed=1)
    is_drawn = calibrator.predict(frame["score"]) & (frame.index % 4 == 0)
    sample = labelled_where(frame, is_drawn).assign(sample_weight=np.where(is_drawn, 4, np.nan))
    check = cc.check(calibrator, sample, fail_on="promise")
    assert (check.status, check.precision) == ("holds", approx(frame["label"][is_drawn].mean()))
