"""The Python export: public functions around one printed function for each step."""

import textwrap
from typing import Any

from ....calibrator import Calibrator
from ...outputs import DECIDED, names_class
from .. import tree
from ..columns import InputColumns
from ..inputs import ExportInput
from ..limits import SMALLER_METHOD, parameter_count, require_at_most
from ..lowering import Cleaned, Lowering, given_scores
from ..wording import comment, score_words
from .printer import INDENT, ModulePrinter, assignment, reads_columns
from .reading import reading_functions

MAX_PARAMETERS = 250_000

_CLEAN_SINGLE = '''
def _clean(given):
    """Checked scores, one for each row."""
    rows = given.reshape(-1, 1) if given.ndim < 2 else given{pair}
    if rows.shape[1:] != (1,):
        raise ValueError("Expected {expected} per row.")
    return _clean_scores(rows[:, 0])
'''

_PAIR = """
    if rows.shape[1:] == (2,):
        return _clean_pairs(rows)"""

_CLEAN_VECTORS = '''
def _clean(given):
    """Checked scores, with the shape (rows, {count})."""
    rows = np.atleast_2d(given) if given.size else given.reshape(0, {count})
    if rows.shape[1:] != ({count},):
        raise ValueError("Expected {count} scores per row.")
    return _clean_scores(rows)
'''

_TAKE_CONFIDENCE = """\
if PREDICTED in columns.found:
    clean = _positive_side(clean, columns)
elif COLUMNS[0] in (*columns.found, getattr(scores, "name", None)):
    raise ValueError("A confidence needs its class. Pass frame[COLUMNS], or predicted=.")"""


def python_module(calibrator: Calibrator, source: InputColumns, expects: ExportInput) -> str:
    instead = f"export to ONNX, {SMALLER_METHOD}"
    require_at_most(MAX_PARAMETERS, parameter_count(calibrator), "parameter", "Python", instead)
    module = _Module(calibrator, source)
    functions = [*module.public_functions(), *module.steps, *module.helpers()]
    constants = "\n".join(assignment(name, value) for name, value in module.constants().items())
    opening = (
        f'"""Calibration by the {calibrator.method} method. Needs NumPy alone."""\n\n'
        f"{comment('#', expects.paragraphs)}\nimport numpy as np\n\n{constants}"
    )
    return "\n\n\n".join(part.strip() for part in (opening, *functions)) + "\n"


