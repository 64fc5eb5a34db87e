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
        data, raw, policy = self.counted, self.counted_raw, self.calibrator.policy
        assert data is not None and raw is not None
        names, calibrated = np.array(data.classes, object), data.probabilities
        by_tag, labels = data.kind == "multilabel", require_labels(data)
        parts: dict[str, Array | None] = {
            "label": labels if by_tag else names[labels],
            "score": raw.scores,
        }
        if data.kind == "top-label":
            parts["predicted"] = names[data.model_output.predicted]
        parts |= {"calibrated": calibrated, "count": data.counts, "weight": data.weights}
        if policy is not None:
            parts["decision"] = policy.selects(calibrated, data.model_output.predicted)
        if policy is not None and not by_tag:
            decided = policy.decide(calibrated, data.model_output.predicted)
            parts["decided_class"] = np.array([*names, None])[decided]  # REVIEW is the last
        frames = [
            pd.DataFrame(values, columns=[key] if values.ndim == 1 else f"{key}_" + names)
            for key, values in parts.items()
            if values is not None
        ]
        table = pd.concat(frames, axis=1)
        if data.columns is None:
            return table
        return data.columns.reset_index(drop=True).join(table, lsuffix="_input")
