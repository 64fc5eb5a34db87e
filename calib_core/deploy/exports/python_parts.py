"""Source text for the Python export: each shape of map, and the arithmetic that they share."""

from ...data import TINY, Kind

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

_READ = """
def _read(scores):
    try:
        if np.iscomplexobj(scores):
            raise TypeError("they are complex")
        given = np.asarray(scores, dtype=np.float64)
    except (TypeError, OverflowError) as error:
        raise ValueError(f"The scores must be numbers ({error}).") from None
"""

_MATCH_COLUMNS = """\
    # A data frame's columns are matched by name where they can be.
    headers = [
        str(int(name) if isinstance(name, float) and name.is_integer() else name)
        for name in getattr(scores, "columns", ())
    ]
    for names in (CLASSES, COLUMNS):
        if headers and sorted(headers) == sorted(names):
            return given[:, [headers.index(name) for name in names]]
"""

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

def _own_probabilities(s):
    return {own}

def _against_rest(s):
    {against_rest}
"""

_LOG_ODDS = f"""p = _softmax(s)
    # 1 - p has no digits left near 1, so there the other classes are added up instead.
    others = np.where(p > 0.75, 0, p).sum(axis=1, keepdims=True)
    return np.log((p + {TINY}) / (np.where(p > 0.75, others, 1 - p) + {TINY}))"""


def reader(kind: Kind) -> str:
    return _READ + ("" if kind == "top-label" else _MATCH_COLUMNS) + "    return given"


def helpers(is_logit: bool, several: bool) -> dict[str, str]:
    """Functions by name. `several`: the map takes a row of scores, not one."""
    link = "_softmax" if several else "_sigmoid"
    if is_logit:
        source = _SHARED.format(
            link=link,
            identity=f"{link}(s)",
            z="s",
            log_sides="-np.logaddexp(0, -s), -np.logaddexp(0, s)",
            own="_softmax(s)",
            against_rest=_LOG_ODDS,
        )
    else:
        source = _SHARED.format(
            link=link,
            identity="s",
            z="np.log(s + epsilon)" if several else "np.log((s + epsilon) / (1 - s + epsilon))",
            log_sides="np.log(s + epsilon), np.log(1 - s + epsilon)",
            own="s",
            against_rest="return s",
        )
    functions = source.strip().split("\n\n")
    return {function[len("def ") : function.index("(")]: function for function in functions}
