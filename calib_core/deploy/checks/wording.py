"""A check in words: the answer, the detail, and what to do next."""

from dataclasses import replace

from ...calibrator import Calibrator
from ...decisions import policies
from ...util import Note, Setting, counted, listed, percent
from .judging import Judge, leading
from .result import Check, Finding, Shares

DIFFERENT = 0.02  # two estimates further apart than this are both given
MAX_NAMED = 2
SEEN = "These rows include those that it was fitted on, so this flatters it."
REFIT = "Fit a new calibrator on recent labelled rows."


def with_words(check: Check, judge: Judge) -> Check:
    calibrator = judge.tally.calibrator
    broken = [each for each in judge.findings if each.status == "broken"]
    lead = "over all rows, " if check.first_broken else ""
    if not broken and check.first_broken:
        found = next(found for line, found in judge.periods if line["status"] == "broken")
        broken, lead = [each for each in found if each.status == "broken"], "in that period, "
    main = leading(judge.findings)
    summary, told = _answer(check, calibrator, main, broken, lead)
    details = [_sentence(each.summary) for each in main if each not in told]
    if check.labelled_rows or broken:
        details.append(_shift(check, calibrator))
    if check.labelled_rows < check.rows and (not check.labelled_rows or judge.has_uneven_labels):
        details += _estimates(check)
    if any(rule.metric == "cost" for rule in calibrator.rules) or isinstance(
        calibrator.policy, policies.LeastCost
    ):
        details.append("A least-cost policy promises no rate: it is as good as the calibration.")
    return replace(
        check,
        summary=f"{summary} {SEEN}" if check.seen else summary,
        details=tuple(filter(None, details)),
        next_step=_next_step(check, judge),
    )


def asking_for_base_rate(check: Check, judge: Judge) -> Check:
    """The rows look broken, but so would a sample that was drawn like the fit's."""
    reference, now = judge.tally.reference, check.base_rate
    assert reference and reference.population is not None
    step = Note("", "Give the classes' shares in production with {}.", "base_rate")
    if isinstance(now, float) and 0 < now < 1:
        fix = "If they were sampled that way, check with {}. If production has changed, with {}."
        step = Note("", fix, _at(float(reference.population[1])), _at(now))
    summary = (
        "Unclear: the classes are mixed as in the sample of the fit, not as in the population that "
        "it was for. If these rows are a fair sample of production, the calibrator is broken."
    )
    unsettled = {"status": {"broken": "unclear"}}
    return replace(
        check,
        status="unclear",
        summary=summary,
        next_step=step,
        findings=check.findings.replace(unsettled),
        periods=None,
        first_broken=None,
    )


def _answer(
    check: Check, calibrator: Calibrator, main: list[Finding], broken: list[Finding], lead: str
) -> tuple[str, list[Finding]]:
    """The sentence, and the findings that it tells."""
    rows = counted(check.labelled_rows, "labelled row")
    if broken:
        told = broken[:1]
        when = f", first in {check.first_broken}" if check.first_broken else ""
        others = [each.of_class for each in broken[1:] if each.of_class is not None]
        others = [name for name in dict.fromkeys(others) if name != told[0].of_class]
        also = f" Broken for {listed(others, MAX_NAMED)}{' too' * bool(told[0].of_class)}."
        return f"Broken{when}: {lead}{told[0].summary}.{also * bool(others)}", told
    if check.status == "broken":
        return f"Broken: {_shift(check, calibrator, 'the')}", []
    if not check.labelled_rows:
        unknown = "Nothing can be checked without labels."
        found = _shift(check, calibrator)
        return unknown if check.shifted is None else f"No labels yet. {found}", []
    if check.status == "holds":
        return f"Holds on {rows}: {main[0].summary}.", main[:1]
    if check.rows_needed:
        are = "is" if check.labelled_rows == 1 else "are"
        return f"Unclear: {rows} {are} too few to tell. About {check.rows_needed:,} would do.", []
    told = [each for each in main if each.status == "unclear" and not each.rows_needed][:1]
    return f"Unclear: {told[0].summary}.", told


