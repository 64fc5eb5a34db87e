"""Source text for the Python export: reading scores, and each shape of map."""

from ...data import TINY, Kind, scales

ONE_VERSUS_REST = """
def _calibrate(s):
    each = _against_rest(s).T
    q = np.column_stack([
        {calls},
    ])
    total = q.sum(axis=1, keepdims=True)
    # A row whose outputs are all zero keeps the model's own probabilities.
    return np.where(total == 0, _own_probabilities(s), q / np.where(total == 0, 1, total))
"""

PER_TAG = """
def _calibrate(s):
    each = s.T
    return np.column_stack([
        {calls},
    ])
"""

_READ = """
def _read(scores):{vectors}
    try:
        if np.iscomplexobj(scores):
            raise TypeError("they are complex")
        given = np.asarray(scores, dtype=np.float64)
    except (TypeError, OverflowError) as error:
        raise ValueError(f"The scores must be numbers ({{error}}).") from None
"""

_VECTORS = """
    cells = np.asarray(scores)
    if cells.dtype == object and cells.shape[1:] in ((), (1,)) and cells.size:
        if np.ndim(cells.flat[0]) == 1:  # a column of vectors, each in the order of the fit
            vectors = _read([np.asarray(cell, dtype=np.float64) for cell in cells.flat])
            if vectors.shape[1] != len(ENTRIES):
                raise ValueError(f"Expected {len(ENTRIES)} scores in each vector.")
            return vectors[:, ENTRIES]"""

_MATCH_COLUMNS = """\
    # A data frame's columns are matched by name where they can be.
    headers = [
        str(int(name) if isinstance(name, float) and name.is_integer() else name)
        for name in getattr(scores, "columns", ())
    ]
    for names in (COLUMNS, CLASSES):
        if headers and sorted(headers) == sorted(names):
            return given[:, [headers.index(name) for name in names]]
"""

_SPLIT = '''
def _split(scores, predicted):
    """The scores, and each row's predicted class as an index in CLASSES, if it was given."""
    names = scores.keys() if hasattr(scores, "keys") else getattr(scores, "columns", ())
    if predicted is None and all(name in names for name in COLUMNS):
        scores, predicted = (scores[name] for name in COLUMNS)
    elif predicted is None and np.shape(scores)[1:] == (2,):
        cells = scores if isinstance(scores, np.ndarray) else np.array(scores, dtype=object)
{unnamed}
    given = _read(scores)
    if predicted is None:
        return given, None
    found = [SPELLINGS.get(str(name), -1) for name in np.array(predicted, dtype=object).flat]
    if len(found) != given.size:
        raise ValueError("Expected one confidence and one predicted class per row.")
    return given, np.array(found, dtype=int)
'''

_UNNAMED_TOP_LABEL = "        scores, predicted = cells.T"

_UNNAMED_BINARY = """\
        # COLUMNS without their names, unless these are the scores of the two classes.
        if len(names) == 0 and all(str(b) in SPELLINGS and a != 0 for a, b in cells):
            scores, predicted = cells.T
    if predicted is None and (COLUMNS[0] in names or COLUMNS[0] == getattr(scores, "name", None)):
        raise ValueError("A confidence needs its class. Pass frame[COLUMNS], or predicted=.")"""

_SHARED = """
def _sigmoid(z):
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-z))

def _softmax(z):
    shares = np.exp(z - z.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)

def _identity_map(s):
    return {identity}

def _temperature_map(s, temperature, epsilon):
    return {link}({z} / temperature)

def _sigmoid_map(s, a, b, epsilon):
    return _sigmoid(a * {z} + b)

def _beta_map(s, a, b, c, epsilon):
    log_p, log_rest = {log_sides}
    return _sigmoid(a * log_p - b * log_rest + c)

def _softmax_map(s, weights, bias, epsilon, temperature=None):
    x, weights = {z}, np.array(weights)
    if temperature is not None:
        x = x / temperature
        x = x - x.max(axis=1, keepdims=True)
        x = x - np.log(np.exp(x).sum(axis=1, keepdims=True))
    return _softmax((x * weights if weights.ndim == 1 else x @ weights.T) + bias)

def _steps_map(s, cuts, values):
    return np.array(values)[np.searchsorted(cuts, s)]

def _curve_map(s, x, y):
    return np.interp(s, x, y).clip(0, 1)

def _logit_curve_map(s, x, y, epsilon):
    return _sigmoid(np.interp({z}, x, y))

def _positive_side(s, predicted):
    if predicted is None:
        return s
    if (predicted < 0).any():
        raise ValueError("A predicted class is missing, or is not one of CLASSES.")
    return np.where(predicted == 1, s, {other_side})

def _own_probabilities(s):
    return {own}

def _against_rest(s):
    {against_rest}
"""

_LOG_ODDS = f"""p = _softmax(s)
    # 1 - p has no digits left near 1, so there the other classes are added up instead.
    others = np.where(p > 0.75, 0, p).sum(axis=1, keepdims=True)
    return np.log((p + {TINY}) / (np.where(p > 0.75, others, 1 - p) + {TINY}))"""


def reader(kind: Kind, is_vector: bool) -> str:
    read = _READ.format(vectors=_VECTORS if is_vector else "")
    return read + ("" if kind == "top-label" else _MATCH_COLUMNS) + "    return given"


def splitter(kind: Kind) -> str:
    return _SPLIT.format(unnamed=_UNNAMED_BINARY if kind == "binary" else _UNNAMED_TOP_LABEL)


def helpers(is_logit: bool, several: bool) -> dict[str, str]:
    """Functions by name. `several`: the map takes a row of scores, not one."""
    link = "_softmax" if several else "_sigmoid"
    unit = scales.COMPLEMENT_UNIT
    if is_logit:
        source = _SHARED.format(
            link=link,
            identity=f"{link}(s)",
            z="s",
            log_sides="-np.logaddexp(0, -s), -np.logaddexp(0, s)",
            own="_softmax(s)",
            other_side="-s",
            against_rest=_LOG_ODDS,
        )
    else:
        source = _SHARED.format(
            link=link,
            identity="s",
            z="np.log(s + epsilon)" if several else "np.log((s + epsilon) / (1 - s + epsilon))",
            log_sides="np.log(s + epsilon), np.log(1 - s + epsilon)",
            own="s",
            other_side=f"({unit} - s * {unit}) / {unit}",
            against_rest="return s",
        )
    functions = source.strip().split("\n\n")
    return {function[len("def ") : function.index("(")]: function for function in functions}
