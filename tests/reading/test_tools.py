"""The same predictions, laid out as different tools write them, read the same with no flags."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from calib_core.reading import read_predictions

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
    jsonl,
    named,
    npy,
    npz,
    parquet,
    spread,
    written,
)

BOTH = np.column_stack([1 - P, P])
NAMES, TOP_NAMES, BEST = ANIMALS[TRUTH], ANIMALS[TOP], SHARES.max(axis=1)
BY_NAME = [dict(zip(ANIMALS.tolist(), row, strict=True)) for row in SHARES.tolist()]
RANKED = [sorted(row.items(), key=lambda pair: -pair[1]) for row in BY_NAME]
SENTIMENTS = ("NEGATIVE", "POSITIVE")


def records(pairs, score="score"):
    return [{"label": name, score: value} for name, value in pairs]


def weka_distribution():
    classes = ["1:fox", "2:cat", "3:dog"]
    lines = ["=== Predictions on test data ===", "", "inst#,actual,predicted,error,distribution,,"]
    for row, (truth, shares) in enumerate(zip(TRUTH, SHARES, strict=True)):
        top = shares.argmax()
        cells = [f"{'*' * int(k == top)}{share}" for k, share in enumerate(shares)]
        lines.append(
            f"{row + 1},{classes[truth]},{classes[top]},{'+' * int(top != truth)},{','.join(cells)}"
        )
    return "\n".join(lines).encode()


def orange():
    columns = {"iris": NAMES, "Tree": TOP_NAMES, **spread("Tree ({})", SHARES, ANIMALS)}
    header, body = csv(columns, sep="\t").split(b"\n", 1)
    types = b"cat dog fox\tcat dog fox\tcontinuous\tcontinuous\tcontinuous"
    return b"\n".join([header, types, b"class\tmeta\tmeta\tmeta\tmeta", body])


def map_column():
    scores = pa.array(RANKED, pa.map_(pa.string(), pa.float64()))
    return written(lambda out: pq.write_table(pa.table({"label": NAMES, "out": scores}), out))


BINARY = {
    "features": csv({**FEATURES, "churned": Y, "churn_probability": P}),
    "features and a prediction": csv({**FEATURES, "label": Y, "pred": HARD, "p": P}),
    "unknown headers": csv({"ziel": Y, "wert": P}),
    "unknown headers and a cut": csv({"a": HARD, "b": P, "c": Y}),
    "unknown headers and a high cut": csv({"a": (P > 0.8) * 1, "b": P, "c": Y}),
    "no header and a cut": csv({"a": HARD, "b": Y, "c": P}, header=False),
    "no header, two scores": csv({"a": 1 - P, "b": P, "c": Y}, header=False),
    "Chinese": csv({"编号": FEATURES["id"], "是否违约": named(Y, "否", "是"), "违约概率": P}),
    "y_pred holds probabilities": csv({"y_test": Y, "y_pred": P}),
    "logit and probability": csv({"label": Y, "logit": Z, "prob": P}),
    "two logits": csv({"label": Y, "logit_0": 1 - Z / 2, "logit_1": 1 + Z / 2}),
    "log-probability": csv({"label": Y, "log_prob": np.log(P)}),
    "SVM": csv({"y": 2 * Y - 1, "decision_function": Z}),
    "signed labels": csv({"y": named(Y, "-1", "+1"), "score": Z}),
    "bare percentages": csv({"outcome": Y, "probability": 100 * P}),
    "labels 1 and 2": csv({"label": Y + 1, "prob": P}),
    "None is a class": csv({"label": named(Y, "None", "Severe"), "prob": P}),
    "score named for its class": csv({"label": named(Y, "spam", "ham"), "prob_ham": P}),
    "unknown pair, by the scores": csv({"label": named(Y, "poor", "good"), "prob": P}),
    "columns reversed": csv({"label": Y, "prob_1": P, "prob_0": 1 - P}),
    "yes and no columns, 0 and 1 labels": csv({"y": Y, "p_yes": P, "p_no": 1 - P}),
    "pandas' numbered columns": csv({0: 1 - P, 1: P, "label": Y}, index=True),
    "numbered columns, text labels": csv({0: 1 - P, 1: P, "kind": named(Y, "no", "yes")}),
    "one-hot": csv({"y_0": 1 - Y, "y_1": Y, "p_0": 1 - P, "p_1": P}),
    "label and its name": csv({"label": Y, "label_name": named(Y, "ham", "spam"), "score": P}),
    "a feature called class": csv({"class": TOP + 1, "survived": Y, "prob": P}),
    "a feature called credit_score": csv({"credit_score": 600 + Z, "default": Y, "pd": P}),
    "numbered features": csv({**spread("V{}", LOGITS, "123"), "Class": Y, "score": P}),
    "x0 and x1": csv({"x0": LOGITS[:, 0], "x1": LOGITS[:, 1], "y": Y, "out": P}),
    "label is the prediction": csv({"label": HARD, "truth": Y, "prob": P}),
    "a correctness flag too": csv({"y": Y, "pred": HARD, "correct": Y == HARD, "prob": P}),
    "confidence and correct": csv({"confidence": P, "correct": Y}),
    "one unnamed column gives the prediction": csv({**FEATURES, "y": Y, "pred": HARD, "xgb": P}),
    "a class word in the header": csv({"no_show": named(Y, "No", "Yes"), "no_show_prob": P}),
    "confidence at another threshold": csv(
        {"y": Y, "pred": (P > 0.3) * 1, "score": np.where(P > 0.3, P, 1 - P)}
    ),
    "XGBoost": csv({"id": FEATURES["id"], "target": Y, "margin": Z}),
    "CatBoost": csv(
        {
            "SampleId": range(ROWS),
            "Label": Y,
            "RawFormulaVal": Z,
            **spread("Probability:Class={}", BOTH, "01"),
        },
        sep="\t",
    ),
    "AutoGluon": csv({" <=50K": 1 - P, " >50K": P, "class": named(Y, " <=50K", " >50K")}),
    "caret": csv(
        {
            "pred": named(HARD, "M", "R"),
            "obs": named(Y, "M", "R"),
            "M": 1 - P,
            "R": P,
            "rowIndex": range(ROWS),
            "Resample": "Fold1",
        }
    ),
    "R's write.table": csv({"obs": Y, "prob": P}, sep=" ", index=True, index_label=False),
    "Keras": npz(y_true=Y[:, None], y_pred=P[:, None].astype("float32")),
    "Keras cells": csv({"label": Y, "pred": [f"[{p}]" for p in P]}),
    "column_stack": npy(np.column_stack([Y, P])),
    "structured array": npy(np.rec.fromarrays([Y, P], names="y,p")),
    "PyCaret 2": csv({"age": FEATURES["age"], "Purchase": Y, "Label": HARD, "Score": CONFIDENCE}),
    "PyCaret 3": csv(
        {**FEATURES, "Purchase": Y, "prediction_label": HARD, "prediction_score": CONFIDENCE}
    ),
    "Hugging Face top-1": csv({"gold": Y, "label": named(HARD, *SENTIMENTS), "score": CONFIDENCE}),
    "Hugging Face top-1 in a list": jsonl(
        {
            "label": Y,
            "output": [records([(f"LABEL_{h}", c)]) for h, c in zip(HARD, CONFIDENCE, strict=True)],
        }
    ),
    "Hugging Face top-1 in a record": jsonl(
        {"label": Y, "pred": records(zip(named(HARD, *SENTIMENTS), CONFIDENCE, strict=True))}
    ),
    "Hugging Face, numbered truth": jsonl(
        {"label": Y, "output": [records(zip(SENTIMENTS, row, strict=True)) for row in BOTH]}
    ),
    "Spark": csv(
        {
            "label": Y * 1.0,
            "features": "(5,[0,3],[1.5,2.0])",
            "probability": BOTH.tolist(),
            "prediction": HARD * 1.0,
        }
    ),
    "JSON lists": json.dumps({"model": "a", "y_true": Y.tolist(), "y_score": P.tolist()}).encode(),
    "JSON under a key": json.dumps(
        {"run": 3, "results": [{"ok": bool(y), "p": p} for y, p in zip(Y, P, strict=True)]}
    ).encode(),
    "DataFrame": pd.DataFrame({"y": pd.Categorical(Y), "p": P, "when": pd.Timestamp("2020-01-01")}),
    **{
        f"to_json {orient}": pd.DataFrame({"label": Y, "prob": P}).to_json(orient=orient).encode()
        for orient in ("columns", "index", "records", "split", "table", "values")
    },
}

MULTICLASS = {
    "features": csv({**FEATURES, "species": NAMES, **spread("p_{}", SHARES, ANIMALS)}),
    "unknown headers": csv({"q": TOP, **spread("{}", SHARES, "abc"), "r": TRUTH}),
    "scattered": csv(
        {"u": SHARES[:, 0], "ratio": P, "v": SHARES[:, 1], "y": TRUTH, "w": SHARES[:, 2]}
    ),
    "no header": csv({"y": TRUTH, **spread("{}", SHARES)}, header=False),
    "no header, labels from 1": csv({"y": TRUTH + 1, **spread("{}", SHARES)}, header=False),
    "no header, logits": csv({**spread("{}", LOGITS), "y": TRUTH}, header=False),
    "pandas' numbered columns": csv({**spread("{}", SHARES), "label": NAMES}),
    "all numbered": csv({**spread("{}", SHARES), "3": TRUTH}),
    "columns from 1, labels from 0": csv({**spread("X{}", SHARES, "123"), "y": TRUTH}),
    "named columns, numbered labels": csv({**spread("{}", SHARES, ANIMALS), "y": TRUTH}),
    "other letter case": csv({**spread("PROB_{}", SHARES, ["CAT", "DOG", "FOX"]), "Y": NAMES}),
    "suffixes": csv({**spread("{}_score", SHARES, ANIMALS), "Y": NAMES}),
    "bare logits": csv({"ratio": P, **spread("{}", LOGITS, ANIMALS), "animal": NAMES}),
    "logits and probabilities": csv(
        {"y": TRUTH, **spread("logit_{}", LOGITS), **spread("prob_{}", SHARES)}
    ),
    "the top label too": csv(
        {
            "y": TRUTH,
            "pred": TOP,
            "confidence": BEST,
            "correct": TOP == TRUTH,
            **spread("p{}", SHARES),
        }
    ),
    "percentages": csv({"y": NAMES, **spread("{} (%)", 100 * SHARES, ANIMALS)}),
    "one-hot columns": csv(
        {
            **spread("true_{}", np.eye(3, dtype=int)[TRUTH], ANIMALS),
            **spread("pred_{}", SHARES[:, ::-1], ANIMALS[::-1]),
        }
    ),
    "one-hot cells": csv({"label": np.eye(3)[TRUTH].tolist(), "output": SHARES.tolist()}),
    "Chinese": csv({"类别": named(TRUTH, "猫", "狗", "狐"), **spread("{}概率", SHARES, "猫狗狐")}),
    "dummy features": csv(
        {
            **spread("city_{}", np.eye(3)[np.arange(ROWS) % 3], "abc"),
            "kind": TRUTH,
            **spread("p{}", SHARES),
        }
    ),
    "mlr3": csv(
        {
            "row_ids": range(ROWS),
            "truth": NAMES,
            "response": TOP_NAMES,
            **spread("prob.{}", SHARES, ANIMALS),
        }
    ),
    "R's names": csv(
        {
            "obs": named(TRUTH, "a-b", "c d", "e"),
            **spread("{}", SHARES[:, ::-1], ["e", "c.d", "a.b"]),
        }
    ),
    "KNIME": csv(
        {
            "row ID": [f"Row{n}" for n in range(ROWS)],
            "Class": NAMES,
            **spread("P (Class={})", SHARES, ANIMALS),
            "Prediction (Class)": TOP_NAMES,
        }
    ),
    "RapidMiner": csv(
        {"kind": NAMES, **spread("confidence({})", SHARES, ANIMALS), "prediction(kind)": TOP_NAMES},
        sep=";",
    ),
    "Orange": orange(),
    "Weka": weka_distribution(),
    "order shown by the prediction": csv(
        {
            "label": named(TRUTH, "z", "a", "m"),
            "pred": named(TOP, "z", "a", "m"),
            "probs": SHARES.tolist(),
        }
    ),
    "SageMaker": csv(
        {
            "target": NAMES,
            "predicted_label": TOP_NAMES,
            "probability": BEST,
            "probabilities": SHARES[:, ::-1].tolist(),
            "labels": "['fox', 'dog', 'cat']",
        }
    ),
    "BigQuery ML": jsonl(
        {
            "predicted_species": TOP_NAMES,
            "predicted_species_probs": [records(row, "prob") for row in RANKED],
            "species": NAMES,
        }
    ),
    "zero-shot": jsonl(
        {
            "sequence": "text",
            "labels": [[name for name, _ in row] for row in RANKED],
            "scores": [[score for _, score in row] for row in RANKED],
            "gold": NAMES,
        }
    ),
    "zero-shot in a record": jsonl(
        {
            "label": NAMES,
            "result": [
                {"labels": [name for name, _ in row], "scores": [score for _, score in row]}
                for row in RANKED
            ],
        }
    ),
    "dict cells": csv({"label": NAMES, "cats": BY_NAME}),
    "dicts with number keys": csv(
        {"label": TRUTH, "probs": [dict(enumerate(row)) for row in SHARES.tolist()]}
    ),
    "pair cells": csv({"label": NAMES, "ranked": RANKED}),
    "record cells": csv({"label": NAMES, "output": [records(row) for row in RANKED]}),
    "JSON objects": jsonl({"label": NAMES, "scores": BY_NAME}),
    "NumPy scalars in lists": csv({"label": TRUTH, "probs": [str(list(row)) for row in SHARES]}),
    "tensors": csv(
        {
            "label": TRUTH,
            "out": [f"tensor([{row}], grad_fn=<AddmmBackward0>)" for row in LOGITS.tolist()],
        }
    ),
    "wrapped arrays": csv({"label": TRUTH, "p": ["[{} {}\n {}]".format(*row) for row in SHARES]}),
    "joined cells": csv({"label": TRUTH, "p": ["{}|{}|{}".format(*row) for row in SHARES]}),
    "PostgreSQL arrays": csv(
        {"label": TRUTH, "p": ["{{{},{},{}}}".format(*row) for row in SHARES]}
    ),
    "Spark's sparse text": csv(
        {"label": TRUTH, "probability": [f"(3,[0,1,2],{row})" for row in SHARES.tolist()]}
    ),
    "Spark's sparse records": parquet(
        {
            "label": TRUTH,
            "probability": [
                {"type": 0, "size": 3, "indices": [0, 1, 2], "values": row}
                for row in SHARES.tolist()
            ],
        }
    ),
    "Parquet lists": parquet(
        {"label": TRUTH, "embedding": np.tile(LOGITS, 4).tolist(), "logits": LOGITS.tolist()}
    ),
    "Parquet structs": parquet({"label": NAMES, "out": BY_NAME}),
    "Parquet maps": map_column(),
    "unnamed arrays": npz(arr_0=LOGITS, arr_1=TRUTH),
    "class names in the archive": npz(p=SHARES[:, ::-1], y=NAMES, classes=ANIMALS[::-1]),
    "column_stack": npy(np.column_stack([LOGITS, TRUTH])),
    "arrays in a frame": pd.DataFrame({"label": TRUTH, "probs": list(SHARES)}),
}

TOP_LABEL = {
    "names": csv({**FEATURES, "species": NAMES, "prediction": TOP_NAMES, "score": BEST}),
    "label is the prediction": csv({"label": TOP_NAMES, "score": BEST, "true_label": NAMES}),
    "unknown name for the prediction": csv({"actual": TRUTH, "model": TOP, "sure": BEST}),
    "a correctness flag too": csv(
        {"y": TRUTH, "y_hat": TOP, "conf": BEST, "correct": TOP == TRUTH}
    ),
    "ids and names": csv(
        {"true_id": TRUTH, "true_name": NAMES, "pred_name": TOP_NAMES, "pred_id": TOP, "prob": BEST}
    ),
    "the two leading classes": jsonl(
        {"label": NAMES, "output": [records(row[:2]) for row in RANKED]}
    ),
}


@pytest.mark.parametrize("name", BINARY)
def test_binary(name):
    assert_binary(read_predictions(BINARY[name]))


@pytest.mark.parametrize("name", MULTICLASS)
def test_multiclass(name):
    assert_multiclass(read_predictions(MULTICLASS[name]))


@pytest.mark.parametrize("name", TOP_LABEL)
def test_top_label(name):
    assert_top_label(read_predictions(TOP_LABEL[name]))
