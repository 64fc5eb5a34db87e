"""Users' names and our sentences, made safe for a comment in generated code."""

import textwrap
from collections.abc import Iterable

SCORE_WORDS = {
    "probability": "probability",
    "percent": "probability in percent",
    "log-probability": "natural log of the probability",
    "logit": "logit",
}
INDENT = "    "


def shown(*names: str) -> str:
    """Names on one line, with nothing that Spark would substitute."""
    rest = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(map(repr, names[:8])).replace("${", "$\\x7b") + rest


def comment(mark: str, paragraphs: Iterable[str]) -> str:
    """Wrap each paragraph, unless it is indented code, and start each line with `mark`."""
    lines = [
        line
        for text in paragraphs
        for line in (text.splitlines() if text.startswith(INDENT) else textwrap.wrap(text, 96))
    ]
    # In Spark, a backslash at the end of a line would draw the next line into the comment.
    return "".join(f"{mark} {line}" + (" \n" if line.endswith("\\") else "\n") for line in lines)
