"""What a study delivers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..calibrator import Calibrator
from ..data import Predictions, require_labels
from ..decisions import Decision
from ..util import Array, CalibrationError


@dataclass(frozen=True, eq=False)
class Result:
    """The calibrator to deploy. It has no policy if none was asked for or can be reached."""

    calibrator: Calibrator
    description: str  # which rows fitted it, and which the decision counts
    notes: tuple[str, ...]
    decision: Decision | None = None
    counted: Predictions | None = None  # the decision's rows, calibrated
    counted_raw: Predictions | None = None

    def reached(self) -> Calibrator:
        """The calibrator, or an error if it lacks the policy that was asked for."""
        if self.decision and self.decision.policy is None:
            raise CalibrationError(self.decision.answer)
        return self.calibrator

    def counted_rows(self) -> pd.DataFrame:
        """The rows behind the decision's figures, so that those can be checked."""
        data, raw, decision = self.counted, self.counted_raw, self.decision
        assert data is not None and raw is not None and decision is not None
        names, labels = np.array(data.classes, object), require_labels(data)
        parts: dict[str, Array | None] = {}
        parts["label"] = labels if data.kind == "multilabel" else names[labels]
        parts["score"] = raw.scores
        if levels := raw.model_output.origin.levels:
            parts["score"] = np.array(levels, object)[raw.scores.astype(np.intp)]
        if data.kind == "top-label":
            parts["predicted"] = names[data.model_output.predicted]
        parts["calibrated"] = data.probabilities
        parts["count"] = data.counts
        parts["weight"] = data.weights
        parts["decision"] = decision.selected
        if decision.policy is not None and not decision.policy.all_matches:
            parts["decided_class"] = np.array([*names, None])[decision.decided]  # REVIEW is last

        frames = [
            pd.DataFrame(values, columns=[key] if values.ndim == 1 else f"{key}_" + names)
            for key, values in parts.items()
            if values is not None
        ]
        table = pd.concat(frames, axis=1)
        if data.columns is None:
            return table
        return data.columns.reset_index(drop=True).join(table, lsuffix="_input")
