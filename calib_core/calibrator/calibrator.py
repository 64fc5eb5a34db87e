"""Apply, save and load a fitted calibrator."""

from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..data import (
    Kind,
    Origin,
    Predictions,
    Provenance,
    Scale,
    calibrated_scores,
    class_index,
    class_name,
    matched,
    scales,
    shares_rows,
    values_of,
)
from ..decisions import ThresholdChoice
from ..methods import maps
from ..util import Array, CalibrationError, Note, fill_blocks, listed, write_file
from . import version_1

NEGLIGIBLE_EPSILON = 1e-12
SAME_ROWS = "these are the rows that the calibrator was fitted on"


@dataclass(frozen=True, eq=False, repr=False)
class Calibrator:
    """A map from a model's scores to calibrated probabilities. Get one from `fit` or `load`.

    Attributes
    ----------
    method : str
    kind, scale, classes
        Those of the predictions that it was fitted on; later scores must be the same.
    threshold : ThresholdChoice or None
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
    threshold: ThresholdChoice | None = None
    fitted: dict[str, Any] = field(default_factory=dict)
    held_out: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def parameters(self) -> dict[str, Any]:
        """The fitted numbers by name, such as {"temperature": 1.47}."""
        parameters = maps.describe(self.map)["parameters"]
        if parameters.get("epsilon", 1) <= NEGLIGIBLE_EPSILON:
            del parameters["epsilon"]
        return parameters

    @property
    def raw_threshold(self) -> float | None:
        """The raw score from which rows are selected, where such a single cut exists."""
        if self.threshold is None or self.threshold.value is None:
            return None
        if self.kind == "multiclass" or not maps.is_increasing(self.map):
            return None
        if self.kind == "binary" and self.threshold.of_class == self.classes[0]:
            return None
        low, high = (
            (-scales.LOGIT_LIMIT, scales.LOGIT_LIMIT) if self.scale == "logit" else (0.0, 1.0)
        )
        cut = self.threshold.value
        lowest, highest = self.apply(np.array([low, high]))
        if highest < cut:
            return None
        high = low if lowest >= cut else high
        while low < (middle := (low + high) / 2) < high:
            reaches = self.apply(np.array([middle]))[0] >= cut
            low, high = (low, middle) if reaches else (middle, high)
        return float(scales.on_scale(np.array(high), self.scale))

    def predict_proba(self, scores: Any) -> Array:
        """Calibrate scores on the fitted scale, in the order of `classes`. Keeps their shape."""
        given = self._in_class_order(scores)
        calibrated = self.apply(self._cleaned(given))
        if self.kind == "binary" and given.shape[1:] == (2,):
            return np.column_stack([1 - calibrated, calibrated])
        return calibrated.reshape(given.shape)

    def predict(self, scores: Any) -> Array:
        """Decide for each row: True where its calibrated probability reaches the threshold."""
        return decide(self, self.apply(self._cleaned(self._in_class_order(scores))))

    def calibrate(self, data: Predictions) -> Predictions:
        """Return the same rows with calibrated probabilities. Classes are matched by name."""
        if not isinstance(data, Predictions):
            raise CalibrationError("calibrate takes Predictions. For an array, use predict_proba.")
        data = matched(data, self.kind, self.classes, self.scale)
        if isinstance(self.map, maps.Identity):
            return data
        if shares_rows(self.fitted.get("fingerprint"), data):
            data = replace(data, sample=data.sample.doubting(Note(SAME_ROWS)))
        values = values_of(data)
        output = calibrated_scores(
            data.output, lambda rows: self._block(values[rows]), Provenance()
        )
        return replace(data, output=output)

    def with_threshold(self, choice: ThresholdChoice) -> "Calibrator":
        """Return a copy that decides at `choice`, which was made on this calibrator's output."""
        if not isinstance(choice, ThresholdChoice):
            raise CalibrationError("with_threshold takes the result of choose_threshold.")
        if choice.value is None:
            raise CalibrationError(
                " ".join(choice.notes) or "The target is out of reach. Lower it."
            )
        if choice.of_class is not None:
            if self.kind == "top-label":
                raise CalibrationError(
                    "A top-label calibrator sees no class, so it cannot cut one. "
                    "Choose the threshold without of_class."
                )
            class_index(self.classes, choice.of_class)
        return replace(self, threshold=choice)

    def to_json(self) -> str:
        """The text of the calibrator file."""
        inputs = version_1.check_inputs(self.kind, self.scale, len(self.classes))
        outputs = self.predict_proba(inputs)
        checks: dict[str, Any] = {"inputs": inputs.tolist(), "outputs": outputs.tolist()}
        if self.threshold is not None:
            checks["decisions"] = decide(self, outputs).tolist()
        parts = {item.name: getattr(self, item.name) for item in fields(self)}
        return version_1.write(parts, self.raw_threshold, checks)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the calibrator file: versioned JSON that `load` reads."""
        write_file(path, self.to_json())

    def __repr__(self) -> str:
        return f"<Calibrator: {self.method}, {self.kind}, {self.scale} scale>"

    def _in_class_order(self, scores: Any) -> Array:
        headers = [class_name(name) for name in getattr(scores, "columns", ())]
        given = scales.as_numbers(scores, "scores")
        for names in (self.classes, self.origin.scores):
            if headers and sorted(headers) == sorted(names):
                return given[:, [headers.index(name) for name in names]]
        return given

    def _cleaned(self, given: Array) -> Array:
        count = len(self.classes)
        if self.kind == "multiclass":
            rows = np.atleast_2d(given) if given.size else given.reshape(0, count)
            fits, expected = rows.shape[1:] == (count,), f"{count:,} scores a row"
            expected += f", in the order {listed(self.classes)}"
        else:
            rows = np.atleast_1d(given)
            fits = rows.shape[1:] in ((), (1,), (2,) if self.kind == "binary" else ())
            expected = "one score a row"
        if not fits:
            raise CalibrationError(
                f"The scores have shape {given.shape}, but this calibrator takes {expected}."
            )
        return scales.clean(rows, self.scale)[0]

    def _block(self, values: Array) -> Array:
        return self.map(values.astype(np.float64, copy=False), self.scale == "logit")

    def apply(self, values: Array) -> Array:
        columns = values.shape[1] if values.ndim == 2 else 1
        return fill_blocks(np.empty(values.shape), lambda rows: self._block(values[rows]), columns)


def decide(calibrator: Calibrator, calibrated: Array) -> Array:
    """Apply the threshold to calibrated probabilities: one a row, or one a class if multiclass."""
    choice = calibrator.threshold
    if choice is None or choice.value is None:
        raise CalibrationError(
            "This calibrator has no threshold. Add one with with_threshold(choose_threshold(...)), "
            "or use predict_proba for the probabilities."
        )
    if choice.of_class is None:
        return (calibrated if calibrated.ndim == 1 else calibrated.max(axis=1)) >= choice.value
    index = calibrator.classes.index(choice.of_class)
    if calibrated.ndim == 2:
        return calibrated[:, index] >= choice.value
    return (calibrated if index == 1 else 1 - calibrated) >= choice.value


def from_json(text: str | bytes) -> Calibrator:
    parts, checks = version_1.read(text)
    calibrator = Calibrator(**parts)
    try:
        with np.errstate(all="ignore"):
            outputs = calibrator.predict_proba(checks["inputs"])
        intact = outputs.size > 0 and np.allclose(outputs, checks["outputs"], rtol=0, atol=1e-9)
    except (ValueError, TypeError, KeyError):
        intact = False
    if not intact:
        raise version_1.damaged("its parameters do not give the outputs saved with them")
    return calibrator


def load(path: str | PathLike[str]) -> Calibrator:
    """Read a calibrator file that `Calibrator.save` wrote, in this release or an earlier one."""
    try:
        return from_json(Path(path).read_bytes())
    except OSError as error:
        raise CalibrationError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
