"""A report for the terminal."""

import shlex
import textwrap
from collections.abc import Sequence

from caliblab.analysis.binary.by_group import group_repair
from caliblab.analysis.binary.decisions import row_threshold_sentence
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.groups import GroupStudy
from caliblab.analysis.methods import label_of
from caliblab.analysis.models import Analysis
from caliblab.analysis.pipeline import verdict_of
from caliblab.analysis.report import Summary, summary_fields
from caliblab.analysis.settings import Settings
from caliblab.analysis.study import Study
from caliblab.analysis.time.timeline import Timeline
from caliblab.analysis.verdict import Verdict
from caliblab.data import spelling
from caliblab.render.glossary import meanings_of
from caliblab.render.ranking_tables import ranking_sheets
from caliblab.render.sheet import Sheet
from caliblab.render.slices import repair_sentence, repaired_groups
from caliblab.render.tables import model_sheets
from caliblab.render.time_text import outlook_words, period_lines

_WIDTH = 88
_MOST_GROUPS = 15


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)


def columns(rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """A table whose first `labels` columns are names, and the others numbers."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    layout = "  ".join(f"{{:{'<>'[k >= labels]}{width or ''}}}" for k, width in enumerate(widths))
    return "\n".join(layout.format(*row).rstrip() for row in cells)


def verdict_text(verdict: Verdict) -> str:
    """The verdict, and the ways to answer any question that it asks."""
    lines = [paragraph(str(verdict))]
    if question := verdict.question:
        for value, meaning in question.answers.items():
            flag, keyword = f"--{question.name} {shlex.quote(value)}", f"{question.name}={value!r}"
            lines.append(f"  If {meaning}: {flag} (in Python, {keyword})")
    return "\n".join(lines)


def _headed(title: str, *lines: str) -> str:
    title = printable(title)
    return "\n".join([title, "-" * min(len(title), _WIDTH), *filter(None, lines)])


def _sheet_text(sheet: Sheet) -> str:
    cells = columns(sheet.spelled(), sheet.labels) if sheet.rows else ""
    return _headed(sheet.title, paragraph(sheet.summary), cells)


def _groups_text(study: GroupStudy) -> str:
    rows = [[study.column, "Rows", "Predicted", "Observed", "Finding"]]
    for group in study.groups[:_MOST_GROUPS]:
        rates = map(spelling.probability, (group.mean_probability, group.observed_rate))
        rows.append([group.name, spelling.count(group.rows), *rates, group.finding])
    rest = len(study.groups) - _MOST_GROUPS
    return columns(rows) + (f"\nWorst first; the JSON holds {rest:,} more." if rest > 0 else "")


def _binary_text(study: BinaryStudy, settings: Settings) -> list[str]:
    parts = []
    if settings.by_group and (found := group_repair(study)):
        header, rows = repaired_groups(found, _MOST_GROUPS)
        parts += [paragraph(repair_sentence(found)), columns([header, *rows])]
    if study.cost_columns:
        costs = study.costs(settings)
        method = verdict_of(study, costs).repair
        parts.append(paragraph(row_threshold_sentence(study, method, costs)))
    return parts


def _time_text(timeline: Timeline) -> list[str]:
    rows, rest = period_lines(timeline)
    return [f"{columns(rows)}\n{rest}".rstrip(), paragraph(timeline.change.sentence)]


def _model_text(study: Study, settings: Settings, *, detailed: bool) -> list[str]:
    """Only a `detailed` model gets its periods and its sheets."""
    model, shown = Summary(**summary_fields(study, settings)), study.shown(settings.methods)
    scores = [study.scores(method, settings.bins, settings.binning) for method in shown]
    costs = [study.decision(method, study.costs(settings)).observed_cost for method in shown]
    rows = [["", *map(label_of, shown)]]
    for key, meaning in meanings_of(scores[0]).items():
        rows.append([meaning.label, *(spelling.score(each[key]) for each in scores)])
    rows.append(["Cost per 100", *map(spelling.cost, costs)])
    return [
        _headed(f"{study.name} ({spelling.count(model.rows)} rows)", verdict_text(model.verdict)),
        columns(rows),
        *(_groups_text(each) for each in (model.groups, *model.other_groups) if each),
        *(_binary_text(study, settings) if isinstance(study, BinaryStudy) else []),
        *(_time_text(model.time) if model.time and detailed else []),
        *([paragraph(outlook_words(model.unlabelled))] if model.unlabelled else []),
        paragraph(" ".join(model.notes)),
        *map(_sheet_text, model_sheets(study, settings, brief=True) if detailed else []),
    ]


def report_text(analysis: Analysis, settings: Settings) -> str:
    source, chosen = analysis.predictions.source, analysis.study(settings.model)
    models: list[str] = []
    for study in analysis.each_study():
        models += _model_text(study, settings, detailed=study is chosen)
    return "\n\n".join(
        [
            "\n".join(map(paragraph, (source.title, *source.notes))),
            *map(_sheet_text, ranking_sheets(analysis, settings)),
            *models,
        ]
    )
