"""The round trip: summarise in the engine, fit on the summary, apply in the engine."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit, logit

import calib_core as cc
from calib_core.data import scales
from calib_core.deploy.exports import export, sample_query, summary_query
from calib_core.reading import read_predictions

from ..made import from_scores
from .cases import SCALES


def overconfident(rows):
    rng = np.random.default_rng(0)
    z = rng.normal(1, 6, rows)
    return expit(z).astype(np.float32), (rng.random(rows) < expit(z / 2.5 - 0.3)).astype(int)


def summarised(engine, table, **options):
    engine.load(pa.table(table))
    return engine.run(summary_query(dialect=engine.dialect, **options))


def as_predictions(summary, scale="probability"):
    score, outcome, count = (summary[name].tolist() for name in summary)
    return from_scores(score, scale, outcome, counts=count)


def assert_same_measures(summary, full):
    assert summary.rows == full.rows
    for measure in ("ece", "nll", "brier"):
        exact = getattr(cc.evaluate(full), measure)
        assert getattr(cc.evaluate(summary), measure) == pytest.approx(exact, abs=1e-4)


def assert_same_rows_selected(engine, data, scores, labels, method):
    calibrator = cc.fit(data, method)
    choice = cc.choose_threshold(calibrator.calibrate(data), precision=0.95, confidence=None)
    calibrator = calibrator.with_threshold(choice)
    query = export(calibrator, "sql", dialect=engine.dialect, columns="score")
    found = engine.run(
        f"SELECT count(*), sum(label), min(score) FROM ({query}) AS t WHERE decision"
    )
    rows, hits, lowest = found.iloc[0]
    assert (rows, hits) == (choice.true_positives + choice.false_positives, choice.true_positives)
    assert (rows, hits) == ((scores >= lowest).sum(), labels[scores >= lowest].sum())


@pytest.mark.parametrize("scale", SCALES)
def test_summary_has_the_measures_of_the_table(engine, scale):
    p, labels = overconfident(20_000)
    scores = logit(p.astype(float)) if scale == "logit" else scales.on_scale(p.astype(float), scale)
    summary = summarised(engine, {"s": scores, "y": labels}, score="s", label="y", scale=scale)
    assert list(summary) == ["score", "label", "count"]
    assert_same_measures(as_predictions(summary, scale), from_scores(scores, scale, labels))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["temperature", "isotonic", "spline"])
def test_threshold_from_the_summary_selects_the_same_rows(duckdb, method):
    scores, labels = overconfident(300_000)
    summary = summarised(duckdb, {"score": scores, "label": labels})
    assert len(summary) < 120_000
    assert_same_rows_selected(duckdb, as_predictions(summary), scores, labels, method)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["none", "platt", "isotonic"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_no_cut_reaches_into_the_next_bucket(duckdb, dtype, method):
    rng = np.random.default_rng(0)
    z = rng.uniform(4, 5, 200_000)  # a hundred rows to a bucket
    scores, labels = expit(z).astype(dtype), (rng.random(len(z)) < expit(4 * z - 18)).astype(int)
    data = as_predictions(summarised(duckdb, {"score": scores, "label": labels}))
    for recall in (0.2, 0.4, 0.6, 0.8, 0.95):
        calibrator = cc.fit(data, method)
        choice = cc.choose_threshold(calibrator.calibrate(data), recall=recall, confidence=None)
        selected = calibrator.with_threshold(choice).predict(scores)
        assert selected.sum() == choice.true_positives + choice.false_positives


def test_counted_decimals_keep_their_decisions_as_float32():
    scores = np.repeat(np.arange(1, 10_000) / 10_000, 2)
    labels = np.tile([0, 1], len(scores) // 2)
    counts = 1 + (20 * np.where(labels, scores, 1 - scores)).astype(int)
    data = cc.Predictions.from_probabilities(scores, labels, counts=counts)
    for recall in np.arange(1, 10) / 10:
        calibrator = cc.fit(data, "platt", recall=recall)
        assert (calibrator.predict(scores.astype("float32")) == calibrator.predict(scores)).all()


@pytest.mark.engines
def test_round_trip_of_ten_million_rows_on_spark(spark, tmp_path):
    scores, labels = overconfident(10_000_000)
    summary = summarised(spark, {"score": scores, "label": labels})
    assert len(summary) < 150_000
    summary.to_csv(tmp_path / "summary.csv", index=False)
    data = read_predictions(tmp_path / "summary.csv")
    assert_same_measures(data, cc.Predictions.from_probabilities(scores, labels))
    for method in ("platt", "isotonic"):
        assert_same_rows_selected(spark, data, scores, labels, method)


def test_ends_stay_apart_and_a_bucket_shows_its_lowest_score(engine):
    apart = [-3.0, 0, 5e-324, 1e-300, 1e-9, 2e-9, 0.5, 1 - 2e-9, 1 - 1e-9, 1 - 1e-16, 1, 1.00001, 7]
    table = {"score": [*apart, 0.500001, 0.500002], "label": [1] * len(apart) + [0, 1]}
    rows = summarised(engine, table).to_numpy().tolist()
    assert rows == sorted([[score, 1, 1] for score in [*apart, 0.500001]] + [[0.500001, 0, 1]])


@pytest.mark.parametrize("scale", SCALES)
def test_unusable_rows_are_counted_apart(engine, scale):
    table = {"score": [None, np.nan, -np.inf, np.inf, 0.0, 0.0], "label": [1, 1, 1, 1, 1, None]}
    rows = set(map(tuple, summarised(engine, table, scale=scale).to_numpy()))
    assert rows == {(None, 1, 2), (-np.inf, 1, 1), (np.inf, 1, 1), (0, 1, 1), (0, None, 1)}


def test_top_label_summary_counts_right_and_wrong(engine):
    table = {"it's": [0.9] * 3 + [0.4], "a b": list("xxyz"), "count": list("xyyx")}
    summary = summarised(engine, table, score="it's", label="a b", predicted="count")
    assert list(summary) == ["score", "correct", "count"]
    assert summary.to_numpy().tolist() == [[0.4, 0, 1], [0.9, 0, 1], [0.9, 1, 2]]


def test_top_label_summary_uploads_like_any_file(duckdb, tmp_path):
    p, right = overconfident(5_000)
    table = {"score": p, "label": 2 * right, "guess": np.full(len(p), 2)}
    summarised(duckdb, table, predicted="guess").to_csv(tmp_path / "summary.csv", index=False)
    data = read_predictions(tmp_path / "summary.csv")
    assert_same_measures(data, cc.Predictions.from_probabilities(p, right))


@pytest.mark.parametrize(
    "rescaled", [lambda p: 1e6 + 5 * p, lambda p: np.exp(12 * p), lambda p: (p * 4).round() - 2]
)
def test_summary_of_plain_scores_gives_the_fit_of_the_table(engine, rescaled, tmp_path):
    p, labels = overconfident(20_000)
    scores = rescaled(p.astype(float))
    summary = summarised(engine, {"score": scores, "label": labels}, scale="score")
    assert set(summary["score"].astype(float)) <= set(scores)
    summary.to_csv(tmp_path / "summary.csv", index=False)
    data = read_predictions(tmp_path / "summary.csv", scale="score")
    full = cc.Predictions.from_scores(scores, labels)
    losses = [cc.evaluate(cc.fit(rows, "platt").calibrate(full)).nll for rows in (data, full)]
    assert data.rows == full.rows
    assert losses[0] == pytest.approx(losses[1], rel=2e-3)


def test_summary_of_words_counts_each_word(engine):
    table = {"score": ["low", "high", "high ", "it's", None, ""], "label": [0, 1, 1, 1, 0, 0]}
    rows = set(map(tuple, summarised(engine, table, scale="score").to_numpy()))
    assert rows == {("low", 0, 1), ("high", 1, 2), ("it's", 1, 1), (None, 0, 2)}


def test_summary_by_segment_gives_the_fit_of_the_table(engine, tmp_path):
    p, labels = overconfident(20_000)
    country = np.where(
        np.arange(len(p)) % 3 * labels == 1, "it's", np.resize(["a", "it's"], len(p))
    )
    table = {"score": p, "label": labels, "the country": country, "size": np.arange(len(p)) % 5}
    by = ["the country", "size"]
    summary = summarised(engine, table, by=by)
    assert list(summary) == ["score", "label", "count", *by]
    summary.to_csv(tmp_path / "summary.csv", index=False)
    frame = pd.DataFrame(table)
    from_summary, from_table = (
        cc.fit(read_predictions(rows), "platt", by=by).predict_proba(frame)
        for rows in (tmp_path / "summary.csv", frame)
    )
    np.testing.assert_allclose(from_summary, from_table, rtol=0, atol=0.005)


def test_sample_is_spread_over_the_table(engine):
    engine.load(pa.table({"id": np.arange(20_000)}))
    ids = engine.run(sample_query(dialect=engine.dialect, rows=2_000))["id"].astype(int)
    assert len(set(ids)) == len(ids) == 2_000
    assert (abs(np.bincount(ids // 5_000, minlength=4) - 500) < 130).all()  # 6.7 standard errors
    assert len(engine.run(sample_query(dialect=engine.dialect))) == 20_000


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (summary_query, {"scale": "odds"}, "Unknown scale"),
        (summary_query, {"label": "score"}, "a column each"),
        (summary_query, {"score": ""}, "cannot be a name"),
        (summary_query, {"by": "Count"}, "cannot group by"),
        (summary_query, {"by": ["a", "a"]}, "cannot group by"),
        (sample_query, {"rows": 0}, "whole number"),
        (sample_query, {"dialect": "oracle"}, "Unknown dialect"),
    ],
)
def test_bad_options_are_refused(query, options, message):
    with pytest.raises(cc.CalibrationError, match=message):
        query(**options)
