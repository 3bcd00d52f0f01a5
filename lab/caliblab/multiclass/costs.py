"""A cost for each pair of true and chosen class, from an array, a mapping or text."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import Floats
from caliblab.data.checks import check_range, listed
from caliblab.data.matrix_checks import class_name
from caliblab.decisions.cost import MAX_COST

MAX_PRICED_CLASSES = 2_000  # a matrix of costs then takes 32 MB
CostMatrix = ArrayLike | Mapping[tuple[object, object], float] | None
_Rule = tuple[str, str, float]
_ANY = "*"


def as_costs(costs: CostMatrix, classes: Sequence[str]) -> Floats | None:
    """Rows are true classes, columns chosen ones. None or blank text makes each mistake cost 1.

    Text is a square of numbers or rules, with `;` or a line break between its lines. Rules and
    mappings of `(true, chosen)` name only the costs that differ; `*` stands for every other class.

    >>> as_costs("ill -> *: 5; well -> ill: 2", ["well", "ill"])
    array([[0., 2.],
           [5., 0.]])
    """
    if costs is None or (isinstance(costs, str) and not _lines(costs)):
        return None
    count = len(classes)
    if count > MAX_PRICED_CLASSES:
        raise ValueError(
            f"a cost matrix takes at most {MAX_PRICED_CLASSES:,} classes, got {count:,}"
        )
    if isinstance(costs, Mapping):
        matrix = _from_rules([_pair_rule(pair, cost) for pair, cost in costs.items()], classes)
    elif isinstance(costs, str) and "->" in costs:
        matrix = _from_rules([_text_rule(line) for line in _lines(costs)], classes)
    else:
        matrix = _from_square(costs, count)
    for extreme in matrix.min(), matrix.max():
        check_range(float(extreme), "each cost", 0, MAX_COST)
    if not matrix.any():
        raise ValueError("at least one cost must be above 0, got 0 for all")
    return matrix


def as_abstain_cost(cost: float | str | None) -> float | None:
    """None or blank text rules abstaining out."""
    if cost is None or (isinstance(cost, str) and not cost.strip()):
        return None
    value = _number(cost)
    check_range(value, "the cost of abstaining", 0, MAX_COST)
    return value


def as_text(costs: CostMatrix) -> str:
    """A cost, an array of them or a mapping, as the settings of a report hold it."""
    if costs is None or isinstance(costs, str):
        return costs or ""
    if isinstance(costs, Mapping):
        rules = (_pair_rule(pair, cost) for pair, cost in costs.items())
        return "; ".join(f"{true} -> {chosen}: {cost!r}" for true, chosen, cost in rules)
    return "; ".join(" ".join(map(repr, row)) for row in _as_array(costs).tolist())


def _lines(text: str) -> list[str]:
    return [line.strip() for line in re.split(r"[;\n]", text) if line.strip()]


def _numbers_in(line: str) -> list[str]:
    """Commas part the numbers, unless spaces do: "0 0,5" is refused, and not read as 0, 0 and 5."""
    return re.split(r"\s*,\s*" if re.fullmatch(r"[^\s,]*(\s*,\s*[^\s,]*)+", line) else r"\s+", line)


def _number(value: float | str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"a cost must be a number, got {value!r:.40}") from None


def _as_array(costs: ArrayLike) -> Floats:
    rule = "costs must be a square of numbers in the order of the classes, or a mapping of pairs"
    if hasattr(costs, "columns"):  # its names would promise a matching that is not done
        raise ValueError(f"{rule}, got a frame")
    try:
        return np.array(costs, dtype=np.float64, ndmin=2)
    except (TypeError, ValueError):
        raise ValueError(f"{rule}, got {costs!r:.60}") from None


def _from_square(costs: ArrayLike, count: int) -> Floats:
    rule = f"the cost matrix must have {count} rows of {count} numbers, one for each class"
    if isinstance(costs, str):
        rows = [list(map(_number, _numbers_in(line))) for line in _lines(costs)]
        if len(rows) == 1 and len(rows[0]) == count * count:
            return np.reshape(rows, (count, count))
        if uneven := [row for row in rows if len(row) != count]:
            raise ValueError(f"{rule}, got a row of {len(uneven[0])}")
        costs = rows
    if (matrix := _as_array(costs)).shape != (count, count):
        raise ValueError(f"{rule}, got {' by '.join(map(str, matrix.shape))}")
    return matrix


def _pair_rule(pair: object, cost: float) -> _Rule:
    if not isinstance(pair, tuple) or len(pair) != 2:
        raise ValueError(f"each key of costs must be a pair (true, chosen), got {pair!r:.40}")
    return class_name(pair[0]), class_name(pair[1]), _number(cost)


def _text_rule(line: str) -> _Rule:
    pair, _, cost = line.rpartition(":")
    true, arrow, chosen = pair.partition("->")
    if not arrow:
        raise ValueError(f"a cost rule must read 'true -> chosen: cost', got {line!r:.60}")
    return true.strip(), chosen.strip(), _number(cost.strip())


def _from_rules(rules: Sequence[_Rule], classes: Sequence[str]) -> Floats:
    """Later rules override earlier ones."""
    matrix = 1 - np.eye(len(classes))
    places: dict[str, int | slice] = {_ANY: slice(None)}
    places |= {name: position for position, name in enumerate(classes)}
    for true, chosen, cost in rules:
        for name in true, chosen:
            if name not in places:
                raise ValueError(f"a cost must name classes ({listed(classes)}), got {name!r:.40}")
        if_right = matrix.diagonal().copy()
        matrix[places[true], places[chosen]] = cost
        if slice(None) in (places[true], places[chosen]):
            np.fill_diagonal(matrix, if_right)
    return matrix
