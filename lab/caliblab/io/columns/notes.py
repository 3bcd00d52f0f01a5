"""The sentences that say what became of a table's other columns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from caliblab.data.checks import counted, listed, quoted
from caliblab.data.predictions import Rows, Source
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.times import dated_columns
from caliblab.io.formats.tables import Table


def with_notes(rows: Rows, table: Table, choices: Choices, unjudged: Mapping[str, str]) -> Source:
    """`unjudged` has the columns that could be models, each with the reason why it is none."""
    return replace(rows.source, notes=(*rows.source.notes, *_notes(rows, table, choices, unjudged)))


def _notes(
    rows: Rows, table: Table, choices: Choices, unjudged: Mapping[str, str]
) -> Iterator[str]:
    outcome = listed(choices.each("y_true") or choices.class_outcomes, 3)
    if choices.above is not None:
        yield f"{outcome} counts as 1 above {choices.above}, and else as 0."
    if choices.blank == "negative":
        yield f"A blank in {outcome} is a negative outcome."
    if choices.follow_up:
        yield f"The follow-up is {quoted(choices.follow_up)}, and the horizon {choices.horizon}."
    if choices.time:
        yield f"The time is {quoted(choices.time)}."
    if cluster := rows.columns.get("cluster"):
        count = counted(int(cluster.values.max()) + 1, "cluster")
        yield f"Rows that share a {quoted(cluster.name)} are not taken as independent ({count})."
    if choices.weight:
        kind = "counts of rows" if choices.weights_are_counts else "weights"
        yield f"{quoted(choices.weight)} holds {kind}."
    for reason in dict.fromkeys(unjudged.values()):
        names = [name for name in table.columns if unjudged.get(name) == reason]
        yield f"Not judged, as {reason}: {listed(names, 100)}."
    used = choices.named() | set(unjudged)
    others = [name for name in table.columns if name not in used]
    if rows.features_named:
        yield f"The features are {listed(list(rows.features))}."
    elif features := [name for name in others if name in rows.features]:
        yield f"Taken as features: {listed(features)}."
    if unused := [name for name in others if name not in rows.features]:
        yield f"Not used: {listed(unused)}."
    if choices.time is None and (dated := dated_columns(table, others)):
        yield f"To follow calibration over time, choose a time column: {listed(dated)}."
