"""The user's file with recalibrated scores added, and all else as it was."""

import gzip
from collections import Counter
from collections.abc import Iterable, Sequence
from io import BufferedWriter
from itertools import compress
from typing import IO

import numpy as np

from caliblab.calibrators.base import Calibrator, Recalibrator
from caliblab.calibrators.by_group import BlendByGroup, spellings
from caliblab.calibrators.matrix.base import MatrixCalibrator
from caliblab.data.arrays import Floats
from caliblab.data.cells import label_key, trimmed
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.matrix_checks import sums_to_one
from caliblab.io.columns.choices import Choices, ReadError
from caliblab.io.columns.collecting import PERCENT, Numbers, count_ragged, place, score_rule
from caliblab.io.columns.confidence import DERIVED_COLUMN
from caliblab.io.columns.scores import score_columns
from caliblab.io.columns.vocabulary import class_names
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Addition, Block, FileTable, Table

SUFFIX = "_calibrated"


def with_recalibrated_column(
    table: FileTable,
    output: IO[bytes],
    calibrator: Calibrator | MatrixCalibrator,
    choices: Choices | None = None,
    progress: Progress | None = None,
    *,
    names: Sequence[str] = (),
    gzipped: bool | None = None,
) -> list[str]:
    """Write the table in its own format with a new column, and return notes on what was done.

    The calibrator knows its columns and their scale, unless `choices` says otherwise. A multiclass
    one finds a column for each class by name, and adds one for each. Missing scores stay missing.
    The output is gzipped if the input was, unless `gzipped` says otherwise.
    """
    choices = choices or Choices()
    if isinstance(calibrator, MatrixCalibrator):
        sources = _class_columns(table, calibrator.classes_, choices)
    else:
        sources = [_score_column(table, calibrator.origin_.column, choices)]
    rule = score_rule(calibrator.logits_, choices.percent or calibrator.origin_.percent)
    columns = [Numbers(table, name, "y_prob", rule, choices) for name in sources]
    positions, sources = [c.position for c in columns], [c.name for c in columns]
    names, groups = _new_names(table, sources, names), _group_column(table, calibrator, choices)
    repair = calibrator.reading(percent=False)  # `Numbers` has divided by 100
    counts: Counter[str] = Counter()

    def scores_of(block: Block) -> Floats:
        cells = zip(columns, block.numeric, strict=True)
        return np.column_stack([column.parse(own, block.rows) for column, own in cells])

    def added(block: Block) -> Floats:
        scores = scores_of(block)
        usable = ~np.isnan(scores).any(axis=1)
        if len(columns) > 1 and not calibrator.logits_:
            astray = usable & ~sums_to_one(scores)
            if astray.any() and not choices.skip_invalid:
                row = place(table, block.rows[int(astray.argmax())])
                raise ReadError(f"{row}: the probabilities do not sum to 1.", ["skip_invalid"])
            usable &= ~astray
        new = np.full_like(scores, np.nan)
        if usable.any() and isinstance(repair, BlendByGroup):
            cells = list(compress(block.text[0], usable.flat))
            named = {c: "" if trimmed(c) in choices.missing else trimmed(c) for c in set(cells)}
            new[usable, 0] = repair.predict(scores[usable], map(named.__getitem__, cells))
            lines = repair.lines()
            rows = Counter(cells).items()
            counts["unseen"] += sum(n for c, n in rows if spellings(named[c])[0] not in lines)
        elif usable.any():
            new[usable] = repair.predict(scores[usable]).reshape(-1, len(columns))
        counts["added"] += int(usable.sum())
        counts["empty"] += int((~usable).sum()) + count_ragged(table, block, choices)
        if progress:
            progress(block.fraction)
        return new

    unit = 100 if rule is PERCENT else 1
    as_written = (unit * scores_of(block) for block in table.blocks(positions, ()))
    confirm_scale(as_written, listed(sources), calibrator, choices)
    addition = Addition(positions, names, added, groups)
    if table.file.gzipped if gzipped is None else gzipped:
        with BufferedWriter(gzip.GzipFile("", "wb", 4, output, mtime=0)) as zipped:
            table.write(zipped, addition)
    else:
        table.write(output, addition)
    notes = {
        "added": f"Added {listed(names)} from {listed(sources)}, for {counted(counts['added'])}.",
        "empty": f"Left empty: {counted(counts['empty'])} with no valid score.",
        "unseen": f"The common curve served {counted(counts['unseen'])} of groups that have none.",
    }
    return [note for kind, note in notes.items() if counts[kind] or kind == "added"]


