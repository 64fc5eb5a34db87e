"""What is refused, what is noted, and how hints settle it."""

import numpy as np
import pytest

from calib_core import CalibrationError
from calib_core.reading import (
    Hints,
    NoLabelsError,
    column_roles,
    describe_reading,
    interpret,
    read_predictions,
    read_table,
    with_role,
)

from .models import (
    ANIMALS,
    CONFIDENCE,
    FEATURES,
    HARD,
    LOGITS,
    ROWS,
    SHARES,
    TOP,
    TRUTH,
    P,
    Y,
    Z,
    assert_binary,
    assert_multiclass,
    assert_top_label,
    csv,
    named,
    npy,
    npz,
    spread,
)


def with_cell(values, row, cell):
    return [cell if index == row else value for index, value in enumerate(values)]


NOISY = np.where(FEATURES["ratio"] < 0.2, 1 - Y, Y)
REFUSED = {
    "features but no scores": ({**FEATURES, "y_true": Y, "y_pred": HARD}, "No scores"),
    "an empty score column": ({"y": Y, "prob": ""}, '"prob" holds no scores'),
    "a fractional label": ({"label": with_cell(Y, 2, 0.7), "p": P}, '"0.7" on line 4'),
    "an unnamed cut": ({"a": HARD, "b": P}, 'no true labels; "a" is the model\'s own'),
    "a label that is the cut": ({"label": HARD, "prob": P}, "own output.*label="),
    "a label that is the argmax": (
        {"class": ANIMALS[TOP], **spread("{}", SHARES, ANIMALS)},
        "own output",
    ),
    "features but no truth": ({**FEATURES, "pred": HARD, "prob": P}, "no true labels"),
    "features and many classes": ({**FEATURES, **spread("p{}", SHARES)}, "no true labels"),
    "a label with its confidence": ({"label": HARD, "score": CONFIDENCE}, "never below 0.5"),
    "correctness for truth": ({"p0": 1 - P, "p1": P, "correct": Y == HARD}, "only says whether"),
    "correctness among three": ({**spread("p{}", SHARES), "correct": TOP == TRUTH}, "only says"),
    "two truths": ({"a": Y, "b": NOISY, "prob": P}, "Choose one: label='a' or label='b'"),
    "two named truths": ({"label": Y, "target": NOISY, "prob": P}, "could each be the true label"),
    "truth or prediction": (
        {"a": TRUTH, "b": TOP, "c": SHARES.max(axis=1)},
        "label='a' or label='b'",
    ),
    "two unnamed models": ({"y": Y, "xgb": P, "rf": P**2}, '"xgb", "rf".*scores='),
    "two models' logits": ({"y": Y, "logit_1": Z, "logit_2": Z / 2 + P}, "could each be the score"),
    "three models": (
        {"y": Y, "prob_1": P, "prob_2": P**2, "prob_3": P**3},
        "could each be the score",
    ),
    "two models of three classes": (
        {"y": TRUTH, **spread("a_p{}", SHARES), **spread("b_p{}", SHARES[::-1])},
        "sets of columns",
    ),
    "multi-label scores": (
        {"y": ANIMALS[TRUTH], **spread("p_{}", SHARES**0.3, ANIMALS)},
        "line 2, .* sum to",
    ),
    "classes in an unknown order": (
        {"label": named(TRUTH, "z", "a", "m"), "probs": SHARES.tolist()},
        "which score belongs",
    ),
    "logits that stay within 0 to 1": ({"y": Y, "logit": P}, "scale='logit'"),
    "three classes, one score": ({"label": TRUTH, "prob": P}, "not one of the two classes"),
    "a word for a score": ({"y": Y, "p": with_cell(P, 3, "oops")}, 'Line 5, column "p" has "oops"'),
    "a word for the first score": ({"y": Y, "p": with_cell(P, 0, "oops")}, "Line 2, "),
    "a score out of range": (
        {"y": Y, "p": with_cell(P, 9, -1.7)},
        'Line 11, column "p" has "-1.7"',
    ),
    "a stray label": ({"y": with_cell(Y, 7, 2), "p": P}, '"2" on line 9, column "y"'),
    "a stray among three": ({"y": with_cell(TRUTH, 7, 3), "p": SHARES.tolist()}, '"3" on line 9'),
    "a short vector": (
        {"y": TRUTH, "p": with_cell(SHARES.tolist(), 4, [0.5, 0.5])},
        "Line 6.*3 numbers",
    ),
    "fractional counts": (
        {"y": Y, "p": P, "count": with_cell(Y + 1, 1, "2.5")},
        'Line 3, column "count"',
    ),
    "other codings": (
        {"y": TRUTH, "pred": ANIMALS[TOP], "conf": SHARES.max(axis=1)},
        "same coding",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    columns, message = REFUSED[name]
    with pytest.raises(CalibrationError, match=message):
        read_predictions(csv(columns))


def test_a_perfect_model_is_read_when_its_truth_is_named_so():
    for columns in ({"y_true": HARD}, {"label": HARD, "pred": HARD}):
        assert (read_predictions(csv({**columns, "prob": P})).labels == HARD).all()
    data = read_predictions(b"label,prob\n0,0.1\n1,0.8\n1,0.9\n0,0.3\n")
    assert data.labels.tolist() == [0, 1, 1, 0]
    assert "follows from the scores" in data.notes[0]


def test_hints_correct_a_failed_guess_on_the_same_table():
    table = read_table(csv({"a": Y, "b": NOISY, "m1": 100 * P, "m2": P**2}))
    assert_binary(interpret(table, Hints(label="a", scores=("m1",), scale="percent")))
    with pytest.raises(CalibrationError, match=r'no column "c". The columns are "a", "b".*label='):
        interpret(table, Hints(label="c"))
    with pytest.raises(CalibrationError, match="named twice"):
        interpret(table, Hints(label="a", scores=("a",)))


def test_positive_names_the_class_of_one_score_and_picks_one_of_two():
    labels = named(Y, "poor", "good")
    one = read_predictions(csv({"y": labels, "p": P}), positive="poor")
    assert one.classes == ("good", "poor")
    assert (one.probabilities == P).all()
    assert any("flipped" in note for note in one.notes)
    two = read_predictions(csv({"y": labels, "good": P, "poor": 1 - P}), positive="good")
    assert_binary(two)
    assert (two.model_output.origin.scores, two.notes) == (("poor", "good"), ())
    vector = read_predictions(csv({"y": Y, "p": np.column_stack([1 - P, P]).tolist()}), positive=0)
    assert (vector.classes, vector.model_output.origin.order) == (("1", "0"), ("0", "1"))
    assert (vector.probabilities == 1 - P).all()


def test_one_class_can_be_set_against_the_rest():
    content = csv({"y": ANIMALS[TRUTH], **spread("p_{}", SHARES, ANIMALS)})
    data = read_predictions(content, scores="p_dog", positive="dog")
    assert data.classes == ("not dog", "dog")
    assert (data.labels == (TRUTH == 1)).all()


def test_a_bad_first_row_is_not_taken_for_a_header():
    with pytest.raises(CalibrationError, match=r"Line 1, .*oops"):
        read_predictions(csv({"p": with_cell(P, 0, "oops"), "y": Y}, header=False))


def test_bare_decimal_commas_among_commas_are_refused():
    with pytest.raises(CalibrationError, match="Line 2 has 3 cells"):
        read_predictions(csv({"label": Y, "prob": P.round(4)}).replace(b".", b","))


def test_a_guessed_positive_class_is_noted():
    data = read_predictions(csv({"y": named(Y, "good", "poor"), "p": P}))
    assert data.notes == ('"poor" was taken as the positive class, not "good".',)


def test_a_score_of_the_negative_class_keeps_its_meaning():
    for columns in ({"prob_0": 1 - P}, {"score": 1 - P, "pred": HARD}):
        data = read_predictions(csv({"y": Y, **columns}))
        assert data.classes == ("1", "0")
        assert (data.labels == 1 - Y).all()


def test_scale_and_predicted_can_be_set():
    assert read_predictions(csv({"y": Y, "s": P}), scale="logit").scale == "logit"
    content = csv({"y": Y, "pred": HARD, "s": CONFIDENCE})
    assert_binary(read_predictions(content))
    assert (read_predictions(content, predicted="").probabilities == CONFIDENCE).all()
    with pytest.raises(CalibrationError, match="Unknown scale"):
        read_predictions(content, scale="odds")


def test_missing_labels_are_left_out_with_their_lines_and_other_columns():
    content = b"id,y,p\n007,0,0.2\n\n008,NA,0.3\n009,1,\n010,1,0.9\n011,0,0.95\nid,y,p\n"
    data = read_predictions(content)
    assert (
        data.notes[0] == "3 rows left out: 2 with no score (lines 5, 8); 1 with no label (line 4)."
    )
    assert data.columns["id"].to_dict() == {0: "007", 1: "010", 2: "011"}


def test_other_columns_are_typed():
    columns = read_predictions(csv({**FEATURES, "y": Y, "p": P})).columns
    assert list(columns) == list(FEATURES)
    assert (columns["age"].dtype, columns["ratio"].tolist()) == (
        np.int64,
        FEATURES["ratio"].tolist(),
    )


def test_counts():
    summary = b'score,correct,count\n0.4,0,"3,000,000,000"\n0.4,1,2000000000\n0.9,1,5\n0.9,0,0\n'
    assert read_predictions(summary).counts.tolist() == [3 * 10**9, 2 * 10**9, 5]
    assert read_predictions(summary, count="").rows == 4
    among_features = read_predictions(csv({**FEATURES, "count": Y + 2, "y": Y, "p": P}))
    assert among_features.rows == ROWS
    assert "count=" in among_features.notes[0]


def test_a_rare_class_at_the_end_of_a_sorted_file_is_found():
    scores = np.linspace(0, 1, 40_000)
    labels = named((scores > 0.99995) * 1, "ok", "fraud")
    data = read_predictions(csv({"label": labels, "prob_fraud": scores}))
    assert (data.classes, data.labels.sum()) == (("ok", "fraud"), 2)


def test_a_class_that_is_never_likely_is_kept():
    shares = {**spread("p_{}", SHARES, ANIMALS), "p_owl": 0}
    data = read_predictions(csv({"y": ANIMALS[TRUTH], **shares}))
    assert data.classes == ("cat", "dog", "fox", "owl")


def test_labels_in_a_second_file():
    assert_multiclass(read_predictions(npy(LOGITS), labels_file=npy(TRUTH)))
    for header in (True, False):
        labels = csv({"animal": ANIMALS[TRUTH]}, header=header)
        assert_multiclass(read_predictions(csv(spread("{}", SHARES, ANIMALS)), labels_file=labels))
    scores = csv({"id": FEATURES["id"], "target": P})
    assert_binary(
        read_predictions(scores, labels_file=csv({"id": FEATURES["id"][::-1], "target": Y[::-1]}))
    )
    assert "at chance" in read_predictions(npy(P), labels_file=npy(np.sort(Y))).notes[0]
    for source, labels in ((npy(P), npy(Y[:-1])), (npz(scores=P, labels=Y[:-1]), None)):
        with pytest.raises(CalibrationError, match=r"300 rows.* 299"):
            read_predictions(source, labels_file=labels)


def test_labels_may_be_optional():
    data = interpret(read_table(csv(spread("p_{}", SHARES, ANIMALS))), need_labels=False)
    assert (data.labels, data.classes) == (None, ("cat", "dog", "fox"))


@pytest.mark.parametrize("header", ["category", "city"])
def test_the_only_other_column_of_a_pool_is_not_its_label(header):
    table = read_table(csv({header: FEATURES["city"], "confidence": P}))
    assert interpret(table, need_labels=False).labels is None
    with pytest.raises(NoLabelsError, match=header):
        interpret(table)


def test_the_reading_is_shown():
    table = read_table(
        csv({"age": FEATURES["age"], "y": Y, "p0": 1 - P, "p1": P, "v": LOGITS.tolist()})
    )
    data = interpret(table)
    assert {name: role.text for name, role in column_roles(table).items()} == {
        "age": "kept for grouping",
        "y": "true label",
        "p0": 'probability of "0"',
        "p1": 'probability of "1"',
        "v": "not used",
    }
    assert describe_reading(data) == (
        'Read probabilities from "p0", "p1", true labels from "y". The positive class is "1", '
        'against "0".'
    )


@pytest.mark.parametrize("extra", ["-,-,-", "n/a,n/a,"])
def test_a_row_without_a_score_adds_no_class(extra):
    content = csv({"target": Y, "prediction_label": HARD, "prediction_score": CONFIDENCE})
    data = read_predictions(content + extra.encode())
    assert_binary(data)
    assert "1 row left out" in data.notes[0]


@pytest.mark.parametrize("ranks", [2, 3])
@pytest.mark.parametrize("headers", [("top{}_class", "top{}_prob"), ("pred_{}", "score_{}")])
def test_ranks_are_not_taken_for_classes(ranks, headers):
    order, shares = np.argsort(-SHARES)[:, :ranks], -np.sort(-SHARES)[:, :ranks]
    columns = {"label": ANIMALS[TRUTH]}
    for header, values in zip(headers, (ANIMALS[order], shares), strict=True):
        columns |= spread(header, values, range(1, ranks + 1))
    assert_top_label(read_predictions(csv(columns)))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("truth", "shares"), [(TRUTH, SHARES), (Y, np.column_stack([1 - P, P]))])
def test_a_row_a_class_is_not_taken_for_a_row_a_prediction(order, truth, shares):
    row, place = (index.ravel(order) for index in np.indices(shares.shape))
    columns = {"id": row, "true": truth[row], "class": place, "prob": shares[row, place]}
    with pytest.raises(CalibrationError, match=r'one per class in "class"\. Pivot'):
        read_predictions(csv(columns))


def test_roles_are_shown_while_the_reader_asks_and_can_be_changed():
    table = read_table(csv({"a": Y, "b": NOISY, "prob": P, "other": Z}))
    roles = column_roles(table)
    assert [role.setting for role in roles.values()] == [None, None, "scores", None]
    hints = with_role(Hints(), roles, "a", "label")
    assert_binary(interpret(table, hints))
    hints = with_role(hints, column_roles(table, hints), "other", "scores")
    assert interpret(table, hints).scale == "logit"
    assert with_role(hints, column_roles(table, hints), "a", "group") == Hints(
        scores=("other",), group="a"
    )


def test_a_second_score_column_replaces_the_first():
    table = read_table(csv({"y": Y, "prob": P, "b": P**2, "c": Z}))
    hints = Hints()
    for column in ("b", "c", "prob"):
        hints = with_role(hints, column_roles(table, hints), column, "scores")
        assert interpret(table, hints).model_output.origin.scores == (column,)
