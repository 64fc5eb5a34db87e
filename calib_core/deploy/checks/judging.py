"""From a tally to the findings: for all rows, and for each period."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from ...calibrator import bin_centres
from ...util import Array
from . import selection, shift
from .calibration import Bins, Standard
from .estimates import precision_and_recall
from .promises import judge_promises
from .result import Finding, Status
from .sums import Sums
from .tally import Tally

# Of a false alarm, for each of promises, calibration and shift; and once more over all periods.
RISK = 0.01
CLEAR_EVIDENCE = 10  # nats
PROMISE = ("metric", "value", "low", "high", "target")  # of each period's first promise
UNEVEN_LABELS = "recall cannot be judged, as the labelled rows score differently from the rest"


@dataclass(frozen=True, eq=False)
class Judge:
    tally: Tally
    tolerance: float

    @cached_property
    def whole(self) -> Sums:
        return self.tally.timeline.whole()

    @cached_property
    def findings(self) -> list[Finding]:
        """Tags are judged one by one too, so that a rare one cannot hide."""
        if not labelled_rows(self.whole) or self.tally.calibrator.kind != "multilabel":
            return self.findings_in(self.whole, RISK)
        tags, sizes = self.tally.calibrator.classes, self.whole["labelled_sizes"]
        each = zip(self.tally.tag_bins.swapaxes(0, 1), self._bin_inflation, tags, strict=False)
        return self.findings_in(self.whole, RISK / 2) + [
            self._standard.judge(Bins.of(sums, inflation), sizes, RISK / 2 / len(tags), tag)
            for sums, inflation, tag in each
        ]

    def findings_in(self, sums: Sums, risk: float) -> list[Finding]:
        calibrator = self.tally.calibrator
        choice = max(self._fitted_rows / self._standard.fit_rows, 1)
        findings = judge_promises(calibrator, sums, self._rule_inflation, choice, risk)
        if self.has_uneven_labels:
            unknown: Any = dict.fromkeys(("value", "low", "high", "rows_needed"))
            unknown |= {"status": "unclear", "summary": UNEVEN_LABELS}
            findings = [replace(f, **unknown) if f.metric == "recall" else f for f in findings]
        if labelled_rows(sums):
            findings.append(self._standard.judge(self.bins(sums), sums["labelled_sizes"], risk))
        return findings

    def status(self, findings: list[Finding]) -> Status:
        """A class with few rows does not keep the whole from holding."""
        if any(each.status == "broken" for each in findings):
            return "broken"
        main = leading(findings)
        is_confirmed = all(each.status == "holds" for each in main)
        return "holds" if is_confirmed and main and main[-1].metric == "calibration" else "unclear"

    def bins(self, sums: Sums) -> Bins:
        return Bins.of(sums["bins"], self._bin_inflation[-1])

    def shifted(self, sums: Sums, risk: float = RISK) -> bool | None:
        if (reference := self.tally.reference) is None:
            return None
        kind, (now, rows) = self.tally.calibrator.kind, self._profile(sums)
        kept = slice(None if self.tally.has_classes else len(bin_centres(kind)))
        return shift.has_shifted(
            kind, reference.shares[kept], reference.rows, now[kept], rows, risk
        )

    @cached_property
    def may_be_sampled(self) -> bool:
        """After a fit at another base rate: whether these rows are mixed like the fit's sample."""
        tally, reference = self.tally, self.tally.reference
        if not reference or reference.population is None or reference.sampled is None:
            return False
        rows, mass = tally.class_rows[:-1], tally.classes[:-1]
        if tally.class_weights is not None or not rows.any() or self.has_uneven_labels:
            return False
        near = np.abs(rows / rows.sum() - reference.sampled).sum()
        far = np.abs(mass / mass.sum() - reference.population).sum()
        evidence = rows @ np.log((reference.sampled + 1e-9) / (reference.population + 1e-9))
        return bool(evidence > CLEAR_EVIDENCE and near < far / 2)

    @cached_property
    def has_uneven_labels(self) -> bool:
        """Whether the labelled rows are no random part, as when only flagged rows are reviewed."""
        if labelled_rows(self.whole) in (0, self.whole["sizes"][0]):
            return False
        profiles = *self._profile(self.whole), *self._profile(self.whole, "labelled_")
        return shift.has_shifted(self.tally.calibrator.kind, *profiles, RISK)

    @cached_property
    def only_base_rate_moved(self) -> bool:
        """Whether two classes would be calibrated again at the base rate of the labels."""
        reference, sums = self.tally.reference, self.whole
        if not (reference and labelled_rows(sums) and self.tally.calibrator.kind == "binary"):
            return False
        bins, (_, mass, squares) = self.bins(sums), sums["labelled_sizes"]
        if self.has_uneven_labels or not (0 < bins.rate < 1 and 0 < reference.means[0] < 1):
            return False
        move = logit(bins.rate) - logit(reference.means[0])
        before, after = (
            self._standard.is_broken(each, mass**2 / squares, RISK)[0]
            for each in (bins, bins.moved(move))
        )
        return before and not after and abs(move) > np.log1p(self.tolerance)

    def figures(self, sums: Sums) -> dict[str, float | None]:
        """The whole policy's share selected, precision and recall."""
        calibrator, found = (
            self.tally.calibrator,
            dict.fromkeys(("selected", "precision", "recall")),
        )
        if calibrator.policy is None:
            return found
        found["selected"] = selection.share_selected(
            calibrator, sums["chosen"][1] / sums["sizes"][1]
        )
        if labelled_rows(sums):
            hits, wrong, missed = sums["rules"][1][:, selection.headline(calibrator)].sum(axis=1)
            wanted = 0 if self.has_uneven_labels else float(hits + missed)
            rates = precision_and_recall(float(hits), float(hits + wrong), wanted)
            found["precision"], found["recall"] = rates
        return found

    @cached_property
    def periods(self) -> list[tuple[dict[str, Any], list[Finding]]]:
        """Each period's line of the table, and its findings."""
        parts = self.tally.timeline.by_period(int(self.whole["sizes"][0]))
        parts = [part for part in parts if part[2]["sizes"][1] > 0]
        return [self._period(*part, RISK / len(parts)) for part in parts if len(parts) > 1]

    def _period(
        self, name: str, start: np.datetime64, sums: Sums, risk: float
    ) -> tuple[dict[str, Any], list[Finding]]:
        findings = self.findings_in(sums, risk)
        line = {
            "period": name,
            "start": pd.Timestamp(start),
            "rows": int(sums["sizes"][0]),
            "labelled_rows": labelled_rows(sums),
            "status": self.status(findings),
            "shifted": self.shifted(sums, risk),
            "probability": sums["probability"] / sums["sizes"][1],
            "observed": np.nan,
        }
        if labelled_rows(sums):  # the two are compared, so they are of the same rows
            bins = self.bins(sums)
            line |= {
                "probability": bins.stated.sum() / bins.mass.sum(),
                "observed": bins.rate,
            }
        promise = next((each for each in findings if each.metric != "calibration"), None)
        figures = self.figures(sums)
        figures |= {key: getattr(promise, key, None) for key in PROMISE}
        return line | {key: np.nan if x is None else x for key, x in figures.items()}, findings

    def _profile(self, sums: Sums, part: str = "") -> tuple[Array, float]:
        """The shares of the score cells, and how many independent rows they are worth."""
        _, mass, squares = sums[f"{part}sizes"]
        return sums[f"{part}cells"] / mass, mass**2 / squares / self._score_inflation

    @cached_property
    def _fitted_rows(self) -> float:
        rows = self.tally.calibrator.fitted.get("rows")
        return rows if isinstance(rows, int) and 0 < rows < 1e18 else 1e18

    @cached_property
    def _standard(self) -> Standard:
        reference, kind = self.tally.reference, self.tally.calibrator.kind
        outcome = "positive" if kind in ("binary", "multilabel") else "right"
        fit_rows = reference.fit_rows if reference else self._fitted_rows
        return Standard(self.tolerance, fit_rows, outcome)

    @cached_property
    def _score_inflation(self) -> float:
        scores, classes, _ = self.tally.score_clusters.inflation(2)
        has_classes = self.tally.calibrator.kind in ("multiclass", "top-label")
        return float(max(scores, classes * has_classes))

    @cached_property
    def _bin_inflation(self) -> Array:
        return self.tally.bin_clusters.inflation(self.tally.tag_bins.shape[1])

    @cached_property
    def _rule_inflation(self) -> Array:
        rules = self.tally.calibrator.rules
        if rules and rules[0].metric == "budget":
            return np.full(len(rules) + 1, self._score_inflation)
        return self.tally.rule_clusters.inflation(len(rules))


def labelled_rows(sums: Sums) -> int:
    sizes = sums.get("labelled_sizes")
    return 0 if sizes is None or not sizes[1] else int(sizes[0])


def leading(findings: list[Finding]) -> list[Finding]:
    """Without those of single classes, where one finding covers them all."""
    covered = {each.metric for each in findings if each.of_class is None}
    return [each for each in findings if each.of_class is None or each.metric not in covered]
