import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx

import calib_core as cc
from calib_core.cli import main

from . import made


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made.binary_frame(3000, shift=1).to_csv("fit.csv", index=False)
    made.binary_frame(2000, shift=1, seed=1).to_csv("test.csv", index=False)


def calib(line, status=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_fit_rows_in_a_test_file_are_left_out_or_asked_about():
    files = [pd.read_csv(name, float_precision="round_trip") for name in ("fit.csv", "test.csv")]
    pd.concat(files).to_csv("both.csv", index=False)
    assert "3,000 rows left out" in calib("fit fit.csv --test both.csv -o both.json").output
    calib("fit fit.csv --test test.csv -o new.json")
    assert cc.load("both.json").held_out == cc.load("new.json").held_out
    assert "leave out --test" in calib("compare fit.csv --test fit.csv", status=2).output


def test_a_test_file_far_worse_than_chance_is_asked_about():
    pd.read_csv("test.csv").eval("label = 1 - label").to_csv("other.csv", index=False)
    line = "fit fit.csv --test other.csv -o c.json"
    assert "--test-classes 0,1" in calib(line, status=2).output
    calib(f"{line} --test-classes 0,1")


def test_evaluate():
    printed = json.loads(calib("evaluate fit.csv --bins 9 --json").stdout)
    expected = cc.evaluate(cc.read_predictions("fit.csv"), bins=9)
    assert (printed["rows"], printed["kind"], printed["classes"]) == (3000, "binary", ["0", "1"])
    for metric in ("accuracy", "ece", "mce", "nll", "brier", "noise_floor"):
        assert printed[metric] == getattr(expected, metric)
    assert expected.summary in calib("evaluate fit.csv --bins 9").stdout


def test_max_ece_sets_the_exit_status():
    assert calib("evaluate fit.csv --max-ece 0.5").stderr == ""
    assert "above --max-ece" in calib("evaluate fit.csv --max-ece 0.01", status=1).stderr


def test_compare():
    printed = json.loads(calib("compare fit.csv --test test.csv --json").stdout)
    expected = cc.compare(cc.read_predictions("fit.csv"), test=cc.read_predictions("test.csv"))
    assert (printed["recommended"], printed["test_rows"]) == (expected.recommended, 2000)
    assert [row["nll"] for row in printed["table"]] == list(expected.table["nll"])
    assert expected.reason in calib("compare fit.csv --test test.csv").stdout


def test_the_report_is_offline_and_keeps_names_as_text():
    frame = made.binary_frame()
    frame.assign(label=frame["label"].map(["<i>a", "<img src=x>"].__getitem__)).to_csv("names.csv")
    calib("compare names.csv --recall 0.8 --report report.html")
    body = Path("report.html").read_text().split("</head>")[1]
    for part in (
        "over-confident",
        "Use temperature",
        "recall is at least 80%",
        "Where are they off?",
        "Observed : expected",
        "Settings",
        "&lt;img",
    ):
        assert part in body
    assert not re.search("<img|<i>|<script[^>]* src|<link", body)
    assert body.count("Plotly.newPlot") == body.count('"plot_bgcolor":"white"') >= 6


def test_fit_apply_and_export_agree():
    calib("fit fit.csv --precision 0.9 -o c.json")
    calibrator, scores = cc.load("c.json"), pd.read_csv("test.csv")["score"]
    assert (calibrator.threshold.confidence, calibrator.fitted["rows"]) == (0.95, 1500)
    calib("apply c.json test.csv -o out.parquet")
    sql = calib("export c.json --to sql --table scored").stdout
    engine = duckdb.connect()
    engine.execute("CREATE TABLE scored AS FROM 'test.csv'")
    for table in (pd.read_parquet("out.parquet"), engine.execute(sql).df()):
        assert table["calibrated"].to_numpy() == approx(calibrator.predict_proba(scores))
        assert list(table["decision"]) == list(calibrator.predict(scores))


def test_fit_without_a_target_uses_every_row():
    calib("fit fit.csv --method histogram --histogram-bins 4 -o c.json")
    expected = cc.fit(cc.read_predictions("fit.csv"), "histogram", bins=4)
    assert cc.load("c.json").parameters == expected.parameters


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate absent.csv", "Cannot read"),
        ("evaluate fit.csv --label truth", 'no column "truth"'),
        ("evaluate fit.csv --bins 0", "number of bins"),
        ("compare fit.csv --methods plat", "Unknown method"),
        ("fit fit.csv --precision 0.9999 -o c.json", "out of reach"),
        ("fit fit.csv --precision 95 -o c.json", "like 0.95"),
        ("fit fit.csv --method vector -o c.json", "three or more classes"),
        ("fit fit.csv -o fit.csv", "would replace"),
        ("fit fit.csv -o absent/c.json", "folder does not exist"),
        ("fit fit.csv --precision 0.9 --budget 0.1 -o c.json", "--precision or --budget"),
        ("fit fit.csv --cost-fp -1 --cost-fn 2 -o c.json", "cannot be negative"),
        ("fit fit.csv --class-target cat=0.9 -o c.json", '"cat"'),
        ("fit fit.csv --base-rate 5 -o c.json", "between 0 and 1"),
        ("fit fit.csv --test test.csv --test-label y -o c.json", 'In "test.csv"'),
        ("models fit.csv", "only one model"),
        ("apply fit.csv test.csv -o c.json", "not a calibrator file"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(line, cause):
    result = calib(line, status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr
    assert not Path("c.json").exists()


def test_one_class_cannot_be_named_twice():
    line = "fit fit.csv --precision 0.9 --of-class 0 --of-class 1 -o c.json"
    assert "--class-target" in calib(line, status=2).stderr


def test_the_report_holds_no_policy_that_nobody_set():
    calib("compare fit.csv --report report.html")
    assert "Which policy?" not in Path("report.html").read_text()


def test_subgroups_and_intervals():
    frame = made.binary_frame().assign(site=["a", "b"] * 1000)
    frame.to_csv("sites.csv", index=False)
    printed = json.loads(calib("evaluate sites.csv --by site --json").stdout)
    data = cc.read_predictions(frame)
    assert [row["ece"] for row in printed["breakdown"]] == list(cc.breakdown(data, "site")["ece"])
    assert printed["intervals"]["slope"] == approx(list(cc.evaluate(data).intervals["slope"]))


def test_the_counted_rows_bear_out_the_figures():
    calib("fit fit.csv --recall 0.8 --counted-rows counted.csv -o c.json")
    rows, rule = pd.read_csv("counted.csv"), cc.load("c.json").threshold
    assert rows["label"][rows["decision"]].mean() == approx(rule.precision)


def test_a_fault_of_ours_exits_with_70(monkeypatch):
    monkeypatch.setattr("calib_core.cli.evaluate.evaluate", lambda *_, **__: 1 / 0)
    assert "A fault of ours" in calib("evaluate fit.csv", status=70).stderr


def started(line, **more):
    command = [sys.executable, "-c", "from calib_core.cli import main; main()", *line.split()]
    return subprocess.Popen(command, stderr=subprocess.PIPE, **more)


@pytest.mark.parametrize(("limit", "status"), [(0.9, 0), (0.001, 1)])
def test_a_closed_pipe_changes_no_status(limit, status):
    reading, writing = os.pipe()
    os.close(reading)
    process = started(f"evaluate fit.csv --max-ece {limit}", stdout=writing)
    os.close(writing)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status


def test_names_that_the_terminal_cannot_show_are_escaped():
    frame = made.binary_frame()
    frame.assign(label=frame["label"].map({0: "not 猫", 1: "猫"})).to_csv("cat.csv", index=False)
    settings = os.environ | {"PYTHONIOENCODING": "cp1252"}
    process = started("evaluate cat.csv", stdout=subprocess.PIPE, env=settings)
    assert b"\\u732b" in process.communicate()[0]
    assert process.returncode == 0


def test_sigterm_leaves_no_part_file():
    calib("fit fit.csv -o c.json")
    os.mkfifo("slow.csv")
    process = started("apply c.json slow.csv -o out.csv")
    with Path("slow.csv").open("w"):  # it opens once the command is reading
        assert list(Path().glob(".*.part"))
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert (process.returncode, list(Path().glob(".*.part"))) == (143, [])
