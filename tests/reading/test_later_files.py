"""A test file, or a file to apply a calibrator to, is read as the file of the fit was."""

import numpy as np
import pytest

from calib_core import CalibrationError, Predictions
from calib_core.reading import (
    BatchReader,
    Hints,
    read_predictions,
    read_table,
    read_test_file,
)

from . import test_tools
from .models import (
    ANIMALS,
    CONFIDENCE,
    HARD,
    SHARES,
    TOP,
    TRUTH,
    P,
    Y,
    Z,
    assert_binary,
    assert_multiclass,
    csv,
    named,
    npy,
    read_as_fitted,
    spread,
)
from .test_awkward import suggestions

FILES = {
    f"{kind}: {name}": content
    for kind in ("BINARY", "MULTICLASS", "TOP_LABEL")
    for name, content in getattr(test_tools, kind).items()
}
ANIMAL_FILE = csv({"y": ANIMALS[TRUTH], **spread("p_{}", SHARES, ANIMALS)})


def like(first, later, need_labels=True, **options):
    """The later file as a test file, or else as a batch: its labelled rows if it has any."""
    first = first if isinstance(first, Predictions) else read_predictions(first)
    table = read_table(later)
    if need_labels:
        return read_test_file(table, first.model_output, **options)
    reader = BatchReader.locate(table, first.model_output, **options)
    batch = reader.rows(table, reader.scores(table))
    return batch.labelled or batch.all_rows


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_like_itself(name):
    first = read_predictions(FILES[name])
    again = like(first, FILES[name])
    assert (again.kind, again.classes, again.model_output.origin) == (
        first.kind,
        first.classes,
        first.model_output.origin,
    )
    np.testing.assert_array_equal(again.scores, first.scores)
    np.testing.assert_array_equal(again.labels, first.labels)


def test_scale_and_positive_class_are_not_guessed_again():
    first = csv({"y": named(Y, "poor", "good"), "score": Z})
    later = like(first, b"y,score\npoor,0.7\npoor,0.2\n")
    assert (later.scale, later.classes, later.labels.tolist()) == (
        "logit",
        ("poor", "good"),
        [0, 0],
    )
    assert like(csv({"y": Y, "prob": 100 * P}), b"y,prob\n1,50%\n").probabilities.tolist() == [0.5]


def test_classes_are_matched_by_name():
    later = csv({**spread("{}", SHARES[:, ::-1], ANIMALS[::-1]), "truth": ANIMALS[TRUTH]})
    data = like(ANIMAL_FILE, later)
    assert_multiclass(data)
    assert data.classes == ("cat", "dog", "fox")
    assert 'taken from "fox", "dog", "cat"' in data.notes[0]


