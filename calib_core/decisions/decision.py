"""A policy for a goal, in words: the headline, what to expect, and the notes."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Literal

import pandas as pd

from ..data import view_name
from ..util import Note, listed, percent
from . import statements
from .findings import Findings
from .policy import Policy
from .rule import ThresholdChoice
from .statements import level

# On public predictions, from 13% to 28% of the estimated rules missed on fresh rows.
ESTIMATES_PER_MISS = 4
MAX_NAMED = 30
PLANNED_METRICS = ("precision", "recall", "accuracy")

NO_COMMON_CUT = Note(
    "These targets are out of reach together: the rows that prove one include rows that the other "
    "needs.",
    "Ask for only {} or only {}.",
    "precision",
    "npv",
)


class Decision(Findings):
    """Everything that the app, the command line and the report show about a policy."""

    @cached_property
    def answer(self) -> Note:
        """The lead sentence, with the threshold on the calibrated probability."""
        return self.headline(None)

    def headline(self, raw_rule: str | None) -> Note:
        """What to do and what that achieves, or why nothing does.

        `raw_rule` is the policy as a sentence about the file's own columns, if there is one.
        """
        if self.policy is None:
            found = self._why_out_of_reach()
        else:
            action = raw_rule.removesuffix(".") if raw_rule else self._action(self.policy)
            found = Note(f"{action}: {self._outcome(self.policy)}.")
        drift = self.chooser.drift
        return found if drift is None else found.after(f"{drift.sentence} ")

    @cached_property
    def detail(self) -> str:
        """The figures that the headline leaves out. Empty if there are none."""
        if self.policy is None:
            return self._what_is_in_reach()
        details = self._details(self.policy)
        if self.goal.chosen_from > 1 and self.proves_any:
            details.append(statements.among_models(self.goal.chosen_from))
        return " ".join(details)

    @property
    def state(self) -> Literal["good", "bad", "unclear"]:
        """Whether the goal is met as asked, is out of reach, or is met with less evidence."""
        if self.policy is None:
            return "bad"
        is_met = all(rule.value is not None for rule in self._asked_rules)
        is_proven = not self.goal.promises or all(rule.is_proven for rule in self._asked_rules)
        return "good" if is_met and is_proven else "unclear"

    @property
    def lacks_rows(self) -> bool:
        """Whether more labelled rows would probably bring the target within reach."""
        return any(map(statements.lacks_rows, self.rules))

    @property
    def needs_label_plan(self) -> bool:
        """Whether rows are lacking, for a goal that a `LabelPlan` can serve."""
        goal = self.goal
        is_one_main_cut = len(self.rules) == 1 and not self.has_parts and goal.of_class is None
        return self.lacks_rows and is_one_main_cut and goal.metric in PLANNED_METRICS

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Why there is no guarantee, and which classes, tags or segments have no rule."""
        notes: list[str] = []
        for rule in self.rules:
            # The last note of a single rule that is out of reach is the headline.
            is_headline = rule.value is None and not self.has_parts
            notes += rule.notes[:-1] if is_headline else rule.notes
        if self.has_parts and self.policy is not None:
            notes += self._parts_without_a_rule()
        drift = self.chooser.drift
        in_headline = None if drift is None else drift.sentence
        return tuple(note for note in dict.fromkeys(notes) if note != in_headline)

    @property
    def statement(self) -> str | None:
        """The policy and its whole promise, with class names."""
        if self.policy is None:
            return None
        cuts = () if self.is_in_raw_units or self._has_own_cuts else self._cuts
        return statements.describe(self.policy, cuts)

    @property
    def noun(self) -> str:
        """What each rule is for, if the policy `has_parts`."""
        return statements.part_noun(self.data.kind, self.goal.each_segment is not None)

    @property
    def _asked_rules(self) -> list[ThresholdChoice]:
        """Without the one that serves unseen segments."""
        if self.goal.each_segment is None:
            return list(self.rules)
        return [rule for rule in self.rules if rule.segment is not None]

    @property
    def _reached_rules(self) -> list[ThresholdChoice]:
        return [rule for rule in self._asked_rules if rule.value is not None]

    @property
    def _cuts(self) -> list[str]:
        return [self.shown(rule) for rule in self._reached_rules[:2]]

    @property
    def _has_own_cuts(self) -> bool:
        """Costs give every tag the same cut; every other goal gives each part its own."""
        return self.has_parts and self.goal.metric != "cost"

    @property
    def _score_cut(self) -> str:
        """Named in full, so that nobody applies a calibrated threshold to a raw score."""
        is_calibrated = self.data.model_output.provenance.calibrator
        probability = "calibrated probability" if is_calibrated else "probability"
        return f"the {probability} of {view_name(self.data, self.goal.of_class)}"

    def _action(self, policy: Policy) -> str:
        if self._has_own_cuts:
            return f"Use one threshold per {self.noun}"
        if not self.is_in_raw_units:
            action = statements.action(policy, self._cuts)
            return f"{action} on {self._score_cut}" if policy.form == "threshold" else action
        verbs = ["clear" if rule.at_most else "select" for rule in policy.rules]
        clauses = [f"{verb} a score of {cut}" for verb, cut in zip(verbs, self._cuts, strict=True)]
        sentence = ", and ".join(clauses)
        return sentence[0].upper() + sentence[1:]

    def _outcome(self, policy: Policy) -> str:
        """The clause that follows the action."""
        if self.costs is not None:
            return f"it costs about {_amount(self.costs['cost'].iloc[0])} per 1,000 rows"
        if self.f_scores is not None:
            return self._f_outcome(*self.f_scores["f"])
        if self.has_parts:
            outcome = statements.evidence_by_part(self._reached_rules, self.noun)
            missed = len(self._asked_rules) - len(self._reached_rules)
            return f"{outcome}, and out of reach for {missed:,}" if missed else outcome
        if len(self.rules) == 2 and statements.leaves_no_review(policy):
            return "one threshold meets both targets, so no row needs review"
        if len(self.rules) == 2:
            return f"that leaves {percent(self.review_share)} of the rows for review"
        return statements.promise(self.rules[0])

    def _details(self, policy: Policy) -> list[str]:
        if self.costs is not None:
            return self._cost_details(self.costs)
        details = []
        if self.f_scores is not None:
            best = self.f_scores.iloc[0]
            details.append(f"Its 95% interval is {best.low:.3f} to {best.high:.3f}.")
        elif self.has_parts:
            details += self._evidence_of_parts()
        elif len(self.rules) == 2:
            promise = statements.promises(policy)
            return [f"{promise[0].upper()}{promise[1:]}."]

        if self.set_sizes is not None:
            mean_size = self.set_sizes["size"] @ self.set_sizes["share"]
            details.append(f"A set holds {mean_size:.3g} classes on average.")
            if self.review_share:
                details.append(f"{percent(self.review_share)} are empty, and go to review.")
        elif policy.form in ("band", "either-class", "per-class"):
            if not self.data.design.gaps:
                details.append(self._share_reviewed)
        elif not self.has_parts and (rates := statements.expected(self.rules[0])):
            details.append(f"Expect about {rates}.")
        if self.data.design.gaps:
            details.append(
                f"Recall is unknown, as {self.data.design.gaps_in_words} have no labels."
            )
        return details

    @property
    def _share_reviewed(self) -> str:
        return f"The policy sends {percent(self.review_share)} of the rows to review."

    def _cost_details(self, costs: pd.DataFrame) -> list[str]:
        own, nothing = costs.iloc[0], costs.iloc[-1]
        details = [
            f"The cost's 95% interval is {_amount(own.low)} to {_amount(own.high)}.",
            f"Doing nothing costs {_amount(nothing.cost)}.",
        ]
        assert self.goal.costs is not None
        if self.goal.costs.has_review:
            details.append(self._share_reviewed)
        return details

    def _f_outcome(self, best: float, usual: float) -> str:
        name = statements.metric_name(self.rules[0])
        reached = f"{'the mean ' if self.has_parts else ''}{name} is about {best:.3f}"
        is_plain = self.uncalibrated is not None and self.uncalibrated.scale == "score"
        usual_cut = "a cut at a probability of 0.5" if is_plain else "a cut at 0.5"
        if round(usual, 3) >= round(best, 3):
            return f"{reached}, and {usual_cut} does no worse here ({usual:.3f})"
        return f"{reached}, against {usual:.3f} for {usual_cut}"

    def _evidence_of_parts(self) -> list[str]:
        rules, details = self._reached_rules, []
        if any(rule.confidence for rule in rules):
            details.append(statements.guarantees_apart(rules, self.noun))
        estimated = sum(rule.evidence == "estimated" for rule in rules)
        if estimated >= ESTIMATES_PER_MISS:
            misses = math.ceil(estimated / ESTIMATES_PER_MISS)
            details.append(
                f"Expect up to about {misses:,} of the {estimated:,} estimated thresholds to fall "
                "short on new rows."
            )
        elif estimated:
            details.append(
                f"An estimated threshold falls short on new rows up to about one time in "
                f"{ESTIMATES_PER_MISS}."
            )
        return details

    def _parts_without_a_rule(self) -> list[str]:
        fates = {
            "segment": "No row of such a segment is selected.",
            "tag": "Such a tag is never given.",
            "class": "Such a class always goes to review.",
        }
        fate = fates[self.noun]
        if self.goal.metric == "coverage":
            fate = "Such a class is in no set."
        missed = [rule.segment or rule.of_class for rule in self._asked_rules if rule.value is None]
        notes = [f"Out of reach: {listed(missed, MAX_NAMED)}. {fate}"] if missed else []
        targeted = {rule.of_class for rule in self.rules}
        others = [name for name in self.data.classes if name not in targeted]
        if others and self.goal.each_segment is None:
            notes.append(f"Without a target: {listed(others, MAX_NAMED)}. {fate}")
        return notes

    def _why_out_of_reach(self) -> Note:
        missed = [rule for rule in self.rules if rule.value is None]
        if self.has_parts:
            best = max(rule.best_target or 0 for rule in missed)
            most = f": the best that any supports is {level(best)}" if best else ""
            return Note(f"The target is out of reach for every {self.noun}{most}.")
        if len(missed) == 2:
            return statements.out_of_reach(missed, self.data.rows)
        return Note(missed[0].notes[-1]) if missed else NO_COMMON_CUT

    def _what_is_in_reach(self) -> str:
        """The best targets of a band, or what that of a single rule would deliver."""
        with_best = [rule for rule in self.rules if rule.best_target]
        if self.has_parts or not with_best:
            return ""
        if len(self.rules) == 2:
            return f"In reach: {' and '.join(map(_best_target, with_best))}."
        (rule,) = with_best
        (offer,) = self._rules_for(replace(self.goal, target=rule.best_target))
        rates = "" if rule.metric in ("npv", "coverage") else statements.expected(offer)
        if self.lacks_rows:  # the headline then leaves out the best target
            supported = f"In reach: {_best_target(rule)}"
            return f"{supported}, with about {rates}." if rates else f"{supported}."
        return f"That would give about {rates}." if rates else ""


def _best_target(rule: ThresholdChoice) -> str:
    assert rule.best_target is not None
    return f"{level(rule.best_target)} {statements.metric_name(rule)}"


def _amount(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 100 else f"{cost:.3g}"
