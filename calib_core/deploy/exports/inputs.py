"""What an export takes, and what must be converted first."""

from dataclasses import dataclass

from ...calibrator import Calibrator
from ...reading import Table
from .columns import InputColumns
from .conversions import Conversion, conversions
from .sql.dialects import Dialect
from .wording import INDENT, SCORE_WORDS, shown


@dataclass(frozen=True)
class ExportInput:
    """What an export takes. `text` also stands in its header or metadata.

    Attributes
    ----------
    columns : tuple of str
        In the order that the export takes them.
    takes : str
        What they hold, and on which scale.
    conversions : tuple of Conversion
    """

    columns: tuple[str, ...]
    takes: str
    conversions: tuple[Conversion, ...]

    @property
    def paragraphs(self) -> list[str]:
        steps = (part for each in self.conversions for part in (each.words, INDENT + each.code))
        return [self.takes, *steps]

    @property
    def text(self) -> str:
        return "\n".join(self.paragraphs)

    def needed_for(self, table: Table) -> tuple[Conversion, ...]:
        """The conversions that this table's cells need."""
        return tuple(each for each in self.conversions if each.needed_for(table))


def describe(
    calibrator: Calibrator, source: InputColumns, to: str, dialect: Dialect
) -> ExportInput:
    takes = f"Expects {_holds(calibrator, source)}."
    if to != "sql":
        takes += " " + (_python if to == "python" else _onnx)(calibrator, source)
    return ExportInput(source.columns, takes, conversions(calibrator, source, to, dialect))


def _holds(calibrator: Calibrator, source: InputColumns) -> str:
    score, where = SCORE_WORDS[calibrator.scale], shown(*source.scores)
    if source.predicted is not None:
        classes, predicted = shown(*calibrator.classes), shown(source.predicted)
        return f"the predicted class ({classes}) in {predicted}, and its {score} in {where}"
    if source.order:
        return f"an array in {where} with the {score} of each of {shown(*source.order)}"
    if calibrator.kind == "top-label":
        return f"the {score} of the predicted class in {where}"
    whose = shown(*calibrator.classes[-source.width :])
    return f"the {score} of {whose} in {where}" + ", in that order" * (source.width > 1)


def _python(calibrator: Calibrator, source: InputColumns) -> str:
    if source.predicted is None:
        return (
            "Pass frame[COLUMNS], or an array"
            + " in the order of CLASSES" * (source.width > 1)
            + "."
        )
    words = "Pass frame[COLUMNS], or the confidences with predicted=."
    if calibrator.kind == "binary":
        words += f" An array alone is taken for the score of {shown(calibrator.classes[1])}."
    return words


def _onnx(calibrator: Calibrator, source: InputColumns) -> str:
    words = "The input `scores` is float64, with one score per row"
    if source.width > 1:
        words = f"The input `scores` is float64, with the shape [rows, {source.width}], in the "
        words += f"order {shown(*calibrator.classes)}"
    return words + ("." if source.predicted is None else "; the input `predicted` is text.")
