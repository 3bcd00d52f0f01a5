"""A report for the terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from caliblab import spelling
from caliblab.analysis.methods import DEFAULT_METHODS, label_of
from caliblab.analysis.settings import Settings
from caliblab.predictions import Source
from caliblab.render.glossary import SCORES

_WIDTH = 88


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


def _model_text(name: str, model: Any, settings: Settings) -> list[str]:
    wanted = {*DEFAULT_METHODS, model.verdict.repair, *settings.methods}
    methods = {method: found for method, found in model.methods.items() if method in wanted}
    rows = [["", *map(label_of, methods)]]
    for key, meaning in SCORES.items():
        if hasattr(model.methods["raw"], key):
            values = (getattr(found, key) for found in methods.values())
            rows.append([meaning.label, *map(spelling.score, values)])
    costs = (found.decision.observed_cost for found in methods.values())
    rows.append(["Cost per 100", *map(spelling.cost, costs)])
    title = f"{printable(name)} ({spelling.count(model.rows)} rows)"
    return [
        f"{title}\n{'-' * min(len(title), _WIDTH)}\n{paragraph(str(model.verdict))}",
        columns(rows),
        paragraph(" ".join(model.notes)),
    ]


def report_text(source: Source, models: Mapping[str, Any], settings: Settings) -> str:
    parts = ["\n".join(map(paragraph, (source.title, *source.notes)))]
    for name, model in models.items():
        parts += _model_text(name, model, settings)
    if len(models) > 1:
        keys = "ece", "brier", "log_loss", "auc"
        rows = [["All models, raw", *(SCORES[key].label for key in keys), "Repair"]]
        for name, model in models.items():
            scores = (spelling.score(getattr(model.raw, key)) for key in keys)
            rows.append([name, *scores, model.verdict.repair.replace("raw", "none")])
        parts.append(columns(rows))
    return "\n\n".join(parts)
