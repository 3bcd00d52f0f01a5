"""From an engine's pooled cells to predictions, with labels read as the file reader reads them."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import narwhals as nw
import numpy as np

from caliblab.arrays import Bools, Floats, Indices, run_starts
from caliblab.checks import counted, listed, quoted
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.collecting import AMOUNT, LOGIT, PROBABILITY, Labels, Rule, Scan
from caliblab.io.columns.outcomes import binary_outcome, calibration_rows, groups_of
from caliblab.io.formats.cells import cell_text
from caliblab.io.formats.tables import Block, Table
from caliblab.io.frames.grid import BANDS_PER_LOGIT, STEPS
from caliblab.io.frames.query import lazy_frame, pooled_cells
from caliblab.predictions import Predictions, Source


class _Cells:
    """Each model's cells, one model after another. `roles` maps choices to the frame's columns."""

    most_numbers = Table.most_numbers

    def __init__(self, parts: "list[nw.DataFrame[Any]]", roles: dict[str, str]) -> None:
        self.parts, self.roles, self.columns = parts, list(roles), tuple(roles.values())
        self.model = np.arange(len(parts)).repeat([len(part) for part in parts])

    def position(self, name: str, field: str) -> int:
        return self.roles.index(field)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        for part in self.parts:
            labels = [list(map(cell_text, part[self.roles[at]].to_list())) for at in text]
            yield Block(range(len(part)), [], labels, 1.0)

    def numbers(self, name: str) -> Floats:
        columns = [part[name].cast(nw.Float64).to_numpy() for part in self.parts]
        return np.concatenate(columns, dtype=np.float64)


class _PooledScan(Scan):
    """Names only the column of a fault: a cell is no row of the frame."""

    def place(self, index: int, column: str | None = None) -> str:
        return f"Column {quoted(str(column))}"


def pooled_predictions(frame: object, choices: Choices) -> Predictions:
    models, weight = list(choices.y_prob), choices.weight
    roles = {
        role: name for role in ("y_true", "split", "group") if (name := getattr(choices, role))
    }
    lazy = lazy_frame(frame, [*models, weight] if weight else models, list(roles.values()))
    cells = _Cells([pooled_cells(lazy, m, weight, roles, choices.logits) for m in models], roles)
    cell, rows, lowest, highest = map(cells.numbers, ("cell", "rows", "lowest", "highest"))
    if not len(cell):
        raise ValueError("at least one row with weight is needed, got none")
    if weight:
        _check(np.append(cells.numbers("lightest"), rows), weight, AMOUNT)
    for at, model in enumerate(models):
        own = cells.model == at
        _check(
            np.append(lowest[own], highest[own]), model, LOGIT if choices.logits else PROBABILITY
        )

    table = cast(Table, cells)  # enough of one to read labels from
    labels = {role: Labels(table, name, role, choices) for role, name in roles.items()}
    scan = _PooledScan(table, choices, [], list(labels.values()), None)
    scan.sizes = rows * (cells.model == 0)  # each model's cells cover every row
    calibration = calibration_rows(scan, labels["split"])[0] if choices.split else None
    outcome, positive = binary_outcome(scan, labels["y_true"], choices.positive)
    scored = ~np.isnan(cell)
    for at, model in enumerate(models):
        own = scan.kept & (cells.model == at)
        if not scored[own].any():
            raise ValueError(f"no row has both an outcome and a score in {quoted(model)}")
        if absent := round(rows[own & ~scored].sum()):
            lack = "score or weight" if weight else "score"
            scan.notes.append(
                f"Left out for {quoted(model)}: {counted(absent)} whose {lack} is missing."
            )

    # The engine kept labels apart. A cell's outcomes must share one score, or it would leak them.
    keys = [cell, cells.model, calibration, labels["group"].codes if choices.group else None]
    order, starts = _runs([key for key in keys if key is not None], scan.kept & scored)
    first = order[starts]

    def pool(column: Floats, how: np.ufunc = np.add) -> Floats:
        return np.asarray(how.reduceat(column[order], starts))

    total = pool(rows)
    # Rounding in a sum must not take the mean out of its cell, nor move a score that is alone.
    mean = pool(cells.numbers("moment")) / total
    mean = mean.clip(pool(lowest, np.minimum), pool(highest, np.maximum))
    notes = (
        f"The outcome is {quoted(roles['y_true'])}, with {quoted(positive)} as positive. "
        f"{'Logits' if choices.logits else 'Probabilities'} are in {listed(models)}.",
        f"Scores were pooled in cells no wider than 1/{STEPS:,}, nor than "
        f"{1 / BANDS_PER_LOGIT:g} in log-odds.",
        *scan.notes,
    )
    return Predictions(
        scores={m: np.where(cells.model[first] == at, mean, np.nan) for at, m in enumerate(models)},
        positives=pool(rows * outcome),
        weight=total,
        weights_are_counts=True,
        calibration=None if calibration is None else calibration[first],
        columns={"group": groups_of(labels["group"], first)} if choices.group else {},  # type: ignore[arg-type]
        logits=choices.logits,
        source=Source(notes=notes),
    )


def _check(values: Floats, column: str, rule: Rule) -> None:
    if (invalid := values[(values < rule.low) | (values > rule.high)]).size:
        hint = " Logits must be declared." if rule is PROBABILITY else ""
        raise ValueError(f"Column {quoted(column)}: {invalid.min()} is not {rule.wanted}.{hint}")


def _runs(keys: list[Any], kept: Bools) -> tuple[Indices, Indices]:
    """The kept rows in the order of their keys, and where each run of equal keys starts."""
    order = np.flatnonzero(kept)[np.lexsort([key[kept] for key in keys])]
    starts = np.zeros(len(order), dtype=bool)
    for key in keys:
        starts[run_starts(key[order])] = True
    return order, np.flatnonzero(starts)
