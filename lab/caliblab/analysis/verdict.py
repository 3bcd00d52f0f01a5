"""The verdict: is the model miscalibrated, what repairs it, and what is that worth?"""

from collections.abc import Mapping
from dataclasses import dataclass

from caliblab.analysis.caveats import likely_mistake
from caliblab.analysis.finding import Finding, finding_of, finding_sentence
from caliblab.analysis.methods import RAW
from caliblab.analysis.recommend import (
    WORTHWHILE_SHARE,
    brier_share_removed,
    clearly_gains,
    gains,
    objection_to_blend,
    recommended_sentence,
)
from caliblab.analysis.remarks import on_late_labels, remarks_on
from caliblab.analysis.settings import Costs
from caliblab.analysis.study import Study
from caliblab.analysis.task import Task
from caliblab.analysis.worth import saving_of, worth_sentences
from caliblab.data import spelling
from caliblab.uncertainty.interval import Interval

HEADLINES = {
    "miscalibrated": "Miscalibrated, by enough to matter.",
    "slightly_miscalibrated": "Detectably miscalibrated, but by too little to matter.",
    "well_calibrated": "Well calibrated.",
    "no_evidence": "No evidence of miscalibration at this sample size.",
    "too_few": "Too few events to judge.",
}
_TOO_EARLY = "Too early to judge: outcomes are still arriving."
_PERHAPS = "Miscalibrated, perhaps by enough to matter."


@dataclass(frozen=True)
class Verdict:
    """`status`, a key of `HEADLINES`, is of all rows together; `matters` is also of any part.

    `repair` is "raw" unless one is recommended. `saving` is then per 100 decisions. `pointers`
    holds the sentences on a part of the rows, each with the chapter of the report that shows it.
    """

    status: str
    matters: bool
    headline: str
    sentences: tuple[str, ...]
    pointers: Mapping[str, str]
    finding: Finding
    repair: str = RAW
    saving: Interval | None = None
    brier_share_removed: float = 0.0

    def __str__(self) -> str:
        return " ".join((self.headline, *self.sentences))


def _worthwhile(study: Study, costs: Costs) -> bool:
    """Whether the repair removes enough of the Brier score or, beyond doubt, of the cost."""
    if not (clearly_gains(study) or gains(study)):
        return False
    saving, cost = saving_of(study, costs), study.decision(RAW, costs).observed_cost
    saves = saving.low > 0 and saving.estimate >= WORTHWHILE_SHARE * cost
    return saves or brier_share_removed(study) >= WORTHWHILE_SHARE


def _overall(study: Study, costs: Costs) -> tuple[str, str]:
    """The status and its headline. A fault is waved away only if its whole interval is small."""
    finding, classes = finding_of(study), [one for one in study.class_slices if one.miscalibrated]
    small = finding.size.high < finding.small_gap
    if not (finding.detected or classes or clearly_gains(study)):
        status = "well_calibrated" if small else "no_evidence"
        status = "too_few" if study.too_few_reason else status
    elif (
        finding.far_out
        or finding.size.estimate >= finding.small_gap
        or any(one.matters for one in classes)
        or _worthwhile(study, costs)
    ):
        status = "miscalibrated"
    elif small:
        status = "slightly_miscalibrated"
    else:
        return "miscalibrated", _PERHAPS
    return status, HEADLINES[status]


def _no_repair_sentence(study: Study, status: str, matters: bool) -> str:
    if matters:
        return "One repair for all rows was not clearly better on held-out rows."
    if status == "slightly_miscalibrated" and gains(study):
        removed = f"{spelling.percent(brier_share_removed(study))} of the Brier score"
        return f"A repair is not worth the trouble: the blend would remove {removed}."
    return "Leave it as it is: a repair was not clearly better on held-out rows."


def verdict_of(study: Study, costs: Costs) -> Verdict:
    late, too_early = on_late_labels(study)
    pointers = dict.fromkeys(late, "time") if "time" in study.rows.columns else {}
    if too_early:
        return Verdict("too_few", False, _TOO_EARLY, tuple(late), pointers, finding_of(study))
    (status, headline), remarks = _overall(study, costs), remarks_on(study)
    finding, faulty = finding_of(study), status == "miscalibrated"
    matters = faulty or any(remark.matters for remark in remarks)
    found = finding_sentence(study, clearly_gains(study))
    noted = [remark.sentence for remark in remarks]
    repair, saving, share = RAW, None, 0.0
    outdated = any(remark.outdates for remark in remarks)
    if objection := study.no_repair_reason or objection_to_blend(study):
        advice = [objection]
    elif outdated:
        advice = ["Leave it as it is: the rows since then show no fault."]
    elif matters and (clearly_gains(study) or (faulty and gains(study))):
        repair, saving, share = study.repair, saving_of(study, costs), brier_share_removed(study)
        advice = [recommended_sentence(study), *worth_sentences(study, costs)]
    else:
        advice = [_no_repair_sentence(study, status, matters)]
    sentences = [found, *advice, *noted]
    # A clean bill for the whole must not hide a fault in a part.
    if remarks and (outdated or not (faulty and finding.detected)):
        sentences = [*noted, f"Over all rows, {found[0].lower()}{found[1:]}", *advice]
        if study.task is Task.MULTICLASS:
            sentences[len(noted)] = found
    if remarks and not faulty:
        headline = max(remarks, key=lambda remark: remark.matters).headline
    elif outdated:
        headline = "Miscalibrated in the past, by enough to matter."
    said = tuple(filter(None, [*sentences, *late, likely_mistake(study)]))
    pointers |= {remark.sentence: remark.chapter for remark in remarks}
    return Verdict(status, matters, headline, said, pointers, finding, repair, saving, share)
