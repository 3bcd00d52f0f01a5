import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.stats.meta_analysis import combine_effects

from caliblab.data.table import score_table
from caliblab.uncertainty.interval import Interval, Z
from caliblab.uncertainty.line import intercept_interval, oe_interval, slope_interval
from caliblab.uncertainty.random_effects import random_effects
from support import sample


def line_intervals(table):
    return intercept_interval(table), slope_interval(table)


def by_statsmodels(y, p, weight=None, **covariance):
    """The intercept and the slope, each with its standard error."""
    logit, model = special.logit(p), {"family": sm.families.Binomial(), "var_weights": weight}
    shift = sm.GLM(y, np.ones(len(y)), offset=logit, **model).fit(**covariance)
    line = sm.GLM(y, sm.add_constant(logit), **model).fit(**covariance)
    return np.array([[shift.params[0], shift.bse[0]], [line.params[1], line.bse[1]]])


def ours(table):
    return np.array([[one.estimate, one.standard_error] for one in line_intervals(table.pooled())])


@pytest.mark.parametrize(("rows", "temperature"), [(300, 1), (5000, 0.6), (5000, 1.8)])
def test_the_error_is_the_larger_of_the_models_and_the_sandwichs(rows, temperature):
    y, p = sample(1, rows, temperature=temperature)
    expected = np.maximum(by_statsmodels(y, p), by_statsmodels(y, p, cov_type="HC0"))
    assert ours(score_table(y, p)) == pytest.approx(expected, rel=1e-4)


def test_importance_weights_get_the_sandwich():
    y, p = sample(2, 2000)
    weight = np.random.default_rng(0).uniform(0.001, 0.01, 2000)
    expected = by_statsmodels(y, p, weight, cov_type="HC0")
    assert ours(score_table(y, p, weight, importance=True)) == pytest.approx(expected, rel=1e-4)


def test_clusters_get_the_clustered_sandwich():
    y, p, ids = (column.repeat(4) for column in (*sample(3, 1000), np.arange(1000)))
    expected = by_statsmodels(y, p, cov_type="cluster", cov_kwds={"groups": ids})
    assert ours(score_table(y, p, cluster=ids)) == pytest.approx(expected, rel=3e-3)


def test_o_to_e_is_a_poisson_regressions_rate_ratio():
    y, p = sample(4, 1000)
    fit = sm.GLM(y, np.ones(1000), sm.families.Poisson(), exposure=p).fit(cov_type="HC0")
    found = oe_interval(score_table(y, p))
    assert found.estimate == pytest.approx(y.sum() / p.sum())
    assert [found.low, found.high] == pytest.approx(np.exp(fit.conf_int()[0]))


def test_few_events_give_o_to_e_from_jeffreys_and_no_interval_for_the_line():
    table = score_table([1] * 3 + [0] * 197, np.linspace(0.001, 0.009, 200)[::-1])
    found = oe_interval(table)
    assert [found.low, found.high] == pytest.approx(
        stats.beta.ppf([0.025, 0.975], 3.5, 197.5) / 0.005
    )
    assert all(math.isnan(one.low) for one in line_intervals(table))


def test_random_effects_are_statsmodels():
    y, error = np.array([0.7, 1.1, 0.95, 1.6, 0.8]), np.array([0.1, 0.05, 0.2, 0.15, 0.08])
    groups = [Interval(*ends) for ends in zip(y, y - Z * error, y + Z * error, strict=True)]
    found = random_effects([*groups, Interval(9.0)])
    expected = combine_effects(y, error**2, method_re="dl")
    assert (found.groups, found.i_squared) == pytest.approx((5, expected.i2))
    assert (found.average.low, found.average.high) == pytest.approx(
        expected.conf_int(use_t=True)[3]
    )
    reach = stats.t.ppf(0.975, 3) * math.sqrt(expected.tau2 + expected.var_hksj_re)
    assert found.new_group.high == pytest.approx(expected.mean_effect_re + reach)
    assert random_effects(groups[:2]) is None
