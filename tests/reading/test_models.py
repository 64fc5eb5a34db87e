"""Several models, and several tags, on one set of rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import calib_core as cc
from calib_core.reading import (
    Hints,
    SeveralModelsError,
    interpret_models,
    on_shared_rows,
    read_table,
    read_test_file,
)

from .models import (
    ANIMALS,
    LOGITS,
    ROWS,
    SHARES,
    TOP,
    TRUTH,
    P,
    Y,
    Z,
    csv,
    jsonl,
    npy,
    npz,
    parquet,
    read_as_fitted,
    spread,
)
from .test_awkward import IDS, SHUFFLED, question, suggestions

OLD, NEW = {"y": Y, "p": P}, {"y": Y, "p": P**2}


def stacked(column, **extra):
    parts = [pd.DataFrame({column: name, **extra, **m}) for name, m in (("old", OLD), ("new", NEW))]
    return pd.concat(parts)


SOURCES = {
    "columns": csv({"y": Y, "old": P, "new": P**2}),
    "stacked": csv(stacked("modell", k=IDS).sample(frac=1, random_state=0)),
    "stacked with no id": csv(stacked("x")),
    "files by position": {"old": csv(OLD), "new": parquet(NEW)},
    "files by id": {
        "old": csv({"k": IDS, **OLD}),
        "new": csv(pd.DataFrame({"k": IDS, **NEW}).take(SHUFFLED)),
    },
}


@pytest.mark.parametrize("name", SOURCES)
def test_models_share_their_rows(name):
    models = cc.read_models(SOURCES[name])
    old, new = models["old"], models["new"]
    assert (len(models), old.design.doubts) == (2, ())
    assert old.design is new.design
    np.testing.assert_array_equal(old.probabilities**2, new.probabilities)
    np.testing.assert_array_equal(old.labels[np.argsort(old.probabilities)], Y[np.argsort(P)])


@pytest.mark.parametrize("name", [name for name in SOURCES if "files" not in name])
def test_reading_one_model_asks_which(name):
    with pytest.raises(SeveralModelsError) as caught:
        cc.read_predictions(SOURCES[name])
    assert set(caught.value.names) == {"old", "new"}
    assert "models" in [setting.name for setting in caught.value.note.settings]
    new = cc.read_predictions(SOURCES[name], model="new")
    np.testing.assert_array_equal(np.sort(new.probabilities), np.sort(P**2))
    question(SOURCES[name], model="other")


def test_models_may_differ_in_scale_and_layout():
    content = csv({"y": Y, "score": P**2, "svm": Z, "age": 50 * P})
    models = cc.read_models(content, scores=["score", "svm"])
    assert {name: data.scale for name, data in models.items()} == {
        "score": "probability",
        "svm": "logit",
    }
    content = csv({"y": TRUTH, **spread("a_p{}", SHARES), **spread("b_p{}", SHARES[::-1])})
    assert [data.kind for data in cc.read_models(content).values()] == ["multiclass"] * 2
    tops = [
        csv({"y": TRUTH, "pred": top, "conf": SHARES.max(axis=1)})
        for top in (TOP, np.where(TOP, TOP, 7))
    ]
    first, second = cc.read_models(tops).values()
    assert first.classes == second.classes == ("0", "1", "2", "7")


def test_different_rows_are_compared_on_the_shared_ones():
    frames = pd.DataFrame({"k": IDS, **OLD})[:200], pd.DataFrame({"k": IDS, **NEW})[50:]
    apart = {str(n): cc.read_predictions(frame) for n, frame in enumerate(frames)}
    for models in (cc.read_models(frames), on_shared_rows(apart)):
        second = list(models.values())[1]
        np.testing.assert_array_equal(second.probabilities, P[50:200] ** 2)
        assert any("150 shared" in note for note in second.notes)
    gaps = cc.read_models(csv({"y": Y, "a": P, "b": np.where(np.arange(ROWS) < 9, np.nan, P**2)}))
    np.testing.assert_array_equal(gaps["a"].probabilities, P[9:])


def test_files_are_joined_by_position_only_if_their_labels_agree():
    with pytest.raises(cc.CalibrationError, match="by position"):
        cc.read_models([csv(OLD), csv(pd.DataFrame(NEW).take(SHUFFLED))])


CHANCES = expit(LOGITS)
TAGS = np.random.default_rng(3).random(CHANCES.shape) < CHANCES
LISTS = [ANIMALS[row].tolist() for row in TAGS]
SCORES = spread("p_{}", CHANCES, ANIMALS)
FLAGS = spread("{}", TAGS * 1, ANIMALS)
TAGGED = {
    "pairs": (csv({**spread("y_{}", TAGS[:, ::-1] * 1, ANIMALS[::-1]), **SCORES}), None),
    "pairs with cuts": (
        csv(
            {
                **spread("{}_pred", CHANCES > 0.5, ANIMALS),
                **SCORES,
                **spread("{}_true", TAGS, ANIMALS),
            }
        ),
        None,
    ),
    "logits": (csv({**FLAGS, **spread("logit_{}", LOGITS, ANIMALS)}), None),
    "matrices": (npz(scores=CHANCES, labels=TAGS), None),
    "a labels file": (npy(CHANCES), csv(FLAGS)),
    "a labels matrix": (csv(SCORES), npy(TAGS * 1)),
    "the same headers in both files": (
        csv({"k": IDS, **spread("{}", CHANCES, ANIMALS)}),
        csv(pd.DataFrame({"k": IDS, **FLAGS}).take(SHUFFLED)),
    ),
    "joined tags": (csv({"genres": ["|".join(row) for row in LISTS], **SCORES}), None),
    "printed lists": (csv({"labels": LISTS, **SCORES}), None),
    "JSON lists": (jsonl({"labels": LISTS, **SCORES}), None),
    "numbered lists": (
        parquet({"labels": [np.flatnonzero(row) for row in TAGS], "probs": CHANCES.tolist()}),
        None,
    ),
}


@pytest.mark.parametrize("name", TAGGED)
def test_multilabel(name):
    source, labels = TAGGED[name]
    data = cc.read_predictions(source, labels_file=labels)
    table = read_table(source)
    for read in (
        data,
        read_test_file(table, data.model_output, Hints(), labels and read_table(labels)),
    ):
        assert read.kind == "multilabel"
        np.testing.assert_allclose(read.probabilities, CHANCES)
        np.testing.assert_array_equal(read.labels, TAGS)
    np.testing.assert_array_equal(
        read_as_fitted(table, data.model_output).model_output.values, data.model_output.values
    )


def test_one_tag_per_row_is_not_taken_for_multiclass_in_silence():
    hot = spread("y_{}", np.eye(3, dtype=int)[TRUTH], ANIMALS)
    assert cc.read_predictions(csv({**hot, **SCORES})).kind == "multilabel"
    content = csv({"y": ANIMALS[TRUTH], **SCORES})
    assert suggestions(question(content, "sum to")) == [{"normalize": True}, {"multilabel": True}]
    data = cc.read_predictions(content, multilabel=True)
    np.testing.assert_array_equal(data.labels, np.eye(3)[TRUTH])
    logits = csv({**hot, **spread("logit_{}", LOGITS, ANIMALS)})
    (answer,) = suggestions(cc.read_predictions(logits).notes[0])
    assert cc.read_predictions(logits, **answer).kind == "multilabel"


def test_a_tag_without_a_score_is_named():
    question(csv({"labels": [["owl"], *LISTS[1:]], **SCORES}), "Line 2, .*owl")


def test_true_tags_without_a_score_column_are_other_columns():
    scores = spread("p_{}", CHANCES, ANIMALS[:2])
    data = cc.read_predictions(csv({**spread("y_{}", TAGS * 1, ANIMALS), **scores}))
    assert (data.kind, data.classes, list(data.columns)) == (
        "multilabel",
        ("cat", "dog"),
        ["y_fox"],
    )
    np.testing.assert_array_equal(data.labels, TAGS[:, :2])
    assert 'No scores were matched to "y_fox".' in data.notes


def test_a_stray_cell_among_true_tags_is_named():
    flags = {**FLAGS, "dog": ["maybe", *FLAGS["dog"][1:]]}
    question(csv({**flags, **SCORES}), '"maybe" on line 2, column "dog"')


def brier(models):
    return [np.mean((data.probabilities - data.labels) ** 2).round(6) for data in models.values()]


def test_public_files(real_data):
    rain = cc.read_models(real_data / "niamey_rain.csv")
    assert (list(rain), brier(rain)) == (
        ["Logistic", "EMOS", "ENS", "EPC"],
        [0.205746, 0.232025, 0.266168, 0.234282],
    )
    files = [real_data / f"ecg_model_{number}.npy" for number in (1, 2)]
    assert brier(cc.read_models(files, labels_file=real_data / "ecg_labels.csv")) == [
        0.008708,
        0.008169,
    ]
    tags = cc.read_predictions(real_data / "goemotions_tags.csv.gz")
    assert brier({"": tags}) == [0.054381]
    assert roc_auc_score(tags.labels, tags.probabilities) == pytest.approx(0.873636, abs=1e-6)


@pytest.mark.parametrize("first", [OLD, {**OLD, "sample_weight": 1 + Y}])
def test_a_second_file_takes_its_labels_from_the_first(first):
    second = pd.DataFrame({"k": IDS, "pet": ANIMALS[TOP], "p": P**2}).take(SHUFFLED)
    old, new = cc.read_models([csv({"k": IDS, **first}), csv(second)]).values()
    assert old.design is new.design
    np.testing.assert_array_equal(new.probabilities, P**2)
    np.testing.assert_array_equal(new.labels, Y)


def test_each_file_can_have_its_own_settings():
    tables = {"a": read_table(csv(OLD)), "b": read_table(csv({"y": Y, "u": Z, "v": P**2}))}
    models = interpret_models(tables, own_hints={"b": Hints(scores=("u",))})
    assert [data.scale for data in models.values()] == ["probability", "logit"]
