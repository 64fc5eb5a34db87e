"""Source text for the Python export: how it finds its inputs in what a caller passes."""

from ....data import Inputs
from ..columns import InputColumns, is_numeric
from ..conversions import token_summary

_READ = '''
def _read(table):
    """The scores as an array, from a table that has their columns, or from an array."""
    columns = _columns_of(table){one_column}{by_name}{negative_alone}
    return {convert}(table)
'''

_ONE_COLUMN = """
    if COLUMNS[0] in columns and np.shape(table)[1:] != (1,):
        return {convert}(columns[COLUMNS[0]])"""

_BY_NAME = """
    for names in {names}:
        if all(name in columns for name in names):
            return _as_numbers(np.column_stack([columns[name] for name in names]))"""

_NEGATIVE_ALONE = """
    if COLUMNS[0] in (*columns, getattr(table, "name", None)):
        raise ValueError("That is the negative class's score. Pass frame[COLUMNS].")"""

_COLUMNS_OF = '''
def _columns_of(table):
    """The columns of a data frame, a dict or one row, by name. An array has none."""
    if hasattr(table, "columns"):
        return {_text(name): table[name] for name in table.columns}
    if hasattr(table, "keys"):
        return {name: table[name] for name in COLUMNS if name in table.keys()}
    return {}


def _text(cell):
    """A cell as text: 1.0 is "1", and a missing cell is empty."""
    if isinstance(cell, str):
        return cell
    if cell is None or str(cell) in ("nan", "<NA>", "NaT"):
        return ""
    if isinstance(cell, (float, np.floating)) and float(cell).is_integer():
        return str(int(cell))
    return str(cell)
'''

_AS_NUMBERS = '''
def _as_numbers(cells):
    """Scores as float64. Text may end in a percent sign."""
    cells = np.asarray(cells)
    if cells.dtype.kind in "OU":
        plain = [_without_percent(cell) if isinstance(cell, str) else cell for cell in cells.flat]
        cells = np.array(plain, dtype=object).reshape(cells.shape)
    if cells.dtype.kind in "cmM":
        raise ValueError(f"The scores must be numbers, not {{cells.dtype}}.")
    try:
        return cells.astype(np.float64, copy=False)
    except (TypeError, OverflowError) as error:
        raise ValueError(f"The scores must be numbers ({{error}}).") from None


def _without_percent(text):
    number, sign, rest = text.strip().partition("%")
    return number.strip(){exponent} + rest if sign else text
'''

_AS_WORDS = """
def _as_words(cells):
    return np.array(cells, dtype=object)
"""

_AS_VECTORS = '''
def _as_vectors(cells):
    """A column of vectors, each in the order of the fit, as a matrix in the order of CLASSES."""
    cells = np.asarray(cells)
    is_column = cells.dtype == object and cells.shape[1:] in ((), (1,)) and cells.size
    if not is_column or isinstance(cells.flat[0], (str, int, float)):
        return _as_numbers(cells)
    # Parquet stores a Spark ML vector as a record.
    vectors = [cell["values"] if isinstance(cell, dict) else cell for cell in cells.flat]
    matrix = _as_numbers([np.asarray(vector) for vector in vectors])
    if matrix.shape[1:] != (len(ENTRIES),):
        raise ValueError(f"Expected {len(ENTRIES)} scores in each vector.")
    return matrix[:, ENTRIES]
'''

_FROM_TOKENS = '''
def _from_tokens(cells):
    """One score from each row's list of tokens. A number is taken for that score itself."""
    if not isinstance(cells, list):
        cells = np.asarray(cells)
        cells = cells[:, 0] if cells.dtype == object and cells.shape[1:] == (1,) else cells
    return np.array([_token_score(_as_numbers(cell)) for cell in cells])


def _token_score(tokens):
    if tokens.ndim == 0:
        return tokens
    if tokens.size == 0:
        return np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        return {summary}
'''

_COLUMNS = '''
class _Columns:
    """The columns beside the scores. Each must have a cell for every row."""

    def __init__(self, table, rows{parameter}):
        self.rows = rows
        self.found = _columns_of(table){predicted}

    def require(self, names):
        for name in names:
            if name not in self.found:
                raise ValueError(f"The column {{name!r}} is missing. {advice}")

    def __getitem__(self, name):
        self.require([name])
        cells = np.array(self.found[name], dtype=object).ravel()
        if len(cells) != self.rows:
            raise ValueError(f"Expected one value of {{name!r}} for each row.")
        return cells
'''

_PREDICTED = """
        if predicted is not None:
            self.found[PREDICTED] = predicted"""

_TEXTS = '''
def _texts(cells, trim=False, lower=False):
    texts = [_text(cell) for cell in np.ravel(cells)]
    if trim:
        texts = [text.strip(" ") for text in texts]
    if lower:
        texts = [text.lower() for text in texts]
    return np.array(texts, dtype=object)


def _look_up(texts, indices):
    """Each text's index, or -1."""
    return np.array([indices.get(text, -1) for text in texts], dtype=int)
'''

_NUMBERS = '''
def _numbers(cells):
    """A segment column as numbers, with NaN for a cell that holds none."""
    numbers = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        try:
            numbers[row] = float(cell)
        except (TypeError, ValueError):
            pass
    return numbers
'''


def reading_functions(inputs: Inputs, source: InputColumns, takes_predicted: bool) -> list[str]:
    """`_read`, and whatever it and the printed steps call."""
    origin = inputs.origin
    # An exponent, unlike a division, gives the very number that 0.5009 would.
    as_numbers = _AS_NUMBERS.format(exponent="" if inputs.scale == "percent" else ' + "e-2"')
    if origin.levels:
        convert, converters = "_as_words", [_AS_WORDS]
    elif origin.tokens is not None:
        convert = "_from_tokens"
        converters = [_FROM_TOKENS.format(summary=token_summary(inputs, "tokens")), as_numbers]
    elif source.order:
        convert, converters = "_as_vectors", [_AS_VECTORS, as_numbers]
    else:
        convert, converters = "_as_numbers", [as_numbers]
    functions = [_read(inputs, source, convert), *converters, _COLUMNS_OF]
    if takes_predicted:
        advice = "A predicted class may be passed as predicted=."
        functions.append(
            _COLUMNS.format(parameter=", predicted", predicted=_PREDICTED, advice=advice)
        )
    elif source.segments:
        functions.append(_COLUMNS.format(parameter="", predicted="", advice="Pass frame[COLUMNS]."))
    if origin.levels or takes_predicted or source.segments:
        functions.append(_TEXTS)
    if any(map(is_numeric, source.segments)):
        functions.append(_NUMBERS)
    return functions


def _read(inputs: Inputs, source: InputColumns, convert: str) -> str:
    one_column = by_name = negative_alone = ""
    is_one_column = len(source.scores) == 1 and (inputs.kind != "multilabel" or source.order)
    if is_one_column:
        one_column = _ONE_COLUMN.format(convert=convert)
    if inputs.kind != "top-label" and convert in ("_as_numbers", "_as_vectors"):
        own_names = "" if is_one_column else f"COLUMNS[:{len(source.scores)}], "
        by_name = _BY_NAME.format(names=f"[{own_names}CLASSES]")
    if inputs.kind == "binary" and len(source.scores) == 2:
        negative_alone = _NEGATIVE_ALONE
    return _READ.format(
        negative_alone=negative_alone, one_column=one_column, by_name=by_name, convert=convert
    )