@pytest.mark.parametrize(
    ("first", "later", "message"),
    [
        (ANIMAL_FILE, ANIMAL_FILE.replace(b"fox", b"owl"), "classes do not match"),
        (ANIMAL_FILE, csv({"y": Y, "p": P}), "classes do not match"),
        (ANIMAL_FILE, csv(spread("p_{}", SHARES, ANIMALS)), "no true labels"),
        (csv({"y": Y, "p": P}), csv({"y": named(Y, "a", "b"), "p": P}), "classes do not match"),
        (csv({"y": Y, "p": P}), csv({"y": Y, "p": Z}), "fit used the probability scale"),
        (csv({"y": Y, "logit": Z}), csv({"y": Y, "prob": P}), "fit used the logit scale"),
        (csv({"y": Y, "p0": 1 - P, "p1": P}), csv({"y": Y, "p0": 1 - P}), 'score of "0"'),
        (
            csv({"y": Y, "pred": HARD, "conf": CONFIDENCE}),
            csv({"y": Y, "conf": CONFIDENCE}),
            'lacks "pred"',
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_model_is_refused(first, later, message):
    with pytest.raises(CalibrationError, match=message):
        like(first, later)


def test_a_batch_may_be_one_row_with_no_label():
    data = like(ANIMAL_FILE, b"p_fox,p_cat,p_dog\n1,0,0\n", need_labels=False)
    assert (data.labels, data.probabilities.tolist()) == (None, [[0, 0, 1]])
    first = csv({"y": Y, "pred": HARD, "conf": CONFIDENCE})
    assert like(first, b"pred,conf\n0,0.95\n", need_labels=False).probabilities.tolist() == [0.05]
    first = csv({"y": TRUTH, "pred": TOP, "conf": SHARES.max(axis=1)})
    assert like(first, b"y,pred,conf\n0,1,0.9\n").kind == "top-label"


def test_after_a_fit_on_arrays_the_columns_are_inferred():
    first = Predictions.from_probabilities(P, Y)
    assert_binary(like(first, csv({"age": Z, "label": Y, "score": P})))
    assert_binary(like(first, csv({"label": Y, "pred": HARD, "confidence": CONFIDENCE})))
    assert_binary(like(first, npy(P), labels=read_table(npy(Y))))


def test_places_may_shift_in_files_with_no_header():
    first = csv({"p": P, "y": Y}, header=False)
    later = like(first, csv({"id": np.arange(len(P)), "p": P}, header=False), need_labels=False)
    assert (later.probabilities == P).all()


FIRST = csv({"label": Y, "score": P})


def test_an_unrelated_column_does_not_stand_in_for_the_score():
    fitted, table = (
        read_predictions(FIRST).model_output,
        read_table(csv({"id": TRUTH, "discount": P})),
    )
    with pytest.raises(CalibrationError, match=r'lacks "score".*"discount"'):
        read_as_fitted(table, fitted)
    assert read_as_fitted(table, fitted, Hints(scores=("discount",))).usable.all()


@pytest.mark.parametrize(("first", "later"), [(P, 100 * P), (100 * P, P)])
def test_another_scale_is_asked_about(first, later):
    first, later = (csv({"label": Y, "prob": values}) for values in (first, later))
    with pytest.raises(CalibrationError, match="The fit used") as caught:
        like(first, later)
    (answer,) = suggestions(caught.value.note)
    assert_binary(like(first, later, hints=Hints(**answer)))


def test_optional_labels_are_not_taken_from_a_cut_or_a_feature():
    with pytest.raises(CalibrationError, match="own output"):
        like(FIRST, csv({"label": HARD, "pred": HARD, "score": P}), need_labels=False)
    for columns in ({"target_group": np.arange(len(P)) % 2}, {"smoker": Y}, {"label": ""}):
        assert like(FIRST, csv({**columns, "score": P}), need_labels=False).labels is None
    with pytest.raises(CalibrationError, match="label='target_group'"):
        like(FIRST, csv({"target_group": Y, "score": P}), need_labels=False)


def test_labels_may_be_spelled_otherwise_and_partly_missing():
    labels = np.where(np.arange(len(P)) < 100, "", named(Y, "no", "yes"))
    later = csv({"label": labels, "score": P})
    np.testing.assert_array_equal(like(FIRST, later, need_labels=False).labels, Y[100:])
    assert like(FIRST, later, hints=Hints(label=""), need_labels=False).rows == len(P)


def test_the_output_of_apply_says_which_column_is_measured_or_asks():
    with pytest.raises(CalibrationError, match='"score", "calibrated"'):
        read_predictions(csv({"label": Y, "score": P, "calibrated": P**2, "decision": HARD}))
    notes = read_predictions(csv({"label": Y, "logit": Z, "calibrated": P**2})).notes
    assert notes == ('"calibrated" was taken as the score, not "logit".',)


def batches(first, *contents):
    tables = [read_table(content) for content in contents]
    reader = BatchReader.locate(tables[0], read_predictions(first).model_output)
    return [reader.rows(table, reader.scores(table)) for table in tables]


def test_labelled_and_unlabelled_rows_come_in_one_pass():
    header = b"score,label\n"
    no_score, no_label, mixed = batches(
        FIRST, header + b",1\n", header + b"0.2,\n", header + b"0.9,1\n0.4,\n,0\n0.1,0\n"
    )
    assert (no_score.all_rows.rows, no_score.missing_scores) == (0, 1)
    assert (no_label.all_rows.rows, no_label.labelled) == (1, None)
    assert mixed.all_rows.probabilities.tolist() == [0.9, 0.4, 0.1]
    assert mixed.is_labelled.tolist() == [True, False, True]
    assert (mixed.labelled.labels.tolist(), mixed.missing_scores) == ([1, 0], 1)


def test_a_bad_label_does_not_stop_the_scores():
    table = read_table(b"score,label\n0.9,1\n0.4,oops\n0.3,0\n")
    reader = BatchReader.locate(table, read_predictions(FIRST).model_output)
    scored = reader.scores(table)
    assert scored.usable.all()
    with pytest.raises(CalibrationError, match='"oops" on line 3'):
        reader.rows(table, scored)


def test_top_label_rows_may_bring_new_classes_or_only_say_who_was_right():
    first = csv({"y": ANIMALS[TRUTH], "pred": ANIMALS[TOP], "conf": SHARES.max(axis=1)})
    for content in (
        b"y,pred,conf\nowl,owl,0.9\nbat,cat,0.8\ndog,dog,0.7\n",
        b"correct,pred,conf\n1,owl,0.9\n0,cat,0.8\n1,dog,0.7\n",
        b"correct,conf\nyes,0.9\nno,0.8\nyes,0.7\n",
    ):
        data = batches(first, content)[0].labelled
        assert (data.labels == data.model_output.predicted).tolist() == [True, False, True]
