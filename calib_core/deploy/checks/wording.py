"""A check in words: the answer in one sentence, and the detail."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...util import counted, listed, percent
from .parts import JudgedSegment
from .result import Check, ClassShares, Finding
from .shift_wording import shift_in_words
from .verdict import Verdict

COST_ROWS = 1000
DIFFERENT = 0.02  # two estimates further apart than this are both given
MAX_NAMED = 2

SEEN = "these rows include those that it was fitted on, which flatters it"
UNEVEN = (
    "the labelled rows may not be a random sample, so a fault cannot be told from labels that "
    "arrive sooner for one outcome"
)
MIXED_LIKE_THE_SAMPLE = (
    "Unclear: the classes are mixed as in the sample of the fit, not as in the population that it "
    "was for. If these rows are a fair sample of production, the calibrator is broken."
)


class Headline(NamedTuple):
    sentence: str
    told: Finding | None = None  # so that the details do not repeat it
    tells_shift: bool = False
    tells_period: bool = False
    tells_segment: bool = False


def with_words(check: Check, verdict: Verdict) -> Check:
    if verdict.needs_base_rate:
        return replace(check, summary=MIXED_LIKE_THE_SAMPLE)
    headline = _headline(check, verdict)
    return replace(
        check,
        summary=headline.sentence,
        details=tuple(filter(None, _details(check, verdict, headline))),
    )


def _headline(check: Check, verdict: Verdict) -> Headline:
    if verdict.labels_show_fault:
        return _fault(check, verdict)
    missing = next((each for each in verdict.whole.findings if each.metric == "missing"), None)
    if missing is not None:
        return Headline(f"{check.status.capitalize()}: {missing.summary}.", missing)
    if check.status == "broken":
        return Headline(f"Broken: {shift_in_words(verdict)}.", tells_shift=True)
    if not check.labelled_rows:
        if check.shifted is None:
            return Headline("Nothing can be checked without labels.")
        return Headline(f"No labels yet. {_sentence(shift_in_words(verdict))}", tells_shift=True)

    rows = counted(check.labelled_rows, "labelled row")
    decisive = verdict.whole.decisive(verdict.judge.options.fail_on)
    if check.status == "holds":
        worst = verdict.segments[0] if verdict.segments else None
        if worst is not None and worst.is_short and worst.promise is not None:
            sentence = f"Holds overall, but not {_where(worst)}: {worst.promise.summary}."
            return Headline(sentence, tells_segment=True)
        return Headline(f"Holds on {rows}: {decisive[0].summary}.", decisive[0])
    if faults := [each for each in decisive if each.status == "broken"]:  # only a shift would fail
        return Headline(f"No shift, but {_clause(faults[0], check)}.", faults[0])
    if check.seen:
        return Headline(f"Unclear: {SEEN}.")
    if verdict.whole.support.is_uneven:
        return Headline(f"Unclear: {UNEVEN}.")
    if not verdict.whole.support.is_full:
        return Headline(f"Unclear: {_gap(verdict)}.")
    if check.rows_needed:
        are = "is" if check.labelled_rows == 1 else "are"
        return Headline(f"Unclear: {rows} {are} too few to tell.")
    unsettled = next(each for each in decisive if each.status != "holds" and not each.rows_needed)
    return Headline(f"Unclear: {unsettled.summary}.", unsettled)


def _fault(check: Check, verdict: Verdict) -> Headline:
    """The narrowest true statement: a period where the fault began, else a segment, else all."""
    fail_on = verdict.judge.options.fail_on
    overall = [each for each in verdict.whole.broken(fail_on) if each.topic != "shift"]
    period, segments = verdict.first_broken, verdict.segments
    broken_segments = [each for each in segments if each.status == "broken"]

    if period is not None and not (overall and period is verdict.periods[0]):
        broken = period.judgement.broken(fail_on)
        return Headline(
            f"Broken, first in {period.period.name}: {_told(broken)}", tells_period=True
        )
    if broken_segments and not (overall and len(broken_segments) > len(segments) / 2):
        worst = broken_segments[0]
        sentence = f"Broken {_where(worst)}: {_told(worst.judgement.broken(fail_on))}"
        return Headline(sentence, tells_segment=True)
    return Headline(f"Broken: {_told(overall)}", overall[0])


def _told(broken: list[Finding]) -> str:
    """The first finding, and the names of any other classes or segments that are broken."""
    first, *others = broken
    names = dict.fromkeys(each.segment or each.of_class for each in others)
    other_names = [name for name in names if name not in (None, first.segment or first.of_class)]
    if not other_names:
        return f"{first.summary}."
    also = "It is broken" if first.is_overall else "It is also broken"
    return f"{first.summary}. {also} for {listed(other_names, MAX_NAMED)}."


def _details(check: Check, verdict: Verdict, headline: Headline) -> list[str]:
    whole = verdict.whole
    untold = [each for each in whole.leading if each is not headline.told]
    clauses = [_clause(each, check) for each in untold if each.value is not None]
    if clauses and (headline.tells_period or headline.tells_segment):
        clauses[0] = f"over all rows, {clauses[0]}"
    details = [_sentence(clause) for clause in clauses]
    details += [_cost(check, verdict), _segments(verdict, headline)]
    if check.shifted is not None and not headline.tells_shift:
        details.append(_sentence(shift_in_words(verdict)))
    details.append(_selection(check, verdict))
    if not check.labelled_rows or (not whole.support.is_full and whole.support.has_all_scores):
        details += _estimates(check)
    return [*details, _rows_read(check, verdict), _columns_used(verdict)]


def _clause(finding: Finding, check: Check) -> str:
    if finding.status == "broken" and finding.topic not in check.fail_on:
        return f"{finding.summary}. That is broken, but is not set to fail this check"
    return finding.summary


def _gap(verdict: Verdict) -> str:
    covered_from = verdict.whole.support.covered_from
    if covered_from is None or covered_from > 1:
        return "the rows with the highest scores have no labels"
    return f"labels are lacking below a calibrated probability of about {percent(covered_from)}"


def _where(judged: JudgedSegment) -> str:
    return f"where {listed([judged.segment.column])} is {listed([judged.segment.value])}"


def _segments(verdict: Verdict, headline: Headline) -> str:
    segments = [each for each in verdict.segments if each.judgement.bins is not None]
    if not segments:
        return ""
    broken = sum(each.status == "broken" for each in segments)
    how_many = {0: "none is", 1: "one is"}.get(broken, f"{broken:,} are")
    found = f"Of {counted(len(segments), 'segment')}, {how_many} broken."
    if headline.tells_segment:
        return found
    worst = segments[0]
    telling = [*worst.judgement.broken(verdict.judge.options.fail_on), worst.promise]
    finding = next((each for each in telling if each and each.value is not None), None)
    figure = "" if finding is None else f": {finding.summary}"
    return f"{found} The worst is {_where(worst)}{figure}."


def _selection(check: Check, verdict: Verdict) -> str:
    policy = verdict.judge.tally.calibrator.policy
    if check.set_size is not None:
        return f"A set holds {check.set_size:.3g} classes on average."
    if policy is None or check.selected is None:
        return ""
    verb = "clears" if policy.rules and policy.rules[0].at_most else "selects"
    words = f"The policy {verb} {percent(check.selected)} of the rows"
    if policy.form == "per-tag":
        words += " per tag"
    if check.selected_then is not None:
        words += f", against {percent(check.selected_then)} when it was chosen"
    return f"{words}."


def _cost(check: Check, verdict: Verdict) -> str:
    costs = verdict.judge.tally.costs
    if check.cost is None or costs is None:
        return ""
    margin = 1.96 * COST_ROWS * float(costs.error[0])
    words = (
        f"The decisions cost {_amount(check.cost)} per {COST_ROWS:,} rows, "
        f"give or take {_amount(margin, 2)}"
    )
    if check.cost_then is not None:
        words += f", against {_amount(check.cost_then)} when the policy was chosen"
    return f"{words}."


def _amount(cost: float, digits: int = 3) -> str:
    rounded = float(f"{cost:.{digits}g}")
    return f"{rounded:,.0f}" if rounded >= 100 else np.format_float_positional(rounded, trim="-")


def _estimates(check: Check) -> list[str]:
    plain = {"precision": check.estimated_precision, "recall": check.estimated_recall}
    adjusted = {"precision": check.adjusted_precision, "recall": check.adjusted_recall}
    lines = [_estimated_base_rate(check.estimated_base_rate, check.base_rate_then)]
    if rates := _about(plain):
        lines.append(f"If each score still means the same probability, {rates}.")
    pairs = [(plain[name], adjusted[name]) for name in plain]
    if any(a is not None and b is not None and abs(a - b) > DIFFERENT for a, b in pairs):
        lines.append(
            f"If only the base rate has moved, {_about(adjusted)}. The scores cannot tell which "
            "is so."
        )
    return lines


def _about(rates: dict[str, float | None]) -> str:
    known = {name: rate for name, rate in rates.items() if rate is not None}
    return " and ".join(f"{name} is about {percent(rate)}" for name, rate in known.items())


def _estimated_base_rate(now: ClassShares, then: ClassShares) -> str:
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


def _rows_read(check: Check, verdict: Verdict) -> str:
    parts = []
    if 0 < check.labelled_rows < check.rows:
        parts.append(f"Of {counted(check.rows)}, {check.labelled_rows:,} have a label.")
    is_a_finding = verdict.shift is not None and verdict.shift.missing
    if check.missing and not is_a_finding:
        missing = round(verdict.judge.tally.missing_scores)
        parts.append(f"The check leaves out {counted(missing)} without a score.")
    return " ".join(parts)


def _columns_used(verdict: Verdict) -> str:
    origin = verdict.judge.tally.origin
    roles = {"weighted": origin.weight, "grouped": origin.group}
    if verdict.periods:
        roles["dated"] = origin.time
    used = [f"{role} by {listed([column])}" for role, column in roles.items() if column]
    return f"The rows are {', and '.join(used)}." if used else ""


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
