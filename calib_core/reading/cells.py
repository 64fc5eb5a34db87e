"""Text cells as numbers, vectors and class names. Arrow parses numbers exactly."""

import re
import string
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..util import Array

# In a column of labels these may be classes; the scores decide.
MISSING = frozenset(
    {"", "?", "-", "--", ".", "na", "n/a", "nan", "<na>", "none", "null", "\\n", "missing"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)

_NUMBER = r"-?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity|nan))"
# tensor(0.5, device='cuda:0'), but not the header probability(1)
_WRAPPED = r"^(?:np\.\w+|[\w.]*(?i:tensor|array|float[0-9]*))\(([^,()]*)(?:, .*)?\)$"
_LOOKS_NUMERIC = re.compile(rf"[*+]?{_NUMBER}\s*%?")
_LOOKS_LIKE_VECTOR = re.compile(
    # [0.1, 0.9], {0.1,0.9} or tensor([0.1, 0.9])
    rf"(?:[A-Za-z_][\w.]*\()?[\[{{]+\s*(?:np\.\w+\()?{_NUMBER}(?:[\s,;)\]}}]|$)"
    # c(0.1, 0.9)
    rf"|c?\(\s*{_NUMBER}\s*,"
    # 0.1;0.9 or 0.1 0.9
    rf"|(?=.*[0-9]\.[0-9]){_NUMBER}(?:(?:\s*[;|]\s*|,?\s+){_NUMBER})+$"
    # 0.1,0.9
    rf"|(?=.*\..*\.){_NUMBER}(?:,{_NUMBER})+$"
)
_SPARSE = r"^\(([0-9]{1,6}),\s*\[([0-9,\s]*)\],\s*\[(.*)\]\)$"  # Spark: (3,[0,2],[0.4,0.6])
_GROUPED = r"^[0-9]{1,3}(?:[,.' \x{a0}\x{202f}][0-9]{3})+$"  # 1,319 or 1 319
# 1,319.08 or 1.319,08
_GROUPED_FRACTION = r"^-?[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+\.|(?:[. ][0-9]{3})+,)[0-9]+$"
_THOUSANDS = r"^-?[1-9][0-9]{0,2},[0-9]{3}$"  # 1,869: either mark
_HALF_WIDTH = {ord(c) + 0xFEE0: c for c in string.ascii_letters + string.digits}
_WHOLE = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,17}))(?:[.,]0*)?|-?[0-9]\.[0-9]+[eE]\+[0-9]{2}")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_vector(cell: str) -> bool:
    if _LOOKS_NUMERIC.fullmatch(cell[:200]):
        return False
    return bool(_LOOKS_LIKE_VECTOR.match(cell.strip()[:200].rstrip(",;| -eE")))


def is_numeric(cell: str) -> bool:
    """Whether a cell holds a number or several."""
    plain = re.sub(_WRAPPED, r"\1", unicodedata.normalize("NFKC", cell.strip()[:200]))
    plain = plain.replace(",", ".").replace("−", "-")
    return bool(_LOOKS_NUMERIC.fullmatch(plain)) or is_vector(cell)


def to_numbers(text: pa.ChunkedArray, percent_points: bool = False) -> Array:
    """NaN where a cell is no number. "50%" is 0.5, or 50 with `percent_points`."""
    try:
        return _floats(text)
    except pa.ArrowInvalid:
        pass
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    text = pc.ascii_trim(text, " \t\r\n*+")  # Weka stars the predicted class
    if _holds(text, "("):
        text = pc.replace_substring_regex(text, _WRAPPED, r"\1")
    if _holds(text, ","):
        text = _with_decimal_points(text)
    if _holds(text, "%"):
        # An exponent, unlike a division, gives the very number that 0.5009 would.
        text = pc.replace_substring_regex(text, r"\s*%$", "" if percent_points else "e-2")
    return _floats(pc.if_else(pc.match_substring_regex(text, f"^{_NUMBER}$"), text, None))


