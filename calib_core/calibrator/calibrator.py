"""Apply, save and load a fitted calibrator."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..data import (
    Inputs,
    Kind,
    Origin,
    Predictions,
    Provenance,
    RowSample,
    Scale,
    calibrated_scores,
    class_index,
    is_bucketed,
    rows_digest,
    shares_rows,
    values_of,
)
from ..decisions import Policy, ThresholdChoice, policies, verified
from ..methods import SegmentModel, maps
from ..util import Array, CalibrationError, fill_blocks, listed, write_file
from . import by_segment, files, raw_cuts
from .preparing import Prepared, matching, prepare

NEGLIGIBLE_EPSILON = 1e-12
OTHER_SCORES = (
    "No guarantee: this threshold was chosen on other scores than this calibrator's, or changed "
    "since, so its figures describe another rule. Choose it on this calibrator's output."
)


@dataclass(frozen=True, eq=False, repr=False)
class Calibrator:
    """A map from a model's scores to calibrated probabilities. Get one from `fit` or `load`.

    Attributes
    ----------
    method : str
    kind, scale, classes
        Those of the predictions that it was fitted on; later scores must be the same.
    policy : Policy or None
        How calibrated probabilities become decisions. See also `rules` and `threshold`.
    segments : SegmentModel or None
        What follows the map after a fit by segment. `adjustments` gives it as a table.
    fitted : dict
        How it was fitted: rows, options, whether the fit converged, and the split if any.
    held_out : dict
        Metrics on rows that it was not fitted on. Empty unless it came from `compare`.
    notes : tuple of str
    """

    method: str
    kind: Kind
    scale: Scale
    classes: tuple[str, ...]
    map: maps.Map
    origin: Origin = field(default_factory=Origin)
    policy: Policy | None = None
    segments: SegmentModel | None = None
    fitted: dict[str, Any] = field(default_factory=dict)
    held_out: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    fit_rows: RowSample | None = None  # in memory only

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is sent on as a file is, so it too holds none of the user's rows."""
        return vars(self) | {"fit_rows": None}

    def __repr__(self) -> str:
        return f"<Calibrator: {self.method}, {self.kind}, {self.scale} scale>"

    @property
    def inputs(self) -> Inputs:
        """The columns that it takes, by name and role."""
        columns = list(self.segments.columns) if self.segments else []
        of_policy = self.policy.segment_column if self.policy else None
        if of_policy is not None and of_policy not in columns:
            columns.append(of_policy)
        return Inputs(self.kind, self.scale, self.classes, self.origin, tuple(columns))

    @property
    def parameters(self) -> dict[str, Any]:
        """The map's fitted numbers by name, such as {"temperature": 1.47}."""
        parameters = maps.describe(self.map)["parameters"]
        if parameters.get("epsilon", 1) <= NEGLIGIBLE_EPSILON:
            del parameters["epsilon"]
        return parameters

    def adjustments(self) -> pd.DataFrame:
        """What each segment adds to the map's logit z: `shift` + `slope` z.

        The last columns show what becomes of three of the map's probabilities. A row gets the sum
        of the adjustments of all its segments. The table is empty if nothing is adjusted.
        """
        return by_segment.adjustments(self.segments)

    @cached_property
    def digest(self) -> str:
        """Identifies its probabilities. Empty where they are the model's own."""
        return files.digest_of(self.map, self.segments)

    @property
    def keeps_order(self) -> bool:
        """Whether calibrated probabilities put rows in just the order of their scores."""
        return self.kind != "multiclass" and self.segments is None and maps.keeps_order(self.map)

    @property
    def rules(self) -> tuple[ThresholdChoice, ...]:
        """Every threshold of the policy, each with its evidence."""
        return () if self.policy is None else self.policy.rules

    @property
    def threshold(self) -> ThresholdChoice | None:
        """The only rule. None if there are none, or several."""
        return self.rules[0] if len(self.rules) == 1 else None

    @property
    def raw_threshold(self) -> float | str | None:
        """The raw score, or word, from which rows are selected, where such a single cut exists.

        Where a lower score means positive, as with a distance, it is the highest selected score.
        """
        cut = None if self.segments else raw_cuts.raw_threshold(self.map, self.inputs, self.policy)
        if cut is not None and self.origin.levels:
            return self.origin.levels[int(cut)]
        return cut

    def raw_rule(self, data: Predictions | None = None) -> str | None:
        """The policy as a sentence about the file's own columns, where it is a cut on them.

        Given raw predictions, cuts have as few digits as select the same rows of those.
        """
        if self.segments:
            return None
        rows = None if data is None else matching(self.inputs, data).model_output
        decimals = self.fitted.get("decimals")
        decimals = decimals if decimals in range(16) else None
        return raw_cuts.in_words(self.map, self.inputs, self.policy, rows, decimals)

    def predict_proba(self, scores: Any, *, predicted: Any = None) -> Array:
        """Give a calibrated probability for each score.

        Parameters
        ----------
        scores : DataFrame, array or Predictions
            A DataFrame with the fitted file's columns; it may have others too. Or the scores
            alone, on the fitted scale and in the order of `classes`.
        predicted : class names, optional
            The class that each score is a confidence in, if `scores` does not hold it.
        """
        rows = self.prepare(scores, predicted)
        calibrated = self.apply(rows.values, rows.segments)
        if self.kind == "binary" and rows.shape[1:] == (2,):
            return np.column_stack([1 - calibrated, calibrated])
        return calibrated.reshape(rows.shape)

    def predict(self, scores: Any, *, predicted: Any = None) -> Array:
        """Decide for each row: True where its calibrated probability reaches the threshold.

        Under other policies, True is the positive one of two classes, or any class but review of
        more. Tags and prediction sets get a boolean per class. Takes what `predict_proba` takes.
        """
        policy = self._required_policy()
        return policy.selects(*self._for_policy(self.prepare(scores, predicted)))

    def decide(self, scores: Any, *, predicted: Any = None) -> Array:
        """Give each row a class name, or None for review. Takes what `predict_proba` takes.

        Tags and prediction sets get a boolean per class.
        """
        policy, rows = self._required_policy(), self.prepare(scores, predicted)
        arguments = self._for_policy(rows)
        if policy.all_matches:
            return policy.decide(*arguments)
        if rows.predicted is not None:  # which may be a class that the fit never saw
            return np.where(policy.selects(*arguments), rows.predicted, np.array(None))
        return np.array([*self.classes, None], object)[policy.decide(*arguments)]

    def predict_sets(self, scores: Any) -> Array:
        """Give each row's set of classes, as booleans of the shape (rows, classes).

        An empty set means review. Takes what `predict_proba` takes.
        """
        if self.policy is None or self.policy.form != "sets":
            raise CalibrationError(
                "This calibrator gives no prediction sets.",
                "Fit it on three or more classes with {}.",
                "coverage",
            )
        return self.decide(scores)

    def calibrate(self, data: Predictions) -> Predictions:
        """Return the same rows with calibrated probabilities. Classes are matched by name."""
        if not isinstance(data, Predictions):
            raise CalibrationError("calibrate takes Predictions. For an array, use predict_proba.")
        data = matching(self.inputs, data)
        output = data.model_output
        seen = output.provenance.seen
        if not self.digest:
            if not output.provenance.calibrator:
                return data
            return replace(data, model_output=replace(output, provenance=Provenance("", seen)))
        if not self.keeps_order:
            seen = seen or self.has_seen(data)
        codes = self.inputs.segment_codes(data.columns) if self.segments else None
        block = partial(self._block, values_of(data), codes)
        provenance = Provenance(self.digest, seen, bucketed=is_bucketed(data))
        return replace(data, model_output=calibrated_scores(output, block, provenance))

    def prepare(self, scores: Any, predicted: Any = None) -> Prepared:
        """Turn what `predict_proba` takes into the numbers that `apply` takes."""
        return prepare(self.inputs, scores, predicted)

    def apply(self, values: Array, segments: Array | None = None) -> Array:
        """Calibrate cleaned scores. `segments` are the codes of `inputs.segment_codes`."""
        if self.segments and segments is None:
            names = listed(column.name for column in self.segments.columns)
            raise CalibrationError(f"This calibrator needs each row's {names} beside its score.")
        width = values.shape[1] if values.ndim == 2 else 1
        return fill_blocks(np.empty(values.shape), partial(self._block, values, segments), width)

    def has_seen(self, data: Predictions) -> bool:
        """Whether these rows hold those of the fit. Once saved, it knows only the same set."""
        if data.labels is None:
            return False
        if rows_digest(data) in (self.fitted.get("rows_digest"), self.fitted.get("file_digest")):
            return True
        return self.fit_rows is not None and shares_rows(self.fit_rows, data)

    def gives_certainty(self, data: Predictions) -> bool:
        """Whether it says exactly 0 or 1: for a range of scores, or for a 0 or 1 among these.

        A logit so large that its probability rounds to 1 does not count.
        """
        if self.segments:
            return False
        if maps.claims_certainty(self.map):
            return True
        if self.scale in ("logit", "score"):
            return False
        values = values_of(data)
        has_zero, has_one = values.min(axis=0) == 0, values.max(axis=0) == 1
        if self.kind == "multiclass":  # every map but the identity adds an epsilon
            parts = self.map.maps if isinstance(self.map, maps.OneVersusRest) else [self.map]
            is_identity = np.array([isinstance(part, maps.Identity) for part in parts])
            return bool((is_identity & has_zero).any())
        ends = self.apply(np.array([np.where(has_zero, 0, 0.5), np.where(has_one, 1, 0.5)]))
        return bool(ends.min() == 0 or ends.max() == 1)

    def with_segments(self, data: Predictions, by: str | Sequence[str]) -> "Calibrator":
        """Return a copy that adjusts its map by these columns, as fitted on these rows.

        The copy has no policy, since its probabilities are new.
        """
        names = by_segment.segment_names(data, by)
        overall = replace(self, segments=None, policy=None)
        data = matching(self.inputs, data)
        segments = by_segment.fit_by_columns(data, overall.apply(values_of(data)), names)
        return replace(overall, segments=segments)

    def with_threshold(self, choice: ThresholdChoice) -> "Calibrator":
        """Return a copy that decides at `choice`.

        A choice that was not made on this calibrator's output loses its guarantee, with a note.
        """
        if not isinstance(choice, ThresholdChoice):
            raise CalibrationError("with_threshold takes the result of choose_threshold.")
        if choice.value is None:
            raise CalibrationError(
                " ".join(choice.notes) or "The target is out of reach. Lower it."
            )
        if choice.of_class is not None:
            if self.kind == "top-label":
                raise CalibrationError(
                    "A top-label calibrator sees no class, so it cannot cut one.",
                    "Choose the threshold without {}.",
                    "of_class",
                )
            class_index(self.classes, choice.of_class)
        return self.with_policy(policies.of_rule(self.kind, self.classes, choice))

    def with_policy(self, policy: Policy) -> "Calibrator":
        """Return a copy that decides by `policy`. Evidence is kept as in `with_threshold`."""
        classes = self.classes
        if self.kind == policy.kind == "top-label":  # a test file may hold further classes
            classes = tuple(dict.fromkeys(classes + policy.classes))
            policy = replace(policy, classes=classes)
        if (policy.kind, policy.classes) != (self.kind, classes):
            raise CalibrationError(
                f"This policy is for the classes {listed(policy.classes)}, but the calibrator has "
                f"{listed(classes)}. Choose it on this calibrator's output."
            )
        check = partial(verified, scores=policy.scores_name(self.digest), note=OTHER_SCORES)
        return replace(self, classes=classes, policy=policy.with_rules(check))

    def to_json(self) -> str:
        """The text of the calibrator file, in the oldest version that can express it."""
        contents = files.Contents(
            inputs=self.inputs,
            map=self.map,
            segments=self.segments,
            policy=self.policy,
            method=self.method,
            fitted=self.fitted,
            held_out=self.held_out,
            notes=self.notes,
        )
        return files.write(contents)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the calibrator file: versioned JSON that `load` reads."""
        write_file(path, self.to_json())

    def _required_policy(self) -> Policy:
        if self.policy is None:
            raise CalibrationError(
                "This calibrator has no threshold.",
                "Fit it with a goal, such as {}, or use its probabilities.",
                "precision",
            )
        return self.policy

    def _for_policy(self, rows: Prepared) -> tuple[Array, Array | None, Array | None]:
        """The calibrated probabilities, the index of each predicted class, and each segment."""
        predicted = None
        if rows.predicted is not None:
            predicted = pd.Index(self.classes, dtype=object).get_indexer(rows.predicted)
        segment = self.inputs.codes_in(self._required_policy().segment_column, rows.segments)
        return self.apply(rows.values, rows.segments), predicted, segment

    def _block(self, values: Array, codes: Array | None, rows: slice) -> Array:
        calibrated = maps.apply(self.map, values[rows], self.scale)
        if self.segments is None or codes is None:
            return calibrated
        return self.segments(calibrated, codes[rows])


def from_json(text: str | bytes) -> Calibrator:
    """Read the text of a calibrator file. An edited rule loses its evidence."""
    contents = files.read(text)
    return Calibrator(
        method=contents.method,
        kind=contents.inputs.kind,
        scale=contents.inputs.scale,
        classes=contents.inputs.classes,
        map=contents.map,
        origin=contents.inputs.origin,
        policy=contents.policy,
        segments=contents.segments,
        fitted=contents.fitted,
        held_out=contents.held_out,
        notes=contents.notes,
    )


def load(path: str | PathLike[str]) -> Calibrator:
    """Read a calibrator file that `Calibrator.save` wrote, in this release or an earlier one."""
    try:
        return from_json(Path(path).read_bytes())
    except OSError as error:
        raise CalibrationError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
