"""Every public name, argument and flag is a lasting promise: public.txt may only grow."""

import inspect
from dataclasses import fields
from pathlib import Path

import click

import calib_core as cc
from calib_core.cli import main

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
    for kind in (cc.Predictions, cc.Calibrator, type(evaluation), type(comparison), type(choice)):
        yield from members(kind)
    yield "Comparison.table: " + " ".join(comparison.table)
    yield "Evaluation.reliability: " + " ".join(evaluation.reliability)
    yield "threshold_curve: " + " ".join(cc.threshold_curve(data))
    for name, command in main.commands.items():
        flags = [
            p.opts if isinstance(p, click.Option) else [p.name.upper()] for p in command.params
        ]
        yield f"calib {name} " + " ".join("/".join(flag) for flag in flags)


def test_the_public_surface_is_the_promised_one():
    assert list(surface()) == Path(__file__).with_name("public.txt").read_text().splitlines()


def test_a_wrong_input_error_is_a_value_error():
    assert issubclass(cc.CalibrationError, ValueError)
