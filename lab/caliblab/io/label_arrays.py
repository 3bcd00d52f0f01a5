"""The columns of many labels, from the two matrices, frames or dicts that `analyze` is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from caliblab.io.columns.vocabulary import subject_of


def label_columns(y_true: Any, y_prob: Any) -> dict[str, tuple[Any, Any]]:
    """Each label's outcomes and scores. They pair up by name if all can, and else in order."""
    outcomes, scores = _by_column(y_true, "y_true"), _by_column(y_prob, "y_prob")
    if len(outcomes) != len(scores) or len(scores) < 2:
        raise ValueError(
            "with multilabel=True, y_true and y_prob need a column for each of two or more labels, "
            f"got {len(outcomes):,} and {len(scores):,}"
        )
    for key in str, subject_of:
        named = {key(name): column for name, column in outcomes.items()}
        if len(named) == len(scores) and named.keys() == set(map(key, scores)):
            return {name: (named[key(name)], column) for name, column in scores.items()}
    numbered = list(scores) == list(map(str, range(len(scores))))
    pairs = zip(outcomes.values(), scores.values(), strict=True)
    return dict(zip(outcomes if numbered else scores, pairs, strict=True))


def _by_column(table: Any, name: str) -> dict[str, Any]:
    if isinstance(table, Mapping) or hasattr(type(table), "columns"):
        return {str(each): table[each] for each in getattr(table, "columns", table)}
    matrix = table.toarray() if hasattr(table, "toarray") else np.asanyarray(table)  # may be sparse
    if matrix.ndim != 2:
        raise ValueError(f"with multilabel=True, {name} must be rows by labels, got {matrix.shape}")
    return {str(at): column for at, column in enumerate(matrix.T)}
