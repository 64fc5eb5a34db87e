"""The sample layouts and the public predictions give their reference figures with no flags."""

import json
from pathlib import Path

import pytest

import calib_core as cc
from calib_core.reading import read_predictions

LAYOUTS = Path(__file__).parent / "layouts"
EXPECTED = json.loads((LAYOUTS / "expected.json").read_text())
CAUSES = {
    "refuse_no_truth.csv": 'no true labels; "predict" is the model\'s own output',
    "refuse_no_scores.csv": "No scores .* Hard predictions",
    "refuse_unknown_label.csv": '"owl" on line 42, column "label", has no score column',
    "refuse_two_models.csv": 'could each be the score: "prob_model_a", "prob_model_b".*scores=',
    "refuse_cut_arrays.csv": r'shortened with "\.\.\." when saved',
}


@pytest.mark.parametrize("name", EXPECTED)
def test_layout(name):
    expected = EXPECTED[name]
    if "refuse" in expected:
        with pytest.raises(cc.CalibrationError, match=CAUSES[name]):
            read_predictions(LAYOUTS / name)
        return
    data = read_predictions(LAYOUTS / name)
    assert (data.rows, data.kind) == (expected["rows"], expected["kind"])
    for figure in ("accuracy", "ece", "nll"):
        assert getattr(cc.evaluate(data), figure) == pytest.approx(expected[figure], abs=1e-5)
    assert expected.get("note", "") in " ".join(data.notes)


@pytest.mark.parametrize(
    ("name", "rows", "kind", "ece"),
    [
        ("cifar10_test_set_pyx.npy", 10_000, "multiclass", 0.032588),
        ("imdb_test_set_pyx.npy", 25_000, "binary", 0.040053),
        ("20news_test_set_pyx.npy", 7532, "multiclass", 0.201136),
        ("lenet-5-cifar-100.npz", 10_000, "multiclass", 0.014878),
        ("resnet110_cifar10_top_label.csv", 10_000, "top-label", 0.047504),
        ("resnet110_cifar100_top_label.csv", 10_000, "top-label", 0.184805),
        ("resnet101_imagenet_top_label.csv", 50_000, "top-label", 0.049168),
        ("538_nfl_games.csv", 1882, "binary", 0.032595),
    ],
)
def test_public_figures(real_data, name, rows, kind, ece):
    labels = real_data / name.replace("pyx", "original_labels") if "pyx" in name else None
    data = read_predictions(real_data / name, labels_file=labels)
    assert (data.rows, data.kind) == (rows, kind)
    assert cc.evaluate(data).ece == pytest.approx(ece, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "rows", "classes", "label"),
    [
        ("538_nfl_games.csv", 1882, ("0", "1"), "prob1_outcome"),
        ("538_world_cup_3way.csv", 176, ("1", "tie", "2"), None),
        ("openml_task49.arff", 958, ("negative", "positive"), "correct"),
        ("amlb_h2o_iris.csv", 15, ("Iris-setosa", "Iris-versicolor", "Iris-virginica"), "truth"),
    ],
)
def test_public_layouts(real_data, name, rows, classes, label):
    data = read_predictions(real_data / name)
    assert (data.rows, data.classes, data.model_output.origin.label) == (rows, classes, label)