def _shift(check: Check, calibrator: Calibrator, article: str = "The") -> str:
    share = ""
    if check.selected is not None:
        policy = calibrator.policy
        verb = "clears" if isinstance(policy, policies.Band) and not policy.flag else "selects"
        share = f"policy {verb} {percent(check.selected)} of the rows"
        share += " per tag" * (calibrator.kind == "multilabel")
        if check.selected_then is not None:
            share += f", against {percent(check.selected_then)} when it was chosen"
    if check.shifted is None:
        return share and f"The {share}."
    found = "have shifted since the fit" if check.shifted else "show no shift since the fit"
    if check.first_shifted:
        found += f", first in {check.first_shifted}"
    return f"{article} scores {found}{share and f': the {share}'}."


def _estimates(check: Check) -> list[str]:
    plain = check.estimated_precision, check.estimated_recall
    adjusted = check.adjusted_precision, check.adjusted_recall
    pairs = [(a, b) for a, b in zip(plain, adjusted, strict=True) if None not in (a, b)]
    differ = any(abs((a or 0) - (b or 0)) > DIFFERENT for a, b in pairs)
    lines = [_base_rate(check.estimated_base_rate, check.base_rate_then)]
    if rates := _rates(*plain):
        lines.append(f"If each score still means the same probability, {rates}.")
    if differ:
        lines.append(
            f"If only the base rate has moved, {_rates(*adjusted)}. The scores cannot tell which "
            "is so."
        )
    return lines


def _base_rate(now: Shares, then: Shares) -> str:
    subject = "the base rate"
    if isinstance(now, dict) and isinstance(then, dict):
        moves = {name: abs(share - then[name]) for name, share in now.items()}
        name = max(moves, key=moves.__getitem__)
        subject, now, then = f"the share of {listed([name])} moved most: it", now[name], then[name]
    if not (isinstance(now, float) and isinstance(then, float)):
        return ""
    return (
        f"If the scores of each class look as before, {subject} is now about {percent(now)}, "
        f"against {percent(then)} at the fit."
    )


def _rates(precision: float | None, recall: float | None) -> str:
    named = {"precision": precision, "recall": recall}
    parts = [f"{name} is about {percent(rate)}" for name, rate in named.items() if rate is not None]
    return " and ".join(parts)


def _next_step(check: Check, judge: Judge) -> Note | None:
    if check.status == "holds":
        return None
    if check.labelled_rows and check.rows_needed:
        return Note(f"Check again with about {counted(check.rows_needed, 'labelled row')}.")
    if check.labelled_rows and check.status == "unclear":
        if judge.has_uneven_labels:
            return Note("Label a random sample of all rows, and check again.")
        return Note("Fit a new calibrator on more labelled rows, such as these with the first.")
    # After a change in mid-file, the whole file's base rate is not today's.
    is_steady = len({(line["status"], line["shifted"]) for line, _ in judge.periods}) < 2
    if check.labelled_rows:
        # A new base rate alone would shift the scores too.
        is_explained = is_steady and check.shifted and judge.only_base_rate_moved
        if is_explained and isinstance(check.base_rate, float):
            cause = f"The new base rate, {percent(check.base_rate)}, explains this."
            return Note(cause, "Fit again on the original rows with {}.", _at(check.base_rate))
        return Note(REFIT)
    rate, then = check.estimated_base_rate, check.base_rate_then
    label = "Label a random sample of these rows and check again"
    if not (check.shifted or check.status == "broken"):
        return Note(f"{label}, to confirm the calibrator.")
    if is_steady and isinstance(rate, float) and isinstance(then, float) and _moved(rate, then):
        fix = "If you know that only the base rate has moved, fit on the original rows with {}."
        return Note(f"{label}.", fix, _at(rate))
    return Note(f"{label}; refit if it is broken.")


def _moved(now: float, then: float) -> bool:
    """An estimate of 0 or 1 shows that something else has changed."""
    return 0 < now < 1 and not 0.9 < now * (1 - then) / max(then * (1 - now), 1e-12) < 1.1


def _at(base_rate: float) -> Setting:
    rarer = float(f"{min(base_rate, 1 - base_rate):.3g}")
    return Setting("base_rate", rarer if base_rate < 0.5 else round(1 - rarer, 12))


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