class _Module:
    def __init__(self, calibrator: Calibrator, source: InputColumns) -> None:
        self._calibrator = calibrator
        self._source = source
        self._lowering = Lowering(calibrator, source)
        self._printer = ModulePrinter(taken=["CLASSES", "COLUMNS", "ENTRIES", "PREDICTED"])
        self._is_vector = calibrator.kind in ("multiclass", "multilabel")
        self._width = len(calibrator.classes) if self._is_vector else None
        self._names_predicted = calibrator.kind == "top-label" and calibrator.policy is not None
        self._takes_predicted = source.predicted is not None or self._names_predicted
        self._takes_columns = self._takes_predicted or bool(source.segments)
        self.steps: list[str] = []
        self._calibrate = self._print_calibration()
        self._decide = self._print_policy()
        self._print_cleaning()

    def constants(self) -> dict[str, Any]:
        classes = [str(name) for name in self._calibrator.classes]
        found: dict[str, Any] = {"CLASSES": classes, "COLUMNS": list(self._source.columns)}
        if self._takes_predicted:
            fitted = self._calibrator.origin.predicted
            found["PREDICTED"] = self._source.predicted or fitted or "predicted"
        if self._source.order:
            found["ENTRIES"] = self._source.places(classes)
        return found | self._printer.constants

    def helpers(self) -> list[str]:
        reading = reading_functions(self._calibrator.inputs, self._source, self._takes_predicted)
        return [*self._printer.formulas.values(), *reading]

    # The steps, printed from their trees

    def _print(self, name: str, about: str, argument: tree.Expr, *results: tree.Expr) -> str:
        """Add a step's function, and return the call of it."""
        self.steps.append(self._printer.function(name, about, argument, results))
        if reads_columns(results):
            return f"{name}({argument.name}, columns)"
        return f"{name}({argument.name})"

    def _clean_argument(self) -> Cleaned:
        is_logit = self._calibrator.scale == "logit"
        return Cleaned(tree.given("clean", width=self._width), is_logit)

    def _print_calibration(self) -> str:
        clean = self._clean_argument()
        calibrated = self._lowering.calibrate(clean)
        return self._print("_calibrate", "Calibrated probabilities.", clean.values, calibrated)

    def _print_policy(self) -> str:
        """Returns the statement that gives `selected`, and `decided` if the policy knows it."""
        if self._calibrator.policy is None:
            return ""
        calibrated = tree.given("calibrated", width=self._width)
        selected, decided = self._lowering.decide(calibrated)
        if decided is None:
            return "selected = " + self._print("_decide", "What is selected.", calibrated, selected)
        about = "Whether each row is selected, and its index in CLASSES or -1 for review."
        return "selected, decided = " + self._print("_decide", about, calibrated, selected, decided)

    def _print_cleaning(self) -> None:
        inputs = self._calibrator.inputs
        takes_pairs = inputs.kind == "binary" and inputs.scale != "score"
        if self._is_vector:
            self.steps.append(_CLEAN_VECTORS.format(count=self._width))
        elif takes_pairs:
            self.steps.append(_CLEAN_SINGLE.format(pair=_PAIR, expected="one or two scores"))
        else:
            self.steps.append(_CLEAN_SINGLE.format(pair="", expected="one score"))
        scores = given_scores(inputs, self._width or 1)
        about = "Refuse scores that cannot be used, and repair the others."
        self._print("_clean_scores", about, scores, self._lowering.clean(scores).values)
        if takes_pairs:
            pairs = given_scores(inputs, 2)
            about = "The same for the scores of both classes. Returns the positive class's."
            self._print("_clean_pairs", about, pairs, self._lowering.clean(pairs).values)
        if self._lowering.takes_confidence:
            confidence = self._clean_argument()
            about = "The score of CLASSES[1], from the confidence in the predicted class."
            positive = self._lowering.positive_side(confidence).values
            self._print("_positive_side", about, confidence.values, positive)

    # The public functions

    def public_functions(self) -> list[str]:
        functions = [
            self._public("predict_proba", self._about_scores(), self._shaped_as_given()),
            self._public("apply", "Return the columns that calib apply adds.", self._results()),
        ]
        if self._calibrator.policy is not None:
            selection = [self._decide, "return selected"]
            functions.append(self._public("predict", self._about_selection(), selection))
            functions.append(self._decide_function())
        if self._calibrator.policy is not None and self._calibrator.policy.form == "sets":
            functions.append("predict_sets = predict")
        if self._takes_columns:
            functions.append(self._prepare_function())
        return functions

    def _public(self, name: str, about: str, statements: list[str]) -> str:
        parameters = "scores, predicted=None" if self._takes_predicted else "scores"
        prepare = "clean = _clean(given)"
        if self._takes_columns:
            prepare = f"clean, columns = _prepare(given, {self._passed_on()})"
        start = [f'"""{about}"""', "given = _read(scores)", prepare]
        return _function(name, parameters, [*start, f"calibrated = {self._calibrate}", *statements])

    def _passed_on(self) -> str:
        return "scores, predicted" if self._takes_predicted else "scores"

    def _prepare_function(self) -> str:
        arguments = (
            "scores, len(clean), predicted" if self._takes_predicted else "scores, len(clean)"
        )
        statements = [
            '"""The checked scores, and the other columns."""',
            "clean = _clean(given)",
            f"columns = _Columns({arguments})",
        ]
        if self._source.segments:
            statements.append(f"columns.require({[each.name for each in self._source.segments]!r})")
        if self._lowering.takes_confidence:
            statements.append(_TAKE_CONFIDENCE)
        statements.append("return clean, columns")
        return _function("_prepare", f"given, {self._passed_on()}", statements)

    def _shaped_as_given(self) -> list[str]:
        statements = ["return calibrated.reshape(given.shape)"]
        if self._calibrator.kind == "binary" and self._calibrator.scale != "score":
            both_classes = f"{INDENT}return np.column_stack([1 - calibrated, calibrated])"
            statements = ["if given.shape[1:] == (2,):", both_classes, *statements]
        return statements

    def _results(self) -> list[str]:
        policy = self._calibrator.policy
        statements = ['results = {"calibrated": calibrated}']
        if self._is_vector:
            statements = [f"results = {_by_class('calibrated', 'calibrated')}"]
        if policy is not None:
            statements.append(self._decide)
            if policy.all_matches:
                statements.append(f"results.update({_by_class('decision', 'selected')})")
            else:
                statements.append('results["decision"] = selected')
        if names_class(self._calibrator):
            statements.append(f'results["{DECIDED}"] = {_CLASS_NAMES}')
        return [*statements, "return results"]

    def _decide_function(self) -> str:
        policy = self._calibrator.policy
        assert policy is not None
        if policy.all_matches:
            return "decide = predict"
        about = "Return each row's class, or None for review."
        names = _CLASS_NAMES
        if policy.kind == "top-label" and policy.is_one_cut:  # classes new to the fit count too
            names = "np.where(selected, _texts(columns[PREDICTED]), None)"
        return self._public("decide", about, [self._decide, f"return {names}"])

    def _about_selection(self) -> str:
        policy = self._calibrator.policy
        assert policy is not None
        if policy.all_matches:
            return "Return True for each row and each of CLASSES that reaches its threshold."
        if policy.is_one_cut:
            return "Return True for each row that reaches the threshold."
        if policy.kind == "binary":
            return "Return True for each row that is decided as CLASSES[1]."
        return "Return True for each row that is given a class."

    def _about_scores(self) -> str:
        inputs = self._calibrator.inputs
        score = score_words(inputs)
        if inputs.scale == "score":
            holds = f"one {score}"
        elif inputs.kind == "binary":
            holds = f"the {score} of CLASSES[1], or that of each class"
        elif inputs.kind == "top-label":
            holds = f"the {score} of the predicted class"
        else:
            holds = f"the {score} of each of CLASSES, in that order"
        takes = f"Takes frame[COLUMNS], or an array whose rows each hold {holds}."
        if self._source.segments:
            takes = "Takes frame[COLUMNS], or any data frame that has those columns."
        details = textwrap.fill(f"{takes} Raises ValueError if a score is missing or unusable.", 92)
        return f"Return calibrated probabilities, one for each score.\n\n{details}\n"


_CLASS_NAMES = "np.array([*CLASSES, None], dtype=object)[decided]"


def _by_class(prefix: str, table: str) -> str:
    return f'{{f"{prefix}_{{name}}": column for name, column in zip(CLASSES, {table}.T)}}'


def _function(name: str, parameters: str, statements: list[str]) -> str:
    body = textwrap.indent("\n".join(statements), INDENT)
    return f"def {name}({parameters}):\n{body}"
