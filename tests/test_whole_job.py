"""Read, compare, fit with a goal, save, apply, check and export: on every public file."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import calib_core as cc
from calib_core.cli import main
from calib_core.methods import registry

from . import made

# Each file of predictions, with the settings that choose among its models or name its labels.
PUBLIC = {
    "20news_test_set_pyx.npy": {"labels_file": "20news_test_set_original_labels.npy"},
    "538_nfl_games.csv": {},
    "538_world_cup_3way.csv": {},
    "amlb_h2o_iris.csv": {},
    "banking77_intents.csv.gz": {},
    "cifar10_test_set_pyx.npy": {"labels_file": "cifar10_test_set_original_labels.npy"},
    "dcurves_cancer.csv": {"scores": "cancerpredmarker", "label": "cancer"},
    "ecg_model_1.npy": {"labels_file": "ecg_labels.csv"},
    "ecg_model_2.npy": {"labels_file": "ecg_labels.csv"},
    "employment_ma.parquet": {"label": "employed"},
    "employment_segments.parquet": {"label": "employed"},
    "face_distances.csv": {"model": "OpenFace_cosine"},
    "goemotions_tags.csv.gz": {},
    "imdb_test_set_pyx.npy": {"labels_file": "imdb_test_set_original_labels.npy"},
    "lenet-5-cifar-100.npz": {},
    "mmlu_pro_llama4.csv.gz": {"model": "verbal_numerical_confidence"},
    "niamey_rain.csv": {"model": "EMOS"},
    "ontonotes_proxy.csv": {},
    "openml_task49.arff": {},
    "resnet101_imagenet_top_label.csv": {},
    "resnet110_cifar100_top_label.csv": {},
    "resnet110_cifar10_top_label.csv": {},
}


def do_the_whole_job(path, settings, folder, methods=None):
    data = cc.read_predictions(path, **settings)
    comparison = cc.compare(data, methods=methods)
    assert "platt" in comparison.calibrators

    saved, applied = folder / "calibrator.json", folder / "applied.parquet"
    cc.fit(data, comparison.recommended, recall=0.5, confidence=0.8).save(saved)
    calibrator = cc.load(saved)
    assert calibrator.predict(data).any()

    run = CliRunner().invoke(main, ["apply", str(saved), str(path), "-o", str(applied)])
    assert run.exit_code == 0, run.output
    assert len(pd.read_parquet(applied)) >= data.rows

    assert cc.check(calibrator, data).labelled_rows == data.rows
    compile(cc.export(calibrator, "python"), "calibration.py", "exec")
    assert "SELECT" in cc.export(calibrator, "sql")
    assert cc.export(calibrator, "onnx")


def test_no_public_file_is_left_out(real_data):
    label_files = {
        settings["labels_file"] for settings in PUBLIC.values() if "labels_file" in settings
    }
    names = {path.name for path in real_data.iterdir()}
    assert names == {*PUBLIC, *label_files, "README.md"}


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_file(real_data, name, tmp_path):
    settings = dict(PUBLIC[name])
    if "labels_file" in settings:
        settings["labels_file"] = real_data / settings["labels_file"]
    do_the_whole_job(real_data / name, settings, tmp_path)


@pytest.mark.parametrize("classes", [3, 86, 87, 100, 127, 128, 129, 255, 256, 257, 32_730])
def test_top_labels_around_the_limits_of_small_integers(classes, tmp_path):
    rows, random = max(3000, classes), np.random.default_rng(0)
    predicted, confidence = np.arange(rows) % classes, random.uniform(0.4, 1, rows)
    is_right = random.random(rows) < confidence**2
    label = np.where(is_right, predicted, (predicted + 1) % classes)
    frame = pd.DataFrame({"label": label, "predicted": predicted, "confidence": confidence})
    frame.to_csv(tmp_path / "top.csv", index=False)
    do_the_whole_job(tmp_path / "top.csv", {}, tmp_path, methods=["none", "platt"])


@pytest.mark.parametrize("classes", [127, 128, 129])
def test_class_columns_around_the_limits_of_small_integers(classes, tmp_path):
    made.multiclass_frame(1500, classes).to_parquet(tmp_path / "wide.parquet")
    do_the_whole_job(tmp_path / "wide.parquet", {}, tmp_path, methods=["temperature", "platt"])


def test_a_fault_of_ours_is_not_reported_as_bad_input(monkeypatch):
    def faulty(view):
        raise IndexError

    monkeypatch.setitem(registry.METHODS, "platt", registry.Method(faulty, "binary", ""))
    with pytest.raises(IndexError):
        cc.compare(made.binary_data())
