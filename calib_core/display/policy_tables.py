"""A decision as tables for people: the same in the app, the report and the terminal."""

import pandas as pd

from ..decisions import Curves, Decision
from ..util import percent
from .tables import MISSING

COUNTS = {
    "true_positives": "True pos.",
    "false_positives": "False pos.",
    "false_negatives": "False neg.",
    "true_negatives": "True neg.",
}
# The columns of `parts_table` and `coverage_table` that hold shares.
SHARES = ("Precision", "Recall", "Specificity", "Coverage", "Selected", "Target", "Best target")
LEAST_COVERED = 5  # classes, in a text


def _rate(share: float | None) -> str:
    return MISSING if share is None or pd.isna(share) else percent(share)


def _threshold_title(decision: Decision) -> str:
    if decision.is_in_raw_units:
        return "Score"
    is_calibrated = bool(decision.data.model_output.provenance.calibrator)
    return "Calibrated threshold" if is_calibrated else "Threshold"


def _rates_of(decision: Decision) -> list[str]:
    """The rates that say most about this goal, and that the rows can tell."""
    if decision.data.design.gaps:
        return ["precision"]
    shows_specificity = decision.goal.metric == "specificity" or (
        decision.goal.metric == "recall" and decision.data.kind == "binary"
    )
    if shows_specificity:
        return ["precision", "recall", "specificity", "selected"]
    return ["precision", "recall", "selected"]


def cuts_table(decision: Decision) -> pd.DataFrame:
    """The cuts that the curves mark. The side that clears rows counts negatives as its hits."""
    # Beside weighted rates, counts would seem to contradict them.
    shows_counts = decision.data.weights is None and not decision.data.design.gaps
    rows: list[dict[str, str]] = []
    for name, rule in decision.marks.items():
        threshold = decision.shown(rule)
        if rule.at_most and not decision.is_in_raw_units:
            threshold = f"≤ {threshold}"
        if rows and rule.at_most and decision.policy and not decision.review_share:
            threshold = "the rest"
        row = {
            "Rule": f"{name} (negatives)" if rule.at_most else name,
            _threshold_title(decision): threshold,
        }
        row |= {rate.title(): _rate(getattr(rule, rate)) for rate in _rates_of(decision)}
        if shows_counts:
            row |= {title: f"{getattr(rule, field):,}" for field, title in COUNTS.items()}
        rows.append(row)
    return pd.DataFrame(rows)


def parts_table(decision: Decision) -> pd.DataFrame:
    """A row per class, tag or segment, lowest recall first. Rates stay numbers, so they sort."""
    table = decision.table.sort_values("recall", na_position="first", kind="stable")
    if decision.goal.each_segment is not None:
        unseen = table["part"].isna()
        table = table.assign(
            part=table["part"].mask(unseen, "(any new value)"),
            evidence=table["evidence"].mask(unseen, "none; the cut of all rows"),
        )
        table = pd.concat([table[~unseen], table[unseen]])
    titles = {"part": decision.noun.title(), "shown": _threshold_title(decision)}
    titles |= {rate: rate.title() for rate in _rates_of(decision) if rate != "selected"}
    if decision.goal.metric == "coverage":
        titles["recall"] = "Coverage"
    if decision.goal.metric == "budget":
        titles["selected"] = "Selected"
    titles["selected_rows"] = "Rows selected"
    if not decision.data.design.gaps:
        titles["rows"] = "True rows"
    titles["evidence"] = "Evidence"
    if decision.goal.class_targets:
        titles["target"] = "Target"
    if table["best_target"].notna().any():
        titles["best_target"] = "Best target"
    return table.astype({"rows": "Int64"})[list(titles)].rename(columns=titles)


def coverage_table(decision: Decision) -> pd.DataFrame:
    """How often each class's rows have it in their set, lowest first."""
    assert decision.class_coverage is not None
    return decision.class_coverage.rename(columns=str.title)


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    shares = {name: table[name].map(_rate) for name in table if name in SHARES}
    return table.assign(**shares).astype(object).where(table.notna(), MISSING)


def confusion_table(decision: Decision) -> pd.DataFrame:
    table = decision.confusion
    assert table is not None and decision.policy is not None
    if decision.policy.all_matches:
        return table.rename(columns=COUNTS).reset_index(names=decision.noun.title())
    decided = table.rename(columns=lambda name: f"Decided {name}")
    return decided.reset_index(names="True class")


def costs_table(costs: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (row.policy.capitalize(), f"{row.cost:,.1f}", f"{row.low:,.1f} to {row.high:,.1f}")
        for row in costs.itertuples()
    ]
    return pd.DataFrame(rows, columns=["Policy", "Cost per 1,000 rows", "95% interval"])


def usual_thresholds_table(curves: Curves) -> pd.DataFrame:
    shown = pd.DataFrame({"Threshold": curves.before["threshold"].map(str)})
    for when, table in (("Raw", curves.before), ("Calibrated", curves.after)):
        for name in ("precision", "recall", "selected"):
            shown[f"{when} {name}"] = table[name].map(_rate)
    return shown


def tables_of(decision: Decision) -> list[pd.DataFrame]:
    """What a text shows of a decision."""
    tables = []
    if decision.marks:
        tables.append(cuts_table(decision))
    if decision.has_parts:
        tables.append(_as_text(parts_table(decision)))
    elif decision.class_coverage is not None:
        least_covered = _as_text(coverage_table(decision).head(LEAST_COVERED))
        tables.append(least_covered.rename(columns={"Class": "Least covered"}))
    if decision.costs is not None:
        tables.append(costs_table(decision.costs))
    return tables
