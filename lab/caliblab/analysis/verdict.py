"""The verdict: is the model miscalibrated, what repairs it, and what is that worth?"""

import math
from dataclasses import dataclass, replace

from caliblab import spelling
from caliblab.analysis.binary.study import Study
from caliblab.analysis.caveats import likely_mistake
from caliblab.analysis.diagnosis import line_of
from caliblab.analysis.methods import RAW
from caliblab.calibrators import CALIBRATORS
from caliblab.memo import memo
from caliblab.uncertainty.interval import Interval, withheld_reason
from caliblab.uncertainty.kuiper import calibration_test_of
from caliblab.uncertainty.size import miscalibration_size

LEVEL = 0.05
# A gap is small under 2 points and, for rare events, under a fifth of the event rate.
SMALL_GAP, SMALL_SHARE_OF_RATE = 0.02, 0.2
# A repair matters if it removes this share of the Brier score or, beyond doubt, of the cost.
WORTHWHILE_SHARE = 0.01

HEADLINES = {
    "miscalibrated": "Miscalibrated, by enough to matter.",
    "slightly_miscalibrated": "Detectably miscalibrated, but by too little to matter.",
    "well_calibrated": "Well calibrated.",
    "no_evidence": "No evidence of miscalibration at this sample size.",
    "too_few": "Too few events to judge.",
}
_LEAVE_IT = "Leave it as it is: no repair was clearly better in cross-validation."
_NO_REPAIR_HELPS = "No repair of all rows together was clearly better in cross-validation."


@dataclass(frozen=True)
class Finding:
    """What the raw test rows show. `size` is the mean gap between probability and true rate."""

    p_value: float
    size: Interval
    small_gap: float
    direction: str


@dataclass(frozen=True)
class Verdict:
    """`status` is a key of `HEADLINES`. `saving` is per 100 decisions, and None with no repair."""

    status: str
    headline: str
    sentences: tuple[str, ...]
    finding: Finding
    repair: str
    saving: Interval | None
    brier_share_removed: float

    def adding(self, sentence: str) -> "Verdict":
        return replace(self, sentences=(*self.sentences, sentence)) if sentence else self

    def with_standout(self, sentence: str) -> "Verdict":
        """Name a group that stands out, if any. A clean bill for the whole must not hide it."""
        if not sentence or self.status == "miscalibrated":
            return self.adding(sentence)
        first, *rest = (_NO_REPAIR_HELPS if s == _LEAVE_IT else s for s in self.sentences)
        overall = f"Over all rows, {first[0].lower()}{first[1:]}"
        headline = "Miscalibrated for some groups, though not overall."
        if self.status == "slightly_miscalibrated":
            headline = "Miscalibrated for some groups, and slightly overall."
        return replace(self, headline=headline, sentences=(sentence, overall, *rest))

    def __str__(self) -> str:
        return " ".join((self.headline, *self.sentences))


@memo
def finding_of(study: Study) -> Finding:
    table = study.raw
    size = miscalibration_size(table)
    rate = min(table.prevalence, 1 - table.prevalence)
    return Finding(
        calibration_test_of(table, study.seed).p_value,
        size,
        min(SMALL_GAP, SMALL_SHARE_OF_RATE * rate),
        _direction(study, size.estimate),
    )


def _direction(study: Study, size: float) -> str:
    """Only a tendency that accounts for a good part of the gap is named."""
    table, slope = study.raw, line_of(study, RAW).slope
    bias = float(table.everything.expected) / table.weight - table.prevalence
    parts = []
    if abs(bias) > size / 2:
        parts.append("too high" if bias > 0 else "too low")
    if abs(slope - 1) > 0.1:
        parts.append("too extreme" if slope < 1 else "too timid")
    return " and ".join(parts) or "too high in some ranges and too low in others"


def _status(study: Study, finding: Finding, worthwhile: bool) -> str:
    if finding.p_value < LEVEL:
        # Only a gap that is measured, and small, can be waved away.
        matters = (
            worthwhile or withheld_reason(study.raw) or finding.size.estimate >= finding.small_gap
        )
        return "miscalibrated" if matters else "slightly_miscalibrated"
    if withheld_reason(study.raw):
        return "too_few"
    return "well_calibrated" if finding.size.high < finding.small_gap else "no_evidence"


