"""Every policy, through the file, a port of its specification, and back."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import calib_core as cc
from calib_core.calibrator import from_json

from ..decisions.test_policies import GOALS
from ..exports import port

SAVED = sorted((Path(__file__).parent / "saved").glob("*/*.json"))
DOC = Path(__file__).parents[2] / "docs" / "calibrator-file.md"
ONE_THRESHOLD = {"recall", "budget", "cost", "cost-of-class"}


@cache
def fitted(name):
    data, goal = GOALS[name]
    return cc.fit(data, "temperature", **goal)


@pytest.mark.parametrize("name", GOALS)
def test_a_policy_is_saved_in_the_oldest_version_that_expresses_it(name):
    calibrator, text = fitted(name), fitted(name).to_json()
    assert json.loads(text)["version"] == (1 if name in ONE_THRESHOLD else 2)
    assert from_json(text).policy == calibrator.policy
    assert from_json(text).to_json() == text


@pytest.mark.parametrize("name", GOALS)
def test_a_port_of_the_documentation_decides_alike(name):
    calibrator, data = fitted(name), GOALS[name][0]
    file = json.loads(calibrator.to_json())
    predicted = data.model_output.predicted if data.kind == "top-label" else np.zeros(200, int)
    rows = zip(data.scores[:200].tolist(), np.array(data.classes)[predicted], strict=False)
    _, decisions, *classes = zip(*(port.apply(file, *row) for row in rows), strict=True)
    assert list(decisions) == calibrator.predict(data)[:200].tolist()
    if classes:
        assert list(classes[0]) == list(calibrator.decide(data)[:200])
    policy = file.get("policy", {})
    entries = {*file, *file["checks"], *file.get("evidence", ()), *file["sampling"], *policy}
    entries |= {*policy.get("rules", [{}])[0]}
    assert [entry for entry in entries if f"`{entry}`" not in DOC.read_text("utf-8")] == []


def test_decide_names_the_class_or_leaves_the_row_for_review():
    assert list(fitted("cost").decide([0.01, 0.99])) == ["0", "1"]
    assert list(fitted("recall").decide([0.01, 0.99])) == ["0", "1"]
    assert list(fitted("band").decide([0.01, 0.5, 0.99])) == ["0", None, "1"]
    assert list(fitted("band").predict([0.01, 0.5, 0.99])) == [False, False, True]
    assert fitted("tags").decide([[0.99, 0.01, 0]]).tolist() == [[True, False, False]]
    top_label = fitted("each-top-label")
    assert list(top_label.decide([1, 0.2, 1], predicted=[2, 2, "owl"])) == ["2", None, None]
    with pytest.raises(cc.CalibrationError, match="predicted="):
        top_label.decide([0.9])


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list) and key not in ("inputs", "outputs"):
            yield from places(value[key])


@settings(max_examples=400)
@given(
    st.data(),
    st.sampled_from(SAVED),
    st.sampled_from([..., None, -1, 0, 2, 0.5, 1e999, 10**400, "x", "\ud800", [], [[1]], {}, True]),
)
def test_a_file_with_any_wrong_entry_is_refused_or_works(draw, path, wrong):
    document = json.loads(path.read_text())
    spots = list(places(document))
    holder, key = spots[draw.draw(st.integers(0, len(spots) - 1))]
    if wrong is ...:
        del holder[key]
    else:
        holder[key] = wrong
    try:
        loaded = from_json(json.dumps(document))
    except cc.CalibrationError:
        return
    assert from_json(loaded.to_json()).policy == loaded.policy
