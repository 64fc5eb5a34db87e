"""Apply, save and load a fitted calibrator."""

import hashlib
import json
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..data import (
    Kind,
    Origin,
    Predictions,
    Provenance,
    RowSample,
    Scale,
    calibrated_scores,
    class_index,
    class_name,
    is_bucketed,
    matched,
    rows_digest,
    scales,
    shares_rows,
    values_of,
)
from ..data.inputs import Inputs
from ..decisions import (
    Policy,
    ThresholdChoice,
    found_for,
    policies,
    scores_name,
    verified,
    without_evidence,
)
from ..methods import maps
from ..util import Array, CalibrationError, fill_blocks, listed, write_file
from . import entries, raw_cuts, version_1, version_2

NEGLIGIBLE_EPSILON = 1e-12
OTHER_SCORES = (
    "No guarantee: this threshold was chosen on other scores than this calibrator's, or changed "
    "since, so its figures describe another rule. Choose it on this calibrator's output."
)
EDITED = (
    "No guarantee: the threshold was edited after it was saved, so its figures describe another "
    "rule. Choose it again on labelled rows."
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
    fitted: dict[str, Any] = field(default_factory=dict)
    held_out: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    fit_rows: RowSample | None = None  # in memory only

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is sent on as a file is, so it too holds none of the user's rows."""
        return vars(self) | {"fit_rows": None}

    @property
    def inputs(self) -> Inputs:
        """The columns that it takes, by name and role."""
        return Inputs(self.kind, self.scale, self.classes, self.origin)

    @property
    def parameters(self) -> dict[str, Any]:
        """The fitted numbers by name, such as {"temperature": 1.47}."""
        parameters = maps.describe(self.map)["parameters"]
        if parameters.get("epsilon", 1) <= NEGLIGIBLE_EPSILON:
            del parameters["epsilon"]
        return parameters

    @cached_property
    def digest(self) -> str:
        """Identifies the map. Empty for the identity, whose output is the model's own."""
        if isinstance(self.map, maps.Identity):
            return ""
        return hashlib.sha256(json.dumps(maps.describe(self.map)).encode()).hexdigest()[:16]

    @property
    def rules(self) -> tuple[ThresholdChoice, ...]:
        """Every threshold of the policy, each with its evidence."""
        return () if self.policy is None else self.policy.rules

    @property
    def threshold(self) -> ThresholdChoice | None:
        """The only rule. None if there are none, or several."""
        return self.rules[0] if len(self.rules) == 1 else None

    @property
    def raw_threshold(self) -> float | None:
        """The raw score from which rows are selected, where such a single cut exists."""
        return raw_cuts.raw_threshold(self.map, self.scale, self.policy)

    def raw_rule(self, data: Predictions | None = None) -> str | None:
        """The policy as a sentence about the file's own columns, where it is a cut on them.

        Given raw predictions, cuts have as few digits as select the same rows of those.
        """
        if data is not None:
            data = matched(data, self.kind, self.classes, self.scale)
        return raw_cuts.in_words(self.map, self.scale, self.origin, self.policy, data)

    def predict_proba(self, scores: Any) -> Array:
        """Calibrate scores on the fitted scale, in the order of `classes`. Keeps their shape."""
        given = self._in_class_order(scores)
        calibrated = self.apply(self._cleaned(given))
        if self.kind == "binary" and given.shape[1:] == (2,):
            return np.column_stack([1 - calibrated, calibrated])
        return calibrated.reshape(given.shape)

    def predict(self, scores: Any) -> Array:
        """Decide for each row: True where its calibrated probability reaches the threshold.

        Under other policies, True is the positive one of two classes, or any class but review of
        more. Tags get a boolean each. `scores` may also be Predictions.
        """
        return self._required_policy().selects(*self._inputs(scores)[:2])

    def decide(self, scores: Any, *, predicted: Any = None) -> Array:
        """Give each row a class name, or None for review. Tags get a boolean each.

        Parameters
        ----------
        scores : array or Predictions
            As for `predict_proba`.
        predicted : class names, optional
            The class that each top-label score belongs to. Predictions hold their own.
        """
        policy = self._required_policy()
        calibrated, indices, names = self._inputs(scores, predicted)
        if self.kind == "multilabel":
            return policy.decide(calibrated)
        if names is not None:
            return np.where(policy.selects(calibrated, indices), names, np.array(None))
        return np.array([*self.classes, None], object)[policy.decide(calibrated)]

    def calibrate(self, data: Predictions) -> Predictions:
        """Return the same rows with calibrated probabilities. Classes are matched by name."""
        if not isinstance(data, Predictions):
            raise CalibrationError("calibrate takes Predictions. For an array, use predict_proba.")
        data = matched(data, self.kind, self.classes, self.scale)
        seen = data.model_output.provenance.seen
        if isinstance(self.map, maps.Identity):
            if not data.model_output.provenance.calibrator:
                return data
            return replace(
                data, model_output=replace(data.model_output, provenance=Provenance("", seen))
            )
        if self.kind == "multiclass" or not maps.keeps_order(self.map):
            seen = seen or self.has_seen(data)
        block = partial(self._block, values_of(data))
        provenance = Provenance(self.digest, seen, bucketed=is_bucketed(data))
        return replace(data, model_output=calibrated_scores(data.model_output, block, provenance))

    def has_seen(self, data: Predictions) -> bool:
        """Whether these rows hold those of the fit. Once saved, it knows only the same set."""
        if data.labels is None:
            return False
        if rows_digest(data) in (self.fitted.get("rows_digest"), self.fitted.get("file_digest")):
            return True
        return self.fit_rows is not None and shares_rows(self.fit_rows, data)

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
        check = partial(verified, scores=_scores_name(self, policy), note=OTHER_SCORES)
        return replace(self, classes=classes, policy=policies.with_rules(policy, check))

    def to_json(self) -> str:
        """The text of the calibrator file, in the oldest version that can express it."""
        parts = {item.name: getattr(self, item.name) for item in fields(self)}
        inputs = entries.check_inputs(self.kind, self.scale, len(self.classes))
        codec = version_1 if version_1.can_express(self.kind, self.policy) else version_2
        return entries.as_text(codec.write(parts, inputs, self.predict_proba(inputs)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the calibrator file: versioned JSON that `load` reads."""
        write_file(path, self.to_json())

    def apply(self, values: Array) -> Array:
        """Calibrate scores that `scales.clean` has passed."""
        columns = values.shape[1] if values.ndim == 2 else 1
        return fill_blocks(np.empty(values.shape), partial(self._block, values), columns)

    def __repr__(self) -> str:
        return f"<Calibrator: {self.method}, {self.kind}, {self.scale} scale>"

    def _required_policy(self) -> Policy:
        if self.policy is None:
            raise CalibrationError(
                "This calibrator has no threshold.",
                "Fit it with a goal, such as {}, or use its probabilities.",
                "precision",
            )
        return self.policy

    def _inputs(
        self, scores: Any, predicted: Any = None
    ) -> tuple[Array, Array | None, Array | None]:
        """Calibrated probabilities; for top-label rows, also each class as an index and a name."""
        if isinstance(scores, Predictions):
            output = matched(scores, self.kind, self.classes, self.scale).model_output.stored()
            calibrated = self.apply(output.values)
            if predicted is None and self.kind == "top-label":
                predicted = np.array(output.classes, object)[output.predicted]
        else:
            calibrated = self.apply(self._cleaned(self._in_class_order(scores)))
        if predicted is None:
            return calibrated, None, None
        if self.kind != "top-label" or np.size(predicted) != len(calibrated):
            raise CalibrationError(
                "Predicted classes go with a top-label calibrator, one for each score.",
                "Correct or leave out {}.",
                "predicted",
            )
        names = [class_name(name) for name in np.ravel(predicted).tolist()]
        known = {name: index for index, name in enumerate(self.classes)}
        indices = np.array([known.get(name, -1) for name in names], np.intp)
        return calibrated, indices, np.array(names, object)

    def _in_class_order(self, scores: Any) -> Array:
        headers = [class_name(name) for name in getattr(scores, "columns", ())]
        given = scales.as_numbers(scores, "scores")
        for names in (self.classes, self.origin.scores):
            if headers and sorted(headers) == sorted(names):
                return given[:, [headers.index(name) for name in names]]
        return given

    def _cleaned(self, given: Array) -> Array:
        count = len(self.classes)
        if self.kind in ("multiclass", "multilabel"):
            rows = np.atleast_2d(given) if given.size else given.reshape(0, count)
            fits, expected = rows.shape[1:] == (count,), f"{count:,} scores per row"
            expected += f", in the order {listed(self.classes)}"
        else:
            rows = np.atleast_1d(given)
            fits = rows.shape[1:] in ((), (1,), (2,) if self.kind == "binary" else ())
            expected = "one score per row"
        if not fits:
            raise CalibrationError(
                f"The scores have shape {given.shape}, but this calibrator takes {expected}."
            )
        return scales.clean(rows, self.scale, independent=self.kind == "multilabel")[0]

    def _block(self, values: Array, rows: slice) -> Array:
        return self.map(values[rows].astype(np.float64, copy=False), self.scale == "logit")


def _scores_name(calibrator: Calibrator, policy: Policy) -> str:
    on_top = isinstance(policy, policies.PerClass)
    return scores_name(calibrator.digest, calibrator.kind, calibrator.classes, on_top)


def from_json(text: str | bytes) -> Calibrator:
    """Read the text of a calibrator file. An edited rule loses its evidence."""
    document = entries.parsed(text, latest=version_2.VERSION)
    codec = version_1 if document["version"] == version_1.VERSION else version_2
    with entries.reporting_damage(), np.errstate(all="ignore"):
        calibrator = Calibrator(**codec.read(document))
        outputs = _checked_outputs(calibrator, document["checks"])
        if (policy := calibrator.policy) is None:
            return calibrator
        scores = _scores_name(calibrator, policy)
        if not codec.is_unedited(document, calibrator.map, policy, outputs):
            policy = policies.with_rules(policy, partial(without_evidence, note=EDITED))
        elif not codec.has_digests(document):
            policy = policies.with_rules(policy, partial(found_for, scores=scores))
    policy = policies.with_rules(policy, partial(verified, scores=scores, note=EDITED))
    return replace(calibrator, policy=policy)


def _checked_outputs(calibrator: Calibrator, checks: Any) -> Array:
    try:
        outputs = calibrator.predict_proba(checks["inputs"])
        if outputs.size and np.allclose(outputs, checks["outputs"], rtol=0, atol=1e-9):
            return outputs
    except (ValueError, TypeError, KeyError):
        pass
    raise entries.damaged("its parameters do not give the outputs saved with them")


def load(path: str | PathLike[str]) -> Calibrator:
    """Read a calibrator file that `Calibrator.save` wrote, in this release or an earlier one."""
    try:
        return from_json(Path(path).read_bytes())
    except OSError as error:
        raise CalibrationError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
