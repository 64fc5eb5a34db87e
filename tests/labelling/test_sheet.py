"""The sheet, as it goes through spreadsheets and between Python and the command line."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import spearmanr

import calib_core as cc
from calib_core.cli import main

from .sheets import FRAME, TRUTH, as_csv, filled, opened
from .simulation import follow

POOL = cc.read_predictions(FRAME, label="")


def new_plan():
    return cc.LabelPlan(POOL, precision=0.9, labels=300)


@pytest.fixture(scope="module")
def expected():
    plan = new_plan()
    follow(plan, TRUTH)
    return plan.fit().to_json()


def as_german_excel_csv(frame):
    words = frame["label"].map({1: "YES ", 0: "no"})
    frame = frame.assign(label=words, score=frame["score"].round(2)).sort_values("text")
    return frame.to_csv(index=False, sep=";", decimal=",").encode("cp1252")


def as_workbook(frame):
    content = io.BytesIO()
    frame.assign(label=frame["label"] == 1, comment="ok").iloc[::-1, ::-1].to_excel(content)
    return content.getvalue()


@pytest.mark.parametrize("saved", [as_csv, as_german_excel_csv, as_workbook])
def test_the_latest_sheet_and_the_pool_are_the_whole_plan(saved, expected):
    plan = new_plan()
    while not plan.is_finished:
        plan = cc.LabelPlan.from_sheet(POOL, saved(filled(plan.sheet())))
        assert not plan.notes
    assert plan.fit().to_json() == expected


def test_a_sheet_keeps_the_columns_as_text_in_shuffled_order():
    sheet = opened(new_plan().sheet())
    assert list(sheet) == ["label", "text", "score", "row", "plan"]
    assert sheet["label"].isna().all()
    assert list(sheet["text"]) == list("'" + FRAME["text"][sheet["row"] - 1])
    assert abs(spearmanr(sheet.index, sheet["score"]).statistic) < 0.5


@pytest.mark.parametrize("skip", ["blank", "delete"])
def test_skipped_rows_come_first_on_the_next_sheet(skip):
    sheet = filled(new_plan().sheet())
    partly = sheet[3:] if skip == "delete" else sheet.assign(label=sheet["label"][3:])
    plan = cc.LabelPlan.from_sheet(POOL, as_csv(partly))
    again = opened(plan.sheet())
    assert set(again["row"][:3]) == set(sheet["row"][:3])
    assert list(again["label"].isna()) == [True] * 3 + [False] * (len(sheet) - 3)
    assert "3 rows came back without a label" in plan.notes[0]


def test_an_edited_score_is_reported_and_not_used():
    sheet = filled(new_plan().sheet())
    clean = cc.LabelPlan.from_sheet(POOL, as_csv(sheet))
    sheet.loc[4, "score"] = 7
    plan = cc.LabelPlan.from_sheet(POOL, as_csv(sheet))
    assert "1 score changed in the sheet. Line 6 has 7" in plan.notes[0]
    assert plan.sheet() == clean.sheet()


def from_another(pool, **request):
    return lambda sheet: filled(cc.LabelPlan(pool, labels=300, **request).sheet())


OTHER_POOL = cc.read_predictions(FRAME[::-1], label="")
REFUSED = {
    "already": lambda sheet: sheet,
    "another pool": from_another(OTHER_POOL, precision=0.9),
    "another plan": from_another(POOL, precision=0.8),
    "only some columns were sorted": lambda sheet: sheet.assign(row=np.sort(sheet["row"])),
    '"plan" column was changed': lambda sheet: sheet.assign(plan=sheet["plan"].str[:-9]),
    "not a sheet of a plan": lambda sheet: sheet.drop(columns="row"),
    "Line 2 has a label, but no number": lambda sheet: sheet.assign(row=sheet["row"][1:]),
    "beyond the pool": lambda sheet: sheet.assign(row=sheet["row"] + 8000),
    "No row has a label": lambda sheet: sheet.assign(label=None),
    'Line 2 has the label "spam"': lambda sheet: sheet.assign(label="spam"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_sheet_that_is_refused_loses_no_label(cause):
    plan = new_plan()
    first = filled(plan.sheet())
    plan.add_sheet(as_csv(first))
    before = plan.sheet()
    with pytest.raises(cc.CalibrationError, match=cause):
        plan.add_sheet(as_csv(REFUSED[cause](first)))
    assert plan.sheet() == before


def test_a_corrected_label_does_not_move_the_sample():
    second = filled(cc.LabelPlan.from_sheet(POOL, filled(new_plan().sheet())).sheet())
    clean = cc.LabelPlan.from_sheet(POOL, second)
    second.loc[second.index[-10:], "label"] = 0  # rows of the first sheet
    assert list(cc.LabelPlan.from_sheet(POOL, second).next_rows()) == list(clean.next_rows())


@pytest.fixture
def calib(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_parquet("pool.parquet")
    return lambda line: CliRunner().invoke(main, line.split())


def fill_in(path, truth=TRUTH):
    path.write_bytes(as_csv(filled(path.read_bytes(), truth)))


def test_the_command_gives_what_python_gives(calib, tmp_path, expected):
    assert "Sheet 1 has" in calib("plan pool.parquet --precision 0.9 --labels 300").output
    for number in (1, 2, 3):
        fill_in(tmp_path / f"sheet-{number}.csv")
        done = calib(f"plan pool.parquet sheet-{number}.csv -o calibrator.json")
    assert "90" in done.output.splitlines()[0]
    assert (tmp_path / "calibrator.json").read_text() == expected

    twice = calib("plan pool.parquet sheet-1.csv")
    assert (twice.exit_code, "exists already" in twice.output) == (2, True)
    assert pd.read_csv("sheet-2.csv")["label"].notna().all()
    assert "Leave out --precision" in calib("plan pool.parquet sheet-3.csv --precision 0.8").output


def test_the_command_tries_again_only_when_told(calib, tmp_path):
    calib("plan pool.parquet --precision 0.9 --labels 300")
    fill_in(tmp_path / "sheet-1.csv")
    calib("plan pool.parquet sheet-1.csv")
    fill_in(tmp_path / "sheet-2.csv", np.arange(len(TRUTH)) % 2)
    assert "--try-again 300, which lowers" in calib("plan pool.parquet sheet-2.csv").output
    assert "90" in calib("plan pool.parquet sheet-2.csv --try-again 300").output


def test_the_command_uses_the_labels_of_a_partly_labelled_file(calib, tmp_path):
    words = pd.Series(np.where(TRUTH, "yes", "no"))
    FRAME.assign(label=words[::2]).to_csv("partly.csv", index=False)
    assert '"yes" for a positive' in calib("plan partly.csv --precision 0.9").output
    sheet = pd.read_csv("sheet-1.csv")
    assert list(sheet["label"].isna()) == list(sheet["row"] % 2 == 0)


def test_the_command_checks_a_calibrator(calib, tmp_path, expected):
    (tmp_path / "calibrator.json").write_text(expected)
    calib("plan pool.parquet --calibrator calibrator.json --labels 200")
    fill_in(tmp_path / "sheet-1.csv", 1 - TRUTH)
    assert "--calibrator" in calib("plan pool.parquet sheet-1.csv").output
    assert calib("plan pool.parquet sheet-1.csv --calibrator calibrator.json").exit_code == 1
