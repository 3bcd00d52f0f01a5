"""PAVA, isotonic regression and Venn-Abers against slow versions of their definitions."""

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.table import PooledTable
from caliblab.metrics.pava import isotonic_blocks
from support import sample

pytestmark = pytest.mark.wasm


def test_ties_keep_their_weight():
    p = [0.2, 0.6, 0.6, 0.6, 0.6]
    assert cl.Isotonic().fit(p, [1, 0, 0, 0, 1]).predict([0, *p, 1]).tolist() == [0.4] * 7


def test_tiny_scores_stay_apart():
    p = [1e-30, 1e-25, 1e-20, 1e-18]
    assert cl.Isotonic().fit(p, [0, 0, 1, 1]).predict(p).tolist() == [0, 0, 1, 1]


def test_huge_logits_stay_apart():
    logits = [40, 41, 42, 1e308]
    fitted = cl.Isotonic().fit(logits, [0, 0, 1, 1], logits=True)
    assert fitted.predict(logits).tolist() == [0, 0, 1, 1]


def textbook_pava(positive, total):
    stack = []
    for block in zip(positive, total, np.ones(len(total), dtype=int), strict=True):
        while stack and stack[-1][0] / stack[-1][1] >= block[0] / block[1]:
            block = tuple(a + b for a, b in zip(block, stack.pop(), strict=True))
        stack.append(block)
    return np.concatenate([np.full(rows, hits / weight) for hits, weight, rows in stack])


@pytest.mark.parametrize("rows", [40, 3000])
@pytest.mark.parametrize("heavy", [1, 50, 1e4, 1e20])
@pytest.mark.parametrize("places", [[-1], [0], [0, -1], [20, 21], slice(5, None, 37)])
def test_pava_where_a_few_heavy_rows_undo_a_long_rise(rows, heavy, places):
    rate, total = np.linspace(0.1, 0.9, rows), np.ones(rows)
    rate[places], total[places] = 1 - rate[places], heavy
    table = PooledTable(np.linspace(0, 1, rows), rate * total, total)
    starts = isotonic_blocks(table)
    blocks = table.merged(starts)
    fitted = (blocks.positive / blocks.total).repeat(np.diff(starts, append=rows))
    np.testing.assert_allclose(fitted, textbook_pava(table.positive, total), atol=1e-12)


@pytest.mark.parametrize("seed", range(24))
def test_venn_abers_is_two_refits_for_each_score(seed):
    rng = np.random.default_rng(seed)
    y, p = sample(seed, rng.choice([1, 5, 60]), rng.choice([1, 6]), prevalence_shift=-(seed % 4))
    weight = [np.ones(len(y)), rng.integers(1, 9, len(y)), rng.random(len(y))][seed % 3]
    beside = np.outer(p[:9], [1 - 3e-7, 1 + 3e-7]).clip(0, 1).ravel()
    scores = sorted({0, 1, *p, *beside, *rng.random(9)})

    def refit(score, outcome):
        return cl.Isotonic().fit([*p, score], [*y, outcome], [*weight, 1]).predict([score])[0]

    expected = np.array([[refit(score, 0), refit(score, 1)] for score in scores])
    fitted, (lower, upper) = cl.VennAbers().fit(p, y, weight), expected.T
    np.testing.assert_allclose(fitted.predict_interval(scores), expected, atol=1e-12)
    np.testing.assert_allclose(fitted.predict(scores), upper / (1 - lower + upper), atol=1e-12)
    assert (np.diff(fitted.map_.starts) > 0).all()
    assert (np.diff(fitted.map_.values) > 0).all()


def test_venn_abers_on_logits_depends_only_on_their_order():
    y, p = sample(0, decimals=2)
    expected = cl.VennAbers().fit(p, y).predict_interval(p)
    logits = (2 * p - 1) * np.finfo(float).max
    fitted = cl.VennAbers().fit(logits, y, logits=True)
    assert fitted.predict_interval(logits).tolist() == expected.tolist()
    assert np.isfinite(fitted.map_.starts).all()


@pytest.mark.parametrize("kind", [cl.Isotonic, cl.VennAbers])
@pytest.mark.parametrize("logits", [False, True])
def test_a_score_keeps_its_step_as_float32_or_float64(kind, logits):
    y, p = sample(1, 3000, decimals=2)
    wide = (10 * p - 5).round(2) if logits else p
    narrow = wide.astype(np.float32)
    for fitted_on in (wide, narrow):
        fitted = kind().fit(fitted_on, y, logits=logits)
        assert fitted.predict(narrow).tolist() == fitted.predict(wide).tolist()


def test_scores_closer_than_float32_can_tell_keep_their_own_steps():
    p = [0.3, 0.3 + 1e-12]
    assert cl.Isotonic().fit(p, [0, 1]).predict(p).tolist() == [0, 1]