def _with_decimal_points(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """1,869 may be 1869. It is a number only if a cell such as 0,5 shows what commas mean."""
    if pc.any(is_grouped := pc.match_substring_regex(text, _GROUPED_FRACTION)).as_py():
        marked = pc.replace_substring_regex(text, "[.,]([0-9]+)$", r"_\1")
        digits = pc.replace_substring(pc.replace_substring_regex(marked, "[,. ]", ""), "_", ".")
        text = pc.if_else(is_grouped, digits, text)
    sure = pc.and_not(
        pc.match_substring_regex(text, "^-?[0-9]*,[0-9]+(?:[eE][-+]?[0-9]+|\\s*%)?$"),
        pc.match_substring_regex(text, _THOUSANDS),
    )
    return pc.replace_substring(text, ",", ".") if pc.any(sure).as_py() else text


def is_ambiguous(cell: str) -> bool:
    """Whether a cell's comma could mark either thousands or decimals."""
    return bool(re.match(_THOUSANDS, cell.strip()))


def to_counts(text: pa.ChunkedArray) -> Array:
    """Counts are whole, so a mark before three digits groups thousands, unless all end in .000."""
    text = pc.utf8_trim_whitespace(text)
    if pc.all(pc.ends_with(text, ".000")).as_py():
        return to_numbers(text)
    digits = pc.replace_substring_regex(text, "[^0-9]", "")
    return to_numbers(pc.if_else(pc.match_substring_regex(text, _GROUPED), digits, text))


def to_lists(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Split vectors as NumPy, PyTorch, R, Spark and SQL engines print them."""
    if _holds(text, "("):
        if pc.any(pc.match_substring_regex(text, _SPARSE)).as_py():
            text = pa.chunked_array([[_dense(cell) for cell in text.to_pylist()]], pa.string())
        wrappers = r"[A-Za-z_][\w.]*\(|\)|,\s*(?:device|dtype|grad_fn|requires_grad|shape)=.*"
        text = pc.replace_substring_regex(text, wrappers, "")
    for separator in ",;|":
        if _holds(text, separator):
            text = pc.replace_substring(text, separator, " ")
    return pc.ascii_split_whitespace(pc.ascii_trim(text, "[](){} \t\r\n"))


def numbers_among(names: Sequence[str]) -> Array:
    """The names that are numbers, also as single precision holds them."""
    if not names:
        return np.empty(0)
    numbers = to_numbers(pa.chunked_array([names], pa.string()))
    return np.concatenate([numbers, numbers.clip(-1e38, 1e38).astype(np.float32)])


def typed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers where the text is nothing else; 007 and long ids stay text. Empty cells are null."""
    text = pc.if_else(pc.equal(text, ""), None, text)
    for kind in (pa.int64(), pa.float64()):
        try:
            text[:100].cast(kind)  # fails sooner
            numbers = text.cast(kind)
        except pa.ArrowInvalid:
            continue
        is_code = pc.match_substring_regex(text, "^(?:[-+]?0[0-9xX]|[0-9]{16,}$)")
        return text if pc.any(is_code).as_py() else numbers
    return text


def class_text(cell: str) -> str:
    """One spelling for a class: 1.0, +1 and tensor(1) are "1"; "01" and "NA" stay."""
    text = unicodedata.normalize("NFC", cell).translate(_HALF_WIDTH).strip()
    wrapped = re.fullmatch(r"(?:tensor|array|np\.\w+)\(([^,()]*)(?:, .*)?\)|b'(.*)'", text)
    if wrapped:
        text = (wrapped[1] or wrapped[2] or "").strip("[]'")
    whole = _WHOLE.fullmatch(text.replace("−", "-"))
    if whole and whole[1]:
        return str(int(whole[1]))
    return str(int(float(whole[0]))) if whole and float(whole[0]).is_integer() else text


def _dense(cell: str | None) -> str | None:
    sparse = re.match(_SPARSE, cell or "")
    if not sparse or int(sparse[1]) > 2000 + 20 * sparse[2].count(","):  # features, not scores
        return cell
    given = dict(zip(re.findall("[0-9]+", sparse[2]), sparse[3].split(","), strict=False))
    return " ".join(given.get(str(index), "0") for index in range(int(sparse[1])))


def _holds(text: pa.ChunkedArray, part: str) -> bool:
    return bool(pc.any(pc.match_substring(text, part)).as_py())


def _floats(text: pa.ChunkedArray) -> Array:
    return np.asarray(pc.cast(text, pa.float64()))
