"""For one file and one set of settings, the app, the command and Python agree."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import calib_core as cc
from calib_core.cli import main

from .. import made
from ..check.sources import tags


def tag_frame():
    data = tags(1500, 0)
    parts = {"y_t": data.labels.astype(int), "p_t": data.probabilities}
    return pd.concat([pd.DataFrame(part).add_prefix(name) for name, part in parts.items()], axis=1)


SMALL, BINARY = made.binary_frame(217), made.binary_frame(3000, shift=1)
WEIGHTED = BINARY.assign(sample_weight=np.where(BINARY["label"], 1, 3))
DATED = BINARY.assign(year=2018 + np.arange(3000) // 500)
TARGET = {"Target (%)": 80}
# The rows, the reading settings, the goal, and the same goal in the app: a button, and values.
CASES = {
    "217 rows": (SMALL, {}, {}, None, {}),
    "217 rows and a target": (SMALL, {}, {"precision": 0.8}, "Precision or recall", TARGET),
    "weights": (WEIGHTED, {"weight": "sample_weight"}, {"budget": 0.05}, "Budget", {}),
    "time": (DATED, {"time": "year"}, {"precision": 0.8, "npv": 0.8}, "Review band",
             {"Precision of the flagged (%)": 80, "NPV of the cleared (%)": 80}),
    "small multiclass": (made.multiclass_frame(480, 3), {}, {"precision": 0.7},
                         "Precision or recall", {"Target (%)": 70}),
    "each class": (made.multiclass_frame(3000, 4), {}, {"precision": 0.8, "each_class": True},
                   "Precision per class", TARGET),
    "tags": (tag_frame(), {}, {"precision": 0.8}, "Precision or recall", TARGET),
}  # fmt: skip


def calib(*words, **options):
    for name, value in options.items():
        words += (f"--{name.replace('_', '-')}", *([] if value is True else [value]))
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("name", CASES)
def test_one_verdict_recommendation_and_calibrator(name, tab, tmp_path):
    (frame, reading, goal, button, values), path = CASES[name], tmp_path / "rows.csv"
    frame.to_csv(path, index=False)
    data = cc.read_predictions(path, **reading)
    verdict, reason, saved = (
        cc.evaluate(data).summary,
        cc.compare(data).reason,
        cc.fit(data, **goal),
    )

    compared = json.loads(calib("compare", path, json=True, **reading, **goal))
    calib("fit", path, output=tmp_path / "command.json", **reading, **goal)
    assert (compared["summary"], compared["reason"]) == (verdict, reason)
    assert [rule["value"] for rule in compared.get("rules", []) if rule["value"] is not None] == [
        rule.value for rule in saved.rules
    ]
    assert (tmp_path / "command.json").read_text() == saved.to_json()

    tab.upload(path)
    for setting, column in reading.items():
        tab.press(f"{setting.title()}: {column}")
    expect(tab.headline).to_contain_text(verdict)
    tab.go("Compare")
    expect(tab.headline).to_have_text(reason)
    if button:
        tab.go("Thresholds")
        tab.click(button)
        for label, value in values.items():
            tab.type(label, value)
    tab.go("Export")
    assert tab.download("Calibrator (JSON)", tmp_path).read_text() == saved.to_json()
