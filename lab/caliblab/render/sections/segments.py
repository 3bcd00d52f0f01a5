"""Where is the model wrong?"""

from caliblab.analysis.binary.by_segment import no_segment_repair_reason, repair_work
from caliblab.analysis.findings import findings_with_segments
from caliblab.analysis.findings.finding import Kind
from caliblab.analysis.segments import (
    assumption,
    no_search_reason,
    points_along,
    rows_with_features,
    search_notes,
    search_work,
    word_for_events,
)
from caliblab.analysis.task import Task
from caliblab.data import spelling
from caliblab.render import cells
from caliblab.render.controls import code_downloads
from caliblab.render.html import (
    details,
    figure,
    join,
    lead,
    note,
    pending,
    side_by_side,
    table,
    tag,
)
from caliblab.render.segment_figure import along_figure
from caliblab.render.segment_text import (
    nothing_found,
    repair_sentence,
    repaired_segments,
    rule_rows,
)
from caliblab.render.view import Section, View
from caliblab.rules.bins import MIN_ROWS
from caliblab.rules.screening import set_aside_notes
from caliblab.segments.results import Segment

_HEADER = "Where", "Rows", "Predicted", "Observed", "To expect of new rows", "Test"
_METHOD = (
    "The search tries ranges of numbers, values of categories and missing values, alone and in "
    "pairs. It compares each segment with other rows that have the same scores, so a fault that "
    "all rows share is not found again. The p-values, the rate to expect and its 95% interval all "
    "allow for the search."
)
_FIGURE = (
    "A bar is the mean probability. A dot is the observed rate, with a 95% interval that is for "
    "that row alone, so about one in twenty misses its bar by chance."
)
_ON_REQUEST = (
    "This adds rules to the blend, each of which moves the probability where its conditions "
    "hold. Check that law and policy allow these features to change a score."
)
_BEFORE_AND_AFTER = "Each faulty segment's mean probability, on rows that the repair did not see:"
_RULES = "The rules, largest first. A row gets the sum of all those that it meets:"
_HOW_TO_NAME = " To name them, open your own file and give those columns the role Feature."
_RULES_SHOWN = 10


def _row(segment: Segment, view: View) -> list[str]:
    test, blended = spelling.p_value(segment.p_value), spelling.percent(segment.expected)
    if view.study.rows.features_named:  # then the verdict's other tests are allowed for as well
        findings = findings_with_segments(view.study).about(Kind.SEGMENT)
        found = next(one for one in findings if one.name == str(segment.rule))
        test = join([found.finding, tag("small", spelling.p_value(found.adjusted_p_value))])
    return [
        str(segment.rule),
        join([spelling.count(round(segment.rows)), tag("small", spelling.percent(segment.share))]),
        join([spelling.percent(segment.predicted), tag("small", f"{blended} after the blend")]),
        spelling.percent(segment.observed),
        cells.with_interval(
            spelling.percent(segment.rate.estimate), segment.rate, spelling.percent
        ),
        test,
    ]


def _faulty_segments(view: View) -> str:
    study = view.study
    if (found := view.later(search_work, study)) is None:
        return note(pending("Searching for segments…"))
    notes = note(" ".join(filter(None, [*search_notes(study), _METHOD])))
    if not found.segments:
        return join([lead(nothing_found(study)), notes])
    rows = [_row(segment, view) for segment in found.segments]
    worst = found.segments[0].described(word_for_events(study))
    return join(
        [
            lead(f"{worst} {assumption(study, found.segments)}".strip()),
            table("Faulty segments, worst first", _HEADER, rows),
            notes,
        ]
    )


def _along_feature(view: View) -> str:
    study, feature = view.study, view.settings.feature
    if not feature:
        if (found := view.later(search_work, study)) is None:
            return ""
        worst = [one.feature for each in found.segments for one in each.rule.conditions]
        feature = next(iter([*worst, *found.features, *study.rows.features]))
    if not (points := view.awaited(points_along, study, feature)):
        return note(
            f"“{feature}” is not drawn: it looks like an identifier, or none of its values has "
            f"{MIN_ROWS} rows."
        )
    fewest = spelling.count(min(point.rows for point in points))
    left_out = f" Only values with at least {fewest} rows are drawn."
    all_drawn = sum(point.rows for point in points) >= len(rows_with_features(study))
    caption = _FIGURE if all_drawn else _FIGURE + left_out
    return side_by_side(figure(along_figure(feature, points), caption))


def _segment_repair(view: View) -> str:
    if not view.settings.by_segment:
        return note(_ON_REQUEST) if view.live else ""
    if reason := no_segment_repair_reason(view.study):
        return note(reason)
    if (found := view.later(repair_work, view.study)) is None:
        return note(pending("Fitting the rules, and judging them on held-out rows…"))
    parts = [lead(repair_sentence(found)), *map(note, set_aside_notes(found.set_aside))]
    if found.segments:
        header, rows = repaired_segments(found)
        parts += [note(_BEFORE_AND_AFTER), table("Segments before and after", header, rows)]
    if found.rules:
        header, rows = rule_rows(found)
        parts += [note(_RULES), table("Rules, largest first", header, rows[:_RULES_SHOWN])]
        if smaller := rows[_RULES_SHOWN:]:
            title = "The smaller rules"
            parts.append(details(f"{title} ({len(smaller)})", table(title, header, smaller)))
    downloads = code_downloads("Calibrator", sql=True, own_file=view.rewritable)
    return join([*parts, downloads if view.live else ""])


def _remedy(view: View) -> str:
    if not (view.live or view.settings.by_segment):
        return ""
    study, title = view.study, tag("h3", "A repair by segment")
    if study.task is Task.MULTICLASS or not study.rows.features_named:
        how = _HOW_TO_NAME if study.task is Task.BINARY else ""
        return join([title, note(no_segment_repair_reason(study), how)])
    choice = view.control.checkboxes("by_segment", "On request", {"yes": "Repair by segment"})
    return join([title, view.controls(choice), view.panel(_segment_repair)])


def _layout(view: View) -> str:
    features = view.study.rows.features
    if not features:
        return ""
    if reason := no_search_reason(view.study):
        return join([lead(reason), _remedy(view)])
    choices = {"": "That of the worst segment"} | {name: name for name in features}
    return join(
        [
            view.panel(_faulty_segments),
            tag("h3", "Along one feature"),
            view.controls(view.control.select("feature", "Feature", choices)),
            view.panel(_along_feature),
            _remedy(view),
        ]
    )


SECTION = Section("segments", "Segments", 42, _layout)
