"""A report for the terminal."""

import textwrap
from collections.abc import Mapping, Sequence

from caliblab import spelling
from caliblab.analysis.groups import GroupStudy
from caliblab.analysis.methods import RAW, label_of
from caliblab.analysis.summary import Summary
from caliblab.predictions import Source
from caliblab.render.glossary import SCORES

_WIDTH = 88
_MOST_GROUPS = 15


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)


def columns(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first column is names, and the others numbers."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]).rstrip()
        for name, *numbers in cells
    )


def _groups_text(study: GroupStudy) -> str:
    rows = [[study.column, "Rows", "Predicted", "Observed", "Finding"]]
    for group in study.groups[:_MOST_GROUPS]:
        finding = "miscalibrated" if group.miscalibrated else "no evidence"
        rates = map(spelling.score, (group.mean_probability, group.observed_rate))
        rows.append(
            [
                group.name,
                spelling.count(group.rows),
                *rates,
                "too small" if group.too_small else finding,
            ]
        )
    rest = len(study.groups) - _MOST_GROUPS
    return columns(rows) + (f"\nWorst first; the JSON holds {rest:,} more." if rest > 0 else "")


def _model_text(name: str, model: Summary) -> list[str]:
    rows = [["", *map(label_of, model.scores)]]
    for key, meaning in SCORES.items():
        if key in model.scores[RAW]:
            values = (scores[key] for scores in model.scores.values())
            rows.append([meaning.label, *map(spelling.score, values)])
    rows.append(["Cost per 100", *(spelling.cost(each["cost"]) for each in model.scores.values())])
    title = f"{printable(name)} ({spelling.count(model.rows)} rows)"
    return [
        f"{title}\n{'-' * min(len(title), _WIDTH)}\n{paragraph(str(model.verdict))}",
        columns(rows),
        *([_groups_text(model.groups)] if model.groups else []),
        paragraph(" ".join(model.notes)),
    ]


def report_text(source: Source, models: Mapping[str, Summary]) -> str:
    parts = ["\n".join(map(paragraph, (source.title, *source.notes)))]
    for name, model in models.items():
        parts += _model_text(name, model)
    if len(models) > 1:
        keys = "ece", "brier", "log_loss", "auc"
        rows = [["All models, raw", *(SCORES[key].label for key in keys), "Repair"]]
        for name, model in models.items():
            scores = (spelling.score(model.scores[RAW][key]) for key in keys)
            repair = model.verdict.repair
            rows.append([name, *scores, "none" if repair == RAW else label_of(repair)])
        parts.append(columns(rows))
    return "\n\n".join(parts)
