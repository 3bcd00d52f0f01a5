"""The calibration test: what it must find, and how rarely it may cry wolf."""

import numpy as np
import pytest

from caliblab.uncertainty.omnibus import calibration_test
from support import sample

pytestmark = pytest.mark.wasm


def test_certain_and_wrong_is_strong_evidence():
    assert calibration_test([0, 1, 1], [0, 1, 1]).p_value == 1
    assert calibration_test([1, 1, 1], [0, 1, 1]).p_value < 0.01


def test_it_sees_errors_that_cancel_overall_and_sit_at_one_half():
    rng = np.random.default_rng(5)
    p = rng.uniform(0.4, 0.6, 5000)
    wavy = rng.random(len(p)) < p + 0.2 * np.sin(20 * np.pi * p)
    assert calibration_test(wavy, p).p_value < 0.001
    assert 0 < calibration_test(np.arange(1000) < 800, np.full(1000, 0.5)).p_value < 1e-50


@pytest.mark.parametrize("extra", ["", "sample_weight", "cluster"])
def test_it_sees_fifty_confident_mistakes_among_20_000_rows(extra):
    rng = np.random.default_rng(0)
    p = rng.beta(2, 2, 20_000)
    y = rng.random(len(p)) < p
    p[:50], y[:50] = 0.99, False
    columns = {extra: rng.integers(1, 5000, len(p))} if extra else {}
    assert calibration_test(y, p, **columns).p_value < 1e-9


def test_it_finds_a_timid_model_about_as_often_as_coxs_test():
    found = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        logit = rng.normal(-1, 1.5, 1000)
        y, p = rng.random(1000) < 1 / (1 + np.exp(-logit)), 1 / (1 + np.exp(-0.75 * logit))
        found.append(calibration_test(y, p).p_value < 0.05)
    assert np.mean(found) >= 0.9


def test_one_score_gives_the_binomial_test():
    found = calibration_test(np.arange(20) < 14, np.full(20, 0.5))
    assert found.statistic == pytest.approx(0.2)
    assert 0.1153 < found.p_value < 0.15


@pytest.mark.parametrize(("centre", "undersampled"), [(0, False), (-6, False), (-3, True)])
def test_false_alarms_stay_under_the_level(centre, undersampled):
    p_values = []
    for seed in range(300):
        y, p = sample(seed, rows=600, temperature=1, prevalence_shift=centre)
        weight = np.where(y, 1, 5 * (np.arange(len(y)) % 5 == 0)) if undersampled else None
        p_values.append(calibration_test(y, p, sample_weight=weight).p_value)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.06


def test_counts_sharpen_the_test_and_importance_does_not():
    y, p = sample(6, temperature=1.2)
    plain, weight = calibration_test(y, p).p_value, np.full(len(y), 50)
    assert calibration_test(y, p, sample_weight=weight).p_value == pytest.approx(plain)
    assert calibration_test(y, p, sample_weight=weight, weights_are_counts=True).p_value < 1e-9
