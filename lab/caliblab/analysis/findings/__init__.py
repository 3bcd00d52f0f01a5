"""The one list of findings, which every sentence, summary and gate reads."""

import math
from dataclasses import dataclass

from caliblab.analysis.findings.budget import Family, adjusted, severity
from caliblab.analysis.findings.columns import column_family
from caliblab.analysis.findings.finding import Finding, Kind, small_gap
from caliblab.analysis.findings.overall import all_rows_finding
from caliblab.analysis.study import Study
from caliblab.analysis.task import Task
from caliblab.data.memo import memo
from caliblab.uncertainty.interval import LEVEL


@dataclass(frozen=True)
class Findings:
    """A model's findings, worst first."""

    every: tuple[Finding, ...]

    def about(self, kind: Kind, column: str | None = None) -> tuple[Finding, ...]:
        return tuple(one for one in self.every if one.kind is kind and column in (None, one.column))

    @property
    def all_rows(self) -> Finding:
        return self.about(Kind.ALL_ROWS)[0]

    @property
    def faults(self) -> tuple[Finding, ...]:
        return tuple(one for one in self.every if one.miscalibrated)

    def standout(self, kind: Kind, column: str) -> Finding | None:
        """The worst part that is worse than the whole, by enough to matter and beyond luck."""
        parts, whole = self.about(kind, column), self.all_rows
        for part in parts:
            excess, noise = part.size - whole.size, math.sqrt(2) * part.standard_error
            luck = math.erfc(excess / noise) * len(parts) if noise else 0.0
            if part.miscalibrated and excess >= small_gap(whole.observed_rate) and luck < LEVEL:
                return part
        return None


@memo
def _families(study: Study) -> list[Family]:
    rows = study.rows
    families = [Family([all_rows_finding(study)], 1)]
    families += [column_family(study, key) for key in rows.keys_of("group") + rows.keys_of("grade")]
    # These two are imported only when needed, to keep them off the page's way to start.
    if study.task is Task.MULTICLASS:
        from caliblab.analysis.findings.classes import class_family

        families.append(class_family(study))
    if study.history:
        from caliblab.analysis.findings.periods import time_families

        families += time_families(study)
    return families


@memo
def findings_of(study: Study) -> Findings:
    """All but those of segments, whose share of the budget is kept for their slow search."""
    kept = [Family((), 1)] if study.rows.features_named else []
    return Findings(adjusted([*_families(study), *kept], study.given.models))


@memo
def findings_with_segments(study: Study) -> Findings:
    """Those, and the faulty segments of the features that the user named."""
    if not study.rows.features_named:
        return findings_of(study)
    from caliblab.analysis.findings.segments import segment_family  # likewise

    together = Findings(adjusted([*_families(study), segment_family(study)], study.given.models))
    every = *findings_of(study).every, *together.about(Kind.SEGMENT)
    return Findings(tuple(sorted(every, key=severity)))
