"""Run the examples in the docs and the docstrings, and follow the docs' links."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex
from operator import attrgetter
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from plotly.graph_objects import Figure
from scipy.special import softmax

import calib_core as cc
from calib_core.cli import main

from . import made

ROOT = Path(__file__).parent.parent
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    for doc in DOCS:
        if doc.name == "inside-your-model.md":  # it needs a model, which tests/exports has
            continue
        for code in re.findall(rf"^```{language}\n(.*?)^```", doc.read_text(), re.M | re.S):
            if language != "sh" or code.startswith("calib "):
                yield pytest.param(code, id=doc.stem)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The files that the examples mention."""
    monkeypatch.chdir(tmp_path)
    frame = made.binary_frame(20_000)
    frame.to_csv("predictions.csv", index=False)
    frame.assign(count=5).to_csv("summary.csv", index=False)
    frame[["score"]].to_parquet("new.parquet")
    later = made.binary_frame(6000, seed=1)
    later.assign(country=np.resize(["DE", "FR"], 6000)).to_csv("this-week.csv", index=False)
    cc.fit(cc.read_predictions(frame), "platt").save("calibrator.json")
    for name, rows in task_frames(later).items():
        rows.to_csv(name, index=False)


def task_frames(frame):
    row, (label, score) = frame.index, (frame[name] for name in frame)
    logits, intents = made.multiclass(6000, 3, sharpen=1)
    names = np.array(["refund", "delivery", "account"])
    return {
        "payments.csv": frame.assign(sample_weight=np.where(label, 1, 20)),
        "intents.csv": pd.DataFrame(softmax(logits, axis=1), columns=names).assign(
            intent=names[intents]
        ),
        "patients.csv": pd.DataFrame(
            {"patient_id": row // 3, "site": names[row // 3 % 3], "risk": score, "outcome": label}
        ),
        "judge.csv": pd.DataFrame({"rating": 1 + (4.99 * score**3).astype(int), "correct": label}),
        "employers.csv": pd.read_csv(ROOT / "calib_core/examples/employers.csv"),
        "pool.csv": frame[["score"]],
        "models.csv": pd.DataFrame({"label": label, "old": score.round(1), "new": score}),
        "this-year.csv": frame.assign(date=[f"2026-{n // 500 + 1:02}-15" for n in row]),
    }


@pytest.mark.parametrize("code", list(blocks("python")))
def test_python_examples_print_a_result(code, files, capsys, monkeypatch):
    monkeypatch.setattr(Figure, "show", lambda figure: print(figure.to_json()))
    exec(code, {})
    assert capsys.readouterr().out.strip()


@pytest.mark.parametrize("code", list(blocks("sh")))
def test_commands_succeed(code, files):
    for line in code.splitlines():
        if words := shlex.split(line.split(" > ")[0], comments=True):
            result = CliRunner().invoke(main, words[1:])
            assert result.exit_code == 0, (line, result.output)


@pytest.mark.parametrize("content", list(blocks("csv")))
def test_sample_files_are_read_whole(content):
    assert cc.read_predictions(content.encode()).rows == content.count("\n") - 1


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(cc.__path__, "calib_core.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 0


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: doc.stem)
def test_links_lead_somewhere(doc):
    for name, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", doc.read_text()):
        target = doc.parent / name
        assert target.exists()
        if anchor:
            assert f"# {anchor}\n".replace("-", " ") in target.read_text().lower().replace("-", " ")


REFERENCE = (ROOT / "docs" / "reference.md").read_text()
EVERY_DOC = "\n".join(doc.read_text() for doc in DOCS)


def table_rows(heading):
    """The cells of each row of the reference's table whose first heading is this."""
    table = REFERENCE.split(f"\n| {heading} |")[1].split("\n\n")[0]
    return [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]


@pytest.mark.parametrize("heading", ["To get predictions", "Call", "Calibrator's method"])
def test_the_calls_in_the_reference_exist_with_their_keywords(heading):
    for calls, _ in table_rows(heading):
        for name, arguments in re.findall(r"`([\w.]+)\((.*?)\)`", calls):
            owner = cc.Calibrator if heading == "Calibrator's method" else cc
            called = attrgetter(name.replace("data.", "Predictions."))(owner)
            keywords = re.findall(r"(?:^|, )(\w+)", arguments.partition("*, ")[2])
            assert set(keywords) <= set(inspect.signature(called).parameters), name


def test_the_results_have_what_the_reference_says():
    data = made.binary_data()
    calibrator = cc.fit(data, "platt", recall=0.9)
    results = {
        "Predictions": data,
        "Evaluation": cc.evaluate(data),
        "Comparison": cc.compare(data, methods=["platt"]),
        "ModelComparison": cc.compare_models({"old": data, "new": data}, methods=["platt"]),
        "ThresholdChoice": calibrator.threshold,
        "Calibrator": calibrator,
        "Check": cc.check(calibrator, made.binary_data(seed=1)),
    }
    for kind, text in table_rows("Result"):
        outside_brackets = re.sub(r"\(.*?\)", "", text)
        names = re.findall(r"`([a-z_]+)`", outside_brackets)
        assert names
        assert [name for name in names if not hasattr(results[kind], name)] == []


def test_the_docs_and_the_command_have_the_same_flags():
    options = [
        option
        for command in main.commands.values()
        for option in command.params
        if isinstance(option, click.Option)
    ]
    existing = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    documented = set(re.findall(r"`(--[a-z-]+)[` ]", EVERY_DOC))
    assert documented - existing <= {"--help"}
    assert {option.opts[-1] for option in options if not option.hidden} <= documented


def test_every_public_name_is_in_the_reference():
    assert [name for name in cc.__all__ if not re.search(rf"\b{name}\b", REFERENCE)] == []


def test_bad_input_raises_a_value_error():
    assert issubclass(cc.CalibrationError, ValueError)
