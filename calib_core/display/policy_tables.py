"""A decision as tables for people: the same in the app, the report and the terminal."""

import pandas as pd

from ..decisions import Curves, Decision
from ..util import percent
from .tables import MISSING

RATES = ("precision", "recall", "selected")
COUNTS = {
    "true_positives": "True pos.",
    "false_positives": "False pos.",
    "false_negatives": "False neg.",
    "true_negatives": "True neg.",
}


def _rate(share: float | None) -> str:
    return MISSING if share is None or pd.isna(share) else percent(share)


def cuts_table(decision: Decision) -> pd.DataFrame:
    """The cuts that the curves mark. The side that clears rows counts negatives as its hits."""
    rows = []
    for name, rule in decision.by_rule.items():
        clears = name == "Clear" or rule.metric == "npv"
        row = {
            "Rule": f"{name} (negatives)" if clears else name,
            "Threshold": ("≤ " if clears else "") + decision.shown(rule),
        }
        row |= {rate.title(): _rate(getattr(rule, rate)) for rate in RATES}
        if decision.data.weights is None:  # else they would seem to contradict the rates
            row |= {title: f"{getattr(rule, key):,}" for key, title in COUNTS.items()}
        rows.append(row)
    return pd.DataFrame(rows)


def classes_table(decision: Decision) -> pd.DataFrame:
    """A row per class or tag, lowest recall first. Rates stay numbers, so that they sort."""
    table = decision.table.sort_values("recall", na_position="first", kind="stable")
    titles = {
        "class": "Tag" if decision.data.kind == "multilabel" else "Class",
        "shown": "Threshold",
    }
    names = ["class", "shown", "precision", "recall", "rows", "evidence"]
    names += ["target"] * (table["target"].nunique() > 1)
    names += ["best_target"] * bool(table["best_target"].notna().any())
    return table[names].rename(columns=lambda n: titles.get(n) or n.replace("_", " ").capitalize())


def classes_text(decision: Decision) -> pd.DataFrame:
    table = classes_table(decision)
    rates = table.select_dtypes(float).map(_rate)
    return table.assign(**rates).fillna(MISSING)


def confusion_table(decision: Decision) -> pd.DataFrame:
    table = decision.confusion
    assert table is not None
    if decision.data.kind == "multilabel":
        return table.rename(columns=COUNTS).reset_index(names="Tag")
    decided = table.rename(columns=lambda name: f"Decided {name}")
    return decided.reset_index(names="True class")


def costs_table(costs: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (row.policy.capitalize(), f"{row.cost:,.1f}", f"{row.low:,.1f} to {row.high:,.1f}")
        for row in costs.itertuples()
    ]
    return pd.DataFrame(rows, columns=["Policy", "Cost per 1,000 rows", "95% interval"])


def round_thresholds_table(curves: Curves) -> pd.DataFrame:
    shown = pd.DataFrame({"Threshold": curves.round_before["threshold"].map(str)})
    for when, table in (("Raw", curves.round_before), ("Calibrated", curves.round_after)):
        for name in RATES:
            shown[f"{when} {name}"] = table[name].map(_rate)
    return shown


def tables_of(decision: Decision) -> list[pd.DataFrame]:
    """What a text shows of a decision."""
    found = [cuts_table(decision)] if decision.by_rule else []
    if decision.curves is None and decision.rules:
        found.append(classes_text(decision))
    return found if decision.costs is None else [*found, costs_table(decision.costs)]