def _finding_sentence(study: Study, status: str, finding: Finding) -> str:
    test, size = spelling.p_value(finding.p_value), finding.size
    if status == "too_few":
        return withheld_reason(study.raw)
    if status == "well_calibrated":
        bound = spelling.points(size.high)
        return (
            f"The test finds no fault ({test}), and on average the probabilities lie within "
            f"{bound} percentage points of the true rates."
        )
    if status == "no_evidence":
        bound = spelling.points(size.high)
        return (
            f"The test finds no fault ({test}), but these rows cannot rule out an average gap of "
            f"{bound} percentage points."
        )
    if not size.estimate > 0:
        return f"The probabilities are {finding.direction} ({test}), by an amount that is unclear."
    return (
        f"The probabilities are {finding.direction}: on average they miss the true rate by "
        f"{spelling.points(size.estimate)} percentage points ({test})."
    )


def _repair_sentence(repair: str, share: float, status: str) -> str:
    if repair == RAW:
        return _NO_REPAIR_HELPS if status == "miscalibrated" else _LEAVE_IT
    name = f"{CALIBRATORS[repair].label} recalibration"
    if share <= 0:
        return f"{name} won on the calibration rows, but does not lower the Brier score here."
    removed = f"{spelling.percent(share)} of the squared error (the Brier score)"
    return f"{name} is the recommended repair, and removes {removed}."


def _saving_sentence(saving: Interval) -> str:
    if saving.estimate == 0:
        return "At your costs it saves nothing."
    per_100 = f"{spelling.cost(saving.estimate)} per 100 decisions"
    if math.isnan(saving.low):
        return f"At your costs the saving is {per_100}, on too few events to be sure."
    per_100 += f" (95% interval {spelling.span(saving.low, saving.high, spelling.cost)})."
    if saving.low > 0:
        return f"At your costs it saves {per_100}"
    effect = "does harm" if saving.high < 0 else "makes no clear difference"
    return f"At your costs it {effect}: the saving is {per_100}"


def weigh(
    study: Study,
    repair: str,
    no_repair_reason: str,
    brier: tuple[float, float],
    cost: float,
    change: Interval | None,
) -> Verdict:
    """The verdict, given the Brier score before and after a repair and its change in cost."""
    finding = finding_of(study)
    saving, share, worthwhile = None, 0.0, False
    if change is not None:
        saving = Interval(0.0 - change.estimate, 0.0 - change.high, 0.0 - change.low)
        share = 1 - brier[1] / brier[0] if brier[0] else 0.0
        saves = saving.low > 0 and saving.estimate >= WORTHWHILE_SHARE * cost
        worthwhile = saves or share >= WORTHWHILE_SHARE
    status = _status(study, finding, worthwhile)
    sentences = [
        _finding_sentence(study, status, finding),
        no_repair_reason or _repair_sentence(repair, share, status),
    ]
    if saving is not None:
        sentences.append(_saving_sentence(saving))
    return Verdict(status, HEADLINES[status], tuple(sentences), finding, repair, saving, share)


def verdict_of(study: Study, cost_fp: float, cost_fn: float) -> Verdict:
    repair = study.recommendation.method
    before, after = (study.unbinned_scores(method)["brier"] for method in (RAW, repair))
    cost = study.decision(RAW, cost_fp, cost_fn).observed_cost
    change = None if repair == RAW else study.cost_delta(repair, cost_fp, cost_fn)
    verdict = weigh(study, repair, study.no_repair_reason, (before, after), cost, change)
    # A large fault can be harmless at one threshold, which should not be read as harmless.
    if change and not change.high < 0 and (even := study.cost_delta(repair, 1.0, 1.0)).high < 0:
        saved = spelling.cost(-even.estimate)
        verdict = verdict.adding(f"With both costs at 1, it would save {saved} per 100 decisions.")
    return verdict.adding(likely_mistake(study))
