"""The score table: pooling, sums at thresholds, and the sorts behind them."""

import numpy as np
import pytest

from caliblab.data.memo import memo
from caliblab.data.table import concatenate, score_table
from support import sample

pytestmark = pytest.mark.wasm


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("decimals", [1, None])
def test_pooling_is_a_group_by(weighted, logits, decimals):
    y, p = sample(0, decimals=decimals)
    weight = np.random.default_rng(0).integers(1, 5, len(y)) if weighted else None
    pooled = score_table(y, p, weight, logits=logits).pooled()
    counts = weight if weighted else np.ones(len(y))
    assert pooled.given.tolist() == sorted(set(p))
    assert pooled.total.tolist() == [counts[p == score].sum() for score in pooled.given]
    assert pooled.positive.tolist() == [(counts * y)[p == score].sum() for score in pooled.given]


def test_sorting_tells_apart_scores_that_differ_in_their_last_bit():
    close = np.random.default_rng(0).permutation(0.5 + np.arange(3000) * 2.0**-53)
    values = np.concatenate([close, [1.0, 0.0, 5e-324, 1.0]])
    table = score_table(values > 0.5, values).pooled()
    assert table.score.tolist() == sorted(set(values))
    assert (table.positive == table.total * (table.score > 0.5)).all()


@pytest.mark.parametrize("threshold", [0.0, 0.3, 0.35, 1.0])
@pytest.mark.parametrize("weight", [None, np.full(400, 0.3)])
def test_rows_and_pooled_rows_agree_at_a_threshold(threshold, weight):
    y, p = sample(1, decimals=1)
    table, scale = score_table(y, p, weight), 1 if weight is None else 0.3

    def sums(flagged):
        return pytest.approx(scale * np.array([flagged.sum(), y[flagged].sum(), p[flagged].sum()]))

    assert np.array(table.above(threshold)) == sums(p > threshold)
    assert np.array(table.pooled().above(threshold)) == sums(p > threshold)
    assert np.array(table.pooled().at_or_above(threshold)) == sums(p >= threshold)


def test_negative_zero_is_zero():
    assert score_table([0, 1], [-0.0, 0.0]).pooled().total.tolist() == [2]
    assert len(score_table([0, 1], [0.2, 0.4], [-0.0, 1.0])) == 1


def test_squared_weights_survive_concatenation_and_pooling():
    parts = [score_table([1, 0], [0.5, 0.5], [w, 2 * w], importance=True) for w in (1, 3)]
    positives, negatives = concatenate(parts).pooled().squared_weights
    assert (positives.tolist(), negatives.tolist()) == ([1 + 9], [4 + 36])


def test_shared_work_is_done_once_for_each_table():
    calls = []

    @memo
    def rows(table):
        calls.append(table)
        return len(table)

    first, second = score_table([1], [0.5]), score_table([1, 0], [0.5, 0.5])
    assert [rows(first), rows(second), rows(first)] == [1, 2, 1]
    assert calls == [first, second]
