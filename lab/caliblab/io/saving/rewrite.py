"""The user's file with recalibrated scores added, and all else as it was."""

import gzip
from collections import Counter
from collections.abc import Iterable, Sequence
from io import BufferedWriter
from itertools import compress
from typing import IO

import numpy as np

from caliblab.calibrators.base import Calibrator, Origin
from caliblab.calibrators.by_group import BlendByGroup, spellings
from caliblab.calibrators.by_label import BlendByLabel
from caliblab.calibrators.by_segment import BlendBySegment
from caliblab.calibrators.matrix.base import MatrixCalibrator
from caliblab.data.arrays import Bools, Floats
from caliblab.data.cells import label_key, numbers_less, trimmed
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.matrix_checks import sums_to_one
from caliblab.data.scales import Scale
from caliblab.io.columns.choices import Choices
from caliblab.io.errors import Answer, ReadError, question
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Addition, Block, FileTable, Table
from caliblab.io.saving.features import feature_positions, features_in
from caliblab.io.saving.sources import group_position, score_positions

SUFFIX = "_calibrated"
_SKIP = Answer("Leave such rows empty", {"skip_invalid": True})


def with_recalibrated_column(
    table: FileTable,
    output: IO[bytes],
    calibrator: Calibrator | MatrixCalibrator | BlendByLabel,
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
    positions = score_positions(table, calibrator, choices)
    sources = [table.columns[at] for at in positions]
    names = new_names(table, sources, names)
    others = group_position(table, calibrator, choices) or feature_positions(table, calibrator)
    scale = scale_to_read(calibrator.origin_, choices)
    repair = calibrator.reading(scale="logit" if scale.logits else "probability")
    counts: Counter[str] = Counter()

    def scores_of(block: Block) -> Floats:
        return block_scores(table, block, sources, scale, choices)

    def added(block: Block) -> Floats:
        written = scores_of(block)
        new = np.full_like(written, np.nan)
        if isinstance(repair, BlendByLabel):  # each label stands alone, and needs no other's score
            scores = scale.convert(written.ravel()).reshape(written.shape)
            known = ~np.isnan(scores)
            new[known] = repair.predict(np.nan_to_num(scores))[known]
            return counted_in(block, new, known.any(axis=1))
        scores = scale.convert(written)
        usable = usable_rows(table, block, scores, scale, choices)
        if usable.any() and isinstance(repair, BlendByGroup):
            cells = _groups(list(compress(block.text[0], usable.flat)), choices)
            new[usable, 0] = repair.predict(scores[usable], cells)
            lines, rows = repair.lines(), Counter(cells)
            counts["unseen"] += sum(rows[cell] for cell in rows if spellings(cell)[0] not in lines)
        elif usable.any() and isinstance(repair, BlendBySegment):
            features = features_in(table, block, usable, repair, choices)
            new[usable, 0] = repair.predict(scores[usable], features)
        elif usable.any():
            new[usable] = repair.predict(scores[usable]).reshape(-1, len(sources))
        return counted_in(block, new, usable)

    def counted_in(block: Block, new: Floats, usable: Bools) -> Floats:
        counts["added"] += int(usable.sum())
        counts["empty"] += int((~usable).sum()) + len(block.ragged)
        if progress:
            progress(block.fraction)
        return new

    every_block = map(scores_of, table.blocks(positions, ()))
    confirm_scale(every_block, listed(sources), calibrator.origin_, choices)
    write_table(table, output, Addition(positions, names, added, others), gzipped)
    notes = {
        "added": f"Added {listed(names)} from {listed(sources)}, for {counted(counts['added'])}.",
        "empty": f"Left empty: {counted(counts['empty'])} with no valid score.",
        "unseen": f"The common curve served {counted(counts['unseen'])} of groups that have none.",
    }
    return [note for kind, note in notes.items() if counts[kind] or kind == "added"]


def write_table(
    table: FileTable, output: IO[bytes], addition: Addition, gzipped: bool | None
) -> None:
    if table.file.gzipped if gzipped is None else gzipped:
        with BufferedWriter(gzip.GzipFile("", "wb", 4, output, mtime=0)) as zipped:
            table.write(zipped, addition)
    else:
        table.write(output, addition)


def usable_rows(
    table: Table, block: Block, scores: Floats, scale: Scale, choices: Choices
) -> Bools:
    """Of converted scores. With a column for each class, a row's probabilities must sum to 1."""
    usable = ~np.isnan(scores).any(axis=1)
    if scores.shape[1] > 1 and not scale.logits:
        astray = usable & ~sums_to_one(scores)
        if astray.any() and not choices.skip_invalid:
            row = table.place(block.rows[int(astray.argmax())])
            raise question(f"{row}: the probabilities do not sum to 1.", [_SKIP])
        usable &= ~astray
    return np.asarray(usable)


def block_scores(
    table: Table, block: Block, sources: Sequence[str], scale: Scale, choices: Choices
) -> Floats:
    """A column for each source, as written. NaN is missing, or invalid where that is skipped."""
    columns = []
    for name, cells in zip(sources, block.numeric, strict=True):
        values = numbers_less(cells, table.decimal, choices.missing, scale.name == "percent")
        invalid = scale.invalid(values)
        if invalid.any() and not choices.skip_invalid:
            at = int(invalid.argmax())
            cell = trimmed(str(cells[at])).removesuffix(".0")
            missing = Answer(
                f"Take {quoted(cell)} as missing", {"missing": (*choices.missing, cell)}
            )
            message = (
                f"{table.place(block.rows[at], name)}: {quoted(cell)} is not {scale.range.one}."
            )
            if np.isfinite(values[at]) and scale.invalid(values).mean() > 0.5:
                raise ReadError(f"{message} Is the column on another scale?", ["scale"])
            raise question(message, [missing, _SKIP])
        columns.append(np.where(invalid, np.nan, values))
    if not choices.skip_invalid:
        table.refuse_ragged(block)
    return np.column_stack(columns)


def _groups(cells: list[str], choices: Choices) -> list[str]:
    missing = set(map(label_key, choices.missing))
    blank = {cell for cell in set(cells) if label_key(cell) in missing}
    return ["" if cell in blank else cell for cell in cells]


def _declared(choices: Choices) -> str | None:
    if len(scales := choices.each("scale")) > 1:
        raise ReadError("A calibrator takes its scores on one scale.", ["scale"])
    return scales[0] if scales else None


def scale_to_read(origin: Origin, choices: Choices) -> Scale:
    """The calibrator's scale, or one that the user declares and that converts to the same."""
    own, declared = origin.scale, _declared(choices)
    if declared in (None, own.name):
        return own
    other = Scale(str(declared))
    if own.logits or other.logits:
        raise ReadError(
            f"The calibrator was fitted on {own.range.several}, not {other.range.several}."
        )
    return other


def confirm_scale(blocks: Iterable[Floats], source: str, origin: Origin, choices: Choices) -> None:
    """Probabilities would pass for scores on most scales, so the user must vouch for such scores.

    The first block nearly always settles it.
    """
    scale = scale_to_read(origin, choices)
    vouched = _declared(choices) == origin.scale.name
    fitted_within_0_and_1 = scale.name == "score" and 0 <= scale.centre <= 1 >= abs(scale.spread)
    if scale.name in ("probability", "log", "odds") or vouched or fitted_within_0_and_1:
        return
    scored = False
    for scores in blocks:
        if ((scores < 0) | (scores > 1)).any():
            return
        scored = scored or not np.isnan(scores).all()
    if scored and scale.name != origin.scale.name:
        raise ReadError(
            f"Every score in {source} is from 0 to 1, as a probability is. Do not declare them as "
            "percentages; if they really are, divide them by 100 first."
        )
    if scored:
        kind = scale.range.several
        raise question(
            f"The calibrator takes {kind}, but every score in {source} is from 0 to 1, as a "
            f"probability is. If they really are {kind}, say so.",
            [Answer(f"They are {kind}", {"scale": scale.name})],
        )


def new_names(table: Table, sources: Sequence[str], names: Sequence[str]) -> list[str]:
    # A spreadsheet would run a name that starts as a formula does.
    new = list(names) or [name.lstrip("=+-@") + SUFFIX for name in sources]
    if len(set(new)) != len(sources):
        raise ReadError(f"Each of {listed(sources)} needs one new name, got {listed(new)}.")
    # Excel and SQL do not tell names apart by their case.
    if taken := [old for old in table.columns if old.casefold() in map(str.casefold, new)]:
        raise ReadError(f"{quoted(table.name)} already has a column {quoted(taken[0])}.")
    return new
