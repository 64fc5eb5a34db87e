"""Find the encoding of text."""

import codecs
import re
from typing import IO

from charset_normalizer import from_bytes

from ...util import CalibrationError

_CONTROL = re.compile(rb"[\0\2-\x08\x0e-\x1a]")  # never in text; Hive separates with \1
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# In order of preference: a few accents fit several of these equally well.
_LEGACY = ["cp1252", "gb18030", "cp1251", "cp1250", "cp932", "big5", "cp949"]


def encoding_of(stream: IO[bytes]) -> str:
    """Reads the stream through, as the first accent may come late."""
    chunk = stream.read(1 << 20)
    for mark, encoding in _MARKS.items():
        if chunk.startswith(mark):
            return encoding
    even, odd = chunk[0:2000:2].count(0), chunk[1:2000:2].count(0)
    if max(even, odd) > len(chunk[:2000]) / 4 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    if chunk.startswith(b"%PDF") or len(_CONTROL.findall(chunk[:2000])) > 20:
        raise CalibrationError(
            "This is not a table in a format that can be read. Save the predictions as CSV, "
            "Parquet, JSON, xlsx or .npz."
        )
    decoder = codecs.getincrementaldecoder("utf-8")()
    while chunk:
        try:
            if not chunk.isascii() or decoder.getstate()[0]:
                decoder.decode(chunk)
        except UnicodeDecodeError:
            return _legacy(chunk)
        chunk = stream.read(1 << 20)
    return "utf-8"


def _legacy(chunk: bytes) -> str:
    lines = [line for line in chunk.splitlines() if not line.isascii()]
    telling = b"\n".join(lines[:-1][:200] or lines)
    # Detectors need more text than one header; common Chinese has a strict pattern of its own.
    if "\ufffd" not in telling.decode("gb2312", "replace"):
        return "gb18030"
    matches = {match.encoding: match.chaos for match in from_bytes(telling, cp_isolation=_LEGACY)}
    return min(_LEGACY, key=lambda name: round(matches.get(name, 9), 1))
