"""Segments of a column, and the steps that turn words, options and tokens into scores."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import calib_core as cc
from calib_core.data.inputs import Inputs, level_positions, normalized, summarise_tokens
from calib_core.data.segments import MAX_VALUES, UNSEEN, segment_column


def test_text_has_a_segment_per_value_and_one_for_missing_cells():
    column = segment_column(pd.Series(["fr", " de ", None, "de", ""]), "country")
    assert column.labels == ("de", "fr", "(missing)")
    assert column.codes(pd.Series(["fr", "de ", "", np.nan, "FR"])).tolist() == [1, 0, 2, 2, UNSEEN]


@pytest.mark.parametrize("later", [[7, 10], [7.0, 10.0], ["007", "10.0"], pd.array([7, 10])])
def test_codes_are_found_whatever_type_a_later_file_gives_them(later):
    column = segment_column(pd.Series([10, 7, 7]), "region")
    assert column.codes(pd.Series(later)).tolist() == [0, 1]


def test_booleans_match_their_text():
    column = segment_column(pd.Series([True, False]), "new")
    assert column.codes(pd.Series(["TRUE", "false", None])).tolist() == [1, 0, UNSEEN]


def test_amounts_are_cut_into_equal_ranges_between_the_rows_values():
    amounts = pd.Series(np.random.default_rng(0).lognormal(size=1000))
    column = segment_column(amounts, "amount")
    assert np.bincount(column.codes(amounts)).tolist() == [200] * 5
    assert not set(column.edges) & set(amounts)
    assert (column.codes(amounts.astype(str)) == column.codes(amounts)).all()
    assert column.codes(pd.Series([-1e9, np.inf, "many"])).tolist() == [0, 4, UNSEEN]


def test_many_whole_numbers_are_amounts_unless_named_as_codes():
    numbers = pd.Series(np.arange(1000) % 100)
    assert segment_column(numbers, "age").edges == (20, 40, 60, 80)
    assert len(segment_column(numbers, "store_id").values) == 100


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ((np.arange(9000) % (MAX_VALUES + 1)).astype(str), "segments allow 1,000"),
        (np.arange(200).astype(str), "as an id has"),
        ([[1], [2]], "holds lists"),
    ],
)
def test_a_column_without_segments_is_refused(cells, cause):
    with pytest.raises(cc.CalibrationError, match=cause):
        segment_column(pd.Series(cells), "column")


def test_inputs_count_unseen_values_and_require_their_columns():
    country = segment_column(pd.Series(["de", "fr"]), "country")
    inputs = Inputs("binary", "probability", ("0", "1"), segments=(country,))
    codes = inputs.segment_codes(pd.DataFrame({"country": ["fr", "it", "es"]}))
    assert inputs.unseen_counts(codes) == {"country": 2}
    with pytest.raises(cc.CalibrationError, match='needs the column "country"'):
        inputs.segment_codes(pd.DataFrame({"land": ["fr"]}))


def test_a_word_is_its_position():
    found = level_positions([" High", "low", "maybe", None], ("low", "medium", "high"))
    assert found == approx([2, 0, np.nan, np.nan], nan_ok=True)


def test_options_are_divided_by_their_sum_on_their_own_scale():
    options = np.array([[0.001, 0.003], [0, 0], [-0.1, 0.3]])
    expected = np.array([[0.25, 0.75], [np.nan] * 2, [np.nan] * 2])
    assert normalized(options, "probability") == approx(expected, nan_ok=True)
    assert normalized(options[:1], "percent") == approx(100 * expected[:1])
    assert normalized(np.log(options[:1]) - 900, "log-probability") == approx(np.log(expected[:1]))


@pytest.mark.parametrize(("how", "first_row"), [("first", 0.9), ("mean", 0.6), ("sum", 0.36)])
def test_tokens_are_combined_as_logarithms(how, first_row):
    values, lengths = np.array([0.9, 0.4, 0.5]), np.array([2, 0, 1])
    expected = np.array([first_row, np.nan, 0.5])
    assert summarise_tokens(values, lengths, how, "probability") == approx(expected, nan_ok=True)
    logs = summarise_tokens(np.log(values), lengths, how, "log-probability")
    assert logs == approx(np.log(expected), nan_ok=True)
