"""What an export takes, and what must be converted first."""

from dataclasses import dataclass

from ...data import Inputs
from ...reading import Table
from .columns import InputColumns, is_numeric
from .conversions import Conversion, conversions
from .sql.dialects import Dialect
from .wording import INDENT, score_words, shown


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


def describe(inputs: Inputs, source: InputColumns, to: str, dialect: Dialect) -> ExportInput:
    sentences = [f"Expects {_holds(inputs, source)}."]
    if inputs.origin.normalize and source.width > 1:
        sentences.append("Each row's probabilities are divided by their sum.")
    if source.segments:
        names = shown(*(column.name for column in source.segments))
        sentences.append(f"Also reads {names}; a value that is new gets the overall calibration.")
    if to == "python":
        sentences += _how_to_pass(inputs, source)
    elif to == "onnx":
        sentences += _tensors(inputs, source)
    return ExportInput(
        source.columns, " ".join(sentences), conversions(inputs, source, to, dialect)
    )


def _holds(inputs: Inputs, source: InputColumns) -> str:
    score, where = score_words(inputs), shown(*source.scores)
    if inputs.origin.levels:
        score = f"word ({shown(*inputs.origin.levels)})"
    if inputs.origin.tokens is not None:
        score = f"list of the {score} of each token"
    if source.predicted is not None:
        classes, predicted = shown(*inputs.classes), shown(source.predicted)
        return f"the predicted class ({classes}) in {predicted}, and its {score} in {where}"
    if source.order:
        return f"an array in {where} with the {score} of each of {shown(*source.order)}"
    if inputs.scale == "score" or inputs.origin.tokens is not None:
        return f"the {score} in {where}"
    if inputs.kind == "top-label":
        return f"the {score} of the predicted class in {where}"
    if source.width > 1 and tuple(source.scores) == tuple(inputs.classes):
        return f"the {score} of each class in the column of its name: {where}, in that order"
    holds = f"the {score} of {shown(*inputs.classes[-source.width :])} in {where}"
    return f"{holds}, in that order" if source.width > 1 else holds


def _how_to_pass(inputs: Inputs, source: InputColumns) -> list[str]:
    if source.segments:
        return ["Pass frame[COLUMNS]."]
    if source.predicted is not None:
        sentences = ["Pass frame[COLUMNS], or the confidences with predicted=."]
        if inputs.kind == "binary":
            sentences.append(
                f"An array alone is taken for the score of {shown(inputs.classes[1])}."
            )
        return sentences
    if source.width > 1:
        return ["Pass frame[COLUMNS], or an array in the order of CLASSES."]
    return ["Pass frame[COLUMNS], or an array."]


def _tensors(inputs: Inputs, source: InputColumns) -> list[str]:
    if inputs.origin.levels:
        sentences = ["The input `scores` is text, with one word per row and no spaces around it."]
    elif source.width > 1:
        sentences = [
            f"The input `scores` is float64, with the shape [rows, {source.width}], in the order "
            f"{shown(*inputs.classes)}."
        ]
    else:
        sentences = ["The input `scores` is float64, with one score per row."]
    if source.predicted is not None:
        sentences.append("The input `predicted` is text.")
    others = [column for column in source.segments if column.name != source.predicted]
    if texts := [column.name for column in others if not is_numeric(column)]:
        sentences.append(
            f"Give {shown(*texts)} as text without spaces around it, empty if missing."
        )
    if numbers := [column.name for column in source.segments if is_numeric(column)]:
        sentences.append(f"Give {shown(*numbers)} as float64, NaN if missing.")
    return sentences
