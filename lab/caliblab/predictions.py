"""What an analysis starts from, whichever file, frame or arrays it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.arrays import EPSILON, Bools, Floats, Indices, sigmoid
from caliblab.table import ScoreTable, table_of_rows


@dataclass(frozen=True, eq=False)
class Column:
    """An optional column. Where it has `labels`, row i holds `labels[values[i]]`."""

    name: str
    values: NDArray[Any]
    labels: tuple[str, ...] = ()

    def take(self, rows: Bools | Indices | slice) -> "Column":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False)
class Source:
    """Where the rows came from. `notes` are sentences on what was chosen and left out."""

    title: str = "Your predictions"
    notes: tuple[str, ...] = ()
    credit: str = ""
    default_model: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """What binary and multiclass predictions have in common. All columns are already checked."""

    weight: Floats | None = None
    weights_are_counts: bool = False
    # True where a row is for fitting repairs. Without a split, repairs are cross-fitted.
    calibration: Bools | None = None
    # By role, such as "group".
    columns: Mapping[str, Column] = field(default_factory=dict)
    logits: bool = False
    eps: float = EPSILON
    source: Source = field(default_factory=Source)

    @property
    def groups(self) -> Column | None:
        return self.columns.get("group")


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictions(Rows):
    """Binary outcomes and the scores of one or more models, row by row.

    A NaN score leaves the row out for that model alone. Pre-counted input has `positives` in
    place of `outcome`, and its counts of rows in `weight`.
    """

    scores: Mapping[str, Floats]
    outcome: Bools | None = None
    positives: Floats | None = None

    def table(self, model: str, rows: Bools | Indices | None = None) -> ScoreTable:
        """One model's table over the chosen rows, which may be empty."""
        chosen = slice(None) if rows is None else rows
        given = self.scores[model][chosen]
        scored = ~np.isnan(given)
        if self.weight is not None:
            scored &= self.weight[chosen] > 0
        kept = slice(None) if scored.all() else scored
        given = given[kept] + 0.0  # -0.0 becomes 0.0
        weight = None if self.weight is None else self.weight[chosen][kept]
        if self.outcome is not None:
            outcome, importance = self.outcome[chosen][kept], not self.weights_are_counts
            return table_of_rows(given, outcome, weight, logits=self.logits, importance=importance)
        assert self.positives is not None
        assert weight is not None
        score, logit = (sigmoid(given), given) if self.logits else (given, None)
        return ScoreTable(score, self.positives[chosen][kept], weight, logit)


@dataclass(frozen=True, eq=False, kw_only=True)
class MulticlassPredictions(Rows):
    """One model's rows-by-classes matrix; row i's true class is `classes[labels[i]]`.

    The matrix keeps the float type that it came in, since it can be large. Probabilities sum to 1
    within rounding.
    """

    matrix: NDArray[np.floating]
    labels: Indices
    classes: tuple[str, ...]
    name: str = "model"
