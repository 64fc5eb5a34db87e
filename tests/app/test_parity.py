"""For one file and one set of settings, the app, the command and Python agree."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import calib_core as cc
from calib_core.cli import main

from .. import made
from ..check.sources import tags
from . import frames
from .driver import saved
from .headless import downloaded, headline, labelled, opened, settled, visit


def tag_frame():
    data = tags(1500, 0)
    parts = {"y_t": data.labels.astype(int), "p_t": data.probabilities}
    return pd.concat([pd.DataFrame(part).add_prefix(name) for name, part in parts.items()], axis=1)


SMALL, BINARY = made.binary_frame(217), made.binary_frame(3000, shift=1)
WEIGHTED = BINARY.assign(sample_weight=np.where(BINARY["label"], 1, 3))
DATED = BINARY.assign(year=2018 + np.arange(3000) // 500)
# The rows, and the keywords of `fit`.
CASES = {
    "217 rows": (SMALL, {}),
    "217 rows and a target": (SMALL, {"precision": 0.8}),
    "weights": (WEIGHTED, {"precision": 0.7}),
    "dates": (DATED, {"precision": 0.8}),
    "small multiclass": (made.multiclass_frame(480, 3), {"precision": 0.7}),
    "tags": (tag_frame(), {"precision": 0.8}),
    "words": (frames.in_words(["low", "medium", "high"]), {"precision": 0.7}),
    "segments": (frames.with_segment_fault(), {"precision": 0.8, "by": "country"}),
}


def calib(*words, **options):
    for name, value in options.items():
        words += (f"--{name.replace('_', '-')}", *([] if value is True else [value]))
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_one_verdict_recommendation_and_calibrator(name, tmp_path):
    frame, options = CASES[name]
    path = saved(frame, tmp_path / "rows.csv")
    data = cc.read_predictions(path)
    verdict, reason = cc.evaluate(data).summary, cc.compare(data).reason
    calibrator = cc.fit(data, **options).to_json()

    compared = json.loads(calib("compare", path, json=True))
    assert (compared["summary"], compared["reason"]) == (verdict, reason)
    calib("fit", path, output=tmp_path / "command.json", **options)
    assert (tmp_path / "command.json").read_text() == calibrator

    app = opened(frame)
    assert verdict in headline(app)
    assert reason in headline(visit(app, "compare"))
    if "by" in options:
        labelled(app.multiselect, "Calibrate by").set_value([options["by"]])
    if "precision" in options:
        target = labelled(visit(app, "thresholds").number_input, "Target (%)")
        target.set_value(100 * options["precision"])
        settled(app)
    assert downloaded(visit(app, "export"), "Calibrator (JSON)") == calibrator
