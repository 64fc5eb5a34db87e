import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import calib_core as cc
from calib_core.util.bins import width_bin, width_edges
from calib_core.util.pooling import pool

probabilities = cc.Predictions.from_probabilities


class Tensor:
    """Converts only after detach, as a tensor that requires gradients does."""

    def __init__(self, values):
        self.values = values

    def detach(self):
        return np.array(self.values)


@pytest.mark.parametrize("wrap", [list, tuple, np.array, pd.Series, Tensor])
def test_any_kind_of_array(wrap):
    data = probabilities(wrap([0.2, 0.7]), wrap([0, 1]))
    assert (list(data.probabilities), list(data.labels)) == ([0.2, 0.7], [0, 1])


def test_two_columns_are_binary():
    assert probabilities([[0.8, 0.2]]).probabilities == approx([0.2])
    assert cc.Predictions.from_logits([[1, 3]]).scores == approx([2])


def test_a_frame_names_its_classes():
    frame = pd.DataFrame({"owl": [0.7, 0.1], "cat": [0.2, 0.8], "dog": [0.1, 0.1]})
    assert cc.evaluate(probabilities(frame, ["owl", "cat"])).accuracy == 1


def test_later_changes_to_the_input_do_not_reach_the_data():
    scores, labels = np.array([0.2, 0.7]), np.array([0, 1], np.int8)
    data = probabilities(scores, labels)
    scores[0] = labels[0] = 1
    assert (data.probabilities[0], data.labels[0]) == (0.2, 0)
    with pytest.raises(ValueError, match="read-only"):
        data.scores[0] = 1


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (([], []), {}, "no rows"),
        (([0.2, np.nan], [0, 1]), {}, "Row 2 has a missing score"),
        (([0.2, 3.0], [0, 1]), {}, "Row 2 has the score 3.*logits"),
        (([[0.5, 0.5, 0.5]], [0]), {}, "sum to 1.5"),
        ((["a", "b"], [0, 1]), {}, "must be numbers"),
        (([[0.2, 0.8], [1.0]], [0, 1]), {}, "as many in every row"),
        (([0.2, 0.7], [0, None]), {}, "Row 2 of the labels is missing"),
        (([0.2, 0.7, 0.1], [0, 1, 2]), {}, "labels hold 3"),
        (([0.2, 0.7], [0, 1]), {"counts": [1, 0.5]}, "Row 2 has the count 0.5"),
        (([0.2, 0.7], [0, 1]), {"counts": [1]}, "one count per row"),
        (([0.2, 0.7], ["a", "c"]), {"classes": ["a", "b"]}, '"c" in row 2'),
    ],
)
def test_bad_input_names_its_cause(arguments, options, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        probabilities(*arguments, **options)


def test_saturated_logits_keep_their_order():
    assert cc.evaluate(cc.Predictions.from_logits([50, 60, 70, 80], [0, 0, 1, 1])).auc == 1


@given(st.integers(1, 300), st.lists(st.floats(0, 1), max_size=20))
def test_bins_are_open_below_and_closed_above(bins, scores):
    edges = width_edges(bins)
    p = np.concatenate([scores, edges, np.nextafter(edges, 0), np.nextafter(edges, 1)])
    assert (width_bin(p, bins) == np.searchsorted(edges[1:-1], p)).all()


@given(st.lists(st.tuples(st.floats(-9, 9) | st.just(0.5), st.booleans()), min_size=1))
def test_pooling_is_a_group_by(rows):
    frame = pd.DataFrame(rows, columns=["score", "outcome"])
    pooled = pool(frame["score"].to_numpy(), frame["outcome"].to_numpy(), None)
    expected = frame.groupby("score")["outcome"].agg(["size", "sum"])
    assert list(pooled.scores) == list(expected.index)
    assert (list(pooled.rows), list(pooled.positives)) == tuple(map(list, expected.T.to_numpy()))
