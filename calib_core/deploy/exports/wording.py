"""Users' names and our sentences, made safe for a comment in generated code."""

import textwrap
from collections.abc import Iterable

from ...data import Inputs

SCORE_WORDS = {
    "probability": "probability",
    "percent": "probability in percent",
    "log-probability": "natural log of the probability",
    "logit": "logit",
    "score": "score",
}
INDENT = "    "


def score_words(inputs: Inputs) -> str:
    """What one score is, without any text of the user's."""
    return "word" if inputs.origin.levels else SCORE_WORDS[inputs.scale]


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
    lines = [f"{line} " if line.endswith("\\") else line for line in lines]
    return "".join(f"{mark} {line}\n" for line in lines)
