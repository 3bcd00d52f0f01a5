"""A caller's columns as checked rows, and those of them that can be searched."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.checks import as_codes, as_outcomes, as_weights, check_lengths
from caliblab.data.predictions import Column, Predictions
from caliblab.data.table import ScoreTable, as_binary_scores
from caliblab.multiclass.scores import top_label
from caliblab.rules.features import check_features


def checked_rows(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    sample_weight: ArrayLike | None,
    weights_are_counts: bool,
    cluster: ArrayLike | None,
    classes: Iterable[object] | None,
    logits: bool,
) -> Predictions:
    """With many classes, the outcome is whether the top label is right."""
    shape = np.shape(y_prob)
    if classes is not None or (len(shape) == 2 and shape[1] > (1 if logits else 2)):
        outcome, score = top_label(y_true, y_prob, classes=classes, logits=logits)
        logits = False
    else:
        outcome, score = as_outcomes(y_true), as_binary_scores(y_prob, logits)
    weight = None if sample_weight is None else as_weights(sample_weight)
    codes = None if cluster is None else as_codes(cluster, "cluster")
    check_lengths(y_true=outcome, y_prob=score, sample_weight=weight, cluster=codes)
    return Predictions(
        scores={"model": score},
        outcome=outcome,
        weight=weight,
        weights_are_counts=weights_are_counts,
        columns={} if codes is None else {"cluster": Column("cluster", codes)},
        logits=logits,
    )


def scored_rows(
    rows: Predictions, features: Sequence[Column]
) -> tuple[Predictions, Sequence[Column]]:
    """The rows that have a score and a weight, which are those of their table, in its order."""
    check_features(features, len(rows))
    (score,) = rows.scores.values()
    rows = replace(rows, columns={key: one for key, one in rows.columns.items() if key == "cluster"})
    kept = ~np.isnan(score) & (rows.weights > 0)
    if kept.all():
        return rows, features
    return rows.take(kept), [feature.take(kept) for feature in features]


def table_of(rows: Predictions) -> ScoreTable:
    return rows.table(rows.models[0])
