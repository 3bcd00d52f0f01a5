"""The verdict: is the model miscalibrated, what repairs it, and what is that worth?"""

import math
from dataclasses import dataclass, replace

from caliblab import spelling
from caliblab.analysis.caveats import likely_mistake
from caliblab.analysis.diagnosis import line_of
from caliblab.analysis.groups import standout_group
from caliblab.analysis.methods import RAW
from caliblab.analysis.settings import Costs
from caliblab.analysis.slices import LEVEL, lean, small_gap
from caliblab.analysis.study import Study
from caliblab.calibrators import CALIBRATORS
from caliblab.memo import memo
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.kuiper import calibration_test_of
from caliblab.uncertainty.size import miscalibration_size

# The top label is tested too, so a class must pass a stricter level to overturn the verdict.
OVERTURNING_LEVEL = 0.01
# A repair matters if it removes this share of the Brier score or, beyond doubt, of the cost.
WORTHWHILE_SHARE = 0.01

HEADLINES = {
    "miscalibrated": "Miscalibrated, by enough to matter.",
    "slightly_miscalibrated": "Detectably miscalibrated, but by too little to matter.",
    "well_calibrated": "Well calibrated.",
    "no_evidence": "No evidence of miscalibration at this sample size.",
    "too_few": "Too few events to judge.",
}
_SAME_CLASS = "It keeps the predicted class, so it pays only with unequal costs or abstaining."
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
    return Finding(
        calibration_test_of(table, study.seed).p_value,
        size,
        small_gap(table.prevalence),
        _direction(study, size.estimate),
    )


def _direction(study: Study, size: float) -> str:
    """Only a tendency that accounts for a good part of the gap is named."""
    table, slope = study.raw, line_of(study, RAW).slope
    parts = [lean(table.prevalence - float(table.expected_below[-1]) / table.weight, size)]
    if abs(slope - 1) > 0.1:
        parts.append("too extreme" if slope < 1 else "too timid")
    return " and ".join(filter(None, parts)) or "too high in some ranges and too low in others"


def _status(study: Study, finding: Finding, worthwhile: bool) -> str:
    if finding.p_value < LEVEL:
        # Only a gap that is measured, and small, can be waved away.
        matters = worthwhile or study.too_few_reason or finding.size.estimate >= finding.small_gap
        return "miscalibrated" if matters else "slightly_miscalibrated"
    if study.too_few_reason:
        return "too_few"
    return "well_calibrated" if finding.size.high < finding.small_gap else "no_evidence"


def _finding_sentence(study: Study, status: str, finding: Finding) -> str:
    test, size = spelling.p_value(finding.p_value), finding.size
    if status == "too_few":
        return study.too_few_reason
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


def _class_sentence(study: Study) -> str:
    """On the worst class that is wrong beyond doubt and by enough to matter, if there is one."""
    for one in study.class_slices:
        if one.size >= small_gap(one.observed_rate) and one.adjusted_p_value < OVERTURNING_LEVEL:
            test = spelling.p_value(one.adjusted_p_value)
            return f"But the probabilities of “{one.name}” are {one.finding} on average ({test})."
    return ""


def _group_sentence(study: Study) -> str:
    if (group := standout_group(study)) is None:
        return ""
    return (
        f"The group “{group.name}” stands out: its probabilities are {group.direction} by "
        f"{spelling.points(group.size)} percentage points on average."
    )


def _cost_sentences(study: Study, repair: str, costs: Costs, saving: Interval) -> list[str]:
    sentences = [_saving_sentence(saving)]
    if study.class_slices:
        if repair == "temperature" and not (costs.matrix or costs.abstain):
            sentences.append(_SAME_CLASS)
    # A large fault can be harmless at one threshold, which should not be read as harmless.
    elif not saving.low > 0 and (even := study.cost_delta(repair, Costs(1.0, 1.0))).high < 0:
        saved = spelling.cost(-even.estimate)
        sentences.append(f"With both costs at 1, it would save {saved} per 100 decisions.")
    return sentences


def verdict_of(study: Study, costs: Costs) -> Verdict:
    """With many classes it is on the top label, and a class can overturn a clean one."""
    finding, repair = finding_of(study), study.recommendation.method
    saving, share, worthwhile = None, 0.0, False
    if repair != RAW:
        change, cost = study.cost_delta(repair, costs), study.decision(RAW, costs).observed_cost
        before, after = (study.unbinned_scores(method)["brier"] for method in (RAW, repair))
        saving = Interval(0.0 - change.estimate, 0.0 - change.high, 0.0 - change.low)
        share = 1 - after / before if before else 0.0
        saves = saving.low > 0 and saving.estimate >= WORTHWHILE_SHARE * cost
        worthwhile = saves or share >= WORTHWHILE_SHARE
    status = _status(study, finding, worthwhile)
    found = _finding_sentence(study, status, finding)
    if study.class_slices and status != "too_few":
        found = f"For the predicted class, {found[0].lower()}{found[1:]}"
    sentences = [found, study.no_repair_reason or _repair_sentence(repair, share, status)]
    if status != "miscalibrated" and (fault := _class_sentence(study)):
        status = "miscalibrated"
        sentences.insert(1, fault)
    if saving is not None:
        sentences += _cost_sentences(study, repair, costs, saving)
    verdict = Verdict(status, HEADLINES[status], tuple(sentences), finding, repair, saving, share)
    return verdict.adding(likely_mistake(study)).with_standout(_group_sentence(study))
