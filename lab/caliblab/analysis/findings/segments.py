"""Findings for the faulty segments of the features that the user named."""

from dataclasses import astuple

from caliblab.analysis.blanks import in_doubt
from caliblab.analysis.findings.budget import Family
from caliblab.analysis.findings.finding import Finding, Kind
from caliblab.analysis.findings.noise import unexplained_blanks
from caliblab.analysis.segments import segment_search
from caliblab.analysis.study import Study
from caliblab.segments.results import Segment
from caliblab.uncertainty.interval import Interval


def segment_family(study: Study) -> Family:
    """Each p-value already allows for the search, and each size for having been chosen."""
    segments, blanks = segment_search(study).segments, unexplained_blanks(study)
    doubted = blanks is not None and bool(in_doubt(study.rows, blanks)[1].any())
    findings = [_finding(one, position, doubted) for position, one in enumerate(segments)]
    return Family(findings, max(len(findings), 1))


def _finding(segment: Segment, position: int, doubted: bool) -> Finding:
    """It is `doubted` where blank outcomes could explain it, as their features are not known."""
    gap = Interval(*(end - segment.predicted for end in astuple(segment.rate)))
    return Finding(
        kind=Kind.SEGMENT,
        column=", ".join(one.feature for one in segment.rule.conditions),
        name=str(segment.rule),
        where=f"where {segment.rule}",
        position=position,
        ended=False,
        rows=segment.rows,
        events=segment.events,
        mean_probability=segment.predicted,
        observed_rate=segment.observed,
        gap=gap,
        size=abs(gap.estimate),
        standard_error=0.0,  # so that the budget takes nothing more off for luck
        too_small=False,
        p_value=segment.p_value,
        p_value_with_blanks=1.0 if doubted else segment.p_value,
        least_size=0.0 if doubted else abs(gap.estimate),
    )
