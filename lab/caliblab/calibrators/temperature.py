"""Temperature scaling: divide the logit by one number."""

from collections.abc import Callable

import numpy as np

from caliblab.arrays import Floats, blocks, dot
from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.maps import Curve, Floors
from caliblab.table import ScoreTable

LOWEST, HIGHEST = 0.05, 20.0
_TOLERANCE = 2e-6

# Logit sizes are gathered in cells by their leading bits, 64 cells for each doubling. Beyond
# these sizes the curved part of the loss is flat at every temperature in range.
_CELL_SHIFT = 52 - 6
_SMALLEST, _LARGEST = 2.0**-12, 2.0**14
_FIRST_CELL, _LAST_CELL = (np.array([_SMALLEST, _LARGEST]).view(np.int64) >> _CELL_SHIFT).tolist()


def ternary_search(losses: Callable[[Floats], Floats]) -> float:
    """The temperature that minimises a unimodal loss, evaluated two temperatures at a time."""
    low, high = LOWEST, HIGHEST
    while high - low > _TOLERANCE:
        third = (high - low) / 3
        left, right = losses(np.array([low + third, high - third])).tolist()
        # A tie means that the loss has underflowed, which happens only towards the cold end.
        low, high = (low, high - third) if left <= right else (low + third, high)
    return LOWEST if low == LOWEST else HIGHEST if high == HIGHEST else (low + high) / 2


def _summarise(table: ScoreTable, floors: Floors) -> tuple[float, Floats, Floats]:
    """Compress the loss to `wrong / T + Σ weight · ln(1 + exp(−size / T))`.

    The first term is exact. In the second, two points with a cell's mean and variance stand in for
    its logits, which moves the optimum by far less than the search's tolerance.
    """
    cells = _LAST_CELL - _FIRST_CELL + 1
    moments = np.zeros((3, cells))
    wrong = 0.0
    for rows in blocks(len(table)):
        logit, total = floors.logit(table.given[rows], table.logit is not None), table.total[rows]
        wrong += dot(logit, total * (logit > 0) - table.positive[rows])
        size = np.minimum(np.abs(logit), _LARGEST)
        cell = np.maximum((size.view(np.int64) >> _CELL_SHIFT) - _FIRST_CELL, 0)
        cell = cell.astype(np.intp, copy=False)
        weighted = total * size
        moments += [np.bincount(cell, part, cells) for part in (total, weighted, weighted * size)]
    weight, first, second = moments[:, moments[0] > 0]
    mean = first / weight
    spread = np.sqrt(np.maximum(second / weight - mean**2, 0))
    return wrong, np.concatenate([mean - spread, mean + spread]), np.tile(weight / 2, 2)


class Temperature(Calibrator):
    """`sigmoid(logit(p) / T)`, with the T in [0.05, 20] that minimises log loss.

    >>> fitted = Temperature().fit([0.9] * 4 + [0.1] * 4, [1, 1, 1, 0, 0, 0, 0, 1])
    >>> round(fitted.temperature_, 4)
    2.0
    """

    name = "temperature"
    label = "Temperature"
    about = (
        "divides the log-odds by the one number T that minimises log loss. T above 1 softens an "
        "overconfident model. The ranking, and so AUC, cannot change."
    )
    map_: Curve

    def _fit(self, table: ScoreTable) -> Curve:
        floors = Floors.of(table)
        wrong, sizes, weights = _summarise(table, floors)

        def losses(temperatures: Floats) -> Floats:
            curved = np.log1p(np.exp(sizes / -temperatures[:, None]))
            loss: Floats = np.einsum("ij,j->i", curved, weights) + wrong / temperatures
            return loss

        # Scores that are all one half fit every temperature alike.
        slope = 1 / ternary_search(losses) if sizes.any() else 1.0
        return Curve(slope, slope, 0.0, floors)

    @property
    def temperature_(self) -> float:
        return 1 / self.map_.a

    @property
    def at_bound_(self) -> bool:
        """Whether the search ended at a limit of its range."""
        return self.temperature_ in (LOWEST, HIGHEST)

    def parameters(self) -> dict[str, float]:
        return {"T": self.temperature_}

    def caveat(self) -> str:
        if not self.at_bound_:
            return ""
        return f"T stopped at its bound of {self.temperature_:g}: the best value lies beyond it."
