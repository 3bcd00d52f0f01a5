"""The segments and their repair as sentences and rows, for a page or a terminal."""

from caliblab.analysis.binary.by_segment import SegmentRepair
from caliblab.analysis.segments import (
    assumption,
    points_along,
    search_notes,
    segment_search,
    word_for_events,
)
from caliblab.analysis.study import Study
from caliblab.data import spelling
from caliblab.data.checks import counted
from caliblab.uncertainty.interval import Interval

Rows = tuple[list[str], list[list[str]]]  # a header, and rows


def nothing_found(study: Study) -> str:
    found = segment_search(study)
    features, p = counted(len(found.features), "feature"), spelling.p_value(found.p_value)
    return found.reason or f"A search of {features} finds no faulty segment ({p})."


def search_sentences(study: Study) -> list[str]:
    """One for each segment, then the notes on the search."""
    segments = segment_search(study).segments
    sentences = [one.described(word_for_events(study)) for one in segments] or [
        nothing_found(study)
    ]
    return [*sentences, *filter(None, [assumption(study, segments)]), *search_notes(study)]


def rows_along(study: Study, feature: str) -> Rows:
    rows = [
        [
            one.label,
            spelling.count(one.rows),
            *map(spelling.percent, (one.predicted, one.observed.estimate)),
        ]
        for one in points_along(study, feature)
    ]
    return [feature, "Rows", "Predicted", "Observed"], rows


def _beside(change: Interval, other: str) -> str:
    """As the end of a sentence about the log loss."""
    if not (change.high < 0 or change.low > 0):
        return f"not clearly different from {other}"
    way, ends = (
        "lower" if change.high < 0 else "higher",
        sorted(map(abs, (change.low, change.high))),
    )
    size = spelling.score(abs(change.estimate))
    return f"{size} {way} than {other} (95% interval {spelling.span(ends[0], ends[1])})"


def repair_sentence(found: SegmentRepair) -> str:
    if not found.rules:
        return "No rule improves on the blend, so the repair by segment is the blend itself."
    words = (
        f"The repair by segment adds {counted(len(found.rules), 'rule')} to the blend. On held-out "
        f"rows, its log loss is {_beside(found.log_loss_change_from_blend, 'that of the blend')}."
    )
    if not found.from_probabilities:
        return words
    return f"{words} It is {_beside(found.log_loss_change, 'that of the raw scores')}."


def repaired_segments(found: SegmentRepair) -> Rows:
    rows = [
        [str(one.rule), *map(spelling.percent, (one.before, one.after, one.observed.estimate))]
        for one in found.segments
    ]
    return ["Where", "Before", "After", "Observed"], rows


def rule_rows(found: SegmentRepair) -> Rows:
    """Largest first."""
    rows = [[str(each.rule), each.signed_shift] for each in found.rules]
    return ["Where", "Log-odds"], rows
