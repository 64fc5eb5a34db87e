"""On fresh rows from the source of the fit, a check rarely fails; on other rows it does."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.metrics import recall_score

import calib_core as cc

from .. import made
from .sources import CASES, FILES, fitted, labelled_where, tags


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "runs"), [(300, 40), (30_000, 20)])
@pytest.mark.parametrize("name", CASES)
def test_false_alarms(name, rows, runs):
    """Each run has its own fit. A shift counts as a failure too."""
    checks = [
        cc.check(fitted(name, seed), CASES[name][0](rows, 1000 + seed), fail_on_shift=True)
        for seed in range(runs)
    ]
    statuses = pd.Series([check.status for check in checks]).value_counts().to_dict()
    print(name, rows, statuses)
    assert statuses.get("broken", 0) <= 0.05 * runs
    assert rows == 300 or statuses["holds"] >= 0.7 * runs


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_false_alarms_on_files_that_are_no_plain_sample(name):
    """No setting is given. Each fit serves four files, from 500 rows to 20,000."""
    statuses = [
        cc.check(calibrator, FILES[name](rows, 1000 + seed), fail_on_shift=True).status
        for seed in range(20)
        for calibrator in [fitted("recall" if seed % 2 else "precision", seed)]
        for rows in (500, 2000, 6000, 20_000)
    ]
    print(name, pd.Series(statuses).value_counts().to_dict())
    assert statuses.count("broken") <= 0.05 * len(statuses)


@pytest.mark.parametrize("name", ["no policy", "precision", "band", "either answer", "costs"])
def test_scores_that_mean_something_else_are_broken(name):
    check = cc.check(fitted(name), made.binary_data(5000, shift=3, seed=1))
    assert (check.status, check.shifted) == ("broken", True)
    assert check.next_step == "Fit a new calibrator on recent labelled rows."


def test_one_rare_tag_cannot_hide():
    data, worse = tags(20_000, 1), tags(20_000, 1, shift=1.5)
    labels = np.column_stack([worse.labels[:, 0], data.labels[:, 1:]])
    check = cc.check(fitted("tags"), cc.Predictions.from_multilabel(data.probabilities, labels))
    assert set(check.findings.query("status == 'broken'")["of_class"]) == {"0"}
    assert check.status == "broken"


def test_the_rows_needed_do_settle_it():
    calibrator, source = fitted("precision"), CASES["precision"][0]
    unclear = [cc.check(calibrator, source(40, seed)) for seed in range(1, 31)]
    assert {check.status for check in unclear} == {"unclear"}
    again = [cc.check(calibrator, source(c.rows_needed, 99 + n)) for n, c in enumerate(unclear)]
    assert np.mean([check.status == "holds" for check in again]) >= 0.7


@pytest.mark.slow
def test_a_stable_population_holds_for_years(real_data):
    frame = pd.read_parquet(real_data / "employment_ma.parquet")
    years = dict(list(frame.groupby("year")))
    first = cc.read_predictions(years.pop(2015), label="employed")
    for calibrator in (cc.fit(first, "isotonic"), cc.fit(first, precision=0.8)):
        assert [cc.check(calibrator, rows).status for rows in years.values()] == ["holds"] * 3


def test_imdb_with_few_positives(real_data):
    scores = np.load(real_data / "imdb_test_set_pyx.npy")[:, 1].clip(0, 1)
    labels = np.load(real_data / "imdb_test_set_original_labels.npy")
    fit, new = np.split(np.random.default_rng(0).permutation(len(labels)), 2)
    negatives = new[labels[new] == 0]
    new = np.append(negatives, new[labels[new] == 1][: len(negatives) // 9])
    calibrator = cc.fit(cc.Predictions.from_probabilities(scores[fit], labels[fit]), precision=0.9)

    labelled = cc.check(calibrator, cc.Predictions.from_probabilities(scores[new], labels[new]))
    assert labelled.status == "broken"
    assert "base_rate=0.1" in labelled.next_step
    blind = cc.check(calibrator, cc.Predictions.from_probabilities(scores[new]))
    assert (blind.status, blind.shifted) == ("unclear", True)
    assert blind.estimated_base_rate == approx(0.1, abs=0.02)
    assert blind.adjusted_precision == approx(labelled.precision, abs=0.05)
    assert blind.estimated_precision > labelled.precision + 0.2
    print(blind.estimated_base_rate, blind.adjusted_precision, labelled.precision)


@pytest.mark.slow
@pytest.mark.parametrize("chances", [(0.3, 0.9), (0.9, 0.3)])
def test_a_weak_model_is_not_blamed_for_labels_that_follow_the_outcome(chances):
    """Its scores hardly differ between the outcomes, so they hardly show the uneven labels."""

    def frame(rows, seed):
        random = np.random.default_rng(seed)
        true = expit(random.normal(-1, 0.5, rows))
        labels = (random.random(rows) < true).astype(int)
        return pd.DataFrame({"label": labels, "score": true}), random.random(rows)

    calibrator = cc.fit(cc.read_predictions(frame(20_000, 0)[0]), "platt", recall=0.8)
    statuses = []
    for seed, rows in enumerate([500, 1000, 2000, 4000] * 20, 1):
        new, chance = frame(rows, seed)
        has_label = chance < np.take(chances, new["label"])
        statuses.append(cc.check(calibrator, labelled_where(new, has_label)).status)
    print(chances, pd.Series(statuses).value_counts().to_dict())
    assert statuses.count("broken") <= 0.05 * len(statuses)


@pytest.mark.slow
def test_positives_may_hide_among_heavy_rows():
    """Recall has fallen from 85% to under 80%, but the missed positives are seldom drawn."""

    def frame(seed, hidden=0.0):
        random = np.random.default_rng(seed)
        true = expit(random.normal(-7, 2.5, 50_000))
        labels = random.random(len(true)) < np.maximum(true, hidden)
        return pd.DataFrame({"label": labels.astype(int), "score": true})

    calibrator = cc.fit(cc.read_predictions(frame(0)), "platt", recall=0.85)
    statuses = []
    for seed in range(1, 61):
        new = frame(seed, hidden=0.004)
        assert recall_score(new["label"], calibrator.predict(new)) < 0.8
        chance = np.where(calibrator.predict(new), 0.2, 0.004)
        is_drawn = np.random.default_rng(-seed % 1000).random(len(new)) < chance
        sample = new.assign(sample_weight=1 / chance)[is_drawn]
        statuses.append(cc.check(calibrator, sample, fail_on="promise").status)
    print(pd.Series(statuses).value_counts().to_dict())
    assert statuses.count("holds") <= 0.05 * len(statuses)
