"""Every public name, argument and flag is a lasting promise: public.txt may only grow."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import click
import pytest

import calib_core as cc
from calib_core.cli import main
from calib_core.sklearn import CalibratedClassifier

from . import made


def call(name, function):
    signature = inspect.signature(function)
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return f"{name}{signature.replace(parameters=plain, return_annotation=signature.empty)}"


def members(kind):
    for name in sorted({*dir(kind), *(item.name for item in fields(kind))}):
        member, full = getattr(kind, name, None), f"{kind.__name__}.{name}"
        if not name.startswith("_"):
            yield call(full, member) if callable(member) else full


def surface():
    data = made.binary_data()
    comparison, evaluation = cc.compare(data, methods=["platt"]), cc.evaluate(data)
    for name in cc.__all__:
        yield call(name, member) if inspect.isfunction(member := getattr(cc, name)) else name
    choice = cc.choose_threshold(data, recall=0.9)
    models = cc.compare_models({"old": data, "new": data}, methods=["platt"])
    results = evaluation, comparison, choice, models, cc.check(cc.fit(data, "platt"), data)
    for kind in (cc.Predictions, cc.Calibrator, *map(type, results)):
        yield from members(kind)
    yield call("CalibratedClassifier", CalibratedClassifier)
    yield "Comparison.table: " + " ".join(comparison.table)
    yield "Evaluation.reliability: " + " ".join(evaluation.reliability)
    yield "threshold_curve: " + " ".join(cc.threshold_curve(data))
    for name, command in main.commands.items():
        flags = [
            p.opts if isinstance(p, click.Option) else [p.name.upper()] for p in command.params
        ]
        yield f"calib {name} " + " ".join("/".join(flag) for flag in flags)


def parsed(line):
    """A line's name, the parts whose order matters, and those that may be added to."""
    if "(" in line:
        name, parameters = line.removesuffix(")").split("(", 1)
        before, _, keywords = re.sub(r"\*\*\w+", "*, **", parameters).partition("*, ")
        return name, before.removesuffix(", "), set(keywords.split(", ")) - {"", "*"}
    if line.startswith("calib "):
        _, command, *words = line.split()
        return f"calib {command}", [word for word in words if word.isupper()], set(words)
    name, _, columns = line.partition(": ")
    return name.join("[]") if columns else name, "", set(columns.split())


def keeps(promised, current):
    (_, order, options), (_, order_now, options_now) = promised, current
    return order == order_now and options <= options_now


def test_every_promised_name_keyword_and_flag_is_still_there():
    current = {parsed(line)[0]: parsed(line) for line in surface()}
    for line in Path(__file__).with_name("public.txt").read_text().splitlines():
        assert keeps(parsed(line), current[parsed(line)[0]]), line


@pytest.mark.parametrize(
    ("current", "kept"),
    [
        ("f(a, *, b=1, c=2, **more)", True),
        ("f(a, *, b=2, **more)", False),
        ("f(a, *, c=1, **more)", False),
        ("f(z, *, b=1, **more)", False),
        ("f(a, *, b=1)", False),
    ],
)
def test_a_keyword_may_be_added_but_not_removed_or_changed(current, kept):
    assert keeps(parsed("f(a, *, b=1, **more)"), parsed(current)) == kept


def test_a_wrong_input_error_is_a_value_error():
    assert issubclass(cc.CalibrationError, ValueError)
