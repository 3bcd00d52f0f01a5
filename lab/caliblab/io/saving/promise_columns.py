"""The user's file with what a guaranteed threshold, or prediction sets, decide for each row."""

from collections import Counter
from collections.abc import Sequence
from typing import IO

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.checks import counted, listed
from caliblab.guarantees.rule import Guarantee
from caliblab.io.columns.choices import Choices
from caliblab.io.errors import ReadError
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Addition, Block, FileTable
from caliblab.io.saving.promise_file import AnyPromise
from caliblab.io.saving.rewrite import (
    block_scores,
    confirm_scale,
    new_names,
    usable_rows,
    write_table,
)
from caliblab.io.saving.sources import class_columns, score_column


def check_applicable(promise: AnyPromise, choices: Choices) -> None:
    """A threshold is a number on one scale, so no other can be declared."""
    scale = promise.origin_.scale
    if isinstance(promise, Guarantee) and not promise.promised:
        raise ReadError(f"There is no rule to apply. {promise.reason}")
    if others := {*choices.each("scale")} - {scale.name}:
        raise ReadError(f"The rule takes {scale.range.several}, not the scale {min(others)}.")


def with_decisions(
    table: FileTable,
    output: IO[bytes],
    promise: AnyPromise,
    choices: Choices | None = None,
    progress: Progress | None = None,
    *,
    names: Sequence[str] = (),
    gzipped: bool | None = None,
) -> list[str]:
    """As `with_recalibrated_column`. The new columns hold 1 and 0: one, or one for each class."""
    choices, origin = choices or Choices(), promise.origin_
    check_applicable(promise, choices)
    if promise.classes_:
        sources = class_columns(table, promise.classes_, choices)
    else:
        sources = [score_column(table, origin.column, choices)]
    positions = [table.position(name, "y_prob") for name in sources]
    if isinstance(promise, Guarantee):
        usual = [promise.verb]
    else:
        usual = [f"in_set_{name}" for name in promise.classes_]
    names, counts = new_names(table, usual, names or usual), Counter[str]()

    def scores_of(block: Block) -> Floats:
        """As written, but for the rounding errors that take a score past the end of its range."""
        given = block_scores(table, block, sources, origin.scale, choices)
        return given.clip(origin.scale.range.low, origin.scale.range.high)

    def added(block: Block) -> Floats:
        scores = scores_of(block)
        usable = usable_rows(table, block, origin.scale.convert(scores), origin.scale, choices)
        new = np.full((len(scores), len(names)), np.nan)
        if usable.any():
            new[usable] = promise.predict(scores[usable]).reshape(-1, len(names))
        counts.update(added=int(usable.sum()), empty=int((~usable).sum()) + len(block.ragged))
        if progress:
            progress(block.fraction)
        return new

    confirm_scale(map(scores_of, table.blocks(positions, ())), listed(sources), origin, choices)
    write_table(table, output, Addition(positions, names, added), gzipped)
    notes = [f"Added {listed(names)} from {listed(sources)}, for {counted(counts['added'])}."]
    if counts["empty"]:
        notes.append(f"Left empty: {counted(counts['empty'])} with no valid score.")
    return notes
