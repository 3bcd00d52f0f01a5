"""Binned errors, proper scores and AUC on cases small enough to work by hand."""

import math
from dataclasses import astuple

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.table import score_table
from caliblab.metrics.binned import reliability_of
from caliblab.metrics.scores import brier_of, certain_and_wrong, log_loss_of
from support import sample

pytestmark = pytest.mark.wasm


@pytest.mark.parametrize(
    ("y", "p", "options", "expected"),
    [
        pytest.param([1, 1, 1, 0], [0.92, 0.96, 1, 1], {}, 0.22, id="1 shares the last bin"),
        pytest.param([0, 1, 0, 1], [0, 0, 0.5, 0.5], {"bins": 4}, 0.25, id="0 has a bin"),
        pytest.param([1, 0], [0.3, 0.35], {}, 0.525, id="a decimal on an edge"),
        pytest.param([1, 0], [0.25, 0.25], {"sample_weight": [1, 3]}, 0, id="weights"),
        pytest.param([0, 0, 1, 1], [0.5] * 4, {"bins": 2, "binning": "quantile"}, 0, id="ties"),
    ],
)
def test_ece(y, p, options, expected):
    assert cl.ece(y, p, **options) == pytest.approx(expected)


def test_quantile_edges_that_coincide_merge():
    table = cl.reliability_table([1, 1, 0, 0, 0, 0], [0.8] * 6, bins=3, binning="quantile")
    assert table.count.tolist() == [6]
    assert (table.ece, table.mce) == pytest.approx((7 / 15, 7 / 15))


def test_quantile_bins_hold_equal_counts():
    y, p = sample(0, 700)
    assert cl.reliability_table(y, p, bins=7, binning="quantile").count.tolist() == [100] * 7


@pytest.mark.parametrize("bins", [3, 7, 10, 49, 100])
def test_an_edge_closes_its_bin_and_the_next_float_opens_another(bins):
    edges = np.arange(bins + 1) / bins
    p = np.concatenate([edges[1:], np.nextafter(edges[:-1], 1)])
    assert cl.reliability_table(np.ones(len(p)), p, bins=bins).count.tolist() == [2] * bins


def test_empty_bins_are_listed():
    table = cl.reliability_table([0, 1], [0.1, 0.9], bins=3)
    assert table.count.tolist() == [1, 0, 1]
    assert np.isnan([table.observed_rate[1], table.mean_probability[1]]).all()
    assert table.mce == pytest.approx(0.1)


@pytest.mark.parametrize("binning", ["uniform", "quantile"])
def test_every_kind_of_table_gives_the_same_figures(binning):
    y, p = sample(1, decimals=1)
    rows = score_table(y, p)
    for table in (rows.pooled(), rows.take(slice(None))):
        found, expected = (astuple(reliability_of(t, 12, binning)) for t in (table, rows))
        np.testing.assert_allclose(found, expected, atol=1e-12)
        assert brier_of(table) == pytest.approx(brier_of(rows))
        assert log_loss_of(table) == pytest.approx(log_loss_of(rows))


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
def test_the_log_loss_clip_ignores_the_input_type(dtype):
    p = np.array([1, 0.5], dtype=dtype)
    assert cl.log_loss([0, 1], p) == pytest.approx(18.3684, abs=5e-5)
    assert cl.log_loss([0, 1], p, eps=0) == math.inf


def test_certainty_that_is_right_costs_nothing_unclipped():
    assert cl.log_loss([0, 1], [0, 1], eps=0) == 0
    assert log_loss_of(score_table([0, 1], [0, 1]).pooled(), 0) == 0


def test_log_loss_of_logits_does_not_saturate():
    assert cl.log_loss([0, 1], [800, -600], eps=0, logits=True) == 700


def test_rows_that_were_certain_and_wrong():
    table = score_table([1, 0, 1, 0, 1], [0, 0, 1e-6, 1, 0.5]).pooled()
    assert (certain_and_wrong(table, 0), certain_and_wrong(table, 5e-5)) == (2, 3)


def test_one_class():
    y, p = [1, 1, 1], [0.9, 0.7, 0.8]
    assert cl.brier_score(y, p) == pytest.approx(7 / 150)
    assert cl.log_loss(y, p) == pytest.approx(0.228393, abs=5e-7)
    assert math.isnan(cl.auc(y, p))


def test_murphy_groups_by_score_not_by_bin():
    y, p = [0, 1, 1, 1], [0.1, 0.3, 0.6, 0.8]
    assert cl.brier_score(y, p) == pytest.approx(0.175)
    assert astuple(cl.murphy(y, p)) == pytest.approx((0.175, 0.1875, 0.1875))


def test_murphy_terms_add_up_to_brier():
    y, p = sample(2, decimals=1)
    reliability, resolution, uncertainty = astuple(cl.murphy(y, p))
    assert reliability - resolution + uncertainty == pytest.approx(cl.brier_score(y, p), abs=1e-15)


def test_auc_counts_pairs_with_ties_as_half():
    y, p = sample(3, decimals=1)
    assert cl.auc(y, p) == pytest.approx((np.sign(p[y == 1, None] - p[y == 0]).mean() + 1) / 2)


def test_auc_of_logits_that_a_sigmoid_would_tie():
    assert cl.auc([0, 0, 1, 1], [40, 41, 42, 43], logits=True) == 1


def test_auc_of_a_perfect_ranking_is_exact_under_any_weights():
    weight, p = np.random.default_rng(0).random(1000), np.linspace(0, 1, 1000)
    assert cl.auc(p > 0.4, p, sample_weight=weight) == 1
    assert cl.auc(p < 0.4, p, sample_weight=weight) == 0


def test_counts_past_32_bits():
    assert cl.auc([0, 1, 0, 1], [0.2, 0.2, 0.8, 0.8], sample_weight=[3e9, 1e9, 1e9, 3e9]) == 0.75
