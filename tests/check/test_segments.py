import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

import calib_core as cc
from calib_core.deploy import apply_table
from calib_core.reading import read_table
from calib_core.reading.formats import frames

from .. import made

COUNTRIES = np.array(["BR", "DE", "FR", "IN", "JP", "US"])


def countries(rows, seed, off=0.0, rarer=0.0):
    """In India, the scores are too high by `off`, and rightly lower by `rarer`."""
    random = np.random.default_rng(seed)
    country = COUNTRIES[random.integers(6, size=rows)]
    stated = np.where(country == "IN", random.normal(-rarer, 2 - rarer / 2, rows), 0)
    stated += np.where(country == "IN", 0, random.normal(0, 2, rows))
    labels = random.random(rows) < expit(stated - off * (country == "IN"))
    return pd.DataFrame({"label": labels.astype(int), "score": expit(stated), "country": country})


@pytest.fixture(scope="module")
def plain():
    return cc.fit(cc.read_predictions(countries(20_000, 0)), "platt", precision=0.8)


@pytest.fixture(scope="module")
def by_country():
    data = cc.read_predictions(countries(20_000, 0, off=1))
    return cc.fit(data, "platt", precision=0.8, by="country")


def test_a_broken_segment_is_named_with_its_own_figure(plain):
    frame = countries(30_000, 1, off=0.8)
    check = cc.check(plain, frame, by="country")
    india = frame[frame["country"] == "IN"]
    precision = india["label"][plain.predict(india["score"])].mean()
    assert check.summary.startswith(f'Broken where "country" is "IN": precision is {precision:.1%}')
    assert check.worst_segment == ("country", "IN")
    assert list(check.segments["status"] == "broken") == [True] + [False] * 5
    assert check.segments["precision"][0] == approx(precision)
    assert "by=['country']" in check.next_step


def test_a_calibrated_segment_under_the_overall_target_is_named_but_not_broken():
    calibrator = cc.fit(cc.read_predictions(countries(40_000, 0, rarer=2)), "platt", precision=0.8)
    check = cc.check(calibrator, countries(100_000, 1, rarer=2), by="country")
    assert check.status == "holds"
    assert check.summary.startswith('Holds overall, but not where "country" is "IN"')
    assert "each_segment='country'" in check.next_step


def test_the_segments_of_the_calibrator_are_judged_unasked(by_country):
    same = cc.check(by_country, countries(30_000, 1, off=1))
    assert (same.status, len(same.segments)) == ("holds", 6)
    mended = cc.check(by_country, countries(30_000, 1))
    assert (mended.status, mended.worst_segment) == ("broken", ("country", "IN"))


def test_a_target_for_each_segment_is_a_promise_in_each():
    data = cc.read_predictions(countries(30_000, 0, rarer=1))
    calibrator = cc.fit(data, "platt", precision=0.8, each_segment="country")
    frame = countries(30_000, 1, rarer=1)
    assert cc.check(calibrator, frame).status == "holds"
    findings = cc.check(calibrator, frame).findings.dropna(subset="segment")
    precisions = frame["label"][calibrator.predict(frame)].groupby(frame["country"]).mean()
    assert dict(zip(findings["segment"], findings["value"], strict=True)) == approx(
        dict(precisions)
    )

    check = cc.check(calibrator, countries(30_000, 1, rarer=1, off=1.5), fail_on="promise")
    assert (check.status, check.worst_segment) == ("broken", ("country", "IN"))


def test_values_that_first_appear_in_a_later_batch_get_their_own_line(plain, tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "BATCH_CELLS", 3000)
    frame = countries(12_000, 1, off=1).sort_values("country")
    frame.loc[frame.index[-50:], "country"] = None
    frame.to_parquet(tmp_path / "sorted.parquet")
    streamed = cc.check(plain, tmp_path / "sorted.parquet", by="country").segments
    pd.testing.assert_frame_equal(streamed, cc.check(plain, frame, by="country").segments)
    assert set(streamed["segment"]) == {*COUNTRIES, "(missing)"}


def test_unseen_values_get_the_overall_map_and_are_counted(by_country):
    frame = countries(3000, 1)
    frame.loc[:6, "country"] = "NZ"
    content, applied = apply_table(by_country, read_table(frame), to="parquet")
    results = read_table(content).columns
    assert results["calibrated"].numbers() == approx(by_country.predict_proba(frame))
    assert applied.notes == cc.check(by_country, frame).notes
    assert applied.notes[0].startswith('7 rows had a value of "country" that the fit did not see')


def test_a_missing_column_is_an_error(by_country, plain):
    frame = countries(300, 1).drop(columns="country")
    for call in (
        lambda: apply_table(by_country, read_table(frame)),
        lambda: cc.check(by_country, frame),
        lambda: cc.check(by_country, cc.read_predictions(frame)),
        lambda: cc.check(plain, frame, by="country"),
    ):
        with pytest.raises(cc.CalibrationError, match='column "country"'):
            call()


@pytest.mark.slow
def test_segments_rarely_raise_a_false_alarm():
    statuses = []
    for seed in range(60):
        data = cc.read_predictions(countries(4000, seed, off=1, rarer=1))
        calibrator = cc.fit(data, "platt", precision=0.8, by="country")
        frame = countries(30_000, 1000 + seed, off=1, rarer=1)
        frame["noise"] = np.random.default_rng(seed).integers(20, size=len(frame))
        statuses.append(cc.check(calibrator, frame, by="noise").status)
    print(pd.Series(statuses).value_counts().to_dict())
    assert statuses.count("broken") <= 3


def test_the_predicted_class_can_be_the_segment():
    def frame(seed):
        data = made.top_label_data(6000, seed=seed)
        predicted = data.model_output.predicted
        return pd.DataFrame({"label": data.labels, "predicted": predicted, "score": data.scores})

    calibrator = cc.fit(cc.read_predictions(frame(0)), "platt")
    segments = cc.check(calibrator, frame(1), by="predicted").segments
    sizes = frame(1)["predicted"].astype(str).value_counts()
    assert dict(zip(segments["segment"], segments["rows"], strict=True)) == dict(sizes)


def test_a_summary_by_segment_gives_the_answer_of_its_table(calib, by_country):
    predictions = countries(30_000, 1)
    summary = duckdb.sql(calib("query --by country", predictions[:1], 0)).df()
    found, expected = cc.check(by_country, summary), cc.check(by_country, predictions)
    assert (found.status, found.worst_segment) == ("broken", expected.worst_segment)
    assert found.segments["precision"][0] == approx(expected.segments["precision"][0], abs=2e-3)
