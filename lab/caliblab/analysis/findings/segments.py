"""Findings for the faulty segments of the features that the user named."""

from dataclasses import astuple

from caliblab.analysis.findings.budget import Family
from caliblab.analysis.findings.finding import Finding, Kind
from caliblab.analysis.findings.noise import unexplained_blanks
from caliblab.analysis.segments import segment_search
from caliblab.analysis.study import Study
from caliblab.segments.results import Segment
from caliblab.uncertainty.interval import Interval


def segment_family(study: Study) -> Family:
    """Each p-value already allows for the search, and each size for having been chosen."""
    segments, in_doubt = segment_search(study).segments, unexplained_blanks(study) is not None
    findings = [_finding(one, position, in_doubt) for position, one in enumerate(segments)]
    return Family(findings, max(len(findings), 1))


def _finding(segment: Segment, position: int, in_doubt: bool) -> Finding:
    """It is `in_doubt` where blank outcomes could explain it, as their features are not known."""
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
        p_value_with_blanks=1.0 if in_doubt else segment.p_value,
        least_size=0.0 if in_doubt else abs(gap.estimate),
    )
