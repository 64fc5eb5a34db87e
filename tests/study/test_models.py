import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx
from scipy.special import expit
from scipy.stats import sem

import calib_core as cc
from calib_core.cli import main

METHODS = ["none", "temperature", "platt"]


def two_models(seed, rows=1500, noise=(1, 1), size=1, weighted=False):
    """Each sees the true log-odds through its own noise, which is shared within a group."""
    random, groups = np.random.default_rng(seed), np.arange(rows) // size
    true = random.normal(0, 2, rows)[groups]
    labels = random.random(rows)[groups] < expit(true)
    sampling = {"groups": groups} if size > 1 else {}
    sampling |= {"weights": random.lognormal(0, 1, rows)} if weighted else {}
    return {
        name: cc.Predictions.from_logits(
            true + random.normal(0, spread, rows)[groups], labels, **sampling
        )
        for name, spread in zip(("old", "new"), noise, strict=True)
    }


@pytest.mark.slow
@pytest.mark.parametrize("sampling", [{}, {"rows": 300}, {"size": 10}, {"weighted": True}])
def test_equally_good_models_are_tied(sampling):
    runs = [cc.compare_models(two_models(s, **sampling), methods=METHODS) for s in range(100)]
    tied = np.mean([run.reason.startswith("No clear winner") for run in runs])
    print(f"{sampling}: {tied:.0%} tied")
    assert tied >= 0.9


def test_a_model_that_ranks_better_wins_although_its_raw_loss_is_worse():
    models = two_models(0, 6000, noise=(1.5, 0.3))
    models["new"] = cc.Predictions.from_logits(5 * models["new"].scores, models["new"].labels == 1)
    ranked = cc.compare_models(models, precision=0.85)
    table = ranked.table
    assert (ranked.recommended, table["raw_nll"].idxmin()) == ("new", "old")
    assert ranked.has_winner
    alone = {name: cc.compare(data) for name, data in models.items()}
    losses = {}
    for name, each in alone.items():
        q = each.calibrators[each.recommended].predict_proba(each.test.scores)
        losses[name] = -np.log(np.where(each.test.labels, q, 1 - q))
    paired = losses["old"] - losses["new"]
    assert list(table.loc["old", ["difference", "standard_error"]]) == approx(
        [paired.mean(), sem(paired)]
    )
    rule = cc.fit(models["new"], precision=0.85, chosen_from=2).threshold
    assert table.loc["new", "recall"] == rule.recall
    assert ranked.plot().data


def test_the_command_agrees_and_evaluate_points_to_it(tmp_path):
    models, path = two_models(0, noise=(2, 0.5)), tmp_path / "both.csv"
    columns = {name: data.probabilities for name, data in models.items()}
    pd.DataFrame({"label": models["old"].labels, **columns}).to_csv(path, index=False)
    printed = json.loads(CliRunner().invoke(main, ["models", str(path), "--json"]).stdout)
    expected = cc.compare_models(cc.read_models(path))
    assert printed["recommended"] == expected.recommended == "new"
    assert [row["nll"] for row in printed["table"]] == list(expected.table["nll"])
    refused = CliRunner().invoke(main, ["evaluate", str(path)])
    assert (refused.exit_code, "calib models" in refused.stderr) == (2, True)
