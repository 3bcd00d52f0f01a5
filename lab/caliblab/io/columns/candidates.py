"""Which columns to read whole, and the optional ones that a name alone settles.

The first rows only rule a column out, and only by what no later row could mend.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from caliblab.data.checks import quoted
from caliblab.io.columns.choices import SEVERAL, SPECS, Choices, ReadError
from caliblab.io.columns.collecting import PERCENT, score_rule
from caliblab.io.columns.contents import (
    Contents,
    NumberContents,
    TextContents,
    TimestampContents,
    parsed,
)
from caliblab.io.columns.profile import FEW_LABELS, MOST_STRAYS, Name
from caliblab.io.columns.splits import names_side
from caliblab.io.columns.vocabulary import is_identifier
from caliblab.io.formats.tables import Table

WEIGHT_NAME = "sample_weight"
TIME_NAMES = ("date", "timestamp")
# A leading zero or a long identifier would not survive as a float.
_NOT_A_FLOAT = re.compile(r"0\d.*|\d{16,}")


def named_choices(table: Table, choices: Choices) -> Choices:
    """The choices as the table spells them, with the columns whose names can mean nothing else."""

    def spell(name: str, field: str) -> str:
        return table.columns[table.position(name, field)]

    changes: dict[str, Any] = {}
    for field, spec in SPECS.items():
        if spec.holds and (names := choices.each(field)):
            spelled = tuple(dict.fromkeys(spell(name, field) for name in names))
            changes[field] = spelled if field in SEVERAL or spec.repeats else spelled[0]
    choices = replace(choices, **changes)
    if choices.y_true in choices.y_prob:
        message = f"Column {quoted(str(choices.y_true))} cannot be both the outcome and a score."
        raise ReadError(message, ["y_prob", "y_true"], table.columns)
    if bool(choices.positives) != bool(choices.rows):
        message = "Counts need two columns, one of positives and one of rows."
        raise ReadError(message, ["rows" if choices.positives else "positives"], table.columns)

    free = {n.casefold().replace(" ", "_"): n for n in table.columns if n not in choices.named()}
    unasked = choices.rows is None and choices.positives is None
    if unasked and not (choices.y_true or choices.weight) and {"positives", "rows"} <= set(free):
        choices = replace(choices, positives=free["positives"], rows=free["rows"])
    fixed = {n: n for n in ("group", "grade", "time")} if choices.rows else {"weight": WEIGHT_NAME}
    changes = {f: free.get(name) for f, name in fixed.items() if getattr(choices, f) is None}
    return replace(choices, **changes)


def wanted_columns(table: Table, choices: Choices) -> dict[str, type[Contents]]:
    """The chosen columns and all that could fill an open role, and how best to hold each."""
    rule = score_rule(choices.logits, choices.percent)
    chosen = dict.fromkeys(choices.y_prob + choices.class_outcomes, "scores")
    chosen |= {name: str(SPECS[field].holds) for field, name in choices.columns()}
    needs_outcome = not (choices.y_true or choices.rows or choices.class_outcomes)
    wanted: dict[str, type[Contents]] = {}
    for at, column in enumerate(table.columns):
        cells = list({row[at].strip() for row in table.sample})
        name, values = Name(column), parsed(cells, table.decimal, choices)
        finite, texts = np.isfinite(values).sum(), np.isinf(values).sum()
        # With nothing else to go on, "none" may be a label, which NaN would lose.
        numeric = finite > texts or not (texts or {"none", "-"} & set(map(str.lower, cells)))
        different = len(np.unique(values[np.isfinite(values)])) + texts
        few = different <= FEW_LABELS
        in_range = max(texts, len(np.unique(values[rule.strays(values)]))) <= MOST_STRAYS
        in_percent = numeric and len(np.unique(values[PERCENT.strays(values)])) <= 1
        dated = column == choices.time or (choices.time is None and column.casefold() in TIME_NAMES)
        could_be = (
            not choices.y_prob
            and (name.hints_score or in_percent or (in_range and (numeric or few))),
            needs_outcome and (name.hints_outcome or few or different <= len(table.columns)),
            choices.predicted is None and name.hints_prediction,
            choices.split is None and few and (not finite or names_side(column)),
            choices.cluster is None and is_identifier(column),
        )
        if chosen.get(column) in ("scores", "amounts"):
            wanted[column] = NumberContents
        elif dated and not numeric and any(":" in cell for cell in cells):
            wanted[column] = TimestampContents
        elif column in chosen or dated or any(could_be):
            as_written = (
                chosen.get(column) in ("labels", "identifiers") and column != choices.y_true
            )
            exact = not as_written and not any(map(_NOT_A_FLOAT.fullmatch, cells))
            wanted[column] = NumberContents if numeric and exact else TextContents
    return wanted