def confirm_scale(
    blocks: Iterable[Floats], source: str, calibrator: Recalibrator, choices: Choices
) -> None:
    """Probabilities would pass for logits or percentages, so the user must vouch for such scores.

    The first block nearly always settles it.
    """
    if choices.logits and not calibrator.logits_:
        raise ReadError("The calibrator was fitted on probabilities, not logits.")
    declared = choices.logits or choices.percent
    if declared != (calibrator.scale == "probability"):
        return
    scored = False
    for scores in blocks:
        if ((scores < 0) | (scores > 1)).any():
            return
        scored = scored or not np.isnan(scores).all()
    if scored and declared:
        raise ReadError(
            f"Every score in {source} is from 0 to 1, as the calibrator takes them. Do not declare "
            "them as percentages; if they really are, divide them by 100 first."
        )
    if scored:
        kind, field = ("logits", "logits") if calibrator.logits_ else ("percentages", "percent")
        raise ReadError(
            f"The calibrator takes {kind}, but every score in {source} is from 0 to 1, as a "
            f"probability is. If they really are {kind}, say so.",
            [field],
        )


def _fitted_column(table: Table, name: str, field: str) -> int:
    try:
        return table.position(name, field)
    except ReadError:
        raise ReadError(
            f"The calibrator was fitted on the column {quoted(name)}, which is not among "
            f"{listed(table.columns)}. If it has another name here, give that.",
            [field],
        ) from None


def _group_column(table: Table, calibrator: Recalibrator, choices: Choices) -> list[int]:
    """The group column's position, if the repair is by group."""
    if not isinstance(calibrator, BlendByGroup):
        return []
    if choices.group:
        return [table.position(choices.group, "group")]
    if not calibrator.origin_.group_column:
        raise ReadError("The repair is by group. Which column holds the groups?", ["group"])
    return [_fitted_column(table, calibrator.origin_.group_column, "group")]


def _score_column(table: Table, fitted_on: str, choices: Choices) -> str:
    if fitted_on == DERIVED_COLUMN and (choices.y_prob or fitted_on not in table.columns):
        raise ReadError(
            "The calibrator was fitted on a predicted label with its confidence, and takes only a "
            f"column {quoted(fitted_on)}. Add that: the confidence where the positive label is "
            "predicted, and elsewhere the other label's share, 1 minus it (for logits, minus it)."
        )
    if fitted_on and not choices.y_prob:
        return table.columns[_fitted_column(table, fitted_on, "y_prob")]
    found = choices.y_prob or score_columns(table, choices)
    if len(found) != 1:
        candidates = found or table.columns
        message = (
            f"Which one column holds the scores to recalibrate? There are {listed(candidates)}."
        )
        raise ReadError(message, ["y_prob"], candidates)
    return found[0]


def _class_columns(table: Table, classes: Sequence[str], choices: Choices) -> list[str]:
    """The column of each class, in the calibrator's order."""
    keys = [label_key(name) for name in classes]
    for columns in (
        [choices.y_prob] if choices.y_prob else [score_columns(table, choices), table.columns]
    ):
        names = choices.classes or class_names(columns, set(keys))
        found = dict(zip(map(label_key, names), columns, strict=False))
        if len(names) == len(columns) and found.keys() >= set(keys):
            return [found[key] for key in keys]
    message = (
        f"Each of the calibrator's classes, {listed(classes)}, needs a column that bears its name."
    )
    raise ReadError(message, ["y_prob", "classes"], table.columns)


def _new_names(table: Table, sources: Sequence[str], names: Sequence[str]) -> list[str]:
    # A spreadsheet would run a name that starts as a formula does.
    new = list(names) or [name.lstrip("=+-@") + SUFFIX for name in sources]
    if len(set(new)) != len(sources):
        raise ReadError(f"Each of {listed(sources)} needs one new name, got {listed(new)}.")
    # Excel and SQL do not tell names apart by their case.
    if taken := [old for old in table.columns if old.casefold() in map(str.casefold, new)]:
        raise ReadError(f"{quoted(table.name)} already has a column {quoted(taken[0])}.")
    return new
