"""The calibrator file can be applied from its documentation alone."""

import json
from pathlib import Path

import numpy as np
import pytest

from calib_core.methods import maps

from . import port
from .cases import CASES
from .runtimes import assert_matches

DOC = Path(__file__).parents[2] / "docs" / "calibrator-file.md"


@pytest.mark.parametrize("name", CASES)
def test_port_gives_the_saved_checks(name, tmp_path):
    CASES[name][0].save(tmp_path / "calibrator.json")
    file = json.loads((tmp_path / "calibrator.json").read_text(encoding="utf-8"))
    checks = file["checks"]
    outputs, decisions = zip(*(port.apply(file, row) for row in checks["inputs"]), strict=True)
    np.testing.assert_allclose(outputs, checks["outputs"], rtol=0, atol=1e-9)
    assert list(decisions) == checks.get("decisions", [None] * len(outputs))


# On these the bin hangs on the last bit of exp, which the documentation says may differ.
@pytest.mark.parametrize(
    "name", [n for n in CASES if "log-edges" not in n and "label-log-" not in n]
)
def test_port_repairs_and_refuses_as_the_library_does(name):
    calibrator, scores = CASES[name]
    file = json.loads(calibrator.to_json())

    def applied(row):
        try:
            return port.apply(file, row)
        except ValueError:
            return np.full(len(row), np.nan) if file["kind"] == "multiclass" else np.nan, np.nan

    outputs, decisions = zip(*map(applied, scores.tolist()), strict=True)
    decisions = np.array(decisions, float) if calibrator.threshold else None
    assert_matches(calibrator, scores, np.array(outputs), decisions)


def test_every_entry_and_shape_is_documented():
    file = json.loads(CASES["binary-beta-logit"][0].to_json())
    names = {*file, *file["threshold"], *file["columns"], *file["checks"], *maps.SHAPES}
    text = DOC.read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []
